#pragma once

// Results as text files. Names and labels stay plain text in each: never markup, never a formula.

#include "engine/bench/figure.h"
#include "engine/bench/table.h"

namespace framerace::bench {

/// A row for each plotted point. A point without an interval has empty cells for it.
std::string toCsv(const Figure& figure);
/// With several panels, a last column names each one's title.
std::string toCsv(std::span<const Figure> panels);

/// A table for each run, with its verdict and caption: summaryOf(), or with every detail a row for each
/// point.
std::string toMarkdown(const std::vector<Results>& runs, Detail detail, const std::string& baseline);
/// The same as floats that need only the package booktabs.
std::string toLatex(const std::vector<Results>& runs, Detail detail, const std::string& baseline);

/// A page that needs no other file. `charts` are SVG documents.
std::string toHtml(const std::vector<Results>& runs, const std::vector<std::string>& charts,
                   const std::string& baseline);

/// Findings that are not those of a benchmark, to be written in the same formats.
struct Document {
    struct Section {
        std::string title;
        Table table;
        std::size_t keys = 0; ///< How many of the first columns name a row. Each page repeats them.
    };

    std::string id; ///< Letters, digits and dashes, for LaTeX's labels.
    std::string title;
    std::string verdict;
    std::vector<std::string> warnings; ///< Whole sentences.
    std::string caption;
    std::string command;
    std::vector<Section> sections;
};

std::string toMarkdown(const Document& document);
std::string toLatex(const Document& document);
std::string toHtml(const Document& document, const std::vector<std::string>& charts);

/// For Google Benchmark's compare.py: each end-to-end sample is a repetition of "algorithm/backend/setting".
std::string toGoogleBenchmark(const std::vector<Results>& runs);

} // namespace framerace::bench
