// NVIDIA's own, which comes with CUDA. It shows how near your kernels are to the best.

#include <framerace/kernel.h>

#include <cub/device/device_reduce.cuh>

void run(const framerace::Call& call) {
    const auto* in = call.input<float>();
    auto* out = call.output<float>();
    const int count = static_cast<int>(call.count);
    // The first call only says how much room the second needs.
    std::size_t bytes = 0;
    cub::DeviceReduce::Sum(nullptr, bytes, in, out, count, call.stream());
    cub::DeviceReduce::Sum(call.scratch<char>(bytes), bytes, in, out, count, call.stream());
}
