#pragma once

// Canny edge detection. Wherever OpenCV offers the operation, every pixel equals that of cv::GaussianBlur
// followed by cv::Canny, on every target.

#include "kernels/core/facade.h"
#include "kernels/core/image.h"

#include <stop_token>

namespace framerace::canny {

constexpr int maxFilterSize = 255;
constexpr int maxAperture = 255;

enum class Smoothing {
    Gaussian,
    Box, ///< The mean of the window, rounded to the nearest integer.
};

enum class Gradient {
    Sobel,
    Wide, ///< The sum of a square window's last column minus that of its first, and likewise for rows.
};

enum class Norm { L1, L2 };

/// How a BGR image is read.
enum class Color {
    Gray,     ///< Converted as by cv::cvtColor.
    Channels, ///< Each pixel takes the gradient of the channel where it is largest.
};

enum class MaskFormat {
    Bytes, ///< 255 on an edge, else 0.
    Bits,  ///< Pixel x is bit x % 8 of byte x / 8.
};

struct Params {
    int filterSize = 5; ///< Odd; 1 does not smooth.
    double sigma = 0;   ///< Of the Gaussian; 0 derives it from the size.
    Smoothing smoothing = Smoothing::Gaussian;
    Gradient gradient = Gradient::Sobel;
    int aperture = 3; ///< 3, 5 or 7 for Sobel; any odd size for the wide gradient.
    double low = 30;  ///< The two thresholds may come in either order.
    double high = 90;
    Norm norm = Norm::L2;
    Color color = Color::Gray;
    MaskFormat mask = MaskFormat::Bytes; ///< The format of Detector::result().

    bool operator==(const Params&) const = default;
};

/// Throws InputError, naming the parameter, if one is out of range.
void validate(const Params& params);

/// The bytes of one row of a mask, without padding.
constexpr std::size_t maskRowBytes(int width, MaskFormat format) {
    return format == MaskFormat::Bits ? (static_cast<std::size_t>(width) + 7) / 8 : width;
}

/// A mask in host memory that someone else owns.
struct MaskView {
    const std::uint8_t* data = nullptr;
    Size size;
    std::size_t stride = 0; ///< Bytes from one row to the next.
    MaskFormat format = MaskFormat::Bytes;

    /// A copy with one byte per pixel, 255 or 0.
    Image toImage() const;
};

/// The edges of a gray or BGR image, as 255 on 0. Throws InputError, UnavailableError or Cancelled.
Image detect(const ImageView& image, const Params& params = {}, const Execution& execution = {},
             std::stop_token stop = {});

enum class Step {
    Blurred,    ///< The smoothed image; smoothed channels are shown as their gray value.
    Magnitude,  ///< 0 to 255 for gradients of size 0 to magnitudeRange().
    Direction,  ///< 1 to 255 for one clockwise turn from the right; 0 up to the low threshold.
    Suppressed, ///< The peaks before hysteresis: weakPeak, strongPeak or 0.
};

constexpr std::uint8_t weakPeak = 128;
constexpr std::uint8_t strongPeak = 255;

/// The gradient at which Step::Magnitude saturates, in the units of the thresholds.
double magnitudeRange(const Params& params);

/// A one-channel picture of an intermediate step, made on the CPU. Throws InputError or Cancelled.
Image drawStep(const ImageView& image, const Params& params, Step step, std::stop_token stop = {});

class Implementation;

/// Finds edges in image after image. Its buffers only grow, so a stream of frames allocates nothing.
class Detector : public Facade<Implementation> {
public:
    /// Throws UnavailableError if a GPU of the execution is absent.
    explicit Detector(const Execution& execution = {});

    /// `image` is gray or BGR, pageable or pinned, and must stay valid until the next prepare().
    void prepare(const ImageView& image, const Params& params = {});

    /// The edges after download() or process(). Valid until the next call of another function.
    MaskView result() const;

    /// prepare(), process() and result() in one call.
    MaskView run(const ImageView& image, const Params& params = {}, std::stop_token stop = {});

    /// Like run(), but writes the edges to `mask`, with no padding between the rows, and leaves no result().
    /// For Target::Cuda, `mask` may also be pinned or in the memory of the first GPU.
    void runInto(std::uint8_t* mask, const ImageView& image, const Params& params = {},
                 std::stop_token stop = {});

private:
    Target m_target;
};

} // namespace framerace::canny
