// The right answer, written as plainly as possible. Every other file is held to it.

#include <framerace/kernel.h>

void run(const framerace::Call& call) {
    const auto* in = call.input<float>();
    auto* out = call.output<float>();
    for (std::size_t i = 0; i < call.count; ++i)
        out[i] = in[i] * in[i] * in[i];
}
