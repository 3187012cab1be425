// Ratios and the verdict are written for other tools. Reading takes only the counts and the times.

#include "engine/model/algorithm_json.h"
#include "engine/support/files.h"
#include "engine/support/json.h"
#include "engine/tune/summary.h"

#include <fmt/format.h>

#include <filesystem>

namespace framerace::tune {

namespace {

constexpr int formatVersion = 1;
constexpr auto fileKind = "framerace-tuning";

using Strings = std::vector<std::string>;

Json toJson(const Score& score, const Results& results) {
    if (const Tally& boxes = score.boxes; results.detects())
        return {{"hits", boxes.hits},
                {"misses", boxes.misses},
                {"false_alarms", boxes.falseAlarms},
                {"ignored", boxes.ignored},
                {"precision", boxes.precision()},
                {"recall", boxes.recall()},
                {"f1", score.of(Measure::F1)}};
    Json classes = Json::array();
    for (std::size_t index = 0; index < score.classes.size(); ++index)
        classes.push_back({{"label", results.classes[index]},
                           {"rows", score.classes[index].rows},
                           {"correct", score.classes[index].correct},
                           {"recall", score.classes[index].recall()}});
    return {{"accuracy", score.of(Measure::Accuracy)},
            {"balanced_accuracy", score.of(Measure::BalancedAccuracy)},
            {"rows", score.total().rows},
            {"correct", score.total().correct},
            {"classes", classes}};
}

Json toJson(const Search& search, bool detects) {
    Json sweeps = Json::array();
    for (const Axis& axis : search.axes)
        sweeps.push_back({{"name", axis.name}, {"values", axis.values}});
    Json json{{"sweeps", sweeps},
              {"hold_out", search.holdOut},
              {"best_by", infoOf(search.goal.measure).id},
              {"time_limit_ms", search.goal.timeLimitMs}};
    json.update(detects ? Json{{"truth", search.truth}, {"label", search.label}, {"overlap", search.overlap}}
                        : Json{{"folds", search.folds}});
    return json;
}

Search searchFromJson(const Json& json, const Algorithm& algorithm) {
    requireKnownKeys(json,
                     {"sweeps", "hold_out", "best_by", "time_limit_ms", "truth", "label", "overlap", "folds"},
                     "search");
    Search search{
        .holdOut = field(json, "hold_out", 0.0),
        .goal = {parseMeasure(field<std::string>(json, "best_by", "")), field(json, "time_limit_ms", 0.0)},
        .truth = field<std::string>(json, "truth", ""),
        .label = field<std::string>(json, "label", ""),
        .overlap = field(json, "overlap", defaultOverlap),
        .folds = field(json, "folds", defaultFolds)};
    for (const Json& sweep : field<std::vector<Json>>(json, "sweeps", {})) {
        requireKnownKeys(sweep, {"name", "values"}, "a sweep");
        search.axes.push_back({field<std::string>(sweep, "name", ""), field<Strings>(sweep, "values", {})});
    }
    return checked(search, algorithm);
}

std::int64_t countIn(const Json& json, const char* key) {
    constexpr std::int64_t most = std::int64_t{1} << 48; // Sums of counts cannot overflow.
    const auto count = field<std::int64_t>(json, key, 0);
    if (count < 0 || count > most)
        throw InputError(fmt::format("{} cannot be {}", key, count));
    return count;
}

double timeIn(const Json& json, const char* key) {
    constexpr double most = 1e12; // A chart's axis cannot span much more.
    const double time = field(json, key, 0.0);
    if (time < 0 || time > most)
        throw InputError(fmt::format("{} cannot be {}", key, time));
    return time;
}

Score scoreFromJson(const Json& json, const Results& results) {
    requireObject(json, "a score");
    Score score{{countIn(json, "hits"), countIn(json, "misses"), countIn(json, "false_alarms"),
                 countIn(json, "ignored")}};
    for (const Json& entry : field<std::vector<Json>>(json, "classes", {})) {
        requireObject(entry, "a class");
        score.classes.push_back({countIn(entry, "rows"), countIn(entry, "correct")});
        if (score.classes.size() > results.classes.size() ||
            score.classes.back().correct > score.classes.back().rows)
            throw InputError("a point has counts that do not fit the classes");
    }
    return score;
}

void readPoints(const Json& json, Results& results) {
    const bench::Plan plan = results.search.plan();
    const Algorithm algorithm = sweepable(*results.job.algorithm);
    std::map<Setting, std::optional<Point>> read;
    for (const Setting& setting : plan.settings())
        read[setting];
    for (const Json& entry : field<std::vector<Json>>(json, "points", {})) {
        requireObject(entry, "a point");
        Point point{.setting = bench::settingFromJson(entry.value("axes", Json()), plan, algorithm),
                    .score = scoreFromJson(entry, results),
                    .heldOut = scoreFromJson(entry.value("held_out", Json::object()), results),
                    .totalMs = timeIn(entry, "total_ms"),
                    .runs = countIn(entry, "runs"),
                    .converged = field(entry, "converged", true)};
        const auto place = read.find(point.setting);
        if (place == read.end() || place->second)
            throw InputError("a point repeats an earlier one, or lies outside the sweeps");
        place->second = std::move(point);
    }
    for (const Setting& setting : plan.settings())
        if (std::optional<Point>& point = read[setting])
            results.points.push_back(std::move(*point));
    const bool fitting = results.detects() ? results.points.empty() || results.points.size() == read.size()
                                           : std::ssize(results.points) == results.stepsDone;
    if (!fitting || results.stepsDone > results.steps)
        throw InputError("the points do not fit the steps that are done");
}

/// The program's own algorithm, unless it lacks that one or has changed it since.
Job recordedJob(const Json& json, const Catalog& catalog) {
    const Json job = field(json, "job", Json());
    requireObject(job, "job");
    try {
        return jobFromJson(job, catalog);
    } catch (const InputError&) {
        return jobFromJson(job,
                           std::make_shared<const Algorithm>(algorithmFromRecord(
                               field<std::string>(job, "algorithm", ""), field(json, "algorithm", Json()))));
    }
}

Results resultsOf(const Json& json, Job job) {
    Results results{.job = std::move(job),
                    .steps = countIn(json, "steps"),
                    .stepsDone = countIn(json, "steps_done"),
                    .items = countIn(json, "items"),
                    .heldOutItems = countIn(json, "held_out_items"),
                    .classes = field<Strings>(json, "classes", {}),
                    .backend = field<std::string>(json, "backend", ""),
                    .hardware = field<std::string>(json, "hardware", ""),
                    .date = field<std::string>(json, "date", ""),
                    .digest = field<std::string>(json, "input_digest", ""),
                    .seconds = timeIn(json, "seconds"),
                    .notes = field<Strings>(json, "notes", {}),
                    .failures = field<Strings>(json, "failures", {}),
                    .host = field<std::string>(json, "host", "")};
    results.search = searchFromJson(field(json, "search", Json()), *results.job.algorithm);
    readPoints(json, results);
    return results;
}

} // namespace

Json toJson(const Point& point, const Results& results, const Point* best) {
    Json json{{"axes", bench::toJson(point.setting, results.search.plan())},
              {"time_ms", point.ms()},
              {"best", &point == best}};
    json.update(toJson(point.score, results));
    if (results.heldOutItems > 0)
        json["held_out"] = toJson(point.heldOut, results);
    if (!point.converged)
        json["converged"] = false;
    if (!results.host.empty())
        json["host"] = results.host;
    return json;
}

Results resultsFromJson(const Json& json, const AlgorithmPtr& algorithm) {
    return resultsOf(json, jobFromJson(field(json, "job", Json()), algorithm));
}

Results loadResults(const std::string& path, const Catalog& catalog) {
    const Json json = readJsonFile(path);
    try {
        if (!json.is_object() || json.value("kind", Json()) != fileKind)
            throw InputError("this is not the result file of a search");
        requireFormat(json, formatVersion);
        return resultsOf(json, recordedJob(json, catalog));
    } catch (const InputError& error) {
        throw ParamError(explain(error).after(path + ": "));
    }
}

Json toJson(const Results& results) {
    Json whole{{"kind", fileKind},
               {"format", formatVersion},
               {"date", results.date},
               {"complete", results.complete()},
               {"verdict", verdictOf(results)},
               {"command", toCommandLine(results.job, results.search)},
               {"notes", results.notes},
               {"failures", results.failures},
               {"input_digest", results.digest},
               {"backend", results.backend},
               {"hardware", results.hardware},
               {"seconds", results.seconds},
               {"steps", results.steps},
               {"steps_done", results.stepsDone},
               {"items", results.items},
               {"held_out_items", results.heldOutItems},
               {"classes", results.classes},
               {"algorithm", toRecord(*results.job.algorithm)},
               {"job", framerace::toJson(results.job)},
               {"search", toJson(results.search, results.detects())}};
    if (!results.host.empty())
        whole["host"] = results.host;
    Json& points = whole["points"] = Json::array();
    const Point* best = results.best();
    for (const Point& point : results.points) {
        points.push_back(toJson(point, results, best));
        points.back().update({{"total_ms", point.totalMs}, {"runs", point.runs}});
        points.back().erase("host");
    }
    return whole;
}

void saveResults(const Results& results, const std::string& path) {
    const Json whole = toJson(results);
    Strings lines;
    for (const auto& entry : whole.items())
        if (entry.key() != "points")
            lines.push_back(fmt::format("\"{}\": {}", entry.key(), dumpJson(entry.value())));
    Strings points;
    for (const Json& point : whole["points"])
        points.push_back(dumpJson(point));
    writeFileAtomically(path, fmt::format("{{\n  {},\n  \"points\": [\n    {}\n  ]\n}}\n",
                                          join(lines, ",\n  "), join(points, ",\n    ")));
}

bool looksLikeResults(const std::string& path) {
    constexpr std::size_t headBytes = 256;
    try {
        std::error_code unreadable;
        return std::filesystem::is_regular_file(path, unreadable) &&
               readFile(path, headBytes).find(fmt::format("\"{}\"", fileKind)) != std::string::npos;
    } catch (const InputError&) {
        return false; // Whoever opens it next reports why.
    }
}

} // namespace framerace::tune
