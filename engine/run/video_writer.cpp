#include "engine/run/video_writer.h"

#include "engine/media/image_file.h"
#include "engine/media/video_loader.h"
#include "engine/support/files.h"

#include <algorithm>
#include <filesystem>
#include <utility>

namespace framerace {

namespace {

class VideoWriter final : public ResultWriter {
public:
    VideoWriter(const std::string& path, WriterOptions options)
        : m_module(videoModule()), m_path(path), m_file(path), m_options(std::move(options)) {
        constexpr double usualFps = 25;
        if (m_options.fps <= 0)
            m_options.fps = usualFps;
    }

    void write(const Result& result) override { add(annotate(result, m_options.style), result.input.frame); }

    Step plan(const Frame& /*frame*/) override {
        return {.prepare = [this](const Result& result) -> Delivery {
            return [this, &result, picture = annotate(result, m_options.style)] {
                add(picture, result.input.frame);
            };
        }};
    }

    void flush() override {
        if (!m_video)
            throw InputError(m_path + ": there was no frame to write");
        if (!std::exchange(m_flushed, true))
            m_video->finish();
    }

    void finish() override {
        flush();
        m_file.commit();
    }

private:
    void add(const Image& picture, const Frame& frame) {
        if (!m_video) {
            m_input = frame.name;
            m_shiftSeconds = -frame.seconds;
            m_video =
                m_module.createFile({.path = m_file.temporaryPath().empty() ? m_path : m_file.temporaryPath(),
                                     .name = m_path,
                                     .size = picture.size(),
                                     .fps = m_options.fps,
                                     .original = !m_options.realTime && isFromVideo(frame) ? frame.name : "",
                                     .originalSeconds = frame.seconds});
        }
        if (!m_options.realTime) {
            m_video->write(picture.view(), secondsOf(frame));
        } else if (fillUpTo(frame.captured)) {
            writeAtRate(picture);
            m_previous = picture;
        }
    }

    static bool isFromVideo(const Frame& frame) {
        std::error_code ignored;
        return std::filesystem::is_regular_file(frame.name, ignored) && !isImageFile(frame.name);
    }

    /// The frames of a video or an animation keep their own times. Anything else follows what came before it.
    double secondsOf(const Frame& frame) {
        const bool sameClip = frame.name == m_input && (m_written == 0 || frame.seconds > m_inputSeconds);
        if (!sameClip) {
            m_shiftSeconds = m_video->leaveOriginal() - frame.seconds;
            m_input = frame.name;
        }
        ++m_written;
        m_inputSeconds = frame.seconds;
        return frame.seconds + m_shiftSeconds;
    }

    void writeAtRate(const Image& picture) {
        m_video->write(picture.view(), static_cast<double>(m_written++) / m_options.fps);
    }

    /// Repeats the previous picture over the frames that were dropped before `captured`, but over a pause
    /// only briefly. Returns false if a frame of that time comes too early to get a place.
    bool fillUpTo(Clock::time_point captured) {
        constexpr double longestGapSeconds = 2;
        if (!m_previous.empty())
            m_framesDue +=
                std::clamp(millisecondsBetween(m_captured, captured) / 1000, 0.0, longestGapSeconds) *
                m_options.fps;
        m_captured = captured;
        if (m_framesDue <= -1)
            return false;
        for (; m_framesDue >= 1; --m_framesDue)
            writeAtRate(m_previous);
        --m_framesDue;
        return true;
    }

    const video::Module& m_module;
    std::string m_path;
    PendingFile m_file;
    WriterOptions m_options;
    std::unique_ptr<video::FileWriter> m_video;
    std::int64_t m_written = 0;
    bool m_flushed = false;

    std::string m_input; ///< Of the last frame.
    double m_inputSeconds = 0;
    double m_shiftSeconds = 0; ///< From that input's times to the export's.

    Image m_previous;
    Clock::time_point m_captured;
    double m_framesDue = 0; ///< How far the video lags behind the feed.
};

} // namespace

std::unique_ptr<ResultWriter> makeVideoWriter(const std::string& path, const WriterOptions& options) {
    return std::make_unique<VideoWriter>(path, options);
}

} // namespace framerace
