#include "engine/media/video_gpu/gpu_feed.h"

#include "engine/media/video_gpu/nvdec.h"
#include "kernels/cuda/devices.h"

#include <algorithm>

namespace framerace::video {

namespace {

/// Starting the decoders takes about as long as the CPU needs for this many pixels.
constexpr double fewestPixels = 600.0 * 1920 * 1080;
/// With smaller frames, the calls for each frame cost more than decoding it on the CPU.
constexpr std::int64_t smallestFrame = std::int64_t{640} * 480;
/// One engine decodes about as fast as this many of the CPU's threads.
constexpr int threadsPerEngine = 6;

} // namespace

std::unique_ptr<GpuFeed> GpuFeed::open(FileReader& reader, std::int64_t firstIndex,
                                       const SourceOptions& options, const std::stop_token& stop) {
    const bool asked = options.reading.decoder == Decoder::Gpu;
    const std::int64_t pixels = reader.size().area();
    const bool large =
        options.readAhead && pixels >= smallestFrame &&
        static_cast<double>(reader.frameCount() - firstIndex) * static_cast<double>(pixels) >= fewestPixels;
    if (options.gpus.empty() || options.reading.decoder == Decoder::Cpu || !(asked || large))
        return nullptr;
    cuda::requireDevices(options.gpus);
    auto splitter = reader.split(stop);
    if (!splitter)
        return nullptr;
    const NvdecAbilities abilities = askNvdec(options.gpus.front(), splitter->format());
    if (abilities.engines == 0)
        throw Error("the GPU has no decoder for its codec and size");
    if (!asked && abilities.engines * threadsPerEngine < reader.threads())
        return nullptr;
    return std::unique_ptr<GpuFeed>(
        new GpuFeed(std::move(splitter), firstIndex, options, abilities.engines, abilities.freeBytes));
}

GpuFeed::GpuFeed(std::unique_ptr<Splitter> splitter, std::int64_t firstIndex, SourceOptions options,
                 int engines, std::size_t freeBytes)
    : m_splitter(std::move(splitter)),
      m_firstIndex(firstIndex),
      m_options(std::move(options)),
      m_channels(m_options.grayIsEnough ? 1 : 3),
      m_onGpu(FramePool::onGpu(m_options.gpus.front())),
      m_onHost(m_options.memory) {
    // The frames that wait get a quarter of the free memory, and the decoders' own surfaces an eighth.
    constexpr std::size_t mostWaitingBytes = std::size_t{4} << 30;
    constexpr std::size_t decoderBytesPerPixel = 32;
    constexpr std::int64_t usualSegment = 250;
    const std::size_t pixels = m_splitter->format().size.area();
    m_decoders = static_cast<int>(
        std::clamp<std::size_t>(freeBytes / 8 / (pixels * decoderBytesPerPixel), 1, engines));
    const auto fitting =
        static_cast<std::int64_t>(std::min(freeBytes / 4, mostWaitingBytes) / (pixels * m_channels));
    m_window = std::clamp<std::int64_t>(fitting, 2, (m_decoders - 1) * usualSegment + 16);
}

std::optional<Frame> GpuFeed::read(const std::stop_token& stop) {
    if (!m_decoding) {
        auto maker = nvdecMaker(m_options.gpus.front(), m_splitter->format(), m_channels,
                                [this](Size size, int channels) { return m_onGpu.take(size, channels); });
        m_decoding.emplace(std::move(m_splitter), m_firstIndex, std::move(maker), m_decoders, m_window);
    }
    auto frame = m_decoding->read(stop);
    if (frame && !m_options.mayStayOnGpu) {
        Image copy = m_onHost.take(frame->picture().size(), m_channels);
        cuda::download(copy.data(), frame->picture().view());
        frame->content = copy;
    }
    return frame;
}

} // namespace framerace::video
