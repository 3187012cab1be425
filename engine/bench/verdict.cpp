#include "engine/bench/verdict.h"

#include "engine/bench/job_analysis.h"
#include "engine/bench/wording.h"

#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>

namespace framerace::bench {

namespace {

struct PointSpeedup {
    const Point* point;
    Estimate factor;

    /// Beyond the noise, as far as that is known.
    bool wins() const { return (factor.hasInterval() ? factor.low : factor.value) > 1; }
};

/// The subject's speedups, the least first.
std::vector<PointSpeedup> speedupsOf(const Results& results, const std::string& subject,
                                     const std::string& baseline) {
    std::vector<PointSpeedup> speedups;
    for (const Point& point : results.points)
        if (point.backend == subject)
            if (const Estimate factor = speedupOf(results, point, baseline).factor; factor.known())
                speedups.push_back({&point, factor});
    std::sort(speedups.begin(), speedups.end(),
              [](const PointSpeedup& a, const PointSpeedup& b) { return a.factor.value < b.factor.value; });
    return speedups;
}

/// " at 18 MP", or nothing without axes.
std::string whereIs(const Results& results, const Point& point) {
    const auto& axes = results.plan.axes;
    if (axes.size() == 1 && axes[0].name == sizeAxis)
        return " at " + describePosition(results, sizeAxis, *positionOf(sizeAxis, point.setting[0]));
    return axes.empty() ? "" : " at " + describeSetting(results, point.setting);
}

/// "above 0.2 MP", "at all 8 settings" or "at 5 of 8 settings".
std::string whereItWins(const Results& results, const std::vector<PointSpeedup>& speedups) {
    const auto wins = std::count_if(speedups.begin(), speedups.end(), std::mem_fn(&PointSpeedup::wins));
    if (wins == std::ssize(speedups))
        return speedups.size() == 2 ? "at both settings" : fmt::format("at all {} settings", speedups.size());
    if (const auto& axes = results.plan.axes; axes.size() == 1 && isNumeric(axes[0])) {
        std::vector<std::pair<double, double>> curve;
        curve.reserve(speedups.size());
        for (const PointSpeedup& speedup : speedups)
            curve.emplace_back(*positionOf(axes[0].name, speedup.point->setting[0]), speedup.factor.value);
        std::sort(curve.begin(), curve.end());
        if (const auto even = findBreakEven(curve))
            return (even->winsAbove ? "above " : "below ") +
                   describePosition(results, axes[0].name, even->position);
    }
    return fmt::format("at {} of {} settings", wins, speedups.size());
}

std::string gpuVerdict(const Results& results, const std::string& subject) {
    const std::vector<PointSpeedup> speedups = speedupsOf(results, subject, "");
    if (speedups.empty())
        return "The GPU has no speedup: no setting has agreeing times from both it and the CPU";
    const std::string rivals = describeRivals(results, subject);
    const auto winner = std::find_if(speedups.rbegin(), speedups.rend(), std::mem_fn(&PointSpeedup::wins));
    const PointSpeedup& best = winner == speedups.rend() ? speedups.back() : *winner;
    const std::string factor = formatFactor(best.factor.value);
    const std::string where = whereIs(results, *best.point);
    const char* costs = results.plan.firstCall ? "allocation and copies" : "copies";

    const std::string gpu = describeGpu(results, *best.point);

    std::string text;
    if (!best.wins())
        text = fmt::format("{} does not pay here: with {}, it is {}{} as fast as {}{}{}", gpu, costs,
                           speedups.size() > 1 ? "at best " : "", factor, rivals, where,
                           best.factor.high >= 1 ? ", which is within the noise" : "");
    else if (speedups.size() == 1)
        text = fmt::format("With {}, {} beats {} by {}{}", costs, gpu, rivals, factor, where);
    else
        text = fmt::format("With {}, {} beats {} {}, by up to {}{}", costs, gpu, rivals,
                           whereItWins(results, speedups), factor, where);
    if (const double share = copyShare(results, *best.point); std::isfinite(share))
        text += fmt::format("; {} of its time{} is copying", formatShare(share),
                            speedups.size() > 1 ? " there" : "");
    return text;
}

/// Such as "1.2× to 3.0×".
std::string rangeOf(double least, double most) {
    std::vector<std::string> range{formatFactor(least)};
    addOnce(range, formatFactor(most));
    return phrase(range, " to ");
}

/// For a sweep over nothing but a user's macros.
std::string bestTuning(const Results& results, const std::string& subject) {
    const auto isMacro = [&](const Axis& axis) {
        const ParamSpec* spec = results.job.algorithm->findParam(axis.name);
        return spec != nullptr && spec->tuning;
    };
    if (results.plan.axes.empty() || !std::ranges::all_of(results.plan.axes, isMacro))
        return "";
    const auto computeMs = [&](const Point& point) { return timeOf(results, point, Span::Compute).value; };
    const Point* best = nullptr;
    for (const Point& point : results.points)
        if (point.backend == subject && point.counts() &&
            (best == nullptr || computeMs(point) < computeMs(*best)))
            best = &point;
    return best == nullptr
               ? ""
               : fmt::format("the fastest setting of {} is {}, which computes in {}\u00A0ms", subject,
                             describeSetting(results, best->setting), formatNumber(computeMs(*best)));
}

/// For a sweep over two ways to do the same work: how the first fares against the second on each back end.
std::string tuningVerdict(const Results& results) {
    const auto isPair = [&](const Axis& axis) {
        const ParamSpec* spec = results.job.algorithm->findParam(axis.name);
        return spec != nullptr && spec->tuning && !spec->choices.empty() && axis.values.size() == 2;
    };
    const auto axis = std::ranges::find_if(results.plan.axes, isPair);
    if (axis == results.plan.axes.end())
        return "";
    std::vector<std::string> parts;
    for (const std::string& backend : results.backends()) {
        std::vector<double> factors;
        for (const PointSpeedup& speedup :
             speedupsOf(results, backend, fmt::format("itself:{}={}", axis->name, axis->values[1])))
            if (speedup.point->setting[axis - results.plan.axes.begin()] == axis->values[0])
                factors.push_back(speedup.factor.value);
        if (!factors.empty() && backend != referenceOf(results))
            parts.push_back(rangeOf(factors.front(), factors.back()) + " on " +
                            describeBackend(results, backend));
    }
    return parts.empty() ? ""
                         : fmt::format("the speedup of {} over {} is {}",
                                       describeChoice(results, axis->name, axis->values[0]), axis->values[1],
                                       phrase(parts, ", "));
}

std::string cpuVerdict(const Results& results, const std::string& subject) {
    std::vector<std::string> parts;
    for (const std::string& other : results.backends()) {
        const std::vector<PointSpeedup> speedups = speedupsOf(results, subject, other);
        if (speedups.empty())
            continue;
        parts.insert(parts.begin(),
                     fmt::format("{} as fast as {}",
                                 rangeOf(speedups.front().factor.value, speedups.back().factor.value),
                                 describeBackend(results, other)));
    }
    std::string text = "No GPU raced";
    for (const Point& point : results.points) {
        if (point.onGpu()) {
            text += fmt::format(" ({})", point.skipped);
            break;
        }
    }
    return parts.empty()
               ? fmt::format("{}, and {} had no rival", text, describeBackend(results, subject))
               : fmt::format("{}; {} is {}", text, describeBackend(results, subject), phrase(parts, " and "));
}

/// Empty unless a user's reference is all that the subject has to beat.
std::string noteOnPlainBaseline(const Results& results, const std::string& subject) {
    const std::string reference = referenceOf(results);
    const std::string rivals = describeRivals(results, subject);
    if (!results.job.algorithm->isUsers() || (rivals != reference && subject != reference))
        return "";
    return results.gpuRaced()
               ? "the baseline is one untuned thread, so race a .cpp file with OpenMP for a fair figure"
               : "the baseline is one untuned thread";
}

std::string sentence(const std::string& text) {
    if (text.empty())
        return text;
    return upperCaseStart(text.ends_with('.') ? text : text + ".");
}

/// Which frames of a video or folder were timed; empty for other inputs.
std::string describeFrames(const Results& results) {
    const std::vector<std::int64_t>& frames = results.timedFrames;
    if (frames.empty())
        return results.frameRate > 0 && !results.camera ? " (its first frame)" : "";
    if (frames.size() == 1)
        return fmt::format(" (frame {})", frames[0]);
    return fmt::format(" (the mean of frames {}, spread over its {})", fmt::join(frames, ", "),
                       results.inputFrames);
}

std::string describeInput(const Results& results) {
    const Framing& framing = results.job.framing;
    std::string text = std::filesystem::path(results.job.input).filename();
    if (text.empty())
        text = results.job.input;
    if (results.plan.wholeJob) {
        text += fmt::format(" ({}{})", counted(framesOf(results), "frame", "frames"),
                            results.camera ? ", replayed from memory" : "");
    } else {
        text += describeFrames(results);
    }
    if (!results.plan.wholeJob && !results.job.algorithm->items.empty()) {
        std::vector<std::string> data;
        for (const Point& point : results.points)
            if (point.measured())
                addOnce(data, point.data);
        if (results.job.input == generatedInput)
            return data.size() == 1 ? data[0] : "random data";
        if (data.size() == 1)
            return text + ", " + data[0];
        if (!results.plan.axisIndex(sizeAxis))
            return text;
    }
    const char* fitted = framing.fit == Fit::Tile ? "tiled" : "resized";
    if (results.plan.axisIndex(sizeAxis))
        return fmt::format("{}, {} to each size", text, fitted);
    if (framing.size)
        text += fmt::format(", {} to {}×{}", fitted, framing.size->width, framing.size->height);
    else if (framing.maxSide > 0)
        text += fmt::format(", shrunk to at most {} pixels a side", framing.maxSide);
    if (std::ranges::any_of(results.points, &Point::meanPixels))
        return text + ", of different sizes";
    for (const Point& point : results.points)
        if (point.measured() && (framing.region || (!framing.size && !point.wholeJob)))
            return fmt::format("{}, {}{}×{}", text, framing.region ? "a region of " : "", point.size.width,
                               point.size.height);
    return text;
}

/// Such as "9 to 12 rounds".
std::string describeCounts(const Results& results, int (Timings::*count)() const, const char* one,
                           const char* many) {
    std::vector<int> counts;
    for (const Point& point : results.points)
        if (point.measured())
            counts.push_back((point.endToEnd.*count)());
    if (counts.empty())
        return fmt::format("no {}", many);
    const auto [fewest, most] = std::ranges::minmax(counts);
    return (fewest == most ? "" : fmt::format("{} to ", fewest)) + counted(most, one, many);
}

std::string describeAgreement(const Results& results) {
    std::vector<std::string> referees;
    int disagreeing = 0;
    int unchecked = 0;
    for (const Point& point : results.points) {
        unchecked += point.counts() && !point.checked() ? 1 : 0;
        if (point.measured()) {
            for (const std::string& word : split(point.checkedAgainst, ' ')) // Such as "serial or opencv".
                if (word != "or")
                    addOnce(referees, word);
            disagreeing += point.agrees ? 0 : 1;
        }
    }
    if (disagreeing > 0)
        return counted(disagreeing, "point is", "points are") + " left out for a different answer";
    if (unchecked > 0)
        return counted(unchecked, "answer was", "answers were") +
               " not checked, as no CPU back end answered within the time cap";
    const auto& tolerance = results.job.algorithm->tolerance;
    return referees.empty()
               ? ""
               : fmt::format("every answer is {} that of {}", tolerance ? *tolerance + " of" : "identical to",
                             phrase(referees, " or "));
}

bool decodesInput(const Results& results) {
    return results.job.algorithm->input != InputKind::Table && results.job.input != generatedInput;
}

/// Nobody has a job to do on one of the program's own samples.
std::string noteOnDecoding(const Results& results, Audience audience) {
    if (!decodesInput(results) || isSampleName(results.job.input))
        return "";
    return fmt::format("This times the call alone and leaves out decoding; {} counts it.",
                       audience == Audience::CommandLine ? "--whole-job" : "a whole-job race");
}

std::string gigabytes(std::int64_t bytes) {
    return formatShort(static_cast<double>(bytes) / (1 << 30), 2) + " GiB";
}

std::string describeLink(const Machine& machine) {
    return fmt::format("reached over a link with a round trip of {} ms, which is in none of the times",
                       formatNumber(machine.roundTripMs));
}

} // namespace

std::string headlineOf(const Results& results, Audience audience) {
    const std::string subject = subjectOf(results);
    if (subject.empty())
        return results.points.empty() ? "Nothing has been measured yet."
                                      : sentence("Nothing could be measured: " + results.points[0].skipped);
    std::string text = results.plan.wholeJob && results.gpuRaced() ? gpuJobVerdict(results, audience) : "";
    if (text.empty())
        text = results.gpuRaced() ? gpuVerdict(results, subject) : cpuVerdict(results, subject);
    if (std::any_of(results.points.begin(), results.points.end(), [](const Point& point) {
            return point.measured() && !(point.agrees && point.checked());
        }))
        text += "; " + describeAgreement(results);
    return phrase(
        {sentence(text), sentence(noteOnPlainBaseline(results, subject)),
         sentence(results.job.algorithm->isUsers() ? bestTuning(results, subject) : tuningVerdict(results))},
        " ");
}

std::string adviceOf(const Results& results, Audience audience) {
    if (subjectOf(results).empty())
        return "";
    const bool whole = results.plan.wholeJob;
    return phrase({whole ? adviceOnJob(results) : noteOnDecoding(results, audience),
                   whole || results.camera ? keepingUp(results) : ""},
                  " ");
}

std::string verdictOf(const Results& results) {
    return phrase({headlineOf(results, Audience::CommandLine), adviceOf(results, Audience::CommandLine)},
                  " ");
}

std::string titleOf(const Results& results) {
    if (!results.plan.title.empty())
        return results.plan.title;
    std::vector<std::string> axes;
    axes.reserve(results.plan.axes.size());
    for (const Axis& axis : results.plan.axes)
        axes.push_back(lowerCaseStart(axisTitle(*results.job.algorithm, axis.name)));
    return phrase({results.job.algorithm->title + (results.plan.wholeJob ? " as a whole job" : ""),
                   phrase(axes, " and ")},
                  " by ");
}

std::string describeWork(const Results& results) {
    const Algorithm& algorithm = *results.job.algorithm;
    std::vector<std::string> changed;
    for (const ParamSpec& spec : algorithm.params) {
        const ParamValue& value = results.job.params.at(spec.id);
        if (value != spec.defaultValue && !results.plan.axisIndex(spec.id))
            changed.push_back(spec.id + " " + toText(value));
    }
    return fmt::format("{}{} on {}", algorithm.title,
                       changed.empty() ? "" : " (" + phrase(changed, ", ") + ")", describeInput(results));
}

std::string describeModes(const Results& results) {
    const Plan& plan = results.plan;
    const int threads = results.job.resources.threads;
    const bool gpu = results.gpuRaced();
    const bool fromPinned = std::ranges::any_of(
        results.points, [](const Point& point) { return point.onCuda() && point.measured(); });
    const bool fewerThreads =
        threads > 0 && threads < results.machine.threads && !plan.axisIndex(threadsAxis);
    const std::string limit =
        fewerThreads ? describeChoice(results, threadsAxis, std::to_string(threads)) : "";
    if (plan.wholeJob)
        return phrase({"whole jobs from the first byte read to the last result, start-up apart", limit},
                      ", ");
    return phrase({plan.firstCall ? "first calls with allocation" : "steady state",
                   !gpu ? "" : (plan.pageable || !fromPinned ? "pageable memory" : "pinned memory"),
                   plan.flushCache ? "flushed caches" : "warm caches", limit,
                   decodesInput(results) ? "decoding left out" : ""},
                  ", ");
}

std::string describeMethod(const Results& results) {
    const Plan& plan = results.plan;
    const std::string samples = plan.wholeJob ? describeCounts(results, &Timings::count, "pass", "passes")
                                              : describeCounts(results, &Timings::count, "sample", "samples");
    const bool intervals = std::ranges::any_of(
        results.points, [](const Point& point) { return point.endToEnd.median().hasInterval(); });
    const std::string how =
        std::ranges::any_of(results.points, &Point::inOneStretch)
            ? "taken in one stretch, so the 95\u00A0% intervals leave out the machine's drift"
            : fmt::format("in {}{}, {}", describeCounts(results, &Timings::rounds, "round", "rounds"),
                          results.pooledRuns > 1 ? fmt::format(" from {} pooled runs", results.pooledRuns)
                                                 : "",
                          intervals ? "with 95\u00A0% intervals from the spread between rounds"
                                    : "too few for intervals");
    return fmt::format("{}{} of {} {}; {}", plan.quick ? "Quick mode: " : "",
                       plan.statistic == Statistic::Mean ? "means" : "medians", samples, how,
                       describeModes(results));
}

std::string captionOf(const Results& results) {
    constexpr std::size_t dayLength = 10;
    std::vector<std::string> parts{fmt::format("{} {} on {}", results.recorded ? "Recorded" : "Measured",
                                               results.date.substr(0, dayLength), results.machine.hardware()),
                                   describeWork(results), describeMethod(results),
                                   describeAgreement(results)};
    if (std::any_of(results.points.begin(), results.points.end(),
                    [](const Point& point) { return point.measured() && point.sharesCard(); }))
        parts.emplace_back("One card is named more than once, which tests the splitting and is not scaling");
    if (!results.machine.host.empty())
        parts.push_back(fmt::format("It was {}", describeLink(results.machine)));
    if (const std::size_t total = results.plan.settings().size(); results.settingsDone() < total)
        parts.push_back(fmt::format("Unfinished: {} of {} settings", results.settingsDone(), total));
    else if (!results.complete())
        parts.emplace_back("Unfinished: some rounds are missing");
    if (!results.warnings.empty())
        parts.push_back("Warning: " + phrase(results.warnings, "; "));
    std::transform(parts.begin(), parts.end(), parts.begin(), sentence);
    return phrase(parts, " ");
}

std::vector<std::string> gapsOf(const Results& results) {
    struct Gap {
        std::string what;
        std::string why;
        std::vector<std::string> settings;
    };
    std::vector<Gap> gaps;
    for (const Point& point : results.points) {
        if (point.counts())
            continue;
        // A user's code may give the right answer and still be at fault, such as by writing past a buffer.
        const std::string fault =
            results.job.algorithm->isUsers() ? " is wrong" : " disagrees with " + point.checkedAgainst;
        const Gap gap{point.backend + (point.measured() ? fault : " was skipped"),
                      point.measured() ? point.difference : point.skipped};
        auto known = std::find_if(gaps.begin(), gaps.end(), [&](const Gap& other) {
            return other.what == gap.what && other.why == gap.why;
        });
        if (known == gaps.end())
            known = gaps.insert(known, gap);
        known->settings.push_back(describeSetting(results, point.setting));
    }
    constexpr std::size_t mostNamed = 3;
    std::vector<std::string> lines;
    for (const Gap& gap : gaps) {
        const std::size_t count = gap.settings.size();
        const std::string where =
            count > mostNamed ? fmt::format("{} settings", count) : phrase(gap.settings, "; ");
        lines.push_back(fmt::format("{}{}: {}", gap.what,
                                    count == results.settingsDone() ? "" : " at " + where, gap.why));
    }
    for (const Point& point : results.points)
        if (point.gpuDecoding && !point.gpuDecoding->skipped.empty())
            addOnce(lines, "decoding on the GPU was skipped: " + point.gpuDecoding->skipped);
    return lines;
}

std::vector<std::pair<std::string, std::string>> factsOf(const Machine& machine) {
    std::vector<std::pair<std::string, std::string>> facts{
        {"CPU", fmt::format("{}, {} threads, {} of memory at {} GB/s", machine.cpu, machine.threads,
                            gigabytes(machine.memoryBytes), formatNumber(machine.memoryBandwidth))}};
    for (const GpuRecord& gpu : machine.gpus)
        facts.emplace_back(
            fmt::format("GPU {}", gpu.index),
            fmt::format("{}, {} of memory at {} GB/s, bus {} GB/s up and {} GB/s down, context "
                        "created in {} ms",
                        gpu.name, gigabytes(gpu.memoryBytes), formatNumber(gpu.bandwidth.memory),
                        formatNumber(gpu.bandwidth.upload), formatNumber(gpu.bandwidth.download),
                        formatNumber(gpu.contextMs)));
    if (!machine.cudaOff.empty())
        facts.emplace_back(machine.openCl && machine.openCl->kind != "CPU" ? "CUDA GPU" : "GPU",
                           "none: " + machine.cudaOff);
    if (const auto& device = machine.openCl)
        facts.emplace_back(fmt::format("OpenCL {}", device->index),
                           fmt::format("{} ({}), {} {}, context created in {} ms", device->name, device->kind,
                                       device->platform, device->driver, formatNumber(device->contextMs)));
    if (!machine.host.empty())
        facts.emplace_back("Host", machine.host + ", " + describeLink(machine));
    facts.emplace_back("System", machine.system);
    std::vector<std::string> software{machine.build + " build"};
    for (const auto& [name, version] : machine.versions)
        software.push_back(fmt::format("{} {}", name, version));
    facts.emplace_back("Software", phrase(software, ", "));
    return facts;
}

} // namespace framerace::bench
