#pragma once

// What follows from the samples. Each `point` is an element of `results.points`, and whatever cannot be
// worked out is an unknown Estimate or `noValue`.

#include "engine/bench/results.h"

namespace framerace::bench {

enum class Span {
    EndToEnd,
    Compute, ///< On a GPU, the kernels alone.
};

struct Speedup {
    Estimate factor;
    const Point* over = nullptr;
};

/// Milliseconds, by the plan's statistic. Unknown for a point that does not count.
Estimate timeOf(const Results& results, const Point& point, Span span = Span::EndToEnd);

/// Over the fastest of the baselinesOf() the point.
Speedup speedupOf(const Results& results, const Point& point, const std::string& baseline = {},
                  Span span = Span::EndToEnd);

/// What a run counts its work in.
struct Units {
    std::string call;           ///< "frame" for pictures, else "call".
    std::string throughput;     ///< Such as "megapixels per second".
    std::string throughputSign; ///< Such as "MP/s".
};
Units unitsOf(const Results& results);

/// In millions of pixels or items per second.
Estimate throughputOf(const Results& results, const Point& point);

/// The axis whose workers the point's back end uses, `workers`, `threads` or `gpus`, if it is swept.
std::optional<std::size_t> workerAxis(const Results& results, const Point& point);
/// The gain over the fewest workers measured, as a share of the ideal gain. Unknown for a card named twice.
Estimate efficiencyOf(const Results& results, const Point& point);

/// Upload and download as a share of a GPU's phases.
double copyShare(const Results& results, const Point& point);
/// The least bytes that the work must move, over its compute time, as a share of the measured bandwidth.
double memoryShare(const Results& results, const Point& point);
/// The time that the copies would take at the bus's measured rates, as a share of the time they took.
double busShare(const Results& results, const Point& point);

/// Of CPU and GPU together, as far as they could be read; `noValue` unless the one that computed is among
/// them.
double joulesPerFrame(const Point& point);

/// The back end that the run is about: the GPU if one was measured, else the tuned one on the CPU; or "".
/// Of several such, it is the fastest that is right.
std::string subjectOf(const Results& results);
/// Such as "the GPU", or "tiled on the GPU" for a user's algorithm, which may have several there.
std::string describeGpu(const Results& results, const Point& point);
/// The id of the algorithm's plain single-thread back end.
std::string referenceOf(const Results& results);
inline constexpr const char* fastestCpu = "the fastest CPU back end";
/// The id, and for OpenCL the kind of its device: "opencl (CPU)".
std::string describeBackend(const Results& results, const std::string& backend);
/// `fastestCpu`, or the name of the only one that `subject` has to beat.
std::string describeRivals(const Results& results, const std::string& subject);

/// Where a value lies on a numeric axis, a size in megapixels. Nothing for a choice.
std::optional<double> positionOf(const std::string& axis, const std::string& value);
/// True if every value has a position of its own.
bool isNumeric(const Axis& axis);

/// Such as "Filter size".
std::string axisTitle(const Algorithm& algorithm, const std::string& axis);
/// Such as "1920×1080" or "5".
std::string describeValue(const std::string& axis, const std::string& value);
/// Such as "1920×1080", "4 threads" or "filter size 5".
std::string describeChoice(const Results& results, const std::string& axis, const std::string& value);
/// Such as "0.2 MP" or "filter size 4.5".
std::string describePosition(const Results& results, const std::string& axis, double position);
/// Such as "1920×1080, filter size 5"; empty without axes.
std::string describeSetting(const Results& results, const Setting& setting);

/// Where a speedup curve crosses 1×.
struct BreakEven {
    double position = 0;
    bool winsAbove = true;
};

/// `curve` holds positions and speedups in rising order of position. Nothing unless it changes sides for
/// good: it begins on one side of 1× and ends on the other. Of several crossings, the one beyond which it
/// only wins.
std::optional<BreakEven> findBreakEven(const std::vector<std::pair<double, double>>& curve);

} // namespace framerace::bench
