#include "engine/run/video_writer.h"

#include "engine/media/video_loader.h"
#include "engine/support/files.h"

#include <fmt/format.h>

#include <algorithm>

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

    void write(const Result& result) override {
        const Image picture = annotate(result, m_options.style);
        if (!m_video) {
            m_video = m_module.createFile(m_file.temporaryPath(), picture.size(), m_options.fps);
            if (!m_video)
                throw InputError(fmt::format("{}: no encoder takes {}x{} in this format", m_path,
                                             picture.width(), picture.height()));
        }
        if (m_options.realTime && !fillUpTo(result.input.frame.captured))
            return;
        m_video->write(picture.view());
        m_previous = picture;
    }

    void finish() override {
        if (!m_video)
            throw InputError(m_path + ": there was no frame to write");
        if (!m_video->finish())
            throw InputError(m_path + ": cannot be written in full; the disk may be full");
        m_file.commit();
    }

private:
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
            m_video->write(m_previous.view());
        --m_framesDue;
        return true;
    }

    const video::Module& m_module;
    std::string m_path;
    PendingFile m_file;
    WriterOptions m_options;
    std::unique_ptr<video::FileWriter> m_video;
    Image m_previous;
    Clock::time_point m_captured;
    double m_framesDue = 0; ///< How far the video lags behind the feed.
};

} // namespace

std::unique_ptr<ResultWriter> makeVideoWriter(const std::string& path, const WriterOptions& options) {
    return std::make_unique<VideoWriter>(path, options);
}

} // namespace framerace
