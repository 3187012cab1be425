// The same loop on every core. This, and not the reference, is what the GPU has to beat.

#include <framerace/kernel.h>

void run(const framerace::Call& call) {
    const auto* in = call.input<float>();
    auto* out = call.output<float>();
#pragma omp parallel for simd
    for (std::size_t i = 0; i < call.count; ++i)
        out[i] = in[i] * in[i] * in[i];
}
