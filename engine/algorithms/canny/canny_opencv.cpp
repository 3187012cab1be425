#include "engine/algorithms/canny/canny_opencv.h"

#include "engine/algorithms/canny/canny_algorithm.h"
#include "engine/support/opencv.h"
#include "kernels/core/error.h"

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

namespace framerace {

namespace {

/// cv::blur divides in single precision, which is sure to find the nearest integer only up to this size.
constexpr int maxExactBoxSize = 127;

std::string whyUnsupported(const canny::Params& params) {
    if (params.gradient == canny::Gradient::Wide)
        return "OpenCV has no wide gradient";
    if (params.smoothing == canny::Smoothing::Box && params.filterSize > maxExactBoxSize)
        return fmt::format("OpenCV's box filter does not round exactly above size {}", maxExactBoxSize);
    return "";
}

class OpenCvCanny final : public Backend {
public:
    explicit OpenCvCanny(int threads) : m_threads(threads) {}

    void prepare(const Operand& operand, const Params& params, const Control& /*control*/) override {
        m_params = toCannyParams(params);
        validate(operand.image);
        canny::validate(m_params);
        if (const std::string why = whyUnsupported(m_params); !why.empty())
            throw UnavailableError(why);
        m_image = toMat(operand.image);
    }

    void compute(std::stop_token stop) override {
        configureOpenCv(m_threads);
        withOpenCv([&] {
            throwIfStopped(stop);
            const cv::Mat smoothed = smooth(convert());
            throwIfStopped(stop);
            cv::Canny(smoothed, m_edges, m_params.low, m_params.high, m_params.aperture,
                      m_params.norm == canny::Norm::L2);
        });
    }

    Output output() const override { return Mask{Image::copyOf(toView(m_edges))}; }

private:
    const cv::Mat& convert() {
        if (m_image.channels() == 1 || m_params.color == canny::Color::Channels)
            return m_image;
        cv::cvtColor(m_image, m_gray, cv::COLOR_BGR2GRAY);
        return m_gray;
    }

    cv::Mat smooth(const cv::Mat& image) {
        if (m_params.filterSize == 1)
            return image;
        const cv::Size size(m_params.filterSize, m_params.filterSize);
        if (m_params.smoothing == canny::Smoothing::Box)
            cv::blur(image, m_smoothed, size);
        else
            cv::GaussianBlur(image, m_smoothed, size, m_params.sigma);
        return m_smoothed;
    }

    int m_threads;
    canny::Params m_params;
    cv::Mat m_image;
    cv::Mat m_gray;
    cv::Mat m_smoothed;
    cv::Mat m_edges;
};

} // namespace

BackendSpec openCvCanny() {
    return {
        .id = "opencv",
        .kind = BackendKind::Peer,
        .create = [](const Resources& resources) { return std::make_unique<OpenCvCanny>(resources.threads); },
        .whyUnsupported = [](const Params& params) { return whyUnsupported(toCannyParams(params)); },
    };
}

} // namespace framerace
