#include "engine/media/video_source.h"

#include "engine/media/frame_pool.h"
#include "engine/media/video_loader.h"
#include "engine/support/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace framerace {

namespace fs = std::filesystem;

namespace {

class VideoSource final : public Source {
public:
    VideoSource(std::string path, std::unique_ptr<video::FileReader> reader, HostMemory memory)
        : m_path(std::move(path)), m_pool(memory), m_reader(std::move(reader)) {}

    SourceInfo info() const override {
        return {.kind = SourceKind::Video,
                .name = fs::path(m_path).filename(),
                .frames = m_reader->frameCount(),
                .fps = m_reader->fps()};
    }

    std::optional<Frame> read(std::stop_token stop) override {
        auto decoded = m_reader->read([&](Size size) { return m_pool.take(size); }, stop);
        if (!decoded)
            return std::nullopt;
        return Frame{std::move(decoded->picture), decoded->index, decoded->seconds, Clock::now(), m_path};
    }

    void seek(std::int64_t index, std::stop_token stop) override { m_reader->seek(index, stop); }

private:
    std::string m_path;
    FramePool m_pool;
    std::unique_ptr<video::FileReader> m_reader;
};

} // namespace

std::unique_ptr<Source> openVideo(const std::string& path, const SourceOptions& options) {
    const bool namedAsVideo = isVideoName(path);
    try {
        // An absolute path is never taken for a URL.
        if (auto reader = videoModule().openFile(fs::absolute(path)))
            return std::make_unique<VideoSource>(path, std::move(reader), options.memory);
    } catch (const UnavailableError& error) {
        if (namedAsVideo)
            throw UnavailableError(fmt::format("{}: {}", path, error.what()));
    }
    if (namedAsVideo)
        throw InputError(path + ": the video is corrupt or cut off, or its codec is not known");
    throwNotMedia(path);
}

bool isVideoName(const std::string& path) {
    return std::ranges::count(videoExtensions(), extensionOf(path)) > 0;
}

std::vector<std::string> videoExtensions() {
    return {"mp4", "m4v", "mov", "mkv", "webm", "avi", "mpg", "mpeg",
            "ts",  "mts", "wmv", "flv", "ogv",  "3gp", "y4m"};
}

} // namespace framerace
