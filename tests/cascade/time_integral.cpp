// Times the GPU's integral image of a resident 5184 x 3456 picture, by the host's clock around the call and a
// synchronise, after checking it against the CPU's.

#include "kernels/primitives/gpu.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <random>

using namespace framerace;

namespace {

constexpr Size size{5184, 3456};
constexpr int runs = 101;

int timeIntegral() {
    Image gray(size, 1);
    std::generate_n(gray.data(), gray.bytes(),
                    [random = std::mt19937()]() mutable { return random() & 0xFF; });
    const std::size_t pitch = primitives::integralPitch(size.width);
    std::vector<std::uint32_t> expected(primitives::integralEntries(size));
    ThreadPool pool;
    primitives::integral(gray.view(), expected.data(), pool);

    const cuda::DeviceGuard guard(0);
    const cuda::Stream stream;
    cuda::DeviceBuffer<std::uint8_t> pixels;
    cuda::DeviceBuffer<std::uint32_t> sums;
    primitives::GpuIntegral integral;
    pixels.reserve(gray.bytes());
    sums.reserve(expected.size());
    integral.reserve(size);
    cuda::copyAsync(pixels.data(), gray.data(), gray.bytes(), stream);
    stream.synchronize();

    std::vector<double> milliseconds;
    for (int run = 0; run < runs; ++run) {
        const auto start = std::chrono::steady_clock::now();
        integral.enqueueSums({pixels.data(), size.width, size.height, 1, gray.stride()}, sums.data(), pitch,
                             stream.get());
        stream.synchronize();
        milliseconds.push_back(
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    std::ranges::sort(milliseconds);

    std::vector<std::uint32_t> actual(expected.size());
    cuda::copyAsync(actual.data(), sums.data(), actual.size(), stream);
    stream.synchronize();
    bool agrees = true;
    for (std::size_t row = 0; row < actual.size(); row += pitch)
        agrees = agrees && std::equal(&actual[row], &actual[row] + size.width + 1, &expected[row]);
    fmt::print("integral {}x{} on {}: {:.4f} ms, median of {}; {}\n", size.width, size.height,
               cuda::device(0).name, milliseconds[runs / 2], runs,
               agrees ? "identical to the CPU's" : "DIFFERS from the CPU's");
    return agrees ? 0 : 1;
}

} // namespace

int main() {
    try {
        return timeIntegral();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 3;
    }
}
