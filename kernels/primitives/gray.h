#pragma once

#include "kernels/core/image.h"
#include "kernels/core/thread_pool.h"

namespace framerace::primitives {

/// cv::cvtColor for BGR and BGRA; of other images, the first channel. `gray` has `pitch` bytes per row.
void toGray(const ImageView& image, std::uint8_t* gray, std::size_t pitch, ThreadPool& pool,
            const std::stop_token& stop = {});

} // namespace framerace::primitives
