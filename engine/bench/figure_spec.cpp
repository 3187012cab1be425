#include "engine/bench/figure_spec.h"

#include "engine/bench/json_parts.h"
#include "engine/support/json.h"

#include <fmt/format.h>

#include <cmath>

namespace framerace::bench {

namespace {

template <typename T>
void requireWithin(const char* what, const std::optional<T>& value, T least, T most, const char* unit = "") {
    if (value && !(*value >= least && *value <= most))
        throw InputError(fmt::format("{} must be from {} to {}{}, not {}", what, least, most, unit, *value));
}

void check(const AxisEdit& axis) {
    constexpr double largest = 1e18;
    for (const std::optional<double>& end : {axis.low, axis.high})
        requireWithin("the end of an axis", end, -largest, largest);
    if (axis.low && axis.high && *axis.low >= *axis.high)
        throw InputError(
            fmt::format("the range of an axis must rise, and {} to {} does not", *axis.low, *axis.high));
}

template <typename T>
void put(Json& json, const char* key, const std::optional<T>& value) {
    if (value)
        json[key] = *value;
}

void put(Json& json, const char* key, const std::string& text) {
    if (!text.empty())
        json[key] = text;
}

template <typename T>
std::optional<T> given(const Json& json, const char* key) {
    return json.contains(key) && !json[key].is_null() ? std::optional(field(json, key, T())) : std::nullopt;
}

Json toJson(const AxisEdit& axis, const std::optional<bool>& log) {
    Json json = Json::object();
    put(json, "label", axis.label);
    put(json, "low", axis.low);
    put(json, "high", axis.high);
    put(json, "log", log);
    return json;
}

void readAxis(const Json& panel, const char* key, AxisEdit& axis, std::optional<bool>& log) {
    const Json json = field(panel, key, Json::object());
    requireKnownKeys(json, {"label", "low", "high", "log"}, "an axis of a panel");
    axis = {text(json, "label"), given<double>(json, "low"), given<double>(json, "high")};
    log = given<bool>(json, "log");
}

Json toJson(const ChartOptions& panel) {
    Json json{{"kind", chartKinds[static_cast<std::size_t>(panel.kind)].id},
              {"x", toJson(panel.x, panel.logX)},
              {"y", toJson(panel.y, panel.logY)}};
    put(json, "baseline", panel.baseline);
    put(json, "title", panel.title);
    for (const auto& [id, edit] : panel.series) {
        Json& entry = json["series"][id] = Json::object();
        put(entry, "shown", edit.shown);
        put(entry, "name", edit.name);
    }
    for (const int run : panel.runs)
        json["runs"].push_back(run + 1);
    return json;
}

ChartOptions panelFromJson(const Json& json) {
    requireKnownKeys(json, {"kind", "baseline", "title", "x", "y", "series", "runs"}, "a panel");
    ChartOptions panel{.kind = parseChartKind(field<std::string>(json, "kind", "speedup")),
                       .baseline = text(json, "baseline"),
                       .title = text(json, "title")};
    readAxis(json, "x", panel.x, panel.logX);
    readAxis(json, "y", panel.y, panel.logY);
    const Json series = field(json, "series", Json::object());
    requireObject(series, "series");
    for (const auto& entry : series.items()) {
        requireKnownKeys(entry.value(), {"shown", "name"}, "a series");
        panel.series[entry.key()] = {given<bool>(entry.value(), "shown"), text(entry.value(), "name")};
    }
    for (const int run : field<std::vector<int>>(json, "runs", {}))
        panel.runs.push_back(std::max(run, 0) - 1);
    return panel;
}

} // namespace

void FigurePreset::applyTo(FigureSpec& spec) const {
    spec.widthCm = widthCm;
    spec.heightCm.reset();
    spec.pixels.reset();
    spec.points = points;
    spec.showsTitle = showsTitle;
    spec.showsCaption = false;
}

void check(const FigureSpec& spec) {
    requireWithin<std::size_t>("the number of panels", spec.panels.size(), 1, maxPanels);
    requireWithin<int>("the number of columns", spec.columns, 0, maxPanels);
    requireWithin("the DPI", spec.dpi, lowestDpi, highestDpi);
    requireWithin("the font size", spec.points, smallestPoints, largestPoints, " points");
    requireWithin("the width", spec.widthCm, shortestSideCm, longestSideCm, " cm");
    requireWithin("the height", spec.heightCm, shortestSideCm, longestSideCm, " cm");
    const auto& size = spec.pixels;
    if (size && (size->width < smallestChart.width || size->height < smallestChart.height ||
                 std::max(size->width, size->height) > longestChartSide))
        throw InputError(fmt::format("a chart must measure from {} to {}x{} pixels, not {}",
                                     toText(smallestChart), longestChartSide, longestChartSide,
                                     toText(*size)));
    if (size && (spec.widthCm || spec.heightCm))
        throw InputError("give a chart's size either in pixels or in centimetres");
    for (const ChartOptions& panel : spec.panels) {
        check(panel.x);
        check(panel.y);
        if (std::ranges::any_of(panel.runs, [](int run) { return run < 0; }))
            throw InputError("the runs of a panel are counted from 1");
    }
}

Json toJson(const FigureSpec& spec) {
    check(spec); // It could not be read again.
    Json json{
        {"show_title", spec.showsTitle}, {"show_caption", spec.showsCaption}, {"columns", spec.columns}};
    put(json, "title", spec.title);
    put(json, "font", spec.font);
    put(json, "font_size_pt", spec.points);
    put(json, "width_cm", spec.widthCm);
    put(json, "height_cm", spec.heightCm);
    put(json, "dpi", spec.dpi);
    put(json, "pixels", spec.pixels ? toText(*spec.pixels) : "");
    for (const ChartOptions& panel : spec.panels)
        json["panels"].push_back(toJson(panel));
    return json;
}

FigureSpec figureFromJson(const Json& json) {
    requireKnownKeys(json,
                     {"show_title", "show_caption", "columns", "title", "font", "font_size_pt", "width_cm",
                      "height_cm", "dpi", "pixels", "panels"},
                     "a figure");
    FigureSpec spec{.panels = {},
                    .columns = field(json, "columns", 0),
                    .title = text(json, "title"),
                    .showsTitle = field(json, "show_title", true),
                    .showsCaption = field(json, "show_caption", true),
                    .font = text(json, "font"),
                    .points = given<double>(json, "font_size_pt"),
                    .widthCm = given<double>(json, "width_cm"),
                    .heightCm = given<double>(json, "height_cm"),
                    .dpi = given<int>(json, "dpi")};
    if (json.contains("pixels"))
        spec.pixels = parseSize(text(json, "pixels"), "pixels");
    for (const Json& panel : field<std::vector<Json>>(json, "panels", {}))
        spec.panels.push_back(panelFromJson(panel));
    check(spec);
    return spec;
}

} // namespace framerace::bench
