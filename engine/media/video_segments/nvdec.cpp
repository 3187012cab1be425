#include "engine/media/video_segments/nvdec.h"

#include "engine/media/video_segments/convert.h"

// clang-format off
#include <ffnvcodec/dynlink_cuda.h>
#include <ffnvcodec/dynlink_nvcuvid.h>
// clang-format on
#include <fmt/format.h>

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

namespace framerace::video {

namespace {

class Nvcuvid {
    void* m_library = ::dlopen("libnvcuvid.so.1", RTLD_NOW | RTLD_LOCAL);

    template <typename Function>
    Function* find(const char* name) const {
        void* function = m_library != nullptr ? ::dlsym(m_library, name) : nullptr;
        if (function == nullptr)
            throw UnavailableError(
                "decoding video on the GPU needs the driver's libnvcuvid.so.1; in a container, "
                "add video to NVIDIA_DRIVER_CAPABILITIES");
        return reinterpret_cast<Function*>(function);
    }

public:
    static const Nvcuvid& get() {
        static const Nvcuvid loaded;
        return loaded;
    }

    tcuvidGetDecoderCaps* getDecoderCaps = find<tcuvidGetDecoderCaps>("cuvidGetDecoderCaps");
    tcuvidCreateDecoder* createDecoder = find<tcuvidCreateDecoder>("cuvidCreateDecoder");
    tcuvidDestroyDecoder* destroyDecoder = find<tcuvidDestroyDecoder>("cuvidDestroyDecoder");
    tcuvidDecodePicture* decodePicture = find<tcuvidDecodePicture>("cuvidDecodePicture");
    tcuvidGetDecodeStatus* getDecodeStatus = find<tcuvidGetDecodeStatus>("cuvidGetDecodeStatus");
    tcuvidMapVideoFrame64* mapFrame = find<tcuvidMapVideoFrame64>("cuvidMapVideoFrame64");
    tcuvidUnmapVideoFrame64* unmapFrame = find<tcuvidUnmapVideoFrame64>("cuvidUnmapVideoFrame64");
    tcuvidCreateVideoParser* createParser = find<tcuvidCreateVideoParser>("cuvidCreateVideoParser");
    tcuvidParseVideoData* parse = find<tcuvidParseVideoData>("cuvidParseVideoData");
    tcuvidDestroyVideoParser* destroyParser = find<tcuvidDestroyVideoParser>("cuvidDestroyVideoParser");
};

void checkNvdec(CUresult result, const char* action) {
    if (result != CUDA_SUCCESS)
        throw Error(
            fmt::format("the GPU's decoder failed with error {} while {}", static_cast<int>(result), action));
}

cudaVideoCodec nvdecCodecOf(const PlainFormat& format) {
    return format.codec == PlainFormat::Codec::H264 ? cudaVideoCodec_H264 : cudaVideoCodec_HEVC;
}

/// All that a sequence header says about how its frames become pictures.
using SequenceTraits = std::array<int, 14>;

SequenceTraits traitsOf(const CUVIDEOFORMAT& format) {
    const auto& signal = format.video_signal_description;
    return {static_cast<int>(format.coded_width),
            static_cast<int>(format.coded_height),
            format.display_area.left,
            format.display_area.top,
            format.display_area.right,
            format.display_area.bottom,
            format.display_aspect_ratio.x,
            format.display_aspect_ratio.y,
            format.chroma_format,
            format.bit_depth_luma_minus8,
            format.progressive_sequence,
            signal.video_full_range_flag,
            signal.matrix_coefficients,
            signal.transfer_characteristics};
}

/// What the decoders of one video have in common.
struct NvdecTask {
    int gpu;
    PlainFormat format;
    int channels;
    FrameAllocator allocate;
    /// Those of whichever segment came first. `format` describes the video's first segment, and if that one
    /// differs from these, it fails before any frame is read.
    SequenceTraits traits{};
    std::once_flag traitsKnown;
};

class NvdecDecoder final : public SegmentDecoder {
public:
    explicit NvdecDecoder(std::shared_ptr<NvdecTask> task) : m_task(std::move(task)), m_device(m_task->gpu) {}

    void decode(const Segment& segment, const Receiver& receive) override {
        // A new parser forgets the last segment. The decoder, which is slow to make, stays.
        CUVIDPARSERPARAMS settings{};
        settings.CodecType = nvdecCodecOf(m_task->format);
        settings.ulMaxNumDecodeSurfaces = 1;
        settings.ulMaxDisplayDelay = displayDelay;
        settings.pUserData = this;
        settings.pfnSequenceCallback = callback<&NvdecDecoder::startSequence>;
        settings.pfnDecodePicture = callback<&NvdecDecoder::decodePicture>;
        settings.pfnDisplayPicture = callback<&NvdecDecoder::showPicture>;
        CUvideoparser made = nullptr;
        checkNvdec(m_api.createParser(&made, &settings), "making a parser");
        const std::unique_ptr<void, tcuvidDestroyVideoParser*> parser(made, m_api.destroyParser);

        m_receive = &receive;
        m_parsed.clear();
        m_unchecked.clear();
        for (const Segment::Packet& packet : segment.packets) {
            m_parsed.push_back(packet.stamp);
            parse(made, {CUVID_PKT_ENDOFPICTURE, static_cast<tcu_ulong>(packet.bytes.size()),
                         packet.bytes.data(), 0});
        }
        parse(made, {CUVID_PKT_ENDOFSTREAM, 0, nullptr, 0});
    }

private:
    /// So many frames are queued for the engine while an earlier one is converted.
    static constexpr int displayDelay = 3;
    static constexpr int mostSurfaces = 32;

    /// Exceptions must not pass through the library, so parse() throws them again.
    template <auto Member, typename Argument>
    static int callback(void* opaque, Argument* argument) {
        auto& self = *static_cast<NvdecDecoder*>(opaque);
        try {
            return self.m_error ? 0 : (self.*Member)(*argument);
        } catch (...) {
            self.m_error = std::current_exception();
            return 0;
        }
    }

    void parse(CUvideoparser parser, CUVIDSOURCEDATAPACKET packet) {
        const CUresult result = m_api.parse(parser, &packet);
        if (m_error)
            std::rethrow_exception(m_error);
        checkNvdec(result, "parsing a packet");
    }

    /// Returns the number of surfaces that the parser may use.
    int startSequence(const CUVIDEOFORMAT& format) {
        std::call_once(m_task->traitsKnown, [&] { m_task->traits = traitsOf(format); });
        const auto& area = format.display_area;
        if (traitsOf(format) != m_task->traits ||
            Size{area.right - area.left, area.bottom - area.top} != m_task->format.size ||
            format.chroma_format != cudaVideoChromaFormat_420 || format.bit_depth_luma_minus8 != 0)
            throw Error("its format changes");
        if (format.progressive_sequence == 0)
            throw Error("it is interlaced");
        const int surfaces = std::min(format.min_num_decode_surfaces + displayDelay, mostSurfaces);
        if (m_decoder && surfaces <= m_surfaces)
            return m_surfaces;

        // The whole coded picture is asked for, so that the library neither crops nor scales.
        CUVIDDECODECREATEINFO settings{};
        settings.ulWidth = settings.ulMaxWidth = settings.ulTargetWidth = format.coded_width;
        settings.ulHeight = settings.ulMaxHeight = settings.ulTargetHeight = format.coded_height;
        settings.display_area = {0, 0, static_cast<short>(format.coded_width),
                                 static_cast<short>(format.coded_height)};
        settings.ulNumDecodeSurfaces = surfaces;
        settings.ulNumOutputSurfaces = 1;
        settings.CodecType = format.codec;
        settings.ChromaFormat = format.chroma_format;
        settings.ulCreationFlags = cudaVideoCreate_PreferCUVID;
        settings.OutputFormat = cudaVideoSurfaceFormat_NV12;
        settings.DeinterlaceMode = cudaVideoDeinterlaceMode_Weave;
        m_decoder.reset();
        CUvideodecoder made = nullptr;
        checkNvdec(m_api.createDecoder(&made, &settings), "starting");
        m_decoder.reset(made);
        m_sequence = format;
        return m_surfaces = surfaces;
    }

    int decodePicture(CUVIDPICPARAMS& picture) {
        if (m_parsed.empty())
            throw Error("a packet holds more than one frame");
        m_stamps.at(picture.CurrPicIdx) = m_parsed.front();
        m_parsed.pop_front();
        m_unchecked.push_back(picture.CurrPicIdx);
        checkNvdec(m_api.decodePicture(m_decoder.get(), &picture), "decoding a frame");
        return 1;
    }

    /// The engine hides damage in its own way, so a frame counts only if it, and all before it that it may
    /// refer to, were whole.
    void checkUpTo(int surface) {
        while (std::ranges::count(m_unchecked, surface) > 0) {
            CUVIDGETDECODESTATUS status{};
            const CUresult result = m_api.getDecodeStatus(m_decoder.get(), m_unchecked.front(), &status);
            checkNvdec(result, "checking a frame");
            if (status.decodeStatus == cuvidDecodeStatus_Error ||
                status.decodeStatus == cuvidDecodeStatus_Error_Concealed)
                throw Error("it is damaged");
            m_unchecked.pop_front();
        }
    }

    int showPicture(const CUVIDPARSERDISPINFO& shown) {
        CUVIDPROCPARAMS settings{};
        settings.progressive_frame = 1;
        settings.output_stream = m_stream.get();
        unsigned long long address = 0;
        unsigned int pitch = 0;
        checkNvdec(m_api.mapFrame(m_decoder.get(), shown.picture_index, &address, &pitch, &settings),
                   "fetching a frame");
        const auto unmap = [&](const std::uint8_t*) {
            cudaStreamSynchronize(m_stream.get());
            m_api.unmapFrame(m_decoder.get(), address);
        };
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const auto* mapped = reinterpret_cast<const std::uint8_t*>(address);
        const std::unique_ptr<const std::uint8_t, decltype(unmap)> surface(mapped, unmap);
        checkUpTo(shown.picture_index);
        (*m_receive)(m_stamps.at(shown.picture_index), [&] { return convert(surface.get(), pitch); });
        return 1;
    }

    Image convert(const std::uint8_t* surface, std::ptrdiff_t pitch) const {
        const PlainFormat& format = m_task->format;
        const auto& area = m_sequence.display_area;
        const std::uint8_t* chroma = surface + (m_sequence.coded_height + area.top / 2) * pitch + area.left;
        Image picture = m_task->allocate(format.orientation.apply(format.size), m_task->channels);
        convertOnGpu(
            {format.size, surface + area.top * pitch + area.left, chroma, chroma + 1, pitch, pitch, 2, 1},
            format.matrix, format.orientation, picture, m_stream);
        m_stream.synchronize();
        return picture;
    }

    const Nvcuvid& m_api = Nvcuvid::get();
    std::shared_ptr<NvdecTask> m_task;
    cuda::DeviceGuard m_device;
    cuda::Stream m_stream;
    std::unique_ptr<void, tcuvidDestroyDecoder*> m_decoder{nullptr, m_api.destroyDecoder};
    CUVIDEOFORMAT m_sequence{};
    int m_surfaces = 0;

    const Receiver* m_receive = nullptr;
    std::exception_ptr m_error;
    std::deque<std::int64_t> m_parsed; ///< The stamps of packets that are not yet being decoded.
    std::array<std::int64_t, mostSurfaces> m_stamps{}; ///< Of the frame on each surface.
    std::deque<int> m_unchecked;                       ///< Surfaces, in the order of decoding.
};

} // namespace

NvdecAbilities askNvdec(int gpu, const PlainFormat& format) {
    cuda::createContext(gpu);
    const cuda::DeviceGuard device(gpu);
    CUVIDDECODECAPS limits{};
    limits.eCodecType = nvdecCodecOf(format);
    limits.eChromaFormat = cudaVideoChromaFormat_420;
    if (Nvcuvid::get().getDecoderCaps(&limits) != CUDA_SUCCESS || limits.bIsSupported == 0)
        return {};
    const Size size = format.size;
    const bool fits = size.width >= limits.nMinWidth && size.height >= limits.nMinHeight &&
                      std::cmp_less_equal(size.width, limits.nMaxWidth) &&
                      std::cmp_less_equal(size.height, limits.nMaxHeight) &&
                      size.area() / 256 <= limits.nMaxMBCount;
    return {fits ? std::max<int>(limits.nNumNVDECs, 1) : 0,
            std::min(cuda::freeMemory(gpu), cuda::memoryUnderLimit())};
}

DecoderMaker nvdecMaker(int gpu, const PlainFormat& format, int channels, const FrameAllocator& allocate) {
    return [task = std::make_shared<NvdecTask>(gpu, format, channels, allocate)] {
        return std::make_unique<NvdecDecoder>(task);
    };
}

} // namespace framerace::video
