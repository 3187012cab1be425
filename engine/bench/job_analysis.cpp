#include "engine/bench/job_analysis.h"

#include "engine/bench/wording.h"

#include <fmt/format.h>

#include <cmath>

namespace framerace::bench {

namespace {

enum class Bottleneck { Reading, Decoding, Copying, Computing, Writing };

struct SlowestStage {
    Bottleneck stage;
    const char* name;
    double milliseconds;
};

SlowestStage slowestStageOf(const WholeJob& job) {
    const StageTimes& times = job.stages;
    return std::ranges::max(
        std::initializer_list<SlowestStage>{
            {Bottleneck::Reading, "reading the files", times.read},
            {Bottleneck::Decoding, job.decodesOnGpu ? "decoding on the GPU" : "decoding", times.decode},
            {Bottleneck::Copying, "copying", times.upload + times.download},
            {Bottleneck::Computing, "computing", times.compute},
            {Bottleneck::Writing, "handing on the results", times.write}},
        {}, &SlowestStage::milliseconds);
}

/// Such as "decoding takes 97 %".
std::string describeBottleneck(const WholeJob& job) {
    const SlowestStage slowest = slowestStageOf(job);
    return fmt::format("{} takes {}", slowest.name, formatShare(slowest.milliseconds / job.stages.total()));
}

/// The subject's point with the greatest speedup, or else its first; null if none counts.
const Point* headlinePoint(const Results& results) {
    const std::string subject = subjectOf(results);
    const auto gain = [&](const Point& point) { return speedupOf(results, point).factor.value; };
    const Point* best = nullptr;
    for (const Point& point : results.points)
        if (point.backend == subject && point.counts() && (best == nullptr || gain(point) > gain(*best)))
            best = &point;
    return best;
}

std::string atSetting(const Results& results, const Point& point) {
    return point.setting.empty() ? "" : "at " + describeSetting(results, point.setting) + ", ";
}

/// Such as "1.05× sooner".
std::string soonerOrLater(const Estimate& factor) {
    return (factor.value >= 1 ? formatFactor(factor.value) + " sooner"
                              : formatFactor(1 / factor.value) + " later") +
           (factor.low < 1 && factor.high > 1 ? ", which is within the noise" : "");
}

std::string describeStartUp(const Results& results, const Point& gpu, const Point& cpu) {
    constexpr double noticeableMs = 50;
    const double extraMs = gpu.wholeJob->startUpMs - cpu.wholeJob->startUpMs;
    const double savedMs = timeOf(results, cpu).value - timeOf(results, gpu).value;
    if (extraMs < noticeableMs)
        return "";
    const std::string cost = fmt::format("Starting the GPU adds {}\u00A0s", formatShort(extraMs / 1000, 2));
    if (savedMs <= 0)
        return cost + ".";
    const double frames = std::ceil(extraMs / savedMs);
    if (frames > static_cast<double>(gpu.wholeJob->frames))
        return cost + ", more than it saves on this input.";
    return fmt::format("{}, which is repaid after {}.", cost,
                       counted(static_cast<std::int64_t>(frames), "frame", "frames"));
}

bool triedGpuDecoding(const Point& point) {
    return point.gpuDecoding && point.gpuDecoding->skipped.empty();
}

std::string listOf(std::vector<std::string> names) {
    const std::string last = names.back();
    names.pop_back();
    return phrase({phrase(names, ", "), last}, " and ");
}

} // namespace

std::vector<JobVariant> variantsOf(const Results& results, const std::string& baseline) {
    std::vector<JobVariant> variants;
    for (const Point& point : results.points) {
        const std::string name = describeBackend(results, point.backend);
        const char* decoded = ", GPU decoding";
        const Speedup speedup = speedupOf(results, point, baseline);
        const WholeJob* job = point.wholeJob ? &*point.wholeJob : nullptr;
        variants.push_back(
            {&point, job, &point.endToEnd, job && job->decodesOnGpu ? name + decoded : name, speedup});
        if (!triedGpuDecoding(point) || !point.counts())
            continue;
        const Timings& times = point.gpuDecoding->endToEnd;
        const Point* over = baseline == point.backend ? &point : speedup.over;
        variants.push_back(
            {&point, &point.gpuDecoding->job, &times, name + decoded,
             over ? Speedup{ratioOf(timeOf(results, *over), times.by(results.plan.statistic)), over}
                  : Speedup()});
    }
    return variants;
}

double framesPerSecond(const Results& results, const Timings& endToEnd) {
    return 1000 / endToEnd.by(results.plan.statistic).value;
}

std::int64_t framesOf(const Results& results) {
    std::int64_t frames = 0;
    for (const Point& point : results.points)
        frames = std::max(frames, point.wholeJob ? point.wholeJob->frames : 0);
    return frames;
}

std::string gpuJobVerdict(const Results& results, Audience audience) {
    const Point* point = headlinePoint(results);
    const Speedup speedup = point != nullptr ? speedupOf(results, *point) : Speedup();
    if (!speedup.factor.known())
        return "";
    const WholeJob& job = *point->wholeJob;
    const double callFactor = speedup.over->wholeJob->stages.call() / job.stages.call();
    const bool heldBack = callFactor > std::max(1.0, speedup.factor.value) &&
                          job.stages.call() < slowestStageOf(job).milliseconds;
    std::string text =
        fmt::format("{}{} computes {} as fast as {}, copies included, {} {} of this job, so it finishes {}",
                    atSetting(results, *point), describeGpu(results, *point), formatFactor(callFactor),
                    describeBackend(results, speedup.over->backend), heldBack ? "but" : "and",
                    describeBottleneck(job), soonerOrLater(speedup.factor));
    if (triedGpuDecoding(*point)) {
        const GpuDecoding& decoded = *point->gpuDecoding;
        text += fmt::format(
            "; with {}, {}{}", audience == Audience::CommandLine ? "--decode gpu" : "the GPU decoding too",
            soonerOrLater(
                ratioOf(timeOf(results, *speedup.over), decoded.endToEnd.by(results.plan.statistic))),
            decoded.changedFrames == 0
                ? ", with the same answers"
                : ", but that changes the answer for " + counted(decoded.changedFrames, "frame", "frames"));
    }
    return text;
}

std::string adviceOnJob(const Results& results) {
    const Point* point = headlinePoint(results);
    if (point == nullptr)
        return "";
    const WholeJob& job = *point->wholeJob;
    const double rate = framesPerSecond(results, point->endToEnd);
    const Speedup speedup = speedupOf(results, *point);
    std::string pace =
        point->onGpu() && speedup.factor.known()
            ? describeStartUp(results, *point, *speedup.over)
            : upperCaseStart(fmt::format("{}the job runs at {}\u00A0frames/s on {}, and {} of it.",
                                         atSetting(results, *point), formatNumber(rate),
                                         describeBackend(results, point->backend), describeBottleneck(job)));
    if (results.camera) // Its frames are replayed, so their decoding is not timed.
        return pace;
    const std::string limit = formatNumber(std::max(rate, 1000 / (job.stages.read + job.stages.decode)));
    const auto advise = [&](const char* remedy) {
        return phrase(
            {pace, fmt::format("Reading and decoding alone allow {}\u00A0frames/s, so {}.", limit, remedy)},
            " ");
    };
    switch (slowestStageOf(job).stage) {
    case Bottleneck::Reading:
        return advise("a faster disk would help most");
    case Bottleneck::Decoding:
        if (triedGpuDecoding(*point) &&
            framesPerSecond(results, point->gpuDecoding->endToEnd) > rate) // The verdict names the remedy.
            return pace;
        return advise(job.decodesOnGpu
                          ? "only smaller frames or a GPU with more decoders would help much"
                          : "more cores or smaller frames would help more than a faster back end");
    case Bottleneck::Copying:
        return advise("a faster bus or smaller frames would help");
    case Bottleneck::Computing:
        return advise(point->onGpu() ? "a faster GPU or lighter settings would help"
                                     : "a GPU or lighter settings could help");
    case Bottleneck::Writing:
        break;
    }
    return pace;
}

std::string keepingUp(const Results& results) {
    std::vector<std::string> ahead;
    std::vector<std::string> behind;
    for (const std::string& backend : results.backends()) {
        int settings = 0;
        int kept = 0;
        for (const Point& point : results.points) {
            if (point.backend != backend || (!point.counts() && point.skipCause != SkipCause::TooSlow))
                continue;
            ++settings;
            kept += point.counts() && framesPerSecond(results, point.endToEnd) >= results.frameRate ? 1 : 0;
        }
        const std::string name = describeBackend(results, backend);
        if (kept > 0)
            ahead.push_back(
                kept == settings ? name : fmt::format("{} (at {} of {} settings)", name, kept, settings));
        else if (settings > 0)
            behind.push_back(name);
    }
    if (results.frameRate <= 0 || (ahead.empty() && behind.empty()))
        return "";
    const std::string rate = fmt::format("the {}'s {}\u00A0frames/s", results.camera ? "camera" : "video",
                                         formatShort(results.frameRate, 4));
    if (ahead.empty())
        return fmt::format("No back end keeps up with {}.", rate);
    return fmt::format(
        "At {}, {} {} up{}.", rate, listOf(ahead), ahead.size() == 1 ? "keeps" : "keep",
        behind.empty() ? "" : fmt::format("; {} {} not", listOf(behind), behind.size() == 1 ? "does" : "do"));
}

} // namespace framerace::bench
