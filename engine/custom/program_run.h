#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace framerace::custom {

struct ProgramRun {
    std::optional<int> status; ///< Unset if it crashed or was ended.
    bool timedOut = false;
    std::string output; ///< Both of its streams, cut off after a megabyte.
};

struct Surroundings {
    std::string folder;                           ///< Empty for the present one.
    std::map<std::string, std::string> variables; ///< On top of this process's.
};

/// Runs a program to its end, without a shell. After `seconds`, or on `stop`, it is ended together with its
/// children. Throws UnavailableError if it cannot be started, or Cancelled.
ProgramRun runProgram(const std::vector<std::string>& command, std::optional<double> seconds,
                      const std::stop_token& stop, const Surroundings& surroundings = {});

} // namespace framerace::custom
