#include "engine/live/report.h"

#include "engine/core/json_fields.h"
#include "engine/core/text.h"

#include <fmt/core.h>

#include <cmath>

namespace framerace {

namespace {

double thousandths(double value) {
    return std::round(value * 1000) / 1000;
}

} // namespace

Detections boxesInFrame(const Result& result) {
    const auto* found = std::get_if<Detections>(&result.output);
    Detections moved = found != nullptr ? *found : Detections();
    for (Detection& item : moved.items) {
        item.box.x += result.input.region.x;
        item.box.y += result.input.region.y;
    }
    return moved;
}

std::string toJsonLine(const Result& result) {
    const Frame& frame = result.input.frame;
    Json json{{"input", frame.name},
              {"frame", frame.index},
              {"seconds", thousandths(frame.seconds)},
              {"width", frame.picture.width()},
              {"height", frame.picture.height()},
              {"backend", result.backend},
              {"time_ms", thousandths(result.times.endToEnd)},
              {"age_ms", thousandths(millisecondsBetween(frame.captured, result.started))}};
    if (const Box& region = result.input.region; region.size() != frame.picture.size())
        json["region"] = {region.x, region.y, region.width, region.height};
    if (!frame.note.empty())
        json["note"] = frame.note;
    if (const auto* mask = std::get_if<Mask>(&result.output)) {
        json["edge_pixels"] = mask->count();
        return dumpJson(json);
    }
    const Detections found = boxesInFrame(result);
    Json& boxes = json["boxes"] = Json::array();
    for (const Detection& item : found.items)
        boxes.push_back({{"x", item.box.x},
                         {"y", item.box.y},
                         {"width", item.box.width},
                         {"height", item.box.height},
                         {"neighbors", item.neighbours},
                         {"score", item.score},
                         {"label", found.labels.at(item.label)}});
    return dumpJson(json);
}

std::string csvHeader(const Result& result) {
    return std::holds_alternative<Mask>(result.output)
               ? "input,frame,seconds,edge_pixels\n"
               : "input,frame,seconds,label,x,y,width,height,neighbors,score\n";
}

std::string toCsvRows(const Result& result) {
    const Frame& frame = result.input.frame;
    const std::string start = fmt::format("{},{},{:.3f}", csvText(frame.name), frame.index, frame.seconds);
    if (const auto* mask = std::get_if<Mask>(&result.output))
        return fmt::format("{},{}\n", start, mask->count());
    const Detections found = boxesInFrame(result);
    std::string rows = found.items.empty() ? start + ",,,,,,,\n" : "";
    for (const Detection& item : found.items)
        rows +=
            fmt::format("{},{},{},{},{},{},{},{}\n", start, csvText(found.labels.at(item.label)), item.box.x,
                        item.box.y, item.box.width, item.box.height, item.neighbours, item.score);
    return rows;
}

} // namespace framerace
