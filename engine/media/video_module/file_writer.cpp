#include "engine/media/video_module/container.h"
#include "engine/media/video_module/parts.h"
#include "engine/support/opencv.h"

#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

namespace framerace::video {

namespace {

class OpenCvFileWriter final : public FileWriter {
public:
    // The codecs need even sides, and OpenCV would cut off the odd row or column.
    OpenCvFileWriter(std::string path, Size size)
        : m_path(std::move(path)),
          m_canvas(size.height + size.height % 2, size.width + size.width % 2, CV_8UC3) {}

    bool open(double fps) {
        for (const char* codec : {"avc1", "mp4v"}) {
            const char* name = m_path.ends_with(".avi") ? "MJPG" : codec;
            if (m_writer.open(m_path, cv::CAP_FFMPEG,
                              cv::VideoWriter::fourcc(name[0], name[1], name[2], name[3]), fps,
                              m_canvas.size()))
                return true;
        }
        return false;
    }

    void write(const ImageView& picture) override {
        m_writer.write(onCanvas(toMat(picture)));
        ++m_frames;
    }

    // OpenCV reports no write errors, so count what arrived.
    bool finish() override {
        m_writer.release();
        return std::ssize(readFrameIndex(m_path).frames) == m_frames;
    }

private:
    cv::Mat onCanvas(const cv::Mat& picture) {
        if (picture.size() == m_canvas.size())
            return picture;
        const double scale =
            std::min({1.0 * m_canvas.cols / picture.cols, 1.0 * m_canvas.rows / picture.rows, 1.0});
        const cv::Size size(std::max(1, static_cast<int>(picture.cols * scale)),
                            std::max(1, static_cast<int>(picture.rows * scale)));
        const cv::Point corner((m_canvas.cols - size.width) / 2, (m_canvas.rows - size.height) / 2);
        m_canvas.setTo(0);
        cv::resize(picture, m_canvas(cv::Rect(corner, size)), size, 0, 0, cv::INTER_AREA);
        return m_canvas;
    }

    std::string m_path;
    cv::Mat m_canvas;
    cv::VideoWriter m_writer;
    std::int64_t m_frames = 0;
};

} // namespace

std::unique_ptr<FileWriter> createFile(const std::string& path, Size size, double fps) {
    auto writer = std::make_unique<OpenCvFileWriter>(path, size);
    return writer->open(fps) ? std::move(writer) : nullptr;
}

} // namespace framerace::video
