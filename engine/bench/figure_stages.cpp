#include "engine/bench/figure_parts.h"

#include "engine/bench/job_analysis.h"
#include "engine/bench/wording.h"

#include <cmath>

namespace framerace::bench {

namespace {

/// In the order of stageInfos. Those of the call are as in the chart of its phases.
constexpr std::array<Colour, stageInfos.size()> stageColours{0x555555, 0xE8A87C, 0x56B4E9,
                                                             0x6A51A3, 0xF0E442, 0xBBBBBB};

struct StageBar {
    std::string label;
    StageTimes stages;
    double rate = 0;
};

/// True if its bar would shrink those that matter to slivers.
bool isFarBehind(const Results& run, const Point& point) {
    constexpr double longestFactor = 5;
    return point.backend != subjectOf(run) && std::ranges::any_of(run.beside(point), [&](const Point& other) {
               return other.counts() && !other.onGpu() &&
                      point.wholeJob->stages.total() > longestFactor * other.wholeJob->stages.total();
           });
}

} // namespace

void addStages(Figure& figure, const std::vector<Results>& runs) {
    std::vector<StageBar> bars;
    std::vector<std::string> leftOut;
    bool answersChange = false;
    double shortest = INFINITY;
    double longest = 0;
    for (const Results& run : runs) {
        const std::vector<JobVariant> variants = variantsOf(run);
        for (const JobVariant& variant : variants) {
            if (!variant.point->counts())
                continue;
            const bool isYardstick = std::ranges::any_of(variants, [&](const JobVariant& other) {
                return other.point->backend == subjectOf(run) && other.speedup.over == variant.point;
            });
            if (!isYardstick && isFarBehind(run, *variant.point)) {
                addOnce(leftOut, variant.name);
                continue;
            }
            bars.push_back({phrase({runs.size() > 1 ? run.name : "", variant.name,
                                    describeSetting(run, variant.point->setting)},
                                   ", "),
                            variant.job->stages, framesPerSecond(run, *variant.endToEnd)});
            answersChange |= !variant.isExact() && variant.point->gpuDecoding->changedFrames > 0;
            shortest = std::min(shortest, variant.job->stages.total());
            longest = std::max(longest, variant.job->stages.total());
        }
    }
    constexpr double widestAbsoluteRange = 30;
    const bool shares = longest > widestAbsoluteRange * shortest;
    figure.categorical = true;
    figure.yLabel = shares ? "Share of a frame's time (%)" : "Time per frame (ms)";
    figure.unit = shares ? "\u00A0%" : "\u00A0ms";
    for (std::size_t index = 0; index < stageInfos.size(); ++index)
        figure.series.push_back({.name = stageInfos[index].id, .colour = stageColours[index]});
    for (const StageBar& bar : bars) {
        const auto row = static_cast<double>(figure.ticks.size());
        figure.ticks.push_back({row, bar.label});
        figure.totals.push_back({row, formatNumber(bar.rate) + "\u00A0frames/s"});
        for (std::size_t index = 0; index < stageInfos.size(); ++index) {
            const double time = bar.stages.*stageInfos[index].time;
            figure.series[index].data.push_back(
                {row, bar.label,
                 time > 0 ? Estimate{shares ? 100 * time / bar.stages.total() : time} : Estimate()});
        }
    }
    figure.caption = "Each stage is timed alone. In the job they overlap, and the frame rates are the job's.";
    if (answersChange)
        figure.caption += " With GPU decoding the pixels differ slightly, and so do the answers.";
    if (!leftOut.empty())
        figure.caption += " Too long to draw: " + phrase(leftOut, ", ") + ".";
}

} // namespace framerace::bench
