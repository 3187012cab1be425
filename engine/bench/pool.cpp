#include "engine/bench/pool.h"

#include "engine/bench/job_files.h"
#include "engine/bench/wording.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

namespace framerace::bench {

namespace {

bool sharesSamples(const Results& first, const Results& other) {
    constexpr int enoughToTell = 2;
    return std::ranges::any_of(other.points, [&](const Point& point) {
        const Point* known = first.find(point.setting, point.backend);
        const std::vector<double>& samples = point.endToEnd.samples();
        return known != nullptr && point.endToEnd.count() >= enoughToTell &&
               samples.front() != samples.back() &&
               !std::ranges::search(known->endToEnd.samples(), samples).empty();
    });
}

std::string whyApart(const Results& first, const Results& other) {
    const auto measures = [](const Plan& plan) {
        return std::tie(plan.axes, plan.firstCall, plan.pageable, plan.flushCache, plan.wholeJob,
                        plan.frames);
    };
    if (first.job != other.job || measures(first.plan) != measures(other.plan))
        return "it holds another benchmark, made by\n  " + toCommandLine(other.job, other.plan);
    if (first.machine.hardware() != other.machine.hardware())
        return fmt::format("it ran on {}, and the first on {}", other.machine.hardware(),
                           first.machine.hardware());
    if (first.inputDigest != other.inputDigest)
        return "it timed other contents of " + other.job.input;
    if (const std::string file = changedFile(first.fileDigests, other.fileDigests); !file.empty())
        return "it does not record the same contents of " + file;
    return sharesSamples(first, other) ? "its samples are in the pool already" : "";
}

/// Samples that were taken in one stretch are worth one round.
Point inRounds(Point point) {
    if (std::exchange(point.inOneStretch, false))
        for (Timings* timings : point.timings())
            if (timings->count() > 0)
                *timings = Timings(timings->samples(), {timings->count()});
    point.roundsLeft = 0;
    return point;
}

/// A wrong answer in any run outweighs the right ones in the others.
void merge(Point& pooled, Point point) {
    if (!point.measured() || (pooled.measured() && !pooled.agrees))
        return;
    if (!pooled.measured() || !point.agrees) {
        pooled = std::move(point);
        return;
    }
    if (!pooled.checked())
        pooled.checkedAgainst = point.checkedAgainst;
    pooled.spentMs += point.spentMs;
    const std::vector<Timings*> own = pooled.timings();
    const std::vector<Timings*> added = point.timings();
    for (std::size_t index = 0; index < std::min(own.size(), added.size()); ++index)
        own[index]->pool(*added[index]);
}

} // namespace

Results poolRuns(const std::vector<Results>& runs) {
    if (runs.size() < 2)
        throw InputError("pooling needs two or more runs");
    Results pooled = runs[0];
    pooled.name = "pooled";
    std::ranges::transform(pooled.points, pooled.points.begin(), inRounds);
    for (const Results& run : std::span(runs).subspan(1)) {
        if (const std::string why = whyApart(pooled, run); !why.empty())
            throw InputError(fmt::format("cannot pool {} with {}: {}", run.name, runs[0].name, why));
        for (const Point& point : run.points) {
            const std::span<const Point> beside = pooled.at(point.setting);
            if (const Point* known = pooled.find(point.setting, point.backend))
                merge(pooled.points[known - pooled.points.data()], inRounds(point));
            else
                pooled.points.insert(beside.empty()
                                         ? pooled.points.end()
                                         : pooled.points.begin() + (beside.data() - pooled.points.data()),
                                     inRounds(point));
        }
        for (const std::string& warning : run.warnings)
            addOnce(pooled.warnings, warning);
        if (run.machine.versions != pooled.machine.versions)
            addOnce<std::string>(pooled.warnings, "the pooled runs used different software versions");
        pooled.busy = pooled.busy || run.busy;
        pooled.pooledRuns += run.pooledRuns;
    }
    return pooled;
}

} // namespace framerace::bench
