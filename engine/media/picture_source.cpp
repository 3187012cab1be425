#include "engine/media/picture_source.h"

#include "engine/media/memory_budget.h"
#include "engine/media/pictures/decode_queue.h"
#include "engine/media/pictures/folder.h"
#include "engine/media/pictures/formats.h"
#include "engine/media/pictures/gpu_jpeg.h"
#include "engine/media/pictures/picture_file.h"
#include "engine/support/opencv.h"
#include "engine/support/text.h"
#include "kernels/core/thread_pool.h"

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <climits>
#include <filesystem>

namespace framerace {

namespace fs = std::filesystem;

namespace {

constexpr double slideshowFps = 5;

/// Picture files, with their pages numbered through as frames.
class PictureList {
public:
    PictureList(const std::vector<std::string>& paths, int threads) : m_files(paths.begin(), paths.end()) {
        // Among many files the name decides which may have pages, so that photos are not opened twice.
        std::vector<PictureFile*> paged;
        for (PictureFile& file : m_files)
            if (const PictureFormat* format = formatOfName(file.name());
                m_files.size() == 1 || (format != nullptr && format->mayHavePages))
                paged.push_back(&file);
        if (paged.size() == 1)
            paged[0]->findPages();
        else if (!paged.empty())
            ThreadPool(threads).forEach(static_cast<int>(paged.size()),
                                        [&](int task, int /*worker*/) { paged[task]->findPages(); });
        for (const PictureFile& file : m_files)
            m_starts.push_back(m_starts.back() + file.pages());
    }

    const std::vector<PictureFile>& files() const { return m_files; }
    std::int64_t frames() const { return m_starts.back(); }

    struct Place {
        const PictureFile& file;
        int page;
    };
    Place placeOf(std::int64_t frame) const {
        const auto start = std::ranges::upper_bound(m_starts, frame) - 1;
        return {m_files[start - m_starts.begin()], static_cast<int>(frame - *start)};
    }

private:
    std::vector<PictureFile> m_files;
    std::vector<std::int64_t> m_starts{0}; ///< The first frame of each file, and the end.
};

/// One picture file, or many.
class PictureSource final : public Source {
public:
    PictureSource(SourceInfo info, const std::vector<std::string>& paths, const SourceOptions& options)
        : m_info(std::move(info)),
          m_options(options),
          m_list(paths, options.threads),
          m_pool(options.readAhead && m_list.frames() > 1 ? options.memory : HostMemory::Pageable) {
        m_info.frames = m_list.frames();
        if (m_info.kind == SourceKind::Still && m_info.frames > 1)
            describePages();
        const int threads = std::min(options.threads > 0 ? options.threads : INT_MAX, availableThreads());
        if (options.readAhead && !(paths.size() == 1 && m_list.files()[0].sequential()))
            m_info.decoders = static_cast<int>(std::min<std::int64_t>(threads, m_info.frames));
        m_ahead = options.readAhead && m_info.frames > 1;
        if (options.reading.decoder == Decoder::Gpu && !options.gpus.empty())
            m_gpu = makeGpuJpegDecoder(options.gpus, options.mayStayOnGpu);
        m_info.decodesOnGpu = m_gpu != nullptr;
        m_decodedOnGpu.resize(m_gpu ? m_info.frames : 0);
    }

    SourceInfo info() const override {
        SourceInfo info = m_info;
        if (m_leftToCpu > 0)
            info.notes.emplace_back(fmt::format(
                "the CPU decoded {}, since the GPU takes only baseline JPEG files that fit into its memory",
                counted(m_leftToCpu, "picture", "pictures")));
        return info;
    }

    std::optional<Frame> read(std::stop_token stop) override {
        if (m_next == m_info.frames)
            return std::nullopt;
        try {
            Frame frame = m_ahead ? takeFromQueue(stop) : decode(m_next, {}, stop);
            ++m_next;
            if (m_gpu && m_decodedOnGpu[frame.index] == 0)
                ++m_leftToCpu;
            return frame;
        } catch (const Cancelled&) {
            throw;
        } catch (...) {
            ++m_next;
            throw;
        }
    }

    void seek(std::int64_t index, std::stop_token /*stop*/) override {
        m_queue.reset();
        m_next = std::clamp<std::int64_t>(index, 0, m_info.frames - 1);
    }

private:
    void describePages() {
        m_info.kind = SourceKind::Folder;
        m_info.fps = slideshowFps;
        double seconds = 0;
        for (const int delay : m_list.files()[0].delays()) {
            m_seconds.push_back(seconds);
            seconds += (delay > 10 ? delay : 100) / 1000.0; // As browsers play it.
        }
        if (seconds > 0)
            m_info.fps = static_cast<double>(m_info.frames) / seconds;
    }

    Frame decode(std::int64_t index, const DecodeQueue::Reserve& reserve, const std::stop_token& stop) {
        const auto [file, page] = m_list.placeOf(index);
        DecodeRequest request{.grayIsEnough = m_options.grayIsEnough,
                              .range = m_options.reading.range,
                              .pool = m_ahead ? &m_pool : nullptr,
                              .reserve = reserve,
                              .stop = stop};
        if (m_gpu)
            request.decodeOnGpu = [&](const JpegFile& jpeg, Decoding& decoding) {
                auto picture = m_gpu->decode(jpeg, decoding);
                m_decodedOnGpu[index] = picture ? 1 : 0;
                return picture;
            };
        Frame frame = file.read(page, request);
        frame.index = index;
        if (m_info.fps > 0)
            frame.seconds = m_seconds.empty() ? static_cast<double>(index) / m_info.fps : m_seconds[index];
        return frame;
    }

    Frame takeFromQueue(const std::stop_token& stop) {
        if (!m_queue) {
            DecodeQueue::Work work{m_next, m_info.frames, std::bind_front(&PictureSource::decode, this),
                                   [this](std::int64_t index) {
                                       const auto [file, page] = m_list.placeOf(index);
                                       return page > 0 && file.sequential();
                                   }};
            m_queue.emplace(std::move(work), m_info.decoders,
                            std::min(m_budget, m_gpu ? m_gpu->roomForPictures() : m_budget));
        }
        try {
            return m_queue->take(stop);
        } catch (const PictureTooLarge&) {
            // It may fit once the frames behind it and the spare buffers are gone.
            m_queue.reset();
            m_pool = FramePool(m_options.memory);
        }
        Frame frame = decode(m_next, {}, stop);
        m_budget /= 2;
        return frame;
    }

    SourceInfo m_info;
    SourceOptions m_options;
    PictureList m_list;
    std::vector<double> m_seconds; ///< Of each frame of an animation.
    bool m_ahead = false;
    std::size_t m_budget = memoryForStage();
    std::int64_t m_next = 0;
    std::vector<std::uint8_t> m_decodedOnGpu; ///< For each frame. Threads write it, so it cannot be bits.
    std::int64_t m_leftToCpu = 0;
    FramePool m_pool;
    std::unique_ptr<GpuJpegDecoder> m_gpu;
    std::optional<DecodeQueue> m_queue; // Last, since its threads use the rest.
};

} // namespace

std::unique_ptr<Source> openFolder(const std::string& folder, const SourceOptions& options) {
    FolderListing listing = listPictures(folder, options.reading.recursive);
    SourceInfo info{.kind = SourceKind::Folder,
                    .name = fs::canonical(folder).filename(),
                    .fps = slideshowFps,
                    .notes = std::move(listing.notes)};
    return std::make_unique<PictureSource>(std::move(info), listing.pictures, options);
}

std::unique_ptr<Source> openPictures(const std::vector<std::string>& files, const SourceOptions& options) {
    const SourceKind kind = files.size() == 1 ? SourceKind::Still : SourceKind::Folder;
    return std::make_unique<PictureSource>(SourceInfo{.kind = kind, .name = fs::path(files.at(0)).filename()},
                                           files, options);
}

std::vector<FolderFile> listFolder(const std::string& folder, const Reading& reading) {
    const PictureList list(listPictures(folder, reading.recursive).pictures, 0);
    std::vector<FolderFile> files;
    std::int64_t frame = 0;
    for (const PictureFile& file : list.files()) {
        files.push_back({file.name(), frame, file.pages()});
        frame += file.pages();
    }
    return files;
}

Image readThumbnail(const std::string& path, int longestSide, std::stop_token stop) {
    Image picture =
        PictureFile(path).read(0, {.longestSide = longestSide, .stop = std::move(stop)}).picture();
    const double scale = static_cast<double>(longestSide) / std::max(picture.width(), picture.height());
    if (scale >= 1)
        return picture;
    const auto shrunk = [&](int side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
    Image thumbnail({shrunk(picture.width()), shrunk(picture.height())}, picture.channels());
    cv::resize(toMat(picture.view()), toMat(thumbnail), {thumbnail.width(), thumbnail.height()}, 0, 0,
               cv::INTER_AREA);
    return thumbnail;
}

} // namespace framerace
