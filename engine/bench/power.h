#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace framerace::bench {

/// Joules used so far, or nothing if they cannot be read.
using EnergyCounter = std::function<std::optional<double>()>;

/// The sum of the CPU packages' RAPL counters, which most systems let only root read. Empty if there are
/// none. It follows their wrapping around if it is read every minute or so.
EnergyCounter cpuEnergyCounter(const std::string& folder = "/sys/class/powercap");

/// Average power from readings of a counter that moves in steps. Only the span from its first step to its
/// last counts, as the readings at both ends are of unknown age.
class PowerFit {
public:
    void add(double milliseconds, double joules);
    std::optional<double> watts() const;

private:
    struct Reading {
        double milliseconds;
        double joules;
    };
    std::optional<Reading> m_first;
    std::optional<Reading> m_last;
    bool m_moved = false;
};

/// Runs `work` while another thread reads the counters. Returns the watts of each.
std::vector<std::optional<double>> watchPower(const std::vector<EnergyCounter>& counters,
                                              const std::function<void()>& work);

} // namespace framerace::bench
