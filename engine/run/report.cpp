#include "engine/run/report.h"

#include "engine/data/confusion.h"
#include "engine/run/maps.h"
#include "engine/support/json.h"
#include "engine/support/match.h"
#include "engine/support/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace framerace {

namespace {

double thousandths(double value) {
    return std::round(value * 1000) / 1000;
}

void addFields(Json& json, const Result& /*result*/, const Mask& mask) {
    json["edge_pixels"] = mask.count();
}

void addFields(Json& json, const Result& result, const Detections& found) {
    Json& boxes = json["boxes"] = Json::array();
    for (const Detection& item : inFrame(found, result.input.region).items)
        boxes.push_back({{"x", item.box.x},
                         {"y", item.box.y},
                         {"width", item.box.width},
                         {"height", item.box.height},
                         {"neighbors", item.neighbours},
                         {"score", item.score},
                         {"label", found.labels.at(item.label)}});
    for (std::size_t index = 0; found.tracks && index < found.tracks->size(); ++index)
        boxes[index].update({{"id", (*found.tracks)[index].id}, {"bridged", (*found.tracks)[index].bridged}});
}

void addFields(Json& json, const Result& /*result*/, const Picture& picture) {
    json["value"] = picture.mean();
}

void addFields(Json& json, const Result& result, const Numbers& numbers) {
    // A table of its own, such as a histogram, is given whole. One number for each of the input's would be
    // too many.
    const Input& input = result.input;
    const std::int64_t count = numbers.shape().area();
    const bool isTable =
        count > 1 && (input.data ? count != input.data->items : !covers(numbers, input.region.size()));
    std::visit(
        [&](const auto& matrix) {
            const auto values = matrix.view().values();
            json["value"] = values.back();
            if (isTable)
                json["values"] = std::vector(values.begin(), values.end());
        },
        numbers.values);
}

template <typename T>
Json rowsOf(const Matrix<T>& matrix) {
    Json rows = Json::array();
    for (int row = 0; row < matrix.rows(); ++row)
        rows.push_back(std::vector(matrix.row(row), matrix.row(row) + matrix.columns()));
    return rows;
}

/// Keeps every digit. A whole number beyond 64 bits can do so only as text.
Json numberNamed(const std::string& name) {
    if (const auto whole = toNumber<std::int64_t>(name))
        return *whole;
    if (const auto large = toNumber<std::uint64_t>(name))
        return *large;
    const auto real = toNumber<double>(name);
    return real && std::abs(*real) < 0x1p53 ? Json(*real) : Json(name);
}

void addFields(Json& json, const Result& result, const Labels& labels) {
    const auto& problem = result.input.data.problem();
    const Classes& classes = problem.encoding.classes;
    json["features"] = problem.dimensions();
    if (problem.training.count() > 0)
        json["training_rows"] = problem.training.count();
    json["split"] = problem.split;
    if (problem.labelColumn.number > 0)
        json["label_column"] = problem.labelColumn.number;
    if (!problem.labelColumn.name.empty())
        json["label_name"] = problem.labelColumn.name;
    if (labels.known > 0)
        json.update({{"correct", labels.correct}, {"accuracy", 1.0 * labels.correct / labels.known}});
    if (!problem.notes.empty())
        json["note"] = withFlags(problem.notes);
    const bool whole = classes.whole();
    Json& given = json["labels"] = Json::array();
    for (const int label : labels.classes) {
        if (whole)
            given.push_back(label);
        else if (const std::string name = classes.nameOf(label); !classes.numeric)
            given.push_back(name);
        else
            given.push_back(numberNamed(name));
    }
    if (problem.split || problem.dropped) // Otherwise they are the file's rows in order.
        json["lines"] = problem.queries.lines;
    // Beyond this they would drown the labels; a CSV file always has them.
    constexpr std::size_t mostNeighbours = 1 << 20;
    if (const NearestRows* nearest = labels.nearest(); nearest && nearest->rows.size() <= mostNeighbours)
        json.update({{"neighbors", rowsOf(nearest->rows)}, {"distances", rowsOf(nearest->distances)}});
}

// The rest of the header, and the rows, each of which begins with `start`.

const char* csvColumns(const Output& output) {
    using Columns = const char*;
    return match(
        output, [](const Mask&) -> Columns { return "edge_pixels"; },
        [](const Detections& found) -> Columns {
            return found.tracks ? "label,x,y,width,height,neighbors,score,id,bridged"
                                : "label,x,y,width,height,neighbors,score";
        },
        [](const Picture&) -> Columns { return "value"; }, [](const Numbers&) -> Columns { return "value"; },
        [](const Labels& labels) -> Columns {
            return labels.nearest() ? "query,line,label,true_label,neighbors,distances"
                                    : "query,line,label,true_label";
        });
}

std::string csvRows(const std::string& start, const Result& /*result*/, const Mask& mask) {
    return fmt::format("{},{}\n", start, mask.count());
}

std::string csvRows(const std::string& start, const Result& result, const Detections& found) {
    std::string rows = found.items.empty() ? start + (found.tracks ? ",,,,,,,,,\n" : ",,,,,,,\n") : "";
    for (std::size_t index = 0; const Detection& item : inFrame(found, result.input.region).items) {
        rows +=
            fmt::format("{},{},{},{},{},{},{},{}", start, csvText(found.labels.at(item.label)), item.box.x,
                        item.box.y, item.box.width, item.box.height, item.neighbours, item.score);
        if (found.tracks)
            rows += fmt::format(",{},{:d}", (*found.tracks)[index].id, (*found.tracks)[index].bridged);
        rows += '\n';
        ++index;
    }
    return rows;
}

std::string csvRows(const std::string& start, const Result& /*result*/, const Picture& picture) {
    return fmt::format("{},{}\n", start, picture.mean());
}

std::string csvRows(const std::string& start, const Result& /*result*/, const Numbers& numbers) {
    return fmt::format("{},{}\n", start, numbers.textAt(numbers.shape().area() - 1));
}

std::string csvRows(const std::string& start, const Result& result, const Labels& labels) {
    const auto& problem = result.input.data.problem();
    const Rows& queries = problem.queries;
    const auto nameOf = [&](int label) {
        return label == unknownLabel ? "" : csvLabel(problem.encoding.classes.nameOf(label));
    };
    const NearestRows* nearest = labels.nearest();
    const std::size_t k = nearest ? nearest->rows.columns() : 0;
    std::string rows;
    for (int query = 0; query < std::ssize(labels.classes); ++query) {
        rows += fmt::format("{},{},{},{},{}", start, query + 1,
                            queries.lines.empty() ? "" : std::to_string(queries.lines[query]),
                            nameOf(labels.classes[query]),
                            queries.labels.empty() ? "" : nameOf(queries.labels[query]));
        if (k > 0)
            rows += fmt::format(",{},{}", fmt::join(std::span(nearest->rows.row(query), k), " "),
                                fmt::join(std::span(nearest->distances.row(query), k), " "));
        rows += '\n';
    }
    return rows;
}

} // namespace

Detections inFrame(Detections found, const Box& region) {
    for (Detection& item : found.items) {
        item.box.x += region.x;
        item.box.y += region.y;
    }
    return found;
}

std::string toJsonLine(const Result& result) {
    const Frame& frame = result.input.frame;
    Json json{{"input", frame.name},
              {"frame", frame.index},
              {"seconds", thousandths(frame.seconds)},
              {"width", frame.picture().width()},
              {"height", frame.picture().height()},
              {"backend", result.backend},
              {"time_ms", thousandths(result.times.endToEnd)},
              {"age_ms", thousandths(millisecondsBetween(frame.captured, result.started))}};
    if (!result.host.empty())
        json.update({{"host", result.host},
                     {"link",
                      {{"time_ms", thousandths(result.link.milliseconds)},
                       {"sent_bytes", result.link.sentBytes},
                       {"received_bytes", result.link.receivedBytes}}}});
    if (!result.flaw.empty())
        json["flaw"] = result.flaw;
    if (frame.page)
        json["page"] = *frame.page;
    if (!result.files.empty())
        json["outputs"] = result.files;
    if (const Box& region = result.input.region; region.size() != frame.picture().size())
        json["region"] = {region.x, region.y, region.width, region.height};
    if (!frame.notes.empty())
        json["note"] = withFlags(frame.notes);
    if (result.input.data)
        json["count"] = result.input.data->items;
    std::visit([&](const auto& output) { addFields(json, result, output); }, result.output);
    return dumpJson(json);
}

std::string csvHeader(const Result& result) {
    return fmt::format("input,frame,seconds,{}\n", csvColumns(result.output));
}

std::string toCsvRows(const Result& result) {
    const Frame& frame = result.input.frame;
    const std::string start = fmt::format("{},{},{:.3f}", csvText(frame.name), frame.index, frame.seconds);
    return std::visit([&](const auto& output) { return csvRows(start, result, output); }, result.output);
}

} // namespace framerace
