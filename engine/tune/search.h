#pragma once

// What a search tries and how it judges. A Job says what is computed; a Search adds the rest.

#include "engine/bench/plan.h"
#include "engine/data/scoring.h"

namespace framerace::tune {

using bench::Axis;
using bench::Setting;

inline constexpr std::size_t maxSettings = 10'000;
inline constexpr int defaultFolds = 5;
inline constexpr int maxFolds = 1000;
inline constexpr double maxHoldOut = 0.9;
inline constexpr auto maxSideAxis = "max-side";

enum class Measure { F1, F2, FHalf, Precision, Recall, Accuracy, BalancedAccuracy };

struct MeasureInfo {
    Measure measure;
    const char* id; ///< On the command line.
    const char* title;
    bool ofDetectors;
    const char* help;
};

/// In the order of Measure. The first of each kind is its default.
inline constexpr std::array<MeasureInfo, 7> measures{
    {{Measure::F1, "f1", "F1", true, "A miss and a false alarm count the same."},
     {Measure::F2, "f2", "F2", true, "A miss counts as much as four false alarms."},
     {Measure::FHalf, "f0.5", "F0.5", true, "A false alarm counts as much as four misses."},
     {Measure::Precision, "precision", "Precision", true, "The share of the detections that are hits."},
     {Measure::Recall, "recall", "Recall", true, "The share of the true boxes that are found."},
     {Measure::Accuracy, "accuracy", "Accuracy", false, "The share of the rows that get their true label."},
     {Measure::BalancedAccuracy, "balanced-accuracy", "Balanced accuracy", false,
      "The mean recall of the classes, so that a rare class counts as much as a common one."}}};

inline const MeasureInfo& infoOf(Measure measure) {
    return measures.at(static_cast<std::size_t>(measure));
}

/// Throws InputError.
Measure parseMeasure(const std::string& id);

/// What makes a setting the best. It changes nothing that is measured.
struct Goal {
    Measure measure = Measure::F1;
    double timeLimitMs = 0; ///< On Point::ms(); 0 for none.

    bool operator==(const Goal&) const = default;
};

struct Search {
    std::vector<Axis> axes;
    double holdOut = 0; ///< The share of the pictures or rows that has no say in choosing the best.
    Goal goal;

    // For a detector.
    std::string truth; ///< The file or folder of the true boxes.
    std::string label; ///< Only the boxes with this label count; "" for all.
    double overlap = defaultOverlap;

    // For a classifier.
    int folds = defaultFolds;

    /// For the helpers of benchmarks, which take their axes from a plan.
    bench::Plan plan() const { return {.axes = axes}; }
    std::size_t settingCount() const;

    bool operator==(const Search&) const = default;
};

/// False for a classifier.
inline bool isDetector(const Algorithm& algorithm) {
    return algorithm.input == InputKind::Picture;
}

/// The ids of the algorithms that can be tuned.
std::vector<std::string> tunableIn(const Catalog& catalog);

/// The job with the algorithm whose search serves it, which for a trainer is the one that uses its models.
/// Nothing if there is none.
std::optional<Job> tunableJob(const Job& job, const Catalog& catalog);

/// A copy of the algorithm for the helpers that read axes. A detector's has Framing::maxSide as one more
/// parameter.
Algorithm sweepable(Algorithm algorithm);

/// The names that an Axis may have: whatever can change the answer.
std::vector<std::string> axisNames(const Algorithm& algorithm);

/// What a reader calls an axis, such as "Cost (C)".
std::string axisLabel(const Algorithm& algorithm, const std::string& name);

/// Reads what bench::parseAxis() does, and also powers such as 2^-5 and geometric ranges "FROM..TO:xFACTOR".
/// Throws InputError.
Axis parseSweep(const std::string& text, const Algorithm& algorithm);

/// The algorithm's own sweeps, without those over a parameter that the job sets to another value than its
/// default.
std::vector<Axis> usualAxes(const Job& job);

/// A search with no axes, and the measure that suits the algorithm.
Search usualSearch(const Algorithm& algorithm);

/// Throws InputError if the goal does not suit the algorithm.
void check(const Goal& goal, const Algorithm& algorithm);
/// The search with each value in its one spelling. Throws InputError for anything wrong with it.
Search checked(Search search, const Algorithm& algorithm);

/// The job at one setting. An axis of sizes takes the place of the job's own size and region.
Job jobAt(Job job, const Search& search, Setting setting);

/// "framerace tune ...", which repeats the search.
std::string toCommandLine(const Job& job, const Search& search);

} // namespace framerace::tune
