#include "engine/bench/documents.h"

#include "engine/bench/wording.h"
#include "engine/support/json.h"

#include <fmt/format.h>

namespace framerace::bench {

namespace {

std::string nameOf(const Results& run, const Point& point, bool withRunName) {
    std::vector<std::string> parts{withRunName ? run.name : "", run.job.algorithm->shortId(), point.backend,
                                   point.data.empty() ? toText(point.size) : std::to_string(point.items)};
    for (std::size_t index = 0; index < point.setting.size(); ++index)
        if (const std::string& axis = run.plan.axes[index].name; axis != sizeAxis)
            parts.push_back(axis + ":" + point.setting[index]);
    return phrase(parts, "/");
}

/// Only the wall clock is read, so it stands in for the CPU time that compare.py insists on.
void addRows(Json& rows, const std::string& name, int family, const Point& point) {
    const auto add = [&](const std::string& rowName, const char* type, double milliseconds) -> Json& {
        rows.push_back({{"name", rowName},
                        {"family_index", family},
                        {"per_family_instance_index", 0},
                        {"run_name", name},
                        {"run_type", type},
                        {"repetitions", point.endToEnd.count()},
                        {"threads", point.threads},
                        {"iterations", 1},
                        {"real_time", milliseconds},
                        {"cpu_time", milliseconds},
                        {"time_unit", "ms"}});
        return rows.back();
    };
    for (int index = 0; index < point.endToEnd.count(); ++index)
        add(name, "iteration", point.endToEnd.samples()[index])["repetition_index"] = index;
    add(name + "_mean", "aggregate", point.endToEnd.mean().value)["aggregate_name"] = "mean";
    add(name + "_median", "aggregate", point.endToEnd.median().value)["aggregate_name"] = "median";
}

} // namespace

std::string toGoogleBenchmark(const std::vector<Results>& runs) {
    Json rows = Json::array();
    int family = 0;
    for (const Results& run : runs)
        for (const Point& point : run.points)
            if (point.counts())
                addRows(rows, nameOf(run, point, runs.size() > 1), family++, point);
    const Results& first = runs.at(0);
    const Json context{{"date", first.date},
                       {"executable", "framerace"},
                       {"hardware", first.machine.hardware()},
                       {"num_cpus", first.machine.threads},
                       {"library_build_type", first.machine.build == "release" ? "release" : "debug"},
                       {"json_schema_version", 1}};
    return dumpJson({{"context", context}, {"benchmarks", rows}}, 2) + "\n";
}

} // namespace framerace::bench
