#pragma once

#include <cstddef>
#include <vector>

namespace framerace {

enum class Target {
    Serial, ///< Plain single-thread C++: the reference.
    Cpu,    ///< SIMD and threads.
    Cuda,
};

/// Where an algorithm runs. Results do not depend on it, but for the tolerances of float sums and SVM
/// training.
struct Execution {
    Target target = Target::Cpu;
    int threads = 0;          ///< For Target::Cpu; 0 uses every core.
    std::vector<int> gpus{0}; ///< For Target::Cuda; one worker per entry, and a device may be named twice.

    bool operator==(const Execution&) const = default;
};

/// Bytes that one run copies between host and device.
struct Traffic {
    std::size_t uploaded = 0;
    std::size_t downloaded = 0;
};

} // namespace framerace
