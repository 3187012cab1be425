#pragma once

#include "engine/bench/table.h"

namespace framerace::bench {

enum class Change {
    Same,
    Faster,
    Slower,
    Unclear, ///< Beyond the threshold, but not beyond the noise.
    Broken,  ///< It used to agree, and now disagrees or fails.
    Missing, ///< Only the old run has it.
    New,
};

struct Comparison {
    struct Entry {
        std::string setting; ///< In words.
        std::string backend;
        Estimate before;
        Estimate after;
        Change change = Change::Same;
        std::string detail;

        bool regressed() const { return change == Change::Slower || change == Change::Broken; }
    };

    std::vector<Entry> entries;
    std::vector<std::string> cautions; ///< Ways in which the two runs are not alike.

    bool regressed() const;
    Table table() const;
    /// One sentence.
    std::string summary() const;
};

inline constexpr double defaultThreshold = 0.05;

/// Compares end-to-end times. A change counts if it exceeds `threshold`, a share of the old time, and the 95
/// % interval of the ratio leaves out 1. Throws InputError if the runs have no point in common.
Comparison compareRuns(const Results& before, const Results& after, double threshold = defaultThreshold);

} // namespace framerace::bench
