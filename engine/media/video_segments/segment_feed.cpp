#include "engine/media/video_segments/segment_feed.h"

#include "engine/media/video_segments/nvdec.h"
#include "kernels/core/memory.h"
#include "kernels/cuda/devices.h"

#include <algorithm>

namespace framerace::video {

namespace {

int channelsFor(const SourceOptions& options) {
    return options.grayIsEnough ? 1 : 3;
}

FrameAllocator allocatorOf(FramePool pool) {
    return [shared = std::make_shared<FramePool>(std::move(pool))](Size size, int channels) {
        return shared->take(size, channels);
    };
}

/// How many frames may wait: no more than keep the decoders busy, nor than fit in the bytes.
std::int64_t windowFor(int decoders, std::int64_t segmentFrames, std::size_t bytes, std::size_t frameBytes) {
    constexpr std::int64_t slack = 16;
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(bytes / frameBytes), 2,
                                    (decoders - 1) * segmentFrames + slack);
}

bool repaysStartingNvdec(const FileReader& reader, std::int64_t firstIndex) {
    constexpr double fewestPixels = 300.0 * 1920 * 1080;
    // With smaller frames, the calls for each frame cost more than decoding it on the CPU.
    constexpr std::int64_t smallestFrame = std::int64_t{640} * 480;
    const std::int64_t pixels = reader.size().area();
    return pixels >= smallestFrame &&
           static_cast<double>(reader.frameCount() - firstIndex) * static_cast<double>(pixels) >=
               fewestPixels;
}

} // namespace

std::unique_ptr<SegmentFeed> SegmentFeed::onGpu(FileReader& reader, std::int64_t firstIndex,
                                                const SourceOptions& options, const std::stop_token& stop) {
    const bool asked = options.reading.decoder == Decoder::Gpu;
    const bool offered = options.reading.decoder == Decoder::Auto && options.readAhead;
    if (options.gpus.empty() || !(asked || (offered && repaysStartingNvdec(reader, firstIndex))))
        return nullptr;
    cuda::requireDevices(options.gpus);
    Plan plan{.splitter = reader.split(stop), .firstIndex = firstIndex, .onGpu = true};
    if (!plan.splitter)
        return nullptr;
    const int gpu = options.gpus.front();
    const PlainFormat format = plan.splitter->format();
    const auto [engines, freeBytes] = askNvdec(gpu, format);
    if (engines == 0)
        throw Error("the GPU has no decoder for its codec and size");
    // One engine decodes about as fast as this many of the CPU's threads.
    if (constexpr int threadsPerEngine = 6; !asked && engines * threadsPerEngine < options.threads)
        return nullptr;

    // The frames that wait get a quarter of the free memory, and the decoders' own surfaces an eighth.
    constexpr std::size_t mostWaitingBytes = std::size_t{4} << 30;
    constexpr std::size_t decoderBytesPerPixel = 32;
    constexpr std::int64_t usualSegment = 250;
    const std::size_t pixels = format.size.area();
    plan.decoders = static_cast<int>(
        std::clamp<std::size_t>(freeBytes / 8 / (pixels * decoderBytesPerPixel), 1, engines));
    plan.window = windowFor(plan.decoders, usualSegment, std::min(freeBytes / 4, mostWaitingBytes),
                            pixels * channelsFor(options));
    plan.makeDecoder = nvdecMaker(gpu, format, channelsFor(options), allocatorOf(FramePool::onGpu(gpu)));
    if (!options.mayStayOnGpu)
        plan.downloadTo.emplace(options.memory);
    return std::make_unique<SegmentFeed>(std::move(plan));
}

std::unique_ptr<SegmentFeed> SegmentFeed::onCpu(FileReader& reader, std::int64_t firstIndex,
                                                const SourceOptions& options, const std::stop_token& stop) {
    // The threads of one decoder wait for each other's frames, so more than a few add little.
    constexpr int fewestThreads = 6;
    constexpr std::size_t mostWaitingBytes = std::size_t{2} << 30;
    const auto trial = options.readAhead && options.threads >= fewestThreads ? reader.split(stop) : nullptr;
    const auto first = trial ? trial->next(stop) : std::nullopt;
    if (!first)
        return nullptr;
    const std::int64_t length = std::ssize(first->packets);
    const std::size_t bytes = std::min(availableMemory() / 8, mostWaitingBytes);
    const std::size_t frameBytes = reader.size().area() * channelsFor(options);
    const auto decoders = static_cast<int>(std::min<std::int64_t>(
        {options.threads / 2, 1 + static_cast<std::int64_t>(bytes / frameBytes) / length,
         (reader.frameCount() - firstIndex) / length}));
    if (decoders < 2)
        return nullptr;

    // So many buffers take longer to pin than their faster copies save.
    const auto makeDecoder = trial->cpuDecoders(divUp(options.threads, decoders), channelsFor(options),
                                                allocatorOf(FramePool(HostMemory::Pageable)));
    return std::make_unique<SegmentFeed>(Plan{reader.split(stop), firstIndex, makeDecoder, decoders,
                                              windowFor(decoders, 2 * length, bytes, frameBytes)});
}

std::optional<Frame> SegmentFeed::read(const std::stop_token& stop) {
    if (!m_decoding)
        m_decoding.emplace(std::move(m_plan.splitter), m_plan.firstIndex, m_plan.makeDecoder, m_plan.decoders,
                           m_plan.window);
    auto frame = m_decoding->read(stop);
    if (frame && m_plan.downloadTo) {
        Image copy = m_plan.downloadTo->take(frame->picture().size(), frame->picture().channels());
        cuda::download(copy.data(), frame->picture().view());
        frame->content = copy;
    }
    return frame;
}

} // namespace framerace::video
