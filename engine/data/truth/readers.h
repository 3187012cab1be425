#pragma once

// The reader of each format of true boxes.

#include "engine/data/table.h"
#include "engine/data/truth.h"

namespace framerace {

/// A file of true boxes, in UTF-8 and with line feeds.
struct TruthText {
    std::string name;
    std::string text;
    std::stop_token stop;

    /// Those that are not blank, without the space around them.
    std::vector<Record> lines() const;
    /// The line that holds a byte. It is quickest if the offsets rise from call to call.
    int lineAt(std::size_t offset) const;

    /// Throws InputError with the file and the line before `problem`.
    [[noreturn]] void refuse(int line, const std::string& problem) const;
    /// Reads a finite number. `what` names it in the error. 1,234 is refused as doubtful, and so is 1.234 if
    /// decimal commas are likely.
    double number(int line, std::string_view field, const std::string& what, bool commasLikely = false) const;
    /// Reads 0, 1, true, false, yes, no or nothing.
    bool flag(int line, std::string_view field, const std::string& what) const;
    /// Refuses a box of negative size, or one too large for any picture.
    Area checked(int line, const Area& area) const;
    /// An empty size unless both sides make sense.
    static Size statedSize(double width, double height);

    mutable std::size_t countedBytes = 0; ///< How far lineAt() has come.
    mutable int countedLines = 1;
};

std::vector<TruthEntry> readCoco(const TruthText& file);

/// The name of the first element, even if what follows it is damaged.
std::string rootElement(const TruthText& file);
std::vector<TruthEntry> readVoc(const TruthText& file);
std::vector<TruthEntry> readDlib(const TruthText& file);

/// Which of the formats that go by lines the text looks like.
std::optional<TruthFormat> lineFormat(const TruthText& file);
/// The labels are the numbers of the classes.
std::vector<TruthEntry> readYolo(const TruthText& file);
std::vector<TruthEntry> readOpenCvText(const TruthText& file);
std::vector<TruthEntry> readBoxCsv(const TruthText& file);

/// YOLO's names of classes, by their numbers.
using ClassNames = std::map<std::string, std::string>;
/// One name to a line.
ClassNames readClassList(const TruthText& file);
/// The `names` of a data.yaml, which are a list or a map from numbers.
ClassNames readClassYaml(const TruthText& file);

} // namespace framerace
