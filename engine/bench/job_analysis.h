#pragma once

// What follows from a whole-job race, in figures and in words.

#include "engine/bench/analysis.h"
#include "engine/bench/verdict.h"

namespace framerace::bench {

/// One way of running the job: a point, or a point with the GPU's decoder.
struct JobVariant {
    const Point* point = nullptr;
    const WholeJob* job = nullptr; ///< Null if the point was skipped.
    const Timings* endToEnd = nullptr;
    std::string name; ///< Such as "cuda, GPU decoding".
    Speedup speedup;

    bool isExact() const { return endToEnd == &point->endToEnd; }
};

/// In the order of the points. `baseline` is as for speedupOf().
std::vector<JobVariant> variantsOf(const Results& results, const std::string& baseline = {});

/// From the first byte read to the last result.
double framesPerSecond(const Results& results, const Timings& endToEnd);

/// The frames of the whole input: the most that any back end ran.
std::int64_t framesOf(const Results& results);

/// How much sooner the GPU finishes, and what sets its pace. Empty if it has no speedup.
std::string gpuJobVerdict(const Results& results, Audience audience);

/// When the GPU's start-up is repaid, or without a GPU what sets the pace; and what would help.
std::string adviceOnJob(const Results& results);

/// Which back ends keep up with the frame rate of a video or camera; empty for other inputs.
std::string keepingUp(const Results& results);

} // namespace framerace::bench
