#include "engine/media/video_source.h"

#include "engine/media/video_feed.h"
#include "engine/media/video_loader.h"
#include "engine/media/video_segments/segment_feed.h"
#include "engine/support/files.h"
#include "kernels/core/memory.h"
#include "kernels/core/thread_pool.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace framerace {

namespace fs = std::filesystem;

namespace {

/// Takes frames from several decoders while the video can be split, and else from the one reader, which copes
/// with anything.
class VideoSource final : public Source {
public:
    VideoSource(std::string path, std::unique_ptr<video::FileReader> reader, const SourceOptions& options)
        : m_path(std::move(path)),
          m_options(options),
          m_pool(options.memory),
          m_reader(std::move(reader)),
          m_info{.kind = SourceKind::Video, .name = fs::path(m_path).filename(), .fps = m_reader->fps()} {
        trySegments(options.stop);
        updateInfo();
    }

    SourceInfo info() const override {
        const std::scoped_lock lock(m_infoMutex);
        return m_info;
    }

    std::optional<Frame> read(std::stop_token stop) override {
        auto frame = m_segments ? readFromSegments(stop) : readInTurn(stop);
        if (frame) {
            frame->captured = Clock::now();
            frame->name = m_path;
            m_next = frame->index + 1;
        }
        return frame;
    }

    void seek(std::int64_t index, std::stop_token stop) override {
        m_ahead.reset();
        m_segments.reset();
        m_reader->seek(index, stop);
        m_next = std::clamp<std::int64_t>(index, 0, std::max<std::int64_t>(m_reader->frameCount(), 1) - 1);
        if (m_next == index && m_canSplit)
            trySegments(stop);
        updateInfo();
    }

private:
    bool gpuAskedFor() const { return m_options.reading.decoder == Decoder::Gpu; }

    void trySegments(const std::stop_token& stop) {
        try {
            m_segments = tryGpu(stop);
            if (!m_segments)
                m_segments = video::SegmentFeed::onCpu(*m_reader, m_next, m_options, stop);
        } catch (const Cancelled&) {
            throw;
        } catch (const UnavailableError&) {
            throw;
        } catch (const Error& error) {
            leaveSegments(error.what());
        }
    }

    std::unique_ptr<video::SegmentFeed> tryGpu(const std::stop_token& stop) {
        try {
            return video::SegmentFeed::onGpu(*m_reader, m_next, m_options, stop);
        } catch (const UnavailableError&) {
            if (gpuAskedFor())
                throw;
            return nullptr;
        }
    }

    void leaveSegments(const std::string& reason) {
        m_segments.reset();
        m_canSplit = false;
        if (gpuAskedFor() && !m_options.gpus.empty())
            m_gpuNote = fmt::format("the CPU decoded the video{}, since {}",
                                    m_next > 0 ? fmt::format(" from frame {} on", m_next) : "", reason);
    }

    std::optional<Frame> readFromSegments(const std::stop_token& stop) {
        if (auto frame = m_segments->read(stop))
            return frame;
        const std::string failure = m_segments->failure();
        if (failure.empty()) {
            const std::scoped_lock lock(m_infoMutex);
            m_info.frames = m_next;
            return std::nullopt;
        }
        m_reader->seek(m_next, stop);
        leaveSegments(failure);
        // If the segments gave every frame that there is, the seek has stopped at the last one.
        auto frame = readInTurn(stop);
        return frame && frame->index < m_next ? readInTurn(stop) : frame;
    }

    std::optional<Frame> readInTurn(const std::stop_token& stop) {
        const int channels = m_options.grayIsEnough ? 1 : 3;
        if (!m_options.readAhead) {
            const auto decoded = decode(stop);
            return decoded ? std::optional(video::toFrame(*decoded, m_pool, channels)) : std::nullopt;
        }
        if (!m_ahead)
            m_ahead.emplace([this](const std::stop_token& ended) { return decode(ended); }, m_pool, channels,
                            divUp(m_reader->threads(), 2));
        return m_ahead->read(stop);
    }

    std::unique_ptr<video::Decoded> decode(const std::stop_token& stop) {
        auto decoded = m_reader->read(stop);
        updateInfo();
        return decoded;
    }

    /// Called by whichever thread is using the reader.
    void updateInfo() {
        const std::scoped_lock lock(m_infoMutex);
        m_info.frames = m_reader->frameCount();
        m_info.decoders = m_segments ? m_segments->decoders() : m_reader->threads();
        m_info.decodesOnGpu = m_segments && m_segments->usesGpu();
        m_info.notes = m_reader->notes();
        if (!m_gpuNote.empty())
            m_info.notes.push_back(m_gpuNote);
    }

    std::string m_path;
    SourceOptions m_options;
    FramePool m_pool;
    std::unique_ptr<video::FileReader> m_reader;
    mutable std::mutex m_infoMutex;
    SourceInfo m_info;
    std::int64_t m_next = 0; ///< The frame that read() gives.
    bool m_canSplit = true;
    Message m_gpuNote;
    std::unique_ptr<video::SegmentFeed> m_segments;
    std::optional<video::ReadAhead> m_ahead; // Last, since its threads use the other members.
};

std::unique_ptr<video::FileReader> openVideoReader(const std::string& path, const SourceOptions& options) {

    try {
        return videoModule().openFile(path, {options.threads, availableMemory() / 4, options.reading.range});
    } catch (const UnavailableError& error) {
        if (isVideoName(path))
            throw UnavailableError(fmt::format("{}: {}", path, error.what()));
        return nullptr;
    }
}

} // namespace

std::unique_ptr<Source> openVideo(const std::string& path, SourceOptions options) {
    constexpr int mostThreads = 128;
    options.threads = std::min(options.threads > 0 ? options.threads : availableThreads(), mostThreads);
    if (auto reader = openVideoReader(path, options))
        return std::make_unique<VideoSource>(path, std::move(reader), options);
    if (isVideoName(path))
        throw InputError(path + ": the video is corrupt or cut off, or its codec is not known");
    throwNotMedia(path);
}

video::Outline outlineOfVideo(const std::string& path) {
    try {
        std::error_code ignored;
        return isVideoName(path) && fs::is_regular_file(path, ignored) ? videoModule().outlineOf(path)
                                                                       : video::Outline();
    } catch (const UnavailableError&) {
        return {};
    }
}

bool isVideoName(const std::string& path) {
    return std::ranges::count(videoExtensions(), extensionOf(path)) > 0;
}

std::vector<std::string> videoExtensions() {
    return {"mp4", "m4v", "mov", "mkv", "webm", "avi", "mpg", "mpeg",
            "ts",  "mts", "wmv", "flv", "ogv",  "3gp", "y4m"};
}

} // namespace framerace
