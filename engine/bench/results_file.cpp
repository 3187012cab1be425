// docs/results-format.md describes the file. Medians, intervals and speedups are written for other tools;
// reading takes only the samples and works the rest out again.

#include "engine/bench/results.h"

#include "engine/bench/job_analysis.h"
#include "engine/bench/json_parts.h"
#include "engine/bench/wording.h"
#include "engine/model/algorithm_json.h"
#include "engine/support/files.h"
#include "engine/support/json.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <set>

namespace framerace::bench {

namespace {

constexpr int formatVersion = 3;

/// In the order of SkipCause.
constexpr std::array skipCauses{"unsupported", "unavailable", "too slow", "failed"};

constexpr std::array<std::pair<const char*, Timings Point::*>, 5> timingKeys{
    {{"end_to_end_ms", &Point::endToEnd},
     {"compute_ms", &Point::compute},
     {"prepare_ms", &Point::prepare},
     {"upload_ms", &Point::upload},
     {"download_ms", &Point::download}}};

/// What has no interval gets null for both ends.
Json toJson(const Timings& timings) {
    Json json{{"median", rounded(timings.median().value)},
              {"low", rounded(timings.median().low)},
              {"high", rounded(timings.median().high)},
              {"mean", rounded(timings.mean().value)},
              {"samples", timings.samples()}};
    if (timings.rounds() < timings.count())
        json["round_sizes"] = timings.roundSizes();
    if (!timings.runSizes().empty())
        json["run_sizes"] = timings.runSizes();
    return json;
}

Timings timingsFromJson(const Json& json, const std::string& key) {
    constexpr double longestMs = 1e12;
    requireKnownKeys(json, {"median", "low", "high", "mean", "samples", "round_sizes", "run_sizes"}, key);
    auto samples = field<std::vector<double>>(json, "samples", {});
    const auto isTime = [](double sample) { return sample >= 0 && sample <= longestMs; };
    if (samples.empty() || !std::all_of(samples.begin(), samples.end(), isTime))
        throw InputError(fmt::format("the samples of {} must be a list of times in milliseconds", key));
    return Timings(std::move(samples), field<std::vector<int>>(json, "round_sizes", {}),
                   field<std::vector<int>>(json, "run_sizes", {}));
}

Json toJson(const WholeJob& job, const Timings& endToEnd, const Results& results) {
    Json stages = Json::object();
    for (const StageInfo& stage : stageInfos)
        stages[stage.id] = rounded(job.stages.*stage.time);
    return {{"frames", job.frames},
            {"frames_per_second", rounded(framesPerSecond(results, endToEnd))},
            {"start_up_ms", rounded(job.startUpMs)},
            {"stages_ms", stages},
            {"megapixels", rounded(job.megapixels)},
            {"decodes_on_gpu", job.decodesOnGpu}};
}

WholeJob wholeJobFromJson(const Json& json) {
    requireKnownKeys(
        json, {"frames", "frames_per_second", "start_up_ms", "stages_ms", "megapixels", "decodes_on_gpu"},
        "whole_job");
    const auto amount = [](const Json& object, const char* key) {
        constexpr double largest = 1e12;
        const double value = field(object, key, -1.0);
        if (value < 0 || value > largest)
            throw InputError(fmt::format("\"{}\" of a whole job must be a number from 0 up", key));
        return value;
    };
    WholeJob job{.frames = static_cast<std::int64_t>(amount(json, "frames")),
                 .megapixels = amount(json, "megapixels"),
                 .startUpMs = amount(json, "start_up_ms"),
                 .decodesOnGpu = field(json, "decodes_on_gpu", false)};
    const Json& stages = member(json, "stages_ms");
    requireKnownKeys(stages, {"read", "decode", "upload", "compute", "download", "write"}, "stages_ms");
    for (const StageInfo& stage : stageInfos)
        job.stages.*stage.time = amount(stages, stage.id);
    return job;
}

Json toJson(const GpuDecoding& decoding, const Results& results) {
    if (!decoding.skipped.empty())
        return {{"skipped", decoding.skipped}};
    return {{"whole_job", toJson(decoding.job, decoding.endToEnd, results)},
            {"changed_frames", decoding.changedFrames},
            {"difference", decoding.difference},
            {"end_to_end_ms", toJson(decoding.endToEnd)}};
}

GpuDecoding gpuDecodingFromJson(const Json& json) {
    requireKnownKeys(json, {"skipped", "whole_job", "changed_frames", "difference", "end_to_end_ms"},
                     "gpu_decoding");
    if (!text(json, "skipped").empty())
        return {.skipped = text(json, "skipped")};
    return {.job = wholeJobFromJson(member(json, "whole_job")),
            .endToEnd = timingsFromJson(member(json, "end_to_end_ms"), "end_to_end_ms"),
            .changedFrames = field<std::int64_t>(json, "changed_frames", 0),
            .difference = text(json, "difference")};
}

Json toJson(const Point& point, const Results& results) {
    Json json{{"axes", bench::toJson(point.setting, results.plan)},
              {"backend", point.backend},
              {"threads", point.threads}};
    if (!point.gpus.empty())
        json["gpus"] = point.gpus;
    if (!point.openCl.empty())
        json["opencl"] = point.openCl;
    if (!point.measured()) {
        json["skipped"] = point.skipped;
        json["skip_cause"] = skipCauses[static_cast<std::size_t>(point.skipCause)];
        return json;
    }
    json["agrees"] = point.checked() || !point.agrees ? Json(point.agrees) : Json();
    json["checked_against"] = point.checkedAgainst;
    if (!point.agrees)
        json["difference"] = point.difference;
    json["answer"] = point.answer;
    json["width"] = point.size.width;
    json["height"] = point.size.height;
    if (point.meanPixels > 0)
        json["mean_pixels"] = point.meanPixels;
    if (!point.inOneStretch) {
        json["rounds_left"] = point.roundsLeft;
        json["spent_ms"] = rounded(point.spentMs);
    }
    if (!point.data.empty()) {
        json["items"] = point.items;
        json["data"] = point.data;
    }
    if (point.wholeJob)
        json["whole_job"] = toJson(*point.wholeJob, point.endToEnd, results);
    else
        json["least_bytes"] = point.leastBytes;
    if (point.gpuDecoding)
        json["gpu_decoding"] = toJson(*point.gpuDecoding, results);
    if (point.hasPhases() && !point.wholeJob) {
        json["uploaded_bytes"] = point.traffic.uploaded;
        json["downloaded_bytes"] = point.traffic.downloaded;
    }
    if (point.cpuJoules)
        json["cpu_joules"] = rounded(*point.cpuJoules);
    if (point.gpuJoules)
        json["gpu_joules"] = rounded(*point.gpuJoules);
    if (const Speedup gain = speedupOf(results, point); gain.factor.known())
        json["speedup"] = {{"over", gain.over->backend},
                           {"value", rounded(gain.factor.value)},
                           {"low", rounded(gain.factor.low)},
                           {"high", rounded(gain.factor.high)}};
    for (const auto& [key, timings] : timingKeys)
        if ((point.*timings).count() > 0)
            json[key] = toJson(point.*timings);
    return json;
}

SkipCause skipCauseFromJson(const Json& json) {
    const auto word = field<std::string>(json, "skip_cause", skipCauses.back());
    const auto* found = std::find(skipCauses.begin(), skipCauses.end(), word);
    if (found == skipCauses.end())
        throw InputError(fmt::format("\"{}\" is not a skip_cause", word));
    return static_cast<SkipCause>(found - skipCauses.begin());
}

Point pointFromJson(const Json& json, const Plan& plan, const Algorithm& algorithm) {
    requireKnownKeys(json,
                     {"axes",           "backend",    "threads",         "gpus",        "skipped",
                      "skip_cause",     "agrees",     "checked_against", "difference",  "answer",
                      "width",          "height",     "least_bytes",     "speedup",     "cpu_joules",
                      "uploaded_bytes", "gpu_joules", "upload_ms",       "compute_ms",  "downloaded_bytes",
                      "end_to_end_ms",  "prepare_ms", "download_ms",     "items",       "data",
                      "opencl",         "whole_job",  "gpu_decoding",    "mean_pixels", "rounds_left",
                      "spent_ms"},
                     "a point");
    Point point{.setting = settingFromJson(member(json, "axes"), plan, algorithm),
                .backend = algorithm.backend(text(json, "backend")).id,
                .threads = field(json, "threads", 1),
                .gpus = field<std::vector<int>>(json, "gpus", {}),
                .openCl = text(json, "opencl"),
                .skipped = text(json, "skipped"),
                .skipCause = skipCauseFromJson(json)};
    for (std::size_t index = 0; index < plan.axes.size(); ++index)
        if (!contains(plan.axes[index].values, point.setting[index]))
            throw InputError(
                fmt::format("{} {} is not in the sweep", plan.axes[index].name, point.setting[index]));
    if (!point.measured())
        return point;

    for (const char* key : {"agrees", "end_to_end_ms", "compute_ms"})
        member(json, key);
    point.checkedAgainst = text(json, "checked_against");
    point.agrees = field(json, "agrees", !point.checked());
    point.meanPixels = field(json, "mean_pixels", 0.0);
    point.inOneStretch = !json.contains("rounds_left");
    point.roundsLeft = std::clamp(field(json, "rounds_left", 0), 0, plan.schedule().rounds - 1);
    point.spentMs = std::max(0.0, field(json, "spent_ms", 0.0));
    point.difference = text(json, "difference");
    point.answer = text(json, "answer");
    point.size = {field(json, "width", 0), field(json, "height", 0)};
    point.items = field<std::int64_t>(json, "items", 0);
    point.data = text(json, "data");
    point.leastBytes = field<std::size_t>(json, "least_bytes", 0);
    point.traffic = {field<std::size_t>(json, "uploaded_bytes", 0),
                     field<std::size_t>(json, "downloaded_bytes", 0)};
    if (plan.wholeJob)
        point.wholeJob = wholeJobFromJson(member(json, "whole_job"));
    if (plan.wholeJob && json.contains("gpu_decoding"))
        point.gpuDecoding = gpuDecodingFromJson(json["gpu_decoding"]);
    if (json.contains("cpu_joules"))
        point.cpuJoules = field(json, "cpu_joules", 0.0);
    if (json.contains("gpu_joules"))
        point.gpuJoules = field(json, "gpu_joules", 0.0);
    for (const auto& [key, timings] : timingKeys)
        if (json.contains(key))
            point.*timings = timingsFromJson(json[key], key);
    return point;
}

} // namespace

Results resultsFromJson(const Json& json, const AlgorithmPtr& algorithm) {
    Results results{.job = jobFromJson(member(json, "job"), algorithm),
                    .machine = machineFromJson(member(json, "machine")),
                    .date = text(json, "date"),
                    .inputDigest = text(json, "input_digest"),
                    .fileDigests = textsByName(json, "file_digests"),
                    .timedFrames = field<std::vector<std::int64_t>>(json, "timed_frames", {}),
                    .inputFrames = field<std::int64_t>(json, "input_frames", 0),
                    .frameRate = field(json, "frame_rate", 0.0),
                    .camera = field(json, "camera", false),
                    .pooledRuns = std::clamp(field(json, "pooled_runs", 1), 1, 1'000'000),
                    .warnings = field<std::vector<std::string>>(json, "warnings", {})};
    results.machine.host = text(json, "host");
    results.machine.roundTripMs = field(json, "round_trip_ms", 0.0);
    results.busy = field(json, "busy", contains<std::string>(results.warnings, busyCpuWarning));
    if (json.contains("figure"))
        results.figure = figureFromJson(json["figure"]);

    results.plan = planFromJson(member(json, "bench"), *algorithm);

    std::set<std::pair<Setting, std::string>> seen;
    std::map<Setting, std::size_t> order;
    for (const Json& entry : list(json, "points")) {
        try {
            Point point = pointFromJson(entry, results.plan, *algorithm);
            if (!seen.emplace(point.setting, point.backend).second)
                throw InputError("it repeats an earlier point");
            order.emplace(point.setting, order.size());
            results.points.push_back(std::move(point));
        } catch (const InputError& error) {
            throw InputError(fmt::format("point {}: {}", results.points.size() + 1, error.what()));
        }
    }
    std::stable_sort(results.points.begin(), results.points.end(),
                     [&](const Point& a, const Point& b) { return order[a.setting] < order[b.setting]; });
    return results;
}

namespace {

Results resultsFromJson(const Json& json, const Catalog& catalog) {
    if (!json.is_object() || !json.contains("points"))
        throw InputError("this is not a result file: it has no \"points\"");
    if (json.value("kind", Json()) == "framerace-tuning")
        throw InputError("this is the result of a search, not of a benchmark; framerace tune FILE "
                         "--chart FILE.png draws it");
    requireFormat(json, formatVersion);
    requireKnownKeys(json, {"format",       "date",         "complete",    "verdict",   "command",
                            "warnings",     "input_digest", "machine",     "algorithm", "job",
                            "bench",        "points",       "frame_rate",  "camera",    "file_digests",
                            "timed_frames", "input_frames", "pooled_runs", "busy",      "figure",
                            "name",         "recorded",     "other_runs",  "host",      "round_trip_ms"},
                     "a result file");
    requireObject(member(json, "job"), "job");
    const std::string id = text(json["job"], "algorithm");
    if (!json.contains("algorithm")) // Format 1 does not describe it.
        return bench::resultsFromJson(json, catalog.get(id));
    if (const AlgorithmPtr known = catalog.find(id)) {
        try {
            return bench::resultsFromJson(json, known);
        } catch (const InputError&) {
            // The algorithm has changed since. A fault of the file itself is reported below.
        }
    }
    return bench::resultsFromJson(
        json, std::make_shared<const Algorithm>(algorithmFromRecord(id, json["algorithm"])));
}

Json headOf(const Results& results) {
    Json head{{"format", formatVersion},
              {"date", results.date},
              {"complete", results.complete()},
              {"verdict", verdictOf(results)},
              {"command", toCommandLine(results.job, results.plan)},
              {"warnings", results.warnings},
              {"input_digest", results.inputDigest},
              {"machine", bench::toJson(results.machine)},
              {"algorithm", toRecord(*results.job.algorithm)},
              {"job", framerace::toJson(results.job)},
              {"bench", bench::toJson(results.plan)}};
    if (!results.machine.host.empty())
        head.update(
            {{"host", results.machine.host}, {"round_trip_ms", rounded(results.machine.roundTripMs)}});
    if (results.frameRate > 0)
        head["frame_rate"] = results.frameRate;
    if (results.camera)
        head["camera"] = true;
    if (!results.fileDigests.empty())
        head["file_digests"] = results.fileDigests;
    if (!results.timedFrames.empty()) {
        head["timed_frames"] = results.timedFrames;
        head["input_frames"] = results.inputFrames;
    }
    if (results.busy)
        head["busy"] = true;
    if (results.pooledRuns > 1)
        head["pooled_runs"] = results.pooledRuns;
    if (results.figure)
        head["figure"] = bench::toJson(*results.figure);
    return head;
}

/// A line for each key and each point reads and diffs better than a line for each sample.
std::string toText(const Results& results, bool named, std::span<const Results> others) {
    Json head = headOf(results);
    if (named)
        head["name"] = results.name;
    if (named && results.recorded)
        head["recorded"] = true;
    std::string contents = "{\n";
    for (const auto& entry : head.items())
        contents += fmt::format("  \"{}\": {},\n", entry.key(), dumpJson(entry.value()));
    contents += "  \"points\": [";
    for (const Point& point : results.points)
        contents +=
            (&point == results.points.data() ? "\n    " : ",\n    ") + dumpJson(toJson(point, results));
    contents += "\n  ]";
    for (const Results& other : others)
        contents += (&other == others.data() ? ",\n  \"other_runs\": [\n" : ",\n") + toText(other, true, {});
    return contents + (others.empty() ? "" : "]") + "\n}";
}

} // namespace

Json toJson(const Results& results) {
    Json json = headOf(results);
    Json& points = json["points"] = Json::array();
    for (const Point& point : results.points)
        points.push_back(toJson(point, results));
    return json;
}

std::vector<Results> loadRuns(const std::string& path, const Catalog& catalog) {
    const Json json = readJsonFile(path);
    std::vector<Results> runs;
    const auto add = [&](const Json& entry) {
        Results run = resultsFromJson(entry, catalog);
        run.name = field<std::string>(entry, "name", std::filesystem::path(path).stem());
        run.recorded = field(entry, "recorded", false);
        run.fromFile = true;
        addRun(runs, std::move(run));
    };
    try {
        add(json);
        if (json.contains("other_runs"))
            std::ranges::for_each(list(json, "other_runs"), add);
        return runs;
    } catch (const InputError& error) {
        throw ParamError(explain(error).after(path + ": "));
    }
}

Results loadResults(const std::string& path, const Catalog& catalog) {
    return loadRuns(path, catalog).front();
}

void saveResults(const Results& results, const std::string& path, std::span<const Results> others) {
    writeFileAtomically(path, toText(results, !others.empty(), others) + "\n");
}

bool looksLikeResults(const std::string& path) {
    constexpr std::size_t headBytes = 1 << 16;
    std::error_code unreadable;
    if (extensionOf(path) != "json" || !std::filesystem::is_regular_file(path, unreadable))
        return false;
    try {
        return readFile(path, headBytes).find("\"machine\":") != std::string::npos;
    } catch (const InputError&) {
        return false; // Whoever opens it next reports why.
    }
}

} // namespace framerace::bench
