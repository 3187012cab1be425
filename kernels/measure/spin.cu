#include "kernels/measure/spin.h"

namespace framerace::measure {

namespace {

__device__ std::uint64_t globalNanoseconds() {
    std::uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void spin(std::uint64_t nanoseconds) {
    const std::uint64_t start = globalNanoseconds();
    while (globalNanoseconds() - start < nanoseconds) {
    }
}

} // namespace

void launchSpin(std::uint64_t nanoseconds, cudaStream_t stream) {
    spin<<<1, 1, 0, stream>>>(nanoseconds);
}

} // namespace framerace::measure
