#pragma once

// Makes the GPU fail on demand. The linker sends the CUDA runtime's allocations and launches through here, so
// the product holds no hook. In a build without CUDA nothing ever fails.

namespace framerace::test {

class GpuFault {
public:
    enum class Kind {
        Allocation, ///< One allocation of device or pinned memory fails.
        Loss,       ///< One launch fails, and so does every launch and allocation after it.
    };

    /// Until the end of the scope. `after` calls of that kind still succeed.
    GpuFault(Kind kind, int after);
    ~GpuFault();
    GpuFault(const GpuFault&) = delete;
    GpuFault& operator=(const GpuFault&) = delete;

    static bool struck();
};

} // namespace framerace::test
