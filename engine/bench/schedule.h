#pragma once

namespace framerace::bench {

/// How a back end's samples at one setting are shared out over the rounds of a sweep.
struct Schedule {
    int rounds = 0;
    double spacingMs = 0; ///< The least time from the start of one round to that of the next.
    double turnMs = 0;    ///< How long a back end is sampled in one round.
    int mostSamplesPerTurn = 0;
    int fixedSamples = 0; ///< If it is not 0, the rounds share so many, and the two above do not count.
    double capMs = 0;     ///< For all rounds together. The first sample is taken in any case.

    /// What a back end may have used by the end of `round`, counted from 0. One that cannot afford every
    /// round thus takes a few that are evenly spread.
    double allowanceMs(int round) const { return capMs * (round + 1) / rounds; }

    /// How many samples of `sampleMs` each to take in `round`, after `taken` others and `spentMs`.
    int samplesIn(int round, int taken, double spentMs, double sampleMs) const;
};

} // namespace framerace::bench
