#pragma once

#include <memory>

namespace framerace::measure {

/// In gigabytes per second.
struct GpuBandwidth {
    double memory = 0; ///< Read plus written.
    double upload = 0; ///< From pinned host memory.
    double download = 0;

    bool operator==(const GpuBandwidth&) const = default;
};

/// What a benchmark does to a GPU apart from the algorithm. Every call waits for the device.
class GpuProbe {
public:
    virtual ~GpuProbe() = default;

    /// Overwrites a buffer twice as large as the L2 cache.
    virtual void flushCache() = 0;
    /// The fastest of a few large copies in each direction.
    virtual GpuBandwidth bandwidth() = 0;
    /// Runs a kernel that watches the GPU's own clock for this long: a known length to check timings against.
    virtual void spin(double milliseconds) = 0;
};

/// Throws UnavailableError.
std::unique_ptr<GpuProbe> createGpuProbe(int gpu);

} // namespace framerace::measure
