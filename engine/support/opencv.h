#pragma once

#include "kernels/core/error.h"
#include "kernels/core/image.h"

#include <opencv2/core.hpp>

namespace framerace {

/// A header over the view's pixels, which OpenCV takes for a whole image and must not write to.
inline cv::Mat toMat(const ImageView& view) {
    return {view.height, view.width, CV_8UC(view.channels), const_cast<std::uint8_t*>(view.data),
            view.stride};
}

inline cv::Mat toMat(Image& image) {
    return toMat(image.view());
}

inline ImageView toView(const cv::Mat& mat) {
    return {mat.data, mat.cols, mat.rows, mat.channels(), mat.step};
}

/// Makes OpenCV a reference: `threads` threads (0 for all), no OpenCL and no IPP. The thread count is
/// process-wide, so call this before each run; it costs nothing when the count is unchanged.
void configureOpenCv(int threads);

/// Runs `calls`, and throws OpenCV's exceptions again as UnavailableError.
void withOpenCv(const auto& calls) {
    try {
        calls();
    } catch (const cv::Exception& error) {
        throw UnavailableError("OpenCV failed: " + error.err);
    }
}

} // namespace framerace
