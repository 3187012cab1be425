#include "engine/media/picture_source.h"

#include "engine/media/image_file.h"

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

} // namespace

std::unique_ptr<Source> openFolder(const std::string& folder, const SourceOptions& /*options*/) {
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

std::unique_ptr<Source> openPictures(const std::vector<std::string>& files,
                                     const SourceOptions& /*options*/) {
    const SourceKind kind = files.size() == 1 ? SourceKind::Still : SourceKind::Folder;
    return std::make_unique<ImageSource>(SourceInfo{.kind = kind, .name = fs::path(files.at(0)).filename()},
                                         files);
}

} // namespace framerace
