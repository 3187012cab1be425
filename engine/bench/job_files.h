#pragma once

// What ties a run to the files that its job names.

#include "engine/bench/results.h"

namespace framerace::bench {

/// Every value of the parameters that name files, swept ones included, with the parameter of each.
std::vector<std::pair<const ParamSpec*, std::string>> parameterFiles(const Results& results);

/// For Results::fileDigests.
std::map<std::string, std::string> digestFiles(const Results& results, const std::stop_token& stop);

/// The names, sizes and times of change of the parameters' files, and of the input of a whole job. They show
/// at little cost that one was replaced.
std::map<std::string, std::string> stampFiles(const Results& results);

/// The first file that only one of the two has, or whose values differ; else "".
std::string changedFile(const std::map<std::string, std::string>& before,
                        const std::map<std::string, std::string>& now);

/// For Results::inputDigest.
std::string digestOf(const std::vector<Frame>& frames);

} // namespace framerace::bench
