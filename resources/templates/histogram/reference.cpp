// The right answer, written as plainly as possible. Every other file is held to it.

#include <framerace/kernel.h>

#include <algorithm>

void run(const framerace::Call& call) {
    const auto* in = call.input<std::uint8_t>();
    auto* bins = call.output<std::uint32_t>();
    std::fill_n(bins, 256, 0); // The output holds rubbish at first.
    for (std::size_t i = 0; i < call.count; ++i)
        ++bins[in[i]];
}
