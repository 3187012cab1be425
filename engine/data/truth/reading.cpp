// Finds the files of true boxes, and the format of each.

#include "engine/data/fields.h"
#include "engine/data/truth/readers.h"
#include "engine/support/files.h"
#include "engine/support/text.h"

#include <QString>
#include <fmt/format.h>

#include <array>
#include <filesystem>

namespace framerace {

namespace fs = std::filesystem;

namespace {

constexpr double largestCoordinate = 1e7;
constexpr auto knownFormats = "COCO JSON, Pascal VOC XML, YOLO text, dlib XML, OpenCV's annotation text or "
                              "CSV with the columns input, x, y, width and height";
constexpr std::array classLists{"classes.txt",     "obj.names", "classes.names",
                                "_darknet.labels", "data.yaml", "dataset.yaml"};

TruthText textOf(const std::string& name, std::string bytes, const std::stop_token& stop) {
    TruthText file{.name = name, .stop = stop};
    try {
        file.text = *decodeText(std::make_shared<const std::string>(std::move(bytes))).utf8;
    } catch (const InputError& error) {
        throw InputError(name + ": " + error.what());
    }
    if (file.text.find('\n') >= file.text.size() - 1)
        std::ranges::replace(file.text, '\r', '\n');
    if (file.text.ends_with('\x1A')) // The end-of-file mark of DOS.
        file.text.pop_back();
    return file;
}

TruthText textOf(const std::string& path, const std::stop_token& stop) {
    return textOf(path, readFile(path, std::string::npos, stop), stop);
}

bool isBlank(const TruthText& file) {
    return file.text.find_first_not_of(" \t\r\n") == std::string::npos;
}

std::optional<TruthFormat> formatOf(const TruthText& file) {
    if (isBlank(file) || file.text.find('\0') != std::string::npos)
        return std::nullopt;
    const char first = file.text[file.text.find_first_not_of(" \t\r\n")];
    if (first == '{' || first == '[') {
        const bool coco = file.text.find("\"images\"") != std::string::npos ||
                          file.text.find("\"bbox\"") != std::string::npos;
        return coco ? std::optional(TruthFormat::Coco) : std::nullopt;
    }
    if (first != '<')
        return lineFormat(file);
    const std::string root = rootElement(file);
    if (root == "annotation")
        return TruthFormat::Voc;
    return root == "dataset" ? std::optional(TruthFormat::Dlib) : std::nullopt;
}

std::vector<TruthEntry> entriesOf(const TruthText& file, TruthFormat format) {
    constexpr std::array readers{readVoc, readYolo, readCoco, readDlib, readOpenCvText, readBoxCsv};
    return readers.at(static_cast<std::size_t>(format))(file);
}

/// A picture may be named more than once, as it is in every row of a CSV file.
void joinRepeated(std::vector<TruthEntry>& entries) {
    std::vector<TruthEntry> joined;
    std::map<std::tuple<std::string, std::string, std::optional<std::int64_t>>, std::size_t> places;
    for (TruthEntry& entry : entries) {
        const auto [place, fresh] =
            places.try_emplace({entry.file, entry.picture, entry.frame}, joined.size());
        if (fresh)
            joined.push_back(std::move(entry));
        else
            std::ranges::move(entry.boxes, std::back_inserter(joined[place->second].boxes));
    }
    entries = std::move(joined);
}

bool isYaml(const std::string& path) {
    return extensionOf(path) == "yaml" || extensionOf(path) == "yml";
}

/// YOLO's tools keep the names of the classes beside the labels or up to two folders above.
ClassNames classNamesNear(const std::string& labelFile, const std::stop_token& stop) {
    fs::path folder = fs::absolute(labelFile).lexically_normal().parent_path();
    for (int level = 0; level < 3; ++level, folder = folder.parent_path()) {
        for (const char* list : classLists) {
            if (std::error_code absent; !fs::is_regular_file(folder / list, absent))
                continue;
            const TruthText file = textOf(folder / list, stop);
            if (ClassNames names = isYaml(list) ? readClassYaml(file) : readClassList(file); !names.empty())
                return names;
        }
    }
    return {};
}

void nameClasses(Truth& truth, const std::stop_token& stop) {
    const ClassNames names = classNamesNear(truth.entries.front().file, stop);
    for (TruthEntry& entry : truth.entries)
        for (TrueBox& box : entry.boxes)
            if (const auto name = names.find(box.label); name != names.end() && !name->second.empty())
                box.label = name->second;
}

std::vector<std::string> textFilesIn(const std::string& folder, const std::stop_token& stop) {
    std::vector<std::string> paths;
    try {
        for (fs::recursive_directory_iterator item(folder), end; item != end; ++item) {
            throwIfStopped(stop);
            const std::string name = item->path().filename();
            const std::string extension = extensionOf(name);
            if (name.starts_with('.') || name == "__MACOSX")
                item.disable_recursion_pending();
            else if ((extension == "xml" || extension == "txt" || extension == "json" ||
                      extension == "csv") &&
                     name != classLists.front() && item->is_regular_file())
                paths.push_back(item->path());
        }
    } catch (const fs::filesystem_error& error) {
        throw InputError(fmt::format("{}: cannot be read: {}", folder, error.code().message()));
    }
    std::ranges::sort(paths);
    return paths;
}

Truth readTruthFolder(const std::string& folder, const std::stop_token& stop) {
    std::map<TruthFormat, std::vector<std::string>> byFormat;
    std::vector<std::string> blank;
    std::vector<std::string> others;
    for (const std::string& path : textFilesIn(folder, stop)) {
        const TruthText file = textOf(path, stop);
        if (const auto format = formatOf(file))
            byFormat[*format].push_back(path);
        else
            (isBlank(file) && extensionOf(path) == "txt" ? blank : others).push_back(path);
    }
    if (byFormat.empty())
        throw InputError(fmt::format("{}: holds no true boxes; they can be {}", folder, knownFormats));

    Truth truth{.path = folder, .format = byFormat.begin()->first};
    std::vector<std::string> chosen = byFormat.extract(truth.format).mapped();
    std::ranges::move(blank, std::back_inserter(truth.format == TruthFormat::Yolo ? chosen : others));
    for (const auto& [format, paths] : byFormat)
        std::ranges::copy(paths, std::back_inserter(others));
    for (const std::string& path : chosen)
        std::ranges::move(entriesOf(textOf(path, stop), truth.format), std::back_inserter(truth.entries));
    joinRepeated(truth.entries);
    if (!others.empty())
        truth.notes.push_back(fmt::format("{}: passed over {} not {}, such as {}", folder,
                                          counted(std::ssize(others), "file that is", "files that are"),
                                          toText(truth.format),
                                          fs::path(others.front()).filename().string()));
    return truth;
}

} // namespace

std::vector<Record> TruthText::lines() const {
    std::vector<Record> found;
    std::string_view rest = text;
    for (int line = 1; !rest.empty(); ++line) {
        throwIfStopped(stop);
        std::string_view content = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(content.size() + 1, rest.size()));
        while (content.ends_with('\r'))
            content.remove_suffix(1);
        if (!trimmed(content).empty())
            found.push_back({trimmed(content), line});
    }
    return found;
}

int TruthText::lineAt(std::size_t offset) const {
    offset = std::min(offset, text.size());
    const auto [first, last] = std::minmax(offset, countedBytes);
    const auto breaks = static_cast<int>(std::count(text.data() + first, text.data() + last, '\n'));
    countedLines += offset > countedBytes ? breaks : -breaks;
    countedBytes = offset;
    return countedLines;
}

void TruthText::refuse(int line, const std::string& problem) const {
    throw InputError(fmt::format("{}, line {}: {}", name, line, problem));
}

double TruthText::number(int line, std::string_view field, const std::string& what, bool commasLikely) const {
    if (field.empty())
        refuse(line, what + " is missing");
    const double withPoint = readCell(field, false);
    const double withComma = readCell(field, true);
    if (std::isfinite(withPoint - withComma) && withPoint != withComma &&
        (commasLikely || field.find(',') != std::string_view::npos))
        refuse(line,
               fmt::format("{} is '{}', which may be {:g} or {:g}; write it without a thousands separator, "
                           "or with fewer decimals",
                           what, excerpt(field), withPoint, withComma));
    const double value = std::isfinite(withPoint) ? withPoint : withComma;
    if (!std::isfinite(value))
        refuse(line, fmt::format("{} must be a number, not '{}'", what, excerpt(field)));
    return value;
}

bool TruthText::flag(int line, std::string_view field, const std::string& what) const {
    const QString word = QString::fromUtf8(QByteArrayView(field)).toLower();
    if (word == "1" || word == "1.0" || word == "true" || word == "yes")
        return true;
    if (!word.isEmpty() && word != "0" && word != "0.0" && word != "false" && word != "no" &&
        word != "unspecified")
        refuse(line, fmt::format("{} must be 0 or 1, not '{}'", what, excerpt(field)));
    return false;
}

Area TruthText::checked(int line, const Area& area) const {
    if (area.width < 0 || area.height < 0)
        refuse(line, fmt::format("the box has a negative size, {:g} by {:g}", area.width, area.height));
    if (std::max({std::abs(area.x), std::abs(area.y), area.width, area.height}) > largestCoordinate)
        refuse(line, "the box lies beyond any picture");
    return area;
}

Size TruthText::statedSize(double width, double height) {
    if (std::min(width, height) >= 1 && std::max(width, height) <= largestCoordinate)
        return {static_cast<int>(width), static_cast<int>(height)};
    return {};
}

std::string toText(TruthFormat format) {
    constexpr std::array names{"Pascal VOC XML",         "YOLO text", "COCO JSON", "dlib XML",
                               "OpenCV annotation text", "CSV"};
    return names.at(static_cast<std::size_t>(format));
}

Truth parseTruth(const std::string& name, std::string bytes, const std::stop_token& stop) {
    const TruthText file = textOf(name, std::move(bytes), stop);
    if (isBlank(file))
        throw InputError(name + ": the file is empty");
    const auto format = formatOf(file);
    if (!format)
        throw InputError(fmt::format("{}: holds no true boxes; they can be {}", name, knownFormats));
    Truth truth{.path = name, .format = *format, .entries = entriesOf(file, *format)};
    joinRepeated(truth.entries);
    return truth;
}

bool startsLikeTruth(const std::string& path) {
    constexpr std::size_t start = 1 << 16;
    const std::string extension = extensionOf(path);
    if (std::error_code absent; !fs::is_regular_file(path, absent) ||
                                (extension != "json" && extension != "xml" && extension != "csv"))
        return false;
    try {
        const TruthText file = textOf(path, readFile(path, start), {});
        const auto format = formatOf(file);
        if (format == TruthFormat::Coco) // A preset may name a folder "images".
            return file.text.find("\"file_name\"") != std::string::npos ||
                   file.text.find("\"bbox\"") != std::string::npos;
        return format && format != TruthFormat::Yolo && format != TruthFormat::OpenCv;
    } catch (const InputError&) {
        return false; // Whatever opens it next says why.
    }
}

Truth readTruth(const std::string& path, const std::stop_token& stop) {
    if (isYaml(path))
        throw InputError(path + ": holds no boxes; load the folder of YOLO's label files, and the names of "
                                "the classes are found by themselves");
    std::error_code absent;
    Truth truth = fs::is_directory(path, absent)
                      ? readTruthFolder(path, stop)
                      : parseTruth(path, readFile(path, std::string::npos, stop), stop);
    if (truth.entries.empty())
        throw InputError(path + ": names no pictures");
    if (truth.format == TruthFormat::Yolo)
        nameClasses(truth, stop);
    if (std::ranges::all_of(truth.entries, [](const TruthEntry& entry) { return entry.boxes.empty(); }))
        truth.notes.push_back(path + ": there is not a single box, so every detection is a false alarm");
    return truth;
}

} // namespace framerace
