#pragma once

#include "engine/bench/machine.h"
#include "engine/bench/plan.h"

#include <span>

namespace framerace::bench {

/// Why a point has no times.
enum class SkipCause {
    Unsupported, ///< The setting makes no sense for this back end, or asks for more processors than there
                 ///< are.
    Unavailable, ///< There is no such device.
    TooSlow,
    Failed,
};

/// One back end at one setting.
struct Point {
    Setting setting;
    std::string backend;
    int threads = 1;
    std::vector<int> gpus; ///< By CUDA's numbers. Empty on the CPU and on other makers' GPUs.
    std::string openCl;    ///< The kind of the OpenCL device, such as "CPU"; empty for other back ends.

    std::string skipped; ///< The reason; if it is set, nothing below is.
    SkipCause skipCause = SkipCause::Failed;

    bool agrees = false;
    std::string checkedAgainst;
    std::string difference;
    std::string answer; ///< Such as "3 objects".

    Size size;              ///< Of the picture, if there is one.
    std::int64_t items = 0; ///< These two are of the algorithm's Data, if it has any.
    std::string data;
    std::size_t leastBytes = 0; ///< The input read once and the output written once.
    Traffic traffic;

    Timings endToEnd;
    Timings prepare; ///< Loading and allocation. Part of `endToEnd` only in first calls.
    Timings upload;
    Timings compute;
    Timings download;
    std::optional<double> cpuJoules; ///< Per frame.
    std::optional<double> gpuJoules;

    bool onCuda() const { return !gpus.empty() && openCl.empty(); }
    bool onGpu() const { return onCuda() || (!openCl.empty() && openCl != "CPU"); }
    /// Upload, compute and download are timed apart, as they are for OpenCL on the CPU too.
    bool hasPhases() const { return onCuda() || !openCl.empty(); }
    bool onIntegratedGpu() const { return openCl == "integrated GPU"; }
    bool measured() const { return skipped.empty(); }
    /// Only such a point is plotted or has a speedup.
    bool counts() const { return measured() && agrees; }
    /// `gpus` with each card once.
    std::vector<int> cards() const;
    bool sharesCard() const { return cards().size() < gpus.size(); }
};

/// True if the settings of the two differ on no other axis.
inline bool alongAxis(const Point& a, const Point& b, std::size_t axis) {
    return a.setting.size() == 1 || a.setting[1 - axis] == b.setting[1 - axis];
}

/// A benchmark run, finished or not: what a result file holds.
struct Results {
    Job job;
    Plan plan;
    Machine machine;
    std::string date; ///< When it began, as ISO 8601 in UTC.
    std::string
        inputDigest; ///< Of the decoded picture or the data set, which a file name alone does not pin down.
    std::vector<std::string> warnings;
    std::vector<Point> points; ///< Those of one setting lie together.

    // Not saved:
    std::string name; ///< Tells runs apart on a chart.
    bool fromFile = false;

    /// The points of one setting; none if it is yet to be measured.
    std::span<const Point> at(const Setting& setting) const;
    /// The points at the setting of `point`, which is itself an element of `points`.
    std::span<const Point> beside(const Point& point) const;
    const Point* find(const Setting& setting, const std::string& backend) const;
    /// In the order in which they appear.
    std::vector<std::string> backends() const;
    std::size_t settingsDone() const;
    bool complete() const { return settingsDone() == plan.settings().size(); }
    bool gpuRaced() const;
};

/// Appends a run, numbering its name if another has the same.
void addRun(std::vector<Results>& runs, Results run);

/// The job gets the catalog's algorithm if that fits the file, so that the run can be resumed. Otherwise it
/// gets the one that the file describes, which is enough for charts and tables. Throws InputError, naming the
/// file.
Results loadResults(const std::string& path, const Catalog& catalog);
/// Replaces the file in one step. Throws InputError.
void saveResults(const Results& results, const std::string& path);

/// Tells a result file from a preset or any other file without parsing it.
bool looksLikeResults(const std::string& path);

} // namespace framerace::bench
