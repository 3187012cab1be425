#pragma once

#include "kernels/core/image.h"

#include <memory>
#include <mutex>
#include <string>

namespace framerace::custom {

/// Where a contender works, with its memory: the CPU or one GPU. Every call returns when its work is done,
/// and throws UnavailableError.
class Processor {
public:
    virtual ~Processor() = default;

    /// Aligned to 256 bytes.
    virtual std::shared_ptr<std::uint8_t> allocate(std::size_t bytes) = 0;
    virtual void fill(std::uint8_t* to, std::uint8_t value, std::size_t bytes) = 0;
    /// From or to the host's memory.
    virtual void copy(std::uint8_t* to, const std::uint8_t* from, std::size_t bytes) = 0;
    /// The bytes where the host can read them, until the next call.
    virtual const std::uint8_t* view(const std::uint8_t* from, std::size_t /*bytes*/) { return from; }

    /// The kind of the host's memory that holds this address, as far as it matters to copy().
    virtual HostMemory kindOf(const void* /*address*/) { return HostMemory::Pageable; }
    virtual void* stream() { return nullptr; }
    /// Held during a call, so that finish() waits for no other contender's work.
    virtual std::unique_lock<std::mutex> reserve() { return {}; }
    /// Waits for all work, on whichever stream. Returns why it failed, after which this process has lost the
    /// GPU; or "".
    virtual std::string finish() { return {}; }
};

std::unique_ptr<Processor> createCpu();
/// Throws UnavailableError.
std::unique_ptr<Processor> createGpu(int index);

} // namespace framerace::custom
