#include "engine/bench/power.h"

#include "engine/run/input.h"

#include <filesystem>
#include <fstream>
#include <thread>

namespace framerace::bench {

namespace {

template <typename T>
std::optional<T> readValue(const std::filesystem::path& path) {
    T value{};
    return std::ifstream(path) >> value ? std::optional(value) : std::nullopt;
}

struct Package {
    std::filesystem::path counter;
    double range; ///< In microjoules, like the readings.
    double last;
};

} // namespace

EnergyCounter cpuEnergyCounter(const std::string& folder) {
    std::vector<Package> packages;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
        // Other zones are parts of a package, or the same package through another interface.
        const std::filesystem::path& zone = entry.path();
        if (!zone.filename().string().starts_with("intel-rapl:") ||
            !readValue<std::string>(zone / "name").value_or("").starts_with("package"))
            continue;
        const auto reading = readValue<double>(zone / "energy_uj");
        const auto range = readValue<double>(zone / "max_energy_range_uj");
        if (!reading || !range)
            return {};
        packages.push_back({zone / "energy_uj", *range, *reading});
    }
    if (packages.empty())
        return {};
    return [packages, microjoules = 0.0]() mutable -> std::optional<double> {
        for (Package& package : packages) {
            const auto reading = readValue<double>(package.counter);
            if (!reading)
                return {};
            microjoules += *reading - package.last + (*reading < package.last ? package.range : 0);
            package.last = *reading;
        }
        return microjoules / 1e6;
    };
}

void PowerFit::add(double milliseconds, double joules) {
    if (m_last && joules == m_last->joules)
        return;
    m_moved = m_first.has_value();
    if (m_last && !m_first)
        m_first = {milliseconds, joules};
    m_last = {milliseconds, joules};
}

std::optional<double> PowerFit::watts() const {
    if (!m_moved)
        return {};
    return 1000 * (m_last->joules - m_first->joules) / (m_last->milliseconds - m_first->milliseconds);
}

std::vector<std::optional<double>> watchPower(const std::vector<EnergyCounter>& counters,
                                              const std::function<void()>& work) {
    constexpr std::chrono::milliseconds period(10);
    std::vector<PowerFit> fits(counters.size());
    {
        const std::jthread reader([&, start = Clock::now()](std::stop_token stop) {
            for (; !stop.stop_requested(); std::this_thread::sleep_for(period))
                for (std::size_t index = 0; index < counters.size(); ++index)
                    if (const auto joules = counters[index] ? counters[index]() : std::nullopt)
                        fits[index].add(millisecondsBetween(start, Clock::now()), *joules);
        });
        work();
    }
    std::vector<std::optional<double>> watts(fits.size());
    for (std::size_t index = 0; index < fits.size(); ++index)
        watts[index] = fits[index].watts();
    return watts;
}

} // namespace framerace::bench
