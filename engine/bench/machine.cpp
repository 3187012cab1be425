#include "engine/bench/machine.h"

#include "engine/bench/nvml.h"
#include "engine/bench/wording.h"
#include "engine/support/host.h"
#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"
#include "kernels/measure/host.h"
#include "kernels/opencl/devices.h"

#include <QString>
#include <QSysInfo>
#include <fmt/format.h>
#include <opencv2/core/utility.hpp>
#include <unistd.h>

namespace framerace::bench {

namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr const char* buildKind = "sanitized";
#elif defined(__OPTIMIZE__) && defined(NDEBUG)
constexpr const char* buildKind = "release";
#else
constexpr const char* buildKind = "debug";
#endif

std::map<std::string, std::string> versions() {
    std::map<std::string, std::string> all{{"framerace", FRAMERACE_VERSION},
                                           {"compiler", FRAMERACE_COMPILER},
                                           {"qt", qVersion()},
                                           {"opencv", cv::getVersionString()},
                                           {"tbb", measure::tbbVersion()},
                                           {"highway", measure::highwayVersion()},
                                           {"cuda_runtime", cuda::platform().runtimeVersion},
                                           {"cuda_driver", cuda::platform().driverVersion},
                                           {"nvidia_driver", nvml::driverVersion()}};
    std::erase_if(all, [](const auto& entry) { return entry.second.empty(); });
    return all;
}

/// A GPU that fails here is left to its back end, which gives the reason at each point.
void addGpu(Machine& machine, int index) {
    try {
        const cuda::DeviceInfo& info = cuda::device(index);
        machine.gpus.push_back({.index = index,
                                .name = info.name,
                                .capability = fmt::format("{}.{}", info.major, info.minor),
                                .memoryBytes = static_cast<std::int64_t>(info.memoryBytes),
                                .contextMs = cuda::createContext(index)});
        machine.gpus.back().bandwidth = measure::createGpuProbe(index)->bandwidth();
    } catch (const UnavailableError&) {
        return;
    }
}

} // namespace

const GpuRecord* Machine::gpu(int index) const {
    for (const GpuRecord& record : gpus)
        if (record.index == index)
            return &record;
    return nullptr;
}

std::string Machine::hardware() const {
    std::map<std::string, int> cards;
    for (const GpuRecord& record : gpus)
        ++cards[record.name];
    std::vector<std::string> parts;
    parts.reserve(cards.size() + 2);
    for (const auto& [name, count] : cards)
        parts.push_back(count > 1 ? fmt::format("{} × {}", count, name) : name);
    if (openCl && openCl->kind != "CPU" && !cards.contains(openCl->name))
        parts.push_back(openCl->name);
    parts.push_back(cpu + ", " + counted(threads, "thread", "threads"));
    return (host.empty() ? "" : host + ": ") + phrase(parts, "; ");
}

Machine describeMachine(const std::vector<int>& gpus, std::stop_token stop) {
    Machine machine{
        .cpu = withoutTrademarks(cpuName()),
        .threads = availableThreads(),
        .memoryBytes = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE),
        .memoryBandwidth = measure::HostProbe(stop).bandwidth(stop),
        .system = (QSysInfo::prettyProductName() + ", Linux " + QSysInfo::kernelVersion()).toStdString(),
        .build = buildKind,
        .cudaOff = cuda::platform().whyOff,
        .versions = versions()};
    for (const int index : gpus) {
        throwIfStopped(stop);
        addGpu(machine, index);
    }
    return machine;
}

std::optional<OpenClRecord> describeOpenCl(int index) {
    try {
        const opencl::DeviceInfo& info = opencl::device(index);
        OpenClRecord record{index,         info.name,          info.kind(),
                            info.platform, info.driverVersion, opencl::createContext(index)};
        for (const cuda::DeviceInfo& gpu : cuda::platform().devices)
            if (gpu.pciBusId == info.pciBusId)
                record.card = gpu.index;
        return record;
    } catch (const UnavailableError&) {
        return {};
    }
}

} // namespace framerace::bench
