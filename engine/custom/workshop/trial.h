#pragma once

#include "engine/custom/folder.h"
#include "engine/run/runner.h"

namespace framerace::custom {

enum class Outcome { Pending, Timed, DoesNotCompile, CannotRun, Wrong };

/// How one back end did.
struct Trial {
    Outcome outcome = Outcome::Pending;
    double milliseconds = 0; ///< The median computation, without copies.
    std::string reason;      ///< Why it is not Outcome::Timed.
};

/// What the job's reference gives. Throws what Runner::run() throws.
Output referenceOutput(Job job, const Input& input, const std::stop_token& stop);

/// Runs the job's back end for a fraction of a second, and holds its first and last answers to `expected`.
/// Throws only Cancelled.
Trial runTrial(const Job& job, const Input& input, const Output& expected, const std::stop_token& stop);

/// True if the two versions take and give the same kinds, so that one can run on the other's input.
bool areComparable(const Algorithm& one, const Algorithm& other);

/// Tries the contenders of another version of the job's algorithm, each against that version's reference.
/// Those that cannot run are left out. Throws only Cancelled.
std::map<std::string, Trial> tryVersion(const Job& job, const Sources& sources, const Input& input,
                                        const std::stop_token& stop);

/// The job for another version of its algorithm. A value that the user changed stays where it is still valid.
Job withVersion(Job job, AlgorithmPtr version);

} // namespace framerace::custom
