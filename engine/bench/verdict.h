#pragma once

// A run in words.

#include "engine/bench/results.h"

namespace framerace::bench {

/// Whether the GPU pays, copies included; without a GPU, how the CPU back ends compare.
std::string headlineOf(const Results& results, Audience audience);
/// What the race leaves out, or for a whole job what would help; and which back ends keep up. May be empty.
std::string adviceOf(const Results& results, Audience audience);
/// The two together, for the command line and files.
std::string verdictOf(const Results& results);

/// The plan's title, or such as "Canny edges over image size".
std::string titleOf(const Results& results);

/// The algorithm, the parameters that differ from its defaults, the input and how it was brought to size.
std::string describeWork(const Results& results);

/// Such as "steady state, pinned memory, warm caches".
std::string describeModes(const Results& results);

/// The statistic, the number of samples and the modes.
std::string describeMethod(const Results& results);

/// Hardware, date, work, method, and whatever else a reader must know to trust a chart or table of the run.
std::string captionOf(const Results& results);

/// Why points are missing or do not count: a line for each back end and reason.
std::vector<std::string> gapsOf(const Results& results);

/// The machine and its software, as names and values.
std::vector<std::pair<std::string, std::string>> factsOf(const Machine& machine);

} // namespace framerace::bench
