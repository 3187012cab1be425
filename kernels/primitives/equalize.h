#pragma once

#include "kernels/core/image.h"
#include "kernels/core/portable.h"
#include "kernels/core/thread_pool.h"

#include <cmath>

namespace framerace::primitives {

constexpr int grayLevels = 256;

/// What cv::equalizeHist makes of a value that occurs in the image, given how often each one does.
FRAMERACE_HD std::uint8_t equalizedValue(const std::uint32_t* histogram, int value) {
    std::uint32_t darkest = 0; // The pixels of the darkest value do not count.
    std::uint32_t upToValue = 0;
    std::uint32_t total = 0;
    for (int level = 0; level < grayLevels; ++level) {
        darkest = darkest == 0 ? histogram[level] : darkest;
        total += histogram[level];
        upToValue = level == value ? total : upToValue;
    }
    if (total == darkest || upToValue == 0)
        return static_cast<std::uint8_t>(value);
    const float scale = 255.0F / static_cast<float>(total - darkest);
    return static_cast<std::uint8_t>(rintf(static_cast<float>(upToValue - darkest) * scale));
}

/// cv::equalizeHist, for fewer than 2^31 pixels. `to` may be the image itself.
void equalize(const ImageView& gray, std::uint8_t* to, std::size_t pitch, ThreadPool& pool,
              const std::stop_token& stop = {});

} // namespace framerace::primitives
