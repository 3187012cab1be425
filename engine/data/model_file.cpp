#include "engine/data/model_file.h"

#include "engine/support/json.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace framerace {

namespace {

constexpr std::string_view trailerMark = "# framerace ";
constexpr int trailerFormat = 1;
constexpr int mostFeatures = 2'000'000'001;

Json toJson(const Feature& feature) {
    Json json{{"column", feature.column}};
    if (feature.category)
        json["category"] = *feature.category;
    if (feature.fill != 0)
        json["fill"] = feature.fill;
    if (feature.offset != 0)
        json["offset"] = feature.offset;
    if (feature.divisor != 1)
        json["divisor"] = feature.divisor;
    return json;
}

Encoding fromJson(const Json& json) {
    requireFormat(json, trailerFormat);
    Encoding encoding{.columns = field(json, "columns", std::vector<std::string>()),
                      .labelColumn = field(json, "label_column", -1),
                      .unlisted = field(json, "more_features", 0),
                      .plain = {.divisor = field(json, "more_divisor", 1.0)},
                      .firstIndex = field(json, "first_index", 1),
                      .classes = {field(json, "labels", std::vector<int>()),
                                  field(json, "names", std::vector<std::string>()),
                                  field(json, "numeric", true)}};
    for (const Json& entry : field(json, "features", Json::array())) {
        encoding.features.push_back({.column = field(entry, "column", 0),
                                     .fill = field(entry, "fill", 0.0),
                                     .offset = field(entry, "offset", 0.0),
                                     .divisor = field(entry, "divisor", 1.0)});
        if (entry.contains("category"))
            encoding.features.back().category = field<std::string>(entry, "category", "");
    }
    return encoding;
}

bool holdsTogether(const Encoding& encoding) {
    const auto isColumn = [&](int column) {
        return encoding.columns.empty() || (column >= 0 && column < std::ssize(encoding.columns));
    };
    const auto isSound = [&](const Feature& feature) {
        return isColumn(feature.column) && feature.divisor > 0 &&
               (encoding.columns.empty() || feature.column != encoding.labelColumn);
    };
    const Classes& classes = encoding.classes;
    const auto isPlace = [&](int label) { return label >= 0 && label < classes.count(); };
    const bool restIsSound = encoding.unlisted >= 0 && encoding.plain.divisor > 0 &&
                             encoding.unlisted + std::ssize(encoding.features) <= mostFeatures &&
                             (encoding.unlisted == 0 || encoding.columns.empty());
    return restIsSound && isColumn(encoding.labelColumn) && std::ranges::all_of(encoding.features, isSound) &&
           std::ranges::is_sorted(encoding.features, {}, &Feature::column) &&
           (encoding.firstIndex == 0 || encoding.firstIndex == 1) && std::ranges::is_sorted(classes.labels) &&
           classes.labels.size() == classes.names.size() &&
           (classes.whole() || std::ranges::all_of(classes.labels, isPlace));
}

/// A class that only queries brought may have a word for its name among numbers; one of the model's may not.
bool hasName(const Classes& classes, int label) {
    const int index = classes.indexOf(label);
    return index >= 0 && (!classes.numeric || toNumber<double>(classes.names[index]));
}

} // namespace

std::string formatModelFile(const TrainedModel& trained) {
    return svm::formatModel(trained.model) + modelTrailer(trained.encoding);
}

std::string modelTrailer(const Encoding& encoding) {
    const int count = encoding.dimensions();
    const bool plainColumns =
        encoding.columns.empty() ||
        (encoding.labelColumn == count && encoding.columns == std::vector<std::string>(count + 1));
    const bool plainValues = std::ranges::none_of(
        encoding.features, [](const Feature& feature) { return feature.category || feature.fill != 0; });
    if (plainColumns && plainValues && !encoding.scaled() && encoding.classes.whole())
        return {};
    Json json{{"format", trailerFormat},
              {"labels", encoding.classes.labels},
              {"names", encoding.classes.names},
              {"numeric", encoding.classes.numeric},
              {"columns", encoding.columns},
              {"label_column", encoding.labelColumn},
              {"first_index", encoding.firstIndex},
              {"features", Json::array()}};
    for (const Feature& feature : encoding.features)
        json["features"].push_back(toJson(feature));
    if (encoding.unlisted > 0)
        json.update({{"more_features", encoding.unlisted}, {"more_divisor", encoding.plain.divisor}});
    return fmt::format("{}{}\n", trailerMark, dumpJson(json));
}

Encoding encodingOfModel(const std::string& path, std::string_view contents, int dimensions,
                         const std::vector<int>& labels, int firstIndex) {
    const std::size_t start = contents.rfind("\n" + std::string(trailerMark));
    if (start == std::string_view::npos)
        return {.unlisted = std::max(dimensions, 1),
                .firstIndex = firstIndex,
                .classes = Classes::ofNumbers(labels)};
    try {
        Encoding encoding = fromJson(parseJson(contents.substr(start + 1 + trailerMark.size())));
        if (!holdsTogether(encoding) || encoding.dimensions() == 0 ||
            encoding.firstIndex + encoding.dimensions() < firstIndex + dimensions ||
            !std::ranges::all_of(labels, [&](int label) { return hasName(encoding.classes, label); }))
            throw InputError("it does not fit the model");
        return encoding;
    } catch (const InputError& error) {
        throw InputError(
            fmt::format("{}: the last line, which holds the class names and the scaling, is damaged: {}",
                        path, error.what()));
    }
}

} // namespace framerace
