#include "engine/bench/rig.h"

#include "engine/bench/nvml.h"
#include "engine/bench/power.h"
#include "engine/run/runner.h"
#include "kernels/core/error.h"
#include "kernels/measure/host.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <fstream>
#include <thread>

namespace framerace::bench {

namespace {

using namespace std::chrono_literals;

/// Processor seconds that went to anything but this process since the machine started. In a virtual machine
/// they include those that its host gave to others.
double othersCpuSeconds() {
    std::ifstream stat("/proc/stat");
    std::string label;
    enum Column { User, Nice, System, Idle, Waiting, Interrupts, SoftInterrupts, Stolen, Columns };
    std::array<double, Columns> ticks{};
    stat >> label;
    for (double& column : ticks)
        stat >> column;
    return (ticks[User] + ticks[Nice] + ticks[System] + ticks[Stolen]) /
               static_cast<double>(sysconf(_SC_CLK_TCK)) -
           static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

/// The reading trails by up to a second, so this program's own earlier work is given time to fade from it.
bool staysBusy(int gpu, const std::stop_token& stop) {
    constexpr double busyShare = 0.2;
    const auto deadline = Clock::now() + 1500ms;
    while (nvml::utilisation(gpu).value_or(0) > busyShare) {
        if (Clock::now() > deadline)
            return true;
        throwIfStopped(stop);
        std::this_thread::sleep_for(50ms);
    }
    return false;
}

class RealRig : public Rig {
public:
    double now() override { return millisecondsBetween(m_start, Clock::now()); }

    // oneTBB's workers, which OpenCV may use too, spin for about a millisecond before they sleep.
    void settle() override { std::this_thread::sleep_for(3ms); }

    void waitUntil(double moment, const std::stop_token& stop) override {
        for (; now() < moment; std::this_thread::sleep_for(5ms))
            throwIfStopped(stop);
    }

    void flushCaches(const std::vector<int>& gpus) override {
        if (!m_hostProbe)
            m_hostProbe.emplace();
        m_hostProbe->flushCaches();
        for (const int gpu : gpus) {
            auto& probe = m_gpuProbes[gpu];
            if (!probe)
                probe = measure::createGpuProbe(gpu);
            probe->flushCache();
        }
    }

    Machine describe(const std::vector<int>& gpus, std::stop_token stop) override {
        return describeMachine(gpus, stop);
    }

    std::optional<OpenClRecord> describeOpenCl(int index) override { return bench::describeOpenCl(index); }

    std::vector<std::string> gpuRivals(const std::vector<int>& gpus, std::stop_token stop) override {
        std::vector<std::string> warnings;
        for (const int gpu : gpus) {
            if (staysBusy(gpu, stop))
                warnings.push_back(fmt::format("GPU {} was busy with other work", gpu));
            else if (nvml::programs(gpu).value_or(0) > 1)
                warnings.push_back(fmt::format("GPU {} was shared with another CUDA program", gpu));
        }
        return warnings;
    }

    std::vector<std::string> disturbances(const std::vector<int>& gpus) override {
        std::vector<std::string> warnings;
        for (const int gpu : gpus)
            if (const std::string cause = nvml::throttledBy(gpu); !cause.empty())
                warnings.push_back(fmt::format("GPU {} was throttled by {}", gpu, cause));
        return warnings;
    }

    double othersCpuShare() override {
        constexpr double shortestSpanMs = 500; // The kernel's accounting is coarse.
        const double cores = 1000 * (othersCpuSeconds() - m_othersCpu) / std::max(now(), shortestSpanMs);
        return cores / std::thread::hardware_concurrency();
    }

    bool readsPower(const std::vector<int>& gpus) override {
        return m_cpuEnergy || (!gpus.empty() && nvml::joules(gpus.front()));
    }

    Power powerDuring(const std::vector<int>& gpus, const std::function<void()>& work) override {
        std::vector<EnergyCounter> counters{m_cpuEnergy};
        for (const int gpu : gpus)
            counters.emplace_back([gpu] { return nvml::joules(gpu); });
        const auto watts = watchPower(counters, work);
        Power power{.cpuWatts = watts.front()};
        for (std::size_t index = 1; index < watts.size(); ++index) {
            if (!watts[index])
                return {.cpuWatts = watts.front()};
            power.gpuWatts = power.gpuWatts.value_or(0) + *watts[index];
        }
        return power;
    }

    std::string whyUnavailable(const BackendSpec& spec, const Params& params,
                               const Resources& resources) override {
        return framerace::whyUnavailable(spec, params, resources);
    }

    std::unique_ptr<Backend> create(const BackendSpec& spec, const Resources& resources) override {
        return createBackend(spec, resources);
    }

    HostMemory fastestMemory() override { return HostMemory::Pinned; }

private:
    Clock::time_point m_start = Clock::now();

    double m_othersCpu = othersCpuSeconds();
    EnergyCounter m_cpuEnergy = cpuEnergyCounter();
    std::optional<measure::HostProbe> m_hostProbe;
    std::map<int, std::unique_ptr<measure::GpuProbe>> m_gpuProbes;
};

} // namespace

std::unique_ptr<Rig> createRig() {
    return std::make_unique<RealRig>();
}

} // namespace framerace::bench
