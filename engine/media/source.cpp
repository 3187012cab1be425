#include "engine/media/source.h"

#include "engine/media/camera_source.h"
#include "engine/media/frame_pool.h"
#include "engine/media/image_file.h"
#include "engine/media/video_loader.h"
#include "engine/support/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace framerace {

namespace fs = std::filesystem;

namespace {

/// One image, or those of a folder.
class ImageSource final : public Source {
public:
    ImageSource(SourceInfo info, std::vector<std::string> files)
        : m_info(std::move(info)), m_files(std::move(files)) {
        m_info.frames = std::ssize(m_files);
    }

    SourceInfo info() const override { return m_info; }

    std::optional<Frame> read(std::stop_token /*stop*/) override {
        if (m_next == m_info.frames)
            return std::nullopt;
        const std::int64_t index = m_next++;
        Frame frame = readImage(m_files[index]);
        frame.index = index;
        frame.seconds = m_info.fps > 0 ? static_cast<double>(index) / m_info.fps : 0;
        return frame;
    }

    void seek(std::int64_t index, std::stop_token /*stop*/) override {
        m_next = std::clamp<std::int64_t>(index, 0, m_info.frames - 1);
    }

private:
    SourceInfo m_info;
    std::vector<std::string> m_files;
    std::int64_t m_next = 0;
};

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

std::unique_ptr<Source> openFolder(const std::string& folder) {
    constexpr double slideshowFps = 5;
    std::vector<std::string> files;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(folder, error))
        if (!entry.path().filename().string().starts_with('.') && isImageName(entry.path()))
            files.push_back(entry.path());
    if (error)
        throw InputError(fmt::format("{}: cannot be read: {}", folder, error.message()));
    if (files.empty())
        throw InputError(folder + ": the folder holds no images");
    // frame2 comes before frame10.
    std::ranges::sort(files,
                      [](const auto& a, const auto& b) { return ::strverscmp(a.c_str(), b.c_str()) < 0; });
    SourceInfo info{
        .kind = SourceKind::Folder, .name = fs::canonical(folder).filename(), .fps = slideshowFps};
    return std::make_unique<ImageSource>(std::move(info), std::move(files));
}

std::unique_ptr<Source> openVideo(const std::string& path, HostMemory memory) {
    const bool namedAsVideo = isVideoName(path);
    try {
        // An absolute path is never taken for a URL.
        if (auto reader = videoModule().openFile(fs::absolute(path)))
            return std::make_unique<VideoSource>(path, std::move(reader), memory);
    } catch (const UnavailableError& error) {
        if (namedAsVideo)
            throw UnavailableError(fmt::format("{}: {}", path, error.what()));
    }
    if (namedAsVideo)
        throw InputError(path + ": the video is corrupt or cut off, or its codec is not known");
    throwNotMedia(path);
}

} // namespace

std::unique_ptr<Source> openMedia(const std::string& input, HostMemory memory) {
    if (const auto camera = parseCameraInput(input))
        return openCameraSource(*camera, memory);

    std::error_code ignored;
    if (fs::is_directory(input, ignored))
        return openFolder(input);
    // A pipe cannot be read twice, so it is not sniffed.
    if (fs::is_fifo(input, ignored) || isImageFile(input))
        return std::make_unique<ImageSource>(SourceInfo{.name = fs::path(input).filename()},
                                             std::vector{input});

    return openVideo(input, memory);
}

void throwNotMedia(const std::string& input) {
    throw InputError(input + ": not an image or video in a known format");
}

bool isVideoName(const std::string& path) {
    return std::ranges::count(videoExtensions(), extensionOf(path)) > 0;
}

std::vector<std::string> videoExtensions() {
    return {"mp4", "m4v", "mov", "mkv", "webm", "avi", "mpg", "mpeg",
            "ts",  "mts", "wmv", "flv", "ogv",  "3gp", "y4m"};
}

} // namespace framerace
