#include "engine/bench/plausibility.h"

#include "engine/bench/wording.h"

#include <fmt/format.h>

namespace framerace::bench {

std::string whyTooQuick(const Point& point, const Machine& machine) {
    const GpuRecord* gpu = point.onCuda() ? machine.gpu(point.gpus.front()) : nullptr;
    const double bandwidth = gpu != nullptr ? gpu->bandwidth.memory : machine.memoryBandwidth;
    if (bandwidth <= 0 || point.onCuda() != (gpu != nullptr) || point.compute.count() == 0)
        return "";
    // These are above what any processor has. Reading alone can also beat the copy that measures the
    // bandwidth.
    constexpr double mebibyte = 1 << 20;
    const double cacheBytes = (gpu != nullptr ? 160 : 32 + 12 * machine.threads) * mebibyte;
    const double cacheGain = gpu != nullptr ? 16 : 64;
    constexpr double readingGain = 3;
    const auto bytes = static_cast<double>(point.leastBytes);
    const double leastMs =
        std::max(bytes / cacheGain, (bytes - cacheBytes) / readingGain) / (bandwidth * 1e6);
    const double milliseconds = point.compute.median().value;
    if (milliseconds >= leastMs)
        return "";
    return fmt::format(
        "its time of {} ms is too short to be true: it has {} MB to read and write, and the memory "
        "moves {} GB/s",
        formatShort(milliseconds, 2), formatShort(bytes / 1e6, 2), formatNumber(bandwidth));
}

} // namespace framerace::bench
