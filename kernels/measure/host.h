#pragma once

#include "kernels/core/image.h"
#include "kernels/core/thread_pool.h"

#include <string>

namespace framerace::measure {

/// A block of memory too large for the CPU's caches, which every core works through.
class HostProbe {
public:
    explicit HostProbe(std::stop_token stop = {});

    /// Replaces what the caches of all cores hold with clean lines that nobody needs.
    void flushCaches();

    /// Gigabytes per second, read plus written, of the fastest of a few copies.
    double bandwidth(std::stop_token stop = {});

private:
    ThreadPool m_pool;
    int m_chunks;
    std::shared_ptr<std::uint8_t> m_block;
};

std::string tbbVersion();
std::string highwayVersion();

} // namespace framerace::measure
