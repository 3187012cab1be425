#pragma once

#include "engine/tune/results.h"

namespace framerace::tune {

/// Results with no points yet. Throws InputError for a wrong job, search or setting; looks at neither files
/// nor devices.
Results planResults(const Job& job, const Search& search);

/// Throws InputError unless `earlier`, read from `path`, is a run of the same job and search as `planned`.
/// Their goals may differ.
void requireSameSearch(const Results& earlier, const Results& planned, const std::string& path);

struct Progress {
    double share = 0;
    std::int64_t stepsDone = 0; ///< As in Results.
    std::int64_t steps = 0;
    bool ofPictures = false;
    std::optional<double> secondsLeft; ///< Unset until there is enough to go by.

    /// Such as "12 of 110 settings, about 3 min left".
    std::string describe() const;
};

/// How far the results have come.
Progress progressOf(const Results& results);

/// Both may be unset, and are called by one thread at a time.
struct Observer {
    std::function<void(const Progress&)> progressed; ///< Called very often, and from any thread.
    /// Called a few times a second at most while the results grow, and once more when the search ends in any
    /// way with results that it has not seen.
    std::function<void(const Results&)> grown;
    bool forWindow = false; ///< Notes name parameters by their labels, and not as flags.
};

/// Does the steps that `results` does not hold yet, so it also resumes. Throws InputError for unusable files,
/// or for earlier steps from other contents or hardware, UnavailableError and Cancelled. The finished steps
/// stay in `results`.
void runSearch(Results& results, const Observer& observer = {}, const std::stop_token& stop = {});

/// Throws InputError if the file cannot be written, or is one that the search reads. It may list a folder.
void checkOutput(const Results& results, const std::string& path);

/// True if saveBest() trains a model. Otherwise it writes a preset.
bool savesModel(const Results& results);

/// Trains the model of a setting on all rows, those held out by the search included, or writes the setting as
/// a preset. Returns a few words on what was saved.
std::string saveBest(const Results& results, const Point& point, const Catalog& catalog,
                     const std::string& path, const Control& control = {});

} // namespace framerace::tune
