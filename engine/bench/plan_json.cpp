#include "engine/bench/plan.h"

#include "engine/bench/wording.h"
#include "engine/model/preset.h"
#include "engine/support/json.h"

namespace framerace::bench {

namespace {

/// Numbers are written as numbers, so that other tools can plot them.
Json valueToJson(const std::string& value) {
    const Json number = finiteNumber(value) ? Json::parse(value, nullptr, false) : Json();
    return number.is_number() && number.dump() == value ? number : Json(value);
}

/// A key that holds one of two words; the first is the default.
struct Switch {
    const char* key;
    const char* off;
    const char* on;

    void write(Json& json, bool value) const { json[key] = value ? on : off; }

    bool read(const Json& json) const {
        const auto word = field<std::string>(json, key, off);
        if (word != off && word != on)
            throw InputError(std::string(key) + " must be " + off + " or " + on + ", not \"" + word + "\"");
        return word == on;
    }
};

constexpr Switch call{"call", "steady", "first"};
constexpr Switch pinning{"memory", "pinned", "pageable"};
constexpr Switch cache{"cache", "warm", "flushed"};
constexpr Switch average{"statistic", "median", "mean"};

using JsonList = std::vector<Json>;

Json toJson(const Published& published, const Plan& plan) {
    Json points = Json::array();
    for (const Published::Entry& entry : published.entries)
        points.push_back(
            {{"axes", bench::toJson(entry.setting, plan)}, {"cpu", entry.cpu}, {"gpu", entry.gpu}});
    return {{"label", published.label}, {"source", published.source}, {"points", points}};
}

Published publishedFromJson(const Json& json, const Plan& plan, const Algorithm& algorithm) {
    requireKnownKeys(json, {"label", "source", "points"}, "published");
    Published published{field<std::string>(json, "label", "published"),
                        field<std::string>(json, "source", "")};
    for (const Json& point : field<JsonList>(json, "points", {})) {
        requireKnownKeys(point, {"axes", "cpu", "gpu"}, "a published point");
        published.entries.push_back({settingFromJson(point.value("axes", Json::object()), plan, algorithm),
                                     field(point, "cpu", 0.0), field(point, "gpu", 0.0)});
    }
    return published;
}

} // namespace

Json toJson(const Setting& setting, const Plan& plan) {
    Json json = Json::object();
    for (std::size_t index = 0; index < plan.axes.size(); ++index)
        json[plan.axes[index].name] = valueToJson(setting[index]);
    return json;
}

Setting settingFromJson(const Json& json, const Plan& plan, const Algorithm& algorithm) {
    Setting setting;
    for (const Axis& axis : plan.axes)
        if (json.contains(axis.name))
            setting.push_back(checkedValue(axis.name, typedText(json[axis.name], axis.name), algorithm));
    if (!json.is_object() || setting.size() != plan.axes.size() || json.size() != plan.axes.size())
        throw InputError("the \"axes\" of a point must hold one value for each axis of the sweep");
    return setting;
}

Json toJson(const Plan& plan) {
    Json json = Json::object();
    if (!plan.title.empty())
        json["title"] = plan.title;
    json["sweep"] = Json::array();
    for (const Axis& axis : plan.axes) {
        Json values = Json::array();
        for (const std::string& value : axis.values)
            values.push_back(valueToJson(value));
        json["sweep"].push_back({{"name", axis.name}, {"values", values}});
    }
    if (!plan.backends.empty())
        json["backends"] = plan.backends;
    call.write(json, plan.firstCall);
    pinning.write(json, plan.pageable);
    cache.write(json, plan.flushCache);
    average.write(json, plan.statistic == Statistic::Mean);
    json["quick"] = plan.quick;
    if (plan.wholeJob)
        json["whole_job"] = true;
    if (plan.frames > 0)
        json["frames"] = plan.frames;
    if (plan.frame)
        json["frame"] = *plan.frame;
    if (plan.samples > 0)
        json["samples"] = plan.samples;
    if (plan.timeCap > 0)
        json["time_cap_s"] = plan.timeCap;
    if (plan.chart != plan.usualChart())
        json["chart"] = chartKinds[static_cast<std::size_t>(plan.chart)].id;
    if (!plan.baseline.empty())
        json["baseline"] = plan.baseline;
    if (!plan.published.entries.empty())
        json["published"] = toJson(plan.published, plan);
    return json;
}

Plan planFromJson(const Json& json, const Algorithm& algorithm) {
    requireKnownKeys(json,
                     {"title", "sweep", "backends", call.key, pinning.key, cache.key, average.key, "quick",
                      "samples", "time_cap_s", "published", "chart", "baseline", "whole_job", "frames",
                      "frame"},
                     "bench");
    Plan plan{.title = field<std::string>(json, "title", ""),
              .backends = field<std::vector<std::string>>(json, "backends", {}),
              .firstCall = call.read(json),
              .pageable = pinning.read(json),
              .flushCache = cache.read(json),
              .quick = field(json, "quick", false),
              .samples = field(json, "samples", 0),
              .timeCap = field(json, "time_cap_s", 0.0),
              .statistic = average.read(json) ? Statistic::Mean : Statistic::Median,
              .baseline = field<std::string>(json, "baseline", ""),
              .wholeJob = field(json, "whole_job", false),
              .frames = field(json, "frames", 0)};
    if (json.contains("frame"))
        plan.frame = field(json, "frame", 0);
    const auto chart = field<std::string>(json, "chart", "");
    plan.chart = chart.empty() ? plan.usualChart() : parseChartKind(chart);
    for (const Json& entry : field<JsonList>(json, "sweep", {})) {
        requireKnownKeys(entry, {"name", "values"}, "an axis of the sweep");
        Axis axis{field<std::string>(entry, "name", "")};
        for (const Json& value : field<JsonList>(entry, "values", {}))
            axis.values.push_back(typedText(value, "values"));
        plan.axes.push_back(std::move(axis));
    }
    plan = checked(std::move(plan), algorithm);
    if (json.contains("published"))
        plan.published = publishedFromJson(json["published"], plan, algorithm);
    return plan;
}

Plan planOf(const Preset& preset) {
    if (preset.bench.is_null())
        return {};
    try {
        Plan plan = planFromJson(preset.bench, *preset.job.algorithm);
        if (plan.title.empty())
            plan.title = preset.name;
        return plan;
    } catch (const InputError& error) {
        throw ParamError(explain(error).after("preset " + preset.id + ": "));
    }
}

} // namespace framerace::bench
