#pragma once

#include <cstddef>

namespace framerace::primitives {

/// Loops over one Block, in the widest instructions that this processor has.
struct Simd {
    void (*cube)(const float* input, float* output, std::size_t count);
    double (*sum)(const float* input, std::size_t count);
    float (*min)(const float* input, std::size_t count);
    void (*scan)(const float* input, float* output, std::size_t count, double before);
};

const Simd& simd();

} // namespace framerace::primitives
