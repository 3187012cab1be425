// Every core counts into bins of its own. OpenMP adds them up at the end.

#include <framerace/kernel.h>

#include <algorithm>

void run(const framerace::Call& call) {
    const auto* in = call.input<std::uint8_t>();
    auto* bins = call.output<std::uint32_t>();
    std::fill_n(bins, 256, 0);
#pragma omp parallel for reduction(+ : bins[:256])
    for (std::size_t i = 0; i < call.count; ++i)
        ++bins[in[i]];
}
