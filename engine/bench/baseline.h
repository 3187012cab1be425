#pragma once

// What a speedup is measured against. A baseline is written as one of
//
//     ""                         the fastest other back end on the CPU
//     "cpu"                      that back end at the same setting
//     "cpu:workers=4"            that back end with one axis of the sweep held at this value
//     "itself:balancing=static"  the same for each back end against itself

#include "engine/bench/results.h"

namespace framerace::bench {

/// The baseline in its one spelling, where "fastest" is "". Throws InputError.
std::string checkedBaseline(const std::string& baseline, const Plan& plan, const Algorithm& algorithm);

/// The points that may be the baseline of `point`. Where the workers are swept, the fastest CPU back end may
/// have any number of them: a thread is no match for a block of the GPU.
std::vector<const Point*> baselinesOf(const Results& results, const Point& point,
                                      const std::string& baseline);

/// True if every point at this setting is its own baseline.
bool isOwnBaseline(const Results& results, const Setting& setting, const std::string& baseline);

/// Such as "serial" or "cpu on 4 threads", for a baseline that is not "". If the baseline was not measured at
/// the chosen value, the next lower value is used, and this names it.
std::string describeBaseline(const Results& results, const std::string& baseline);
/// A sentence if that happened, else "".
std::string noteOnBaseline(const Results& results, const std::string& baseline);

} // namespace framerace::bench
