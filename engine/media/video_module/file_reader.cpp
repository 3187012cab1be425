// OpenCV seeks by multiplying the frame number with the nominal rate, which lands elsewhere when the rate
// varies. So a seek here jumps to before a key frame, finds out from the container's index where it really
// is, and decodes forward. A file whose index has no usable times is decoded from its start.

#include "engine/media/video_module/container.h"
#include "engine/media/video_module/parts.h"
#include "engine/support/opencv.h"
#include "kernels/core/error.h"

#include <opencv2/videoio.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace framerace::video {

namespace {

/// Up to this far ahead, decoding is quicker than jumping.
constexpr std::int64_t shortHop = 32;
constexpr double sameTime = 1e-4;

class OpenCvFileReader final : public FileReader {
public:
    OpenCvFileReader(std::string path, int quarterTurns)
        : m_path(std::move(path)), m_quarterTurns(quarterTurns) {}

    bool open() {
        m_capture.open(m_path, cv::CAP_FFMPEG);
        // OpenCV 4.6 turns some files the wrong way.
        m_capture.set(cv::CAP_PROP_ORIENTATION_AUTO, 0);
        m_held = -1;
        m_next = 0;
        m_jumped = false;
        return m_capture.isOpened() && grab();
    }

    double fps() const override {
        constexpr double usual = 25;
        const double claimed = m_capture.get(cv::CAP_PROP_FPS);
        return claimed > 0 && claimed <= 1000 ? claimed : usual;
    }

    std::int64_t frameCount() const override {
        if (m_exactCount)
            return *m_exactCount;
        const double claimed = m_capture.get(cv::CAP_PROP_FRAME_COUNT);
        return claimed >= 1 && claimed < 1e9 ? std::max(static_cast<std::int64_t>(claimed), m_held + 1) : 0;
    }

    std::optional<Decoded> read(const FrameAllocator& allocate, std::stop_token stop) override {
        if (m_next == m_exactCount || (m_held < m_next && !decodeUpTo(m_next, stop)))
            return std::nullopt;
        const cv::Size stored(static_cast<int>(m_capture.get(cv::CAP_PROP_FRAME_WIDTH)),
                              static_cast<int>(m_capture.get(cv::CAP_PROP_FRAME_HEIGHT)));
        Image picture = allocate(m_quarterTurns % 2 == 0 ? Size{stored.width, stored.height}
                                                         : Size{stored.height, stored.width});
        cv::Mat decoded = m_quarterTurns == 0 ? toMat(picture) : m_sideways;
        if (!m_capture.retrieve(decoded) || decoded.size() != stored || decoded.type() != CV_8UC3)
            throw InputError(m_path + ": frame " + std::to_string(m_held) + " cannot be decoded");
        if (m_quarterTurns != 0) {
            static constexpr std::array turns{cv::ROTATE_90_CLOCKWISE, cv::ROTATE_180,
                                              cv::ROTATE_90_COUNTERCLOCKWISE};
            cv::rotate(decoded, toMat(picture), turns[m_quarterTurns - 1]);
            m_sideways = decoded;
        }
        return Decoded{picture, m_next++, m_seconds};
    }

    void seek(std::int64_t index, std::stop_token stop) override {
        const std::int64_t target =
            std::max<std::int64_t>(0, std::min(index, m_exactCount.value_or(index + 1) - 1));
        if (m_held < 0 || target < m_held || target > m_held + shortHop)
            approach(target, stop);
        // If the file is shorter than it claimed, its length is known afterwards.
        if (!decodeUpTo(target, stop) && frameCount() > 0)
            seek(target, stop);
    }

private:
    double reportedSeconds() const { return m_capture.get(cv::CAP_PROP_POS_MSEC) / 1000; }

    bool grab() {
        if (!m_capture.grab()) {
            m_exactCount = m_held + 1;
            m_next = m_held + 1;
            m_held = -1;
            return false;
        }
        // Frames that the decoder gives up at the end of a file come without a time.
        const double reported = reportedSeconds();
        m_seconds = ++m_held == 0 || reported > m_seconds ? std::max(reported, 0.0) : m_seconds + 1 / fps();
        return true;
    }

    /// Makes `target` the next frame. Returns false if the file ends before it.
    bool decodeUpTo(std::int64_t target, const std::stop_token& stop) {
        while (m_held < target) {
            m_next = m_held; // Where a cancelled call leaves off.
            throwIfStopped(stop);
            if (grab())
                continue;
            // After a jump OpenCV counts frames by time, and so gives up early on a file with gaps.
            if (!m_jumped || m_next >= std::ssize(m_index->frames))
                return false;
            m_exactCount.reset();
            rewind();
        }
        m_next = target;
        return true;
    }

    void rewind() {
        if (!open())
            throw InputError(m_path + ": the video can no longer be read");
    }

    /// Gets to a frame at or before `target` from which decoding gives the right pixels.
    void approach(std::int64_t target, const std::stop_token& stop) {
        if (target > shortHop) {
            if (!m_index)
                m_index = readFrameIndex(m_path, stop);
            std::int64_t key = m_index->timed ? std::min(target, std::ssize(m_index->frames) - 1) : 0;
            while (key > 0 && !m_index->frames[key].key)
                --key;
            if (m_held >= std::max<std::int64_t>(key, 0) && m_held <= target)
                return;
            for (std::int64_t margin = 0; key - margin > 0; margin = margin * 4 + 8)
                if (jumpTo(m_index->frames[key - margin].seconds) && m_held <= key)
                    return;
        }
        rewind();
    }

    bool jumpTo(double seconds) {
        m_jumped = true;
        m_held = -1;
        if (!m_capture.set(cv::CAP_PROP_POS_MSEC, seconds * 1000) || !m_capture.grab())
            return false;
        m_seconds = reportedSeconds();
        const auto& frames = m_index->frames;
        const auto found = std::ranges::lower_bound(frames, m_seconds - sameTime, {}, &IndexEntry::seconds);
        if (m_seconds <= 0 || found == frames.end() || found->seconds > m_seconds + sameTime)
            return false;
        m_held = found - frames.begin();
        return true;
    }

    std::string m_path;
    int m_quarterTurns;
    cv::VideoCapture m_capture;
    cv::Mat m_sideways;
    std::int64_t m_held = -1; ///< The frame that the decoder holds; -1 for none.
    double m_seconds = 0;     ///< Its time.
    std::int64_t m_next = 0;  ///< The frame that read() gives.
    bool m_jumped = false;
    std::optional<std::int64_t> m_exactCount;
    std::optional<FrameIndex> m_index;
};

} // namespace

std::unique_ptr<FileReader> openFile(const std::string& path) {
    const auto quarterTurns = readRotation(path);
    if (!quarterTurns)
        return nullptr;
    auto reader = std::make_unique<OpenCvFileReader>(path, *quarterTurns);
    return reader->open() ? std::move(reader) : nullptr;
}

} // namespace framerace::video
