#pragma once

#include "engine/bench/table.h"

namespace framerace::bench {

enum class Change {
    Same,
    Faster,
    Slower,
    Unclear, ///< The interval allows both a change and none, or the machine was busy.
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
        Estimate ratio; ///< Of the new time to the old one.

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

/// Compares end-to-end times. The intervals of their ratios are widened so that all hold together with a
/// chance of 95 %. A point is the same if its interval lies within `threshold`, a share of the old time, and
/// has changed if the interval lies wholly beyond that. Throws InputError if the runs have no point in
/// common.
Comparison compareRuns(const Results& before, const Results& after, double threshold = defaultThreshold);

} // namespace framerace::bench
