#include "engine/bench/schedule.h"

#include <algorithm>
#include <cmath>

namespace framerace::bench {

int Schedule::samplesIn(int round, int taken, double spentMs, double sampleMs) const {
    constexpr double shortestMs = 1e-6;
    const auto fitting = [&](double milliseconds) { return milliseconds / std::max(sampleMs, shortestMs); };
    const double wanted = fixedSamples > 0
                              ? std::ceil(static_cast<double>(fixedSamples - taken) / (rounds - round))
                              : std::min<double>(fitting(turnMs), mostSamplesPerTurn);
    return static_cast<int>(std::max(1.0, std::min(wanted, fitting(allowanceMs(round) - spentMs))));
}

} // namespace framerace::bench
