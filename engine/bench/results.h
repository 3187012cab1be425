#pragma once

#include "engine/bench/figure_spec.h"
#include "engine/bench/machine.h"
#include "engine/bench/plan.h"

#include <span>

namespace framerace::bench {

/// Why a point has no times.
enum class SkipCause {
    Unsupported, ///< The setting does not suit this back end, or asks for more processors than there are.
    Unavailable, ///< There is no such device.
    TooSlow,
    Failed,
};

/// The milliseconds for each frame that the stages of a job take when each runs alone, on all the threads or
/// GPUs that it has in the job.
struct StageTimes {
    double read = 0;
    double decode = 0;
    double upload = 0;
    double compute = 0;
    double download = 0;
    double write = 0;

    double call() const { return upload + compute + download; }
    double total() const { return read + decode + call() + write; }
};

struct StageInfo {
    const char* id;
    double StageTimes::*time;
};

inline constexpr std::array<StageInfo, 6> stageInfos{{{"read", &StageTimes::read},
                                                      {"decode", &StageTimes::decode},
                                                      {"upload", &StageTimes::upload},
                                                      {"compute", &StageTimes::compute},
                                                      {"download", &StageTimes::download},
                                                      {"write", &StageTimes::write}}};

/// What a whole-job race adds to a point, whose `endToEnd` is then each pass's time divided by its frames.
struct WholeJob {
    std::int64_t frames = 0;
    double megapixels = 0; ///< The mean of a frame.
    double startUpMs = 0;  ///< In no pass.
    bool decodesOnGpu = false;
    StageTimes stages;
};

/// A whole job once more with the GPU's decoder, whose pixels may differ from the CPU's.
struct GpuDecoding {
    std::string skipped; ///< The reason; if it is set, nothing below is.
    WholeJob job;
    Timings endToEnd;
    std::int64_t changedFrames = 0; ///< Those whose answer is another.
    std::string difference;         ///< How far one of them differs.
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
    std::string checkedAgainst; ///< Empty if no referee answered within the time cap.
    std::string difference;
    std::string answer; ///< Such as "3 objects".

    Size size;              ///< Of the picture, if there is one.
    double meanPixels = 0;  ///< Set if several frames of different sizes were timed.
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
    std::optional<WholeJob> wholeJob; ///< Set for each measured point of a whole-job race.
    std::optional<GpuDecoding> gpuDecoding;

    int roundsLeft = 0;        ///< Those of the sweep that are still to come.
    double spentMs = 0;        ///< Its share of the time cap so far.
    bool inOneStretch = false; ///< It is from a file of format 1 or 2, which has no rounds.

    /// All of its timings, those with the GPU's decoder last.
    std::vector<Timings*> timings();

    /// Drops all that was measured.
    void skip(SkipCause cause, const std::string& reason);

    /// What a round has taken it on average.
    double roundMs() const { return spentMs / std::max(1, endToEnd.rounds()); }

    bool onCuda() const { return !gpus.empty() && openCl.empty(); }
    bool onGpu() const { return onCuda() || (!openCl.empty() && openCl != "CPU"); }
    /// Upload, compute and download are timed apart, as they are for OpenCL on the CPU too.
    bool hasPhases() const { return onCuda() || !openCl.empty(); }
    bool onIntegratedGpu() const { return openCl == "integrated GPU"; }
    bool measured() const { return skipped.empty(); }
    bool checked() const { return !checkedAgainst.empty(); }
    /// Only such a point is plotted. A speedup also needs it to be checked().
    bool counts() const { return measured() && agrees; }
    /// `gpus` with each card once.
    std::vector<int> cards() const;
    bool sharesCard() const { return cards().size() < gpus.size(); }
};

/// What loading the driver and creating the contexts took for the point's devices, or for a GPU that only
/// decodes for it.
double deviceStartMs(const Machine& machine, const Point& point, bool decodesOnGpu);

/// True if the settings of the two differ on no other axis.
inline bool alongAxis(const Point& a, const Point& b, std::size_t axis) {
    return a.setting.size() == 1 || a.setting[1 - axis] == b.setting[1 - axis];
}

inline constexpr const char* busyCpuWarning = "other programs kept the CPU busy";

/// A user's back end has ended the process that measured it.
struct Crash {
    Setting setting;
    std::string backend;
    std::string reason;

    bool operator==(const Crash&) const = default;
};

/// The window shows no flags.
enum class Audience { CommandLine, Window };

/// A benchmark run, finished or not: what a result file holds.
struct Results {
    Job job;
    Plan plan;
    Machine machine;
    std::string date; ///< When it began, as ISO 8601 in UTC.
    /// Of the decoded frames or the data set, which a file name alone does not pin down.
    std::string inputDigest;
    /// Of the other files of the job, by their names.
    std::map<std::string, std::string> fileDigests;
    /// Of an input with several frames: those that each sample is the mean of, and how many it has, if known.
    std::vector<std::int64_t> timedFrames;
    std::int64_t inputFrames = 0;
    double frameRate = 0; ///< Of a video or camera.
    bool camera = false;
    bool busy = false; ///< Other programs used the processors, so the times say little.
    int pooledRuns = 1;
    std::vector<std::string> warnings;
    std::vector<Point> points; ///< Those of one setting lie together.

    std::optional<FigureSpec> figure; ///< How the user has chosen to draw it.

    // Not saved:
    std::string name;           ///< Tells runs apart on a chart.
    std::vector<Crash> crashes; ///< These are not tried again.
    bool fromFile = false;
    bool recorded = false;                     ///< It comes with the program; see recorded.h.
    Audience audience = Audience::CommandLine; ///< Who reads the warnings and the reasons for skipping.

    /// The points of one setting; none if it is yet to be measured.
    std::span<const Point> at(const Setting& setting) const;
    /// The points at the setting of `point`, which is itself an element of `points`.
    std::span<const Point> beside(const Point& point) const;
    const Point* find(const Setting& setting, const std::string& backend) const;
    /// In the order in which they appear.
    std::vector<std::string> backends() const;
    std::size_t settingsDone() const;
    bool complete() const;
    bool gpuRaced() const;
};

/// Appends a run, numbering its name if another has the same.
void addRun(std::vector<Results>& runs, Results run);

/// The job gets the catalog's algorithm if that fits the file, so that the run can be resumed. Otherwise it
/// gets the one that the file describes, which is enough for charts and tables. Throws InputError, naming the
/// file.
Results loadResults(const std::string& path, const Catalog& catalog);
/// The same, followed by the other runs that the file's figure shows.
std::vector<Results> loadRuns(const std::string& path, const Catalog& catalog);
/// Replaces the file in one step. `others` are the further runs of its figure. Throws InputError.
void saveResults(const Results& results, const std::string& path, std::span<const Results> others = {});

/// What a result file holds of one run, and the way back. Reading throws InputError.
Json toJson(const Results& results);
Results resultsFromJson(const Json& json, const AlgorithmPtr& algorithm);

/// Tells a result file from a preset or any other file without parsing it.
bool looksLikeResults(const std::string& path);

} // namespace framerace::bench
