#pragma once

#include <optional>

namespace framerace {

/// What decodes pictures and videos.
enum class Decoder {
    Auto, ///< The GPU where the job runs there and the pixels are those of the CPU's decoder.
    Cpu,
    Gpu,
};

/// The values of a deep, signed or float picture that become black and white.
struct SampleRange {
    double low = 0;
    double high = 0;

    bool operator==(const SampleRange&) const = default;
};

/// How the files of an input become frames.
struct Reading {
    bool recursive = false;           ///< The sub-folders of a folder are entered too.
    std::optional<SampleRange> range; ///< Found from the samples unless it is given.
    Decoder decoder = Decoder::Auto;

    bool operator==(const Reading&) const = default;
};

} // namespace framerace
