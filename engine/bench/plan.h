#pragma once

// What a benchmark sweeps and how it measures. A Job says what is computed; a Plan adds the rest.

#include "engine/bench/schedule.h"
#include "engine/bench/statistics.h"
#include "engine/model/job.h"

#include <array>

namespace framerace {
struct Preset;
}

namespace framerace::bench {

/// The axes that are not parameters of an algorithm.
inline const std::string sizeAxis = "size";
inline const std::string threadsAxis = "threads";
inline const std::string gpusAxis = "gpus"; ///< How many of them.

inline constexpr std::size_t maxAxes = 2;
inline constexpr std::size_t maxAxisValues = 256;
inline constexpr std::size_t maxSettings = 1024;
inline constexpr int maxFixedSamples = 1000;
inline constexpr double maxTimeCap = 3600;

struct Axis {
    std::string name;
    std::vector<std::string> values; ///< As on the command line.

    bool operator==(const Axis&) const = default;
};

/// One value of each axis.
using Setting = std::vector<std::string>;

/// Times that others have published for the same settings, on one CPU thread and on a GPU.
struct Published {
    struct Entry {
        Setting setting;
        double cpu = 0; ///< In any unit.
        double gpu = 0;

        bool operator==(const Entry&) const = default;
    };

    std::string label;  ///< For a legend.
    std::string source; ///< For a caption.
    std::vector<Entry> entries;

    bool operator==(const Published&) const = default;
};

enum class ChartKind { Speedup, Time, Phases, Efficiency, HeatMap, Throughput, Energy };

struct ChartKindInfo {
    ChartKind kind;
    const char* id; ///< On the command line.
    const char* title;
};

inline constexpr std::array<ChartKindInfo, 7> chartKinds{{{ChartKind::Speedup, "speedup", "Speedup"},
                                                          {ChartKind::Time, "time", "Time per frame"},
                                                          {ChartKind::Phases, "phases", "Phases"},
                                                          {ChartKind::Efficiency, "efficiency", "Efficiency"},
                                                          {ChartKind::HeatMap, "heatmap", "Heat map"},
                                                          {ChartKind::Throughput, "throughput", "Throughput"},
                                                          {ChartKind::Energy, "energy", "Energy"}}};

/// Throws InputError.
ChartKind parseChartKind(const std::string& id);

struct Plan {
    std::string title;
    std::vector<Axis> axes;
    std::vector<std::string> backends; ///< Empty for all of them.
    bool firstCall = false;            ///< Every sample makes a new back end, and times that too.
    bool pageable = false;             ///< Otherwise the input is pinned whenever a GPU races.
    bool flushCache = false;
    bool quick = false;
    int samples = 0;    ///< Exactly so many, time permitting; 0 leaves it to the schedule.
    double timeCap = 0; ///< Seconds per back end and setting; 0 is the default.
    Statistic statistic = Statistic::Median;
    Published published;
    /// What is shown unless something else is asked for. Neither changes what is measured.
    ChartKind chart = ChartKind::Speedup;
    std::string baseline;     ///< See baseline.h.
    bool wholeJob = false;    ///< Each sample reads, decodes and computes the whole input.
    int frames = 0;           ///< How many of its frames a whole job takes; 0 for all.
    std::optional<int> frame; ///< The one frame of a video or folder to time, in place of a spread of them.

    /// What `chart` is unless the user chooses.
    ChartKind usualChart() const { return wholeJob ? ChartKind::Phases : ChartKind::Speedup; }

    /// True unless `backends` leaves it out.
    bool includes(const std::string& backend) const;
    /// The position of an axis in `axes` and in a Setting.
    std::optional<std::size_t> axisIndex(const std::string& name) const;
    /// Every combination of values; the first axis changes fastest. Without axes there is one, empty.
    std::vector<Setting> settings() const;
    Schedule schedule() const;

    bool operator==(const Plan&) const = default;
};

/// Reads "NAME=V1,V2,...", where a value may be a range "FROM..TO" or "FROM..TO:STEP". Throws InputError.
Axis parseAxis(const std::string& text, const Algorithm& algorithm);

/// The names that an Axis may have.
std::vector<std::string> axisNames(const Algorithm& algorithm);

/// The plan with each value in its one spelling. Throws InputError for anything wrong with it.
Plan checked(Plan plan, const Algorithm& algorithm);

/// The id of the parameter that counts workers, or "" if the algorithm has none.
std::string workersAxis(const Job& job);
/// Its value; 0 if there is none, or if it leaves the number to the back end.
int workersOf(const Job& job);

/// The job at one setting. A GPU count takes the job's GPUs first, and then the lowest other numbers.
Job jobAt(Job job, const Plan& plan, const Setting& setting);

/// "framerace bench ...", which repeats the run.
std::string toCommandLine(const Job& job, const Plan& plan);

/// The form that presets and result files hold. Reading throws InputError.
Json toJson(const Plan& plan);
Plan planFromJson(const Json& json, const Algorithm& algorithm);
/// The plan of a preset, titled with its name unless it has a title. Without a `bench`, one with no axes.
Plan planOf(const Preset& preset);

/// An object with a key for each axis.
Json toJson(const Setting& setting, const Plan& plan);
Setting settingFromJson(const Json& json, const Plan& plan, const Algorithm& algorithm);

/// An axis's value in its one spelling. Throws InputError.
std::string checkedValue(const std::string& axis, const std::string& text, const Algorithm& algorithm);

} // namespace framerace::bench
