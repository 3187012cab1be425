#pragma once

#include "engine/tune/search.h"

namespace framerace::tune {

/// The rows of one class.
struct ClassTally {
    std::int64_t rows = 0;
    std::int64_t correct = 0;

    double recall() const { return rows > 0 ? static_cast<double>(correct) / static_cast<double>(rows) : 0; }
    bool operator==(const ClassTally&) const = default;
};

/// How right one setting was. A detector fills in `boxes`, and a classifier `classes`.
struct Score {
    Tally boxes;
    std::vector<ClassTally> classes; ///< As Results::classes; those that it lacks have no rows.

    ClassTally total() const;
    /// From 0 to 1.
    double of(Measure measure) const;
    bool operator==(const Score&) const = default;
};

struct Point {
    Setting setting;
    Score score; ///< On the pictures or folds that choose the best.
    Score heldOut;
    double totalMs = 0;
    std::int64_t runs = 0; ///< The pictures or folds that `totalMs` covers.
    bool converged = true; ///< As in Labels.

    /// The mean time for a picture or a fold.
    double ms() const { return runs > 0 ? totalMs / static_cast<double>(runs) : 0; }
    bool operator==(const Point&) const = default;
};

/// A search and what it has found so far. A classifier's gains whole settings. A detector's gains pictures,
/// each of which counts for every setting.
struct Results {
    Job job;
    Search search;
    std::vector<Point> points; ///< In the order of the settings.

    std::int64_t steps = 0; ///< The labelled pictures, or the settings of a classifier; 0 before the start.
    std::int64_t stepsDone = 0;
    std::int64_t items = 0;        ///< The pictures or rows that choose the best,
    std::int64_t heldOutItems = 0; ///< and the others.
    std::vector<std::string> classes;

    std::string backend;
    std::string hardware;
    std::string date;
    std::string digest; ///< Of the contents of all files that were read.
    double seconds = 0; ///< What the search has taken, over all its sittings.
    std::vector<std::string> notes;
    std::vector<std::string> failures; ///< Why each picture that was left out could not be scored.
    std::string host;                  ///< Empty unless the search ran on another machine.

    bool detects() const { return isDetector(*job.algorithm); }
    bool complete() const { return steps > 0 && stepsDone == steps; }
    double scoreOf(const Point& point) const { return point.score.of(search.goal.measure); }
    Job jobOf(const Point& point) const { return jobAt(job, search, point.setting); }

    /// The point with the highest score within the time limit; null if there is none. A tie goes to the
    /// higher F1 or accuracy, and then to the faster setting of a detector or the earlier one of a
    /// classifier.
    const Point* best() const;
    /// The points that no other beats in both score and time, from the fastest to the slowest.
    std::vector<const Point*> tradeOffs() const;
    /// The points from the best to the worst, with those beyond the time limit last.
    std::vector<const Point*> ranking() const;
};

/// A line of `tune --json`, and a point of a result file.
Json toJson(const Point& point, const Results& results, const Point* best);

/// What a result file holds, and the way back. Reading throws InputError.
Json toJson(const Results& results);
Results resultsFromJson(const Json& json, const AlgorithmPtr& algorithm);

/// docs/tuning.md describes the file. Both throw InputError, naming it.
Results loadResults(const std::string& path, const Catalog& catalog);
void saveResults(const Results& results, const std::string& path);

/// True if the file begins like a search's result file.
bool looksLikeResults(const std::string& path);

} // namespace framerace::tune
