#include "kernels/measure/gpu.h"

#include "kernels/cuda/runtime.h"
#include "kernels/measure/spin.h"

#include <algorithm>
#include <chrono>
#include <cstring>

namespace framerace::measure {

namespace {

class CudaProbe : public GpuProbe {
public:
    explicit CudaProbe(int gpu) : m_device(cuda::device(gpu)) {}

    void flushCache() override {
        const cuda::DeviceGuard guard(m_device.index);
        m_flushBuffer.reserve(2 * m_device.l2Bytes);
        fill(m_flushBuffer);
    }

    GpuBandwidth bandwidth() override {
        constexpr std::size_t busBytes = 32 << 20;
        constexpr std::size_t mostDeviceBytes = 512 << 20;
        const std::size_t deviceBytes = std::clamp(m_device.memoryBytes / 32, busBytes, mostDeviceBytes);

        const cuda::DeviceGuard guard(m_device.index);
        cuda::DeviceBuffer<std::uint8_t> from;
        cuda::DeviceBuffer<std::uint8_t> to;
        cuda::PinnedBuffer<std::uint8_t> host;
        from.reserve(deviceBytes);
        to.reserve(deviceBytes);
        host.reserve(busBytes);
        fill(from);
        std::memset(host.data(), 1, busBytes);
        return {.memory = 2 * copyRate(to.data(), from.data(), deviceBytes),
                .upload = copyRate(to.data(), host.data(), busBytes),
                .download = copyRate(host.data(), from.data(), busBytes)};
    }

    void spin(double milliseconds) override {
        const cuda::DeviceGuard guard(m_device.index);
        launchSpin(static_cast<std::uint64_t>(milliseconds * 1e6), m_stream.get());
        cuda::checkLaunch("running a kernel of known length");
        m_stream.synchronize();
    }

private:
    void fill(const cuda::DeviceBuffer<std::uint8_t>& buffer) const {
        cuda::check(cudaMemsetAsync(buffer.data(), 1, buffer.capacity(), m_stream.get()), "filling memory");
        m_stream.synchronize();
    }

    double copyRate(std::uint8_t* to, const std::uint8_t* from, std::size_t bytes) const {
        constexpr int tries = 6;
        double best = 0;
        for (int attempt = 0; attempt < tries; ++attempt) {
            const auto start = std::chrono::steady_clock::now();
            cuda::copyAsync(to, from, bytes, m_stream);
            m_stream.synchronize();
            const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
            best = std::max(best, static_cast<double>(bytes) / elapsed.count());
        }
        return best;
    }

    const cuda::DeviceInfo& m_device;
    cuda::Stream m_stream;
    cuda::DeviceBuffer<std::uint8_t> m_flushBuffer;
};

} // namespace

std::unique_ptr<GpuProbe> createGpuProbe(int gpu) {
    const cuda::DeviceGuard guard(gpu);
    return std::make_unique<CudaProbe>(gpu);
}

} // namespace framerace::measure
