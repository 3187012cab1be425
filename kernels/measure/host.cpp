#include "kernels/measure/host.h"

#include <oneapi/tbb/version.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>

namespace framerace::measure {

namespace {

constexpr std::size_t chunkBytes = 1 << 20;
constexpr std::size_t cacheLine = 64;

/// Twice the size of the caches, within limits for machines that report none or a whole server's.
int chunksToOutgrowCaches() {
    constexpr long fewest = 64;
    constexpr long most = 512;
    const long cached = sysconf(_SC_LEVEL3_CACHE_SIZE) + sysconf(_SC_LEVEL2_CACHE_SIZE) * availableThreads();
    return static_cast<int>(std::clamp(2 * (cached / static_cast<long>(chunkBytes)), fewest, most));
}

} // namespace

HostProbe::HostProbe(std::stop_token stop)
    : m_chunks(chunksToOutgrowCaches()), m_block(allocateHost(m_chunks * chunkBytes, HostMemory::Pageable)) {
    // Untouched pages would all be the kernel's one page of zeros.
    m_pool.forEach(
        m_chunks, [&](int chunk, int) { std::memset(m_block.get() + chunk * chunkBytes, chunk, chunkBytes); },
        stop);
}

void HostProbe::flushCaches() {
    m_pool.forEach(m_chunks, [&](int chunk, int) {
        const volatile std::uint8_t* bytes = m_block.get() + chunk * chunkBytes;
        for (std::size_t offset = 0; offset < chunkBytes; offset += cacheLine) {
            [[maybe_unused]] const std::uint8_t loaded = bytes[offset];
        }
    });
}

double HostProbe::bandwidth(std::stop_token stop) {
    constexpr int tries = 4;
    const int half = m_chunks / 2;
    const auto copy = [&](int chunk, int) {
        std::memcpy(m_block.get() + (half + chunk) * chunkBytes, m_block.get() + chunk * chunkBytes,
                    chunkBytes);
    };
    double best = 0;
    for (int attempt = 0; attempt < tries; ++attempt) {
        const auto start = std::chrono::steady_clock::now();
        m_pool.forEach(half, copy, stop);
        const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
        best = std::max(best, 2.0 * half * chunkBytes / elapsed.count());
    }
    return best;
}

std::string tbbVersion() {
    return TBB_runtime_version();
}

std::string highwayVersion() {
    return FRAMERACE_HIGHWAY_VERSION;
}

} // namespace framerace::measure
