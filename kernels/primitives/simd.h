#pragma once

#include <cstddef>
#include <cstdint>

namespace framerace::primitives {

/// Loops over one Block or row, in the widest instructions that this processor has.
struct Simd {
    void (*cube)(const float* input, float* output, std::size_t count);
    double (*sum)(const float* input, std::size_t count);
    float (*min)(const float* input, std::size_t count);
    void (*scan)(const float* input, float* output, std::size_t count, double before);
    /// `row` becomes `above` plus the running sum of the pixels.
    void (*integrateRow)(const std::uint8_t* pixels, const std::uint32_t* above, std::uint32_t* row,
                         int count);
};

const Simd& simd();

} // namespace framerace::primitives
