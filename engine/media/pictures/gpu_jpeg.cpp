#include "engine/media/pictures/gpu_jpeg.h"

#include "engine/media/pictures/gpu_upright.h"
#include "engine/media/pictures/nvjpeg.h"
#include "kernels/cuda/runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>

namespace framerace {

namespace {

template <typename T>
using NvjpegObject = std::unique_ptr<T, int (*)(T*)>;

void checkNvjpeg(int status) {
    if (status != nvjpeg::success)
        throw UnavailableError(fmt::format("nvJPEG failed to start, with status {}", status));
}

template <typename T>
NvjpegObject<T> makeNvjpeg(int (*destroy)(T*), auto create, auto... arguments) {
    T* made = nullptr;
    checkNvjpeg(create(arguments..., &made));
    return {made, destroy};
}

/// The stream and the buffers with which a GPU decodes one file at a time. The buffers only grow.
class JpegLane {
public:
    explicit JpegLane(nvjpeg::Library* library)
        : m_library(library),
          m_decoder(makeNvjpeg(m_api.decoderDestroy, m_api.decoderCreate, library, nvjpeg::gpuHybridBackend)),
          m_pinned(makeNvjpeg(m_api.bufferPinnedDestroy, m_api.bufferPinnedCreate, library, nullptr)),
          m_device(makeNvjpeg(m_api.bufferDeviceDestroy, m_api.bufferDeviceCreate, library, nullptr)),
          m_state(makeNvjpeg(m_api.jpegStateDestroy, m_api.decoderStateCreate, library, m_decoder.get())),
          m_parsed(makeNvjpeg(m_api.jpegStreamDestroy, m_api.jpegStreamCreate, library)),
          m_options(makeNvjpeg(m_api.decodeParamsDestroy, m_api.decodeParamsCreate, library)) {
        checkNvjpeg(m_api.stateAttachPinnedBuffer(m_state.get(), m_pinned.get()));
        checkNvjpeg(m_api.stateAttachDeviceBuffer(m_state.get(), m_device.get()));
    }

    /// Fills `picture`, on this lane's GPU. Returns false if nvJPEG cannot decode the file.
    bool decode(const JpegFile& file, Image& picture) {
        const bool direct = file.orientation == 1 && picture.channels() == file.channels;
        const std::size_t stride = static_cast<std::size_t>(file.size.width) * file.channels;
        if (!direct)
            m_stored.reserve(stride * file.size.height);
        nvjpeg::Planes planes{{direct ? picture.data() : m_stored.data()}, {stride}};
        const bool decoded =
            parse(file) &&
            m_api.decodeJpegHost(m_library, m_decoder.get(), m_state.get(), m_options.get(),
                                 m_parsed.get()) == nvjpeg::success &&
            m_api.decodeJpegTransferToDevice(m_library, m_decoder.get(), m_state.get(), m_parsed.get(),
                                             m_stream.get()) == nvjpeg::success &&
            m_api.decodeJpegDevice(m_library, m_decoder.get(), m_state.get(), &planes, m_stream.get()) ==
                nvjpeg::success;
        if (decoded && !direct)
            enqueue(UprightCopy{{m_stored.data(), file.size.width, file.size.height, file.channels, stride},
                                file.orientation,
                                picture.data(),
                                picture.channels()},
                    m_stream.get());
        m_stream.synchronize();
        return decoded;
    }

private:
    bool parse(const JpegFile& file) {
        Size size;
        int unsupported = 1;
        const int format = file.channels == 1 ? nvjpeg::outputY : nvjpeg::outputBgr;
        return m_api.decodeParamsSetOutputFormat(m_options.get(), format) == nvjpeg::success &&
               m_api.jpegStreamParse(m_library, file.bytes.data(), file.bytes.size(), 0, 0, m_parsed.get()) ==
                   nvjpeg::success &&
               m_api.jpegStreamGetFrameDimensions(m_parsed.get(), &size.width, &size.height) ==
                   nvjpeg::success &&
               size == file.size &&
               m_api.decoderJpegSupported(m_decoder.get(), m_parsed.get(), m_options.get(), &unsupported) ==
                   nvjpeg::success &&
               unsupported == 0;
    }

    const nvjpeg::Api& m_api = nvjpeg::api();
    nvjpeg::Library* m_library;
    cuda::Stream m_stream;
    NvjpegObject<nvjpeg::Decoder> m_decoder;
    NvjpegObject<nvjpeg::PinnedBuffer> m_pinned;
    NvjpegObject<nvjpeg::DeviceBuffer> m_device;
    NvjpegObject<nvjpeg::State> m_state;
    NvjpegObject<nvjpeg::Parsed> m_parsed;
    NvjpegObject<nvjpeg::Options> m_options;
    cuda::DeviceBuffer<std::uint8_t> m_stored; ///< The picture before it is turned or made gray.
};

/// One GPU's lanes. There are as many as threads call at once, or as fit into a third of its free memory.
class JpegGpu {
public:
    explicit JpegGpu(int index)
        : m_index(index), m_library(nullptr, nvjpeg::api().destroy), m_pool(FramePool::onGpu(index)) {
        cuda::createContext(index);
        m_room = std::min(cuda::freeMemory(index), cuda::memoryUnderLimit()) / 3;
        const cuda::DeviceGuard guard(index);
        nvjpeg::Library* made = nullptr;
        // Older releases do not know the flag.
        if (nvjpeg::api().createEx(nvjpeg::gpuHybridBackend, nullptr, nullptr, nvjpeg::interpolateChroma,
                                   &made) != nvjpeg::success)
            checkNvjpeg(nvjpeg::api().createEx(nvjpeg::gpuHybridBackend, nullptr, nullptr, 0, &made));
        m_library.reset(made);
    }

    std::size_t room() const { return m_room; }

    std::optional<Image> decode(const JpegFile& file, Decoding& decoding) {
        // For each sample a coefficient, its value in a plane, and the stored picture; and the file twice.
        const std::size_t bytes = std::size_t{4} * file.size.area() * file.channels + 2 * file.bytes.size();
        if (bytes > m_room)
            return std::nullopt;
        decoding.makeRoom(file.size, file.channels, 0);
        const cuda::DeviceGuard guard(m_index);
        Loan loan(*this, bytes, decoding.request().stop);
        if (!loan.held.lane)
            loan.held.lane = std::make_unique<JpegLane>(m_library.get());
        const Size size = file.orientation >= 5 ? Size{file.size.height, file.size.width} : file.size;
        Image picture = m_pool.take(size, decoding.channelsKept(file.channels));
        if (loan.held.lane->decode(file, picture))
            return picture;
        loan.held.lane.reset();
        return std::nullopt;
    }

private:
    struct SizedLane {
        std::unique_ptr<JpegLane> lane;
        std::size_t bytes = 0; ///< For the largest file that it has had.
    };

    /// Holds a lane, or the room for a new one. Idle lanes are given up if a larger file needs their memory.
    struct Loan {
        Loan(JpegGpu& lender, std::size_t bytes, const std::stop_token& stop) : gpu(lender) {
            std::unique_lock lock(gpu.m_mutex);
            gpu.m_returned.wait(lock, stop, [&] { return gpu.m_lentBytes + bytes <= gpu.m_room; });
            throwIfStopped(stop);
            if (!gpu.m_idle.empty()) {
                held = std::move(gpu.m_idle.back());
                gpu.m_idle.pop_back();
            }
            held.bytes = std::max(held.bytes, bytes);
            gpu.m_lentBytes += held.bytes;
            std::size_t total = gpu.m_lentBytes;
            std::erase_if(gpu.m_idle,
                          [&](const SizedLane& idle) { return (total += idle.bytes) > gpu.m_room; });
        }
        ~Loan() {
            const std::scoped_lock lock(gpu.m_mutex);
            gpu.m_lentBytes -= held.bytes;
            if (held.lane)
                gpu.m_idle.push_back(std::move(held));
            gpu.m_returned.notify_all();
        }
        Loan(const Loan&) = delete;
        Loan& operator=(const Loan&) = delete;

        JpegGpu& gpu;
        SizedLane held;
    };

    int m_index;
    std::size_t m_room = 0;
    NvjpegObject<nvjpeg::Library> m_library;
    FramePool m_pool;

    std::mutex m_mutex;
    std::condition_variable_any m_returned;
    std::vector<SizedLane> m_idle;
    std::size_t m_lentBytes = 0;
};

class NvjpegDecoder final : public GpuJpegDecoder {
public:
    NvjpegDecoder(const std::vector<int>& gpus, bool stayOnGpu) : m_stayOnGpu(stayOnGpu) {
        cuda::requireDevices(gpus);
        for (const int index : std::set(gpus.begin(), gpus.end()))
            m_gpus.emplace_back(index);
    }

    std::optional<Image> decode(const JpegFile& file, Decoding& decoding) override {
        auto picture = m_gpus[m_turn++ % m_gpus.size()].decode(file, decoding);
        if (!picture || m_stayOnGpu)
            return picture;
        Image copy = decoding.allocate(picture->size(), picture->channels());
        cuda::download(copy.data(), picture->view());
        return copy;
    }

    std::size_t roomForPictures() const override {
        return m_stayOnGpu ? std::ranges::min_element(m_gpus, {}, &JpegGpu::room)->room() / 2 * m_gpus.size()
                           : SIZE_MAX;
    }

private:
    bool m_stayOnGpu;
    std::deque<JpegGpu> m_gpus;
    std::atomic<std::size_t> m_turn = 0;
};

} // namespace

std::unique_ptr<GpuJpegDecoder> makeGpuJpegDecoder(const std::vector<int>& gpus, bool stayOnGpu) {
    return std::make_unique<NvjpegDecoder>(gpus, stayOnGpu);
}

} // namespace framerace
