#include "engine/media/video_module/parts.h"
#include "engine/support/opencv.h"

#include <opencv2/videoio.hpp>

namespace framerace::video {

namespace {

class OpenCvCameraReader final : public CameraReader {
public:
    bool open(int index, const std::optional<CameraMode>& wanted) {
        cv::VideoCapture& capture = m_captures.front();
        if (!capture.open(index, cv::CAP_V4L2))
            return false;
        if (wanted) {
            // The format comes first, since it decides which sizes and rates there are.
            if (const std::string& name = wanted->format; name.size() == 4)
                capture.set(cv::CAP_PROP_FOURCC, cv::VideoWriter::fourcc(name[0], name[1], name[2], name[3]));
            capture.set(cv::CAP_PROP_FRAME_WIDTH, wanted->size.width);
            capture.set(cv::CAP_PROP_FRAME_HEIGHT, wanted->size.height);
            if (wanted->fps > 0)
                capture.set(cv::CAP_PROP_FPS, wanted->fps);
        }
        m_mode = {.size = {static_cast<int>(capture.get(cv::CAP_PROP_FRAME_WIDTH)),
                           static_cast<int>(capture.get(cv::CAP_PROP_FRAME_HEIGHT))},
                  .fps = std::max(0.0, capture.get(cv::CAP_PROP_FPS)),
                  .format = formatName(static_cast<std::uint32_t>(capture.get(cv::CAP_PROP_FOURCC)))};
        return capture.isOpened() && !m_mode.size.empty();
    }

    CameraMode mode() const override { return m_mode; }

    Wait wait(std::chrono::milliseconds timeout) override {
        try {
            // Unlike grab(), this gives up after the timeout, and so keeps cancelling quick.
            std::vector<int> ready;
            return cv::VideoCapture::waitAny(m_captures, ready, std::chrono::nanoseconds(timeout).count())
                       ? Wait::Ready
                       : Wait::NotYet;
        } catch (const cv::Exception&) {
            return Wait::Gone;
        }
    }

    Image retrieve(const FrameAllocator& allocate) override {
        Image picture = allocate(m_mode.size);
        cv::Mat decoded = toMat(picture);
        try {
            if (m_captures.front().retrieve(decoded) && decoded.data == picture.data())
                return picture;
        } catch (const cv::Exception&) {
            return {};
        }
        return {};
    }

private:
    std::vector<cv::VideoCapture> m_captures{1};
    CameraMode m_mode;
};

} // namespace

std::unique_ptr<CameraReader> openCamera(int index, const std::optional<CameraMode>& mode) {
    auto reader = std::make_unique<OpenCvCameraReader>();
    return reader->open(index, mode) ? std::move(reader) : nullptr;
}

} // namespace framerace::video
