#include "engine/media/source.h"

#include "engine/core/files.h"
#include "engine/data/table.h"
#include "engine/media/camera_source.h"
#include "engine/media/frame_pool.h"
#include "engine/media/image_file.h"
#include "engine/media/video_loader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <utility>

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

/// A data set or the generated input. What it holds depends on parameters, so the algorithm reads it.
class NameSource final : public Source {
public:
    explicit NameSource(std::string name) : m_name(std::move(name)) {}

    SourceInfo info() const override { return {.name = fs::path(m_name).filename(), .frames = 1}; }

    std::optional<Frame> read(std::stop_token /*stop*/) override {
        if (std::exchange(m_read, true))
            return std::nullopt;
        return Frame{.captured = Clock::now(), .name = m_name};
    }

    void seek(std::int64_t /*index*/, std::stop_token /*stop*/) override { m_read = false; }

private:
    std::string m_name;
    bool m_read = false;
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

bool isVideoName(const std::string& path) {
    return std::ranges::count(videoExtensions(), extensionOf(path)) > 0;
}

/// The reader of data sets has the better words for why it cannot take these.
bool isTableName(const std::string& path) {
    constexpr std::array extensions{"csv", "tsv", "xlsx", "xls", "ods",    "gz",
                                    "bz2", "xz",  "zip",  "npy", "parquet"};
    return std::ranges::count(extensions, extensionOf(path)) > 0;
}

/// Data sets often have no extension, so any text that is not named as something else counts.
bool isText(const std::string& path) {
    const std::string start = readFile(path, 4096);
    const bool utf16 = start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF");
    return !isVideoName(path) && (utf16 || start.find('\0') == std::string::npos);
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
    throw InputError(path + (namedAsVideo ? ": the video is corrupt or cut off, or its codec is not known"
                                          : ": not an image or video in a known format"));
}

} // namespace

std::unique_ptr<Source> openSource(const std::string& input, HostMemory memory) {
    if (const auto camera = parseCameraInput(input))
        return openCameraSource(*camera, memory);
    if (input == generatedInput || std::ranges::count(dataSamples(), input) > 0)
        return std::make_unique<NameSource>(input);
    std::error_code ignored;
    if (fs::is_directory(input, ignored))
        return openFolder(input);
    // A pipe cannot be read twice, so it is not sniffed.
    if (fs::is_fifo(input, ignored) || isImageFile(input))
        return std::make_unique<ImageSource>(SourceInfo{.name = fs::path(input).filename()},
                                             std::vector{input});
    if (isText(input) || isTableName(input))
        return std::make_unique<NameSource>(input);
    return openVideo(input, memory);
}

std::unique_ptr<Source> openUnread(const std::string& input) {
    return std::make_unique<NameSource>(input);
}

bool isDataSet(const std::string& input) {
    if (std::ranges::count(dataSamples(), input) > 0)
        return true;
    if (std::error_code ignored; !fs::is_regular_file(input, ignored) || isImageFile(input) || !isText(input))
        return false;
    const std::string start = readFile(input, 4096);
    return std::ranges::count_if(start, [](char letter) { return std::strchr("0123456789,;\t", letter); }) >
           3;
}

Frame readFirstFrame(const std::string& input, std::stop_token stop) {
    if (auto frame = openSource(input)->read(stop))
        return *frame;
    throw InputError(input + ": there is no frame in it");
}

std::vector<std::string> videoExtensions() {
    return {"mp4", "m4v", "mov", "mkv", "webm", "avi", "mpg", "mpeg",
            "ts",  "mts", "wmv", "flv", "ogv",  "3gp", "y4m"};
}

} // namespace framerace
