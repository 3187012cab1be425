#pragma once

// SplitMix64. Any number of a sequence can be had without those before it, so threads can share the work,
// and the numbers are the same on every machine.

#include <cstdint>

namespace framerace {

/// The output function, which also makes good seeds of neighbouring numbers.
constexpr std::uint64_t mixBits(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

/// Number `index` of the sequence that `seed` starts, uniform in [0, 1).
constexpr float randomFloat(std::uint64_t seed, std::uint64_t index) {
    const std::uint64_t bits = mixBits(seed + (index + 1) * 0x9E3779B97F4A7C15);
    return static_cast<float>(static_cast<int>(bits >> 40)) * 0x1p-24F;
}

} // namespace framerace
