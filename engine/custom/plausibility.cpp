#include "engine/custom/plausibility.h"

#include "engine/bench/wording.h"
#include "kernels/core/error.h"
#include "kernels/measure/gpu.h"
#include "kernels/measure/host.h"

#include <fmt/format.h>

#include <map>
#include <mutex>

namespace framerace::custom {

namespace {

/// The gigabytes per second that the memory must at least move for such a call.
double neededBandwidth(double milliseconds, double bytes, bool onGpu) {
    // No processor has caches this large or this fast.
    constexpr double mebibyte = 1 << 20;
    const double cacheBytes = (onGpu ? 160 : 32 + 12 * availableThreads()) * mebibyte;
    const double cacheGain = onGpu ? 16 : 64;
    constexpr double readingGain = 3; // Reading alone can beat the copy that measures the bandwidth.
    return std::max(bytes / cacheGain, (bytes - cacheBytes) / readingGain) / (milliseconds * 1e6);
}

/// If the contender has left no room to measure in, the answer is a rate that no memory reaches.
double measureBandwidth(int gpu) {
    constexpr double beyondEveryMemory = 10'000;
    try {
        return gpu != noGpu ? measure::createGpuProbe(gpu)->bandwidth().memory
                            : measure::HostProbe().bandwidth();
    } catch (const UnavailableError&) {
        return beyondEveryMemory;
    } catch (const std::bad_alloc&) {
        return beyondEveryMemory;
    }
}

} // namespace

std::string whyTooQuick(double milliseconds, std::size_t bytes, int gpu) {
    const bool onGpu = gpu != noGpu;
    const double needed = neededBandwidth(milliseconds, static_cast<double>(bytes), onGpu);
    // Every memory is faster than this, so most calls need no measurement.
    const double slowestBandwidth = onGpu ? 50 : 2;
    if (needed <= slowestBandwidth)
        return "";

    static std::mutex mutex;
    static std::map<int, double> highestMeasured;
    const std::scoped_lock lock(mutex);
    double& bandwidth = highestMeasured[gpu];
    // Other work may have held an earlier measurement down, so each accusation gets a new one.
    if (needed > bandwidth)
        bandwidth = std::max(bandwidth, measureBandwidth(gpu));
    if (needed <= bandwidth)
        return "";
    return fmt::format(
        "its time of {} ms is too short to be true: it has {} MB to read and write, and the "
        "memory moves at most {} GB/s (set \"reads_all_input\" to false if it needs only a part)",
        bench::formatShort(milliseconds, 2), bench::formatShort(static_cast<double>(bytes) / 1e6, 2),
        bench::formatNumber(bandwidth));
}

} // namespace framerace::custom
