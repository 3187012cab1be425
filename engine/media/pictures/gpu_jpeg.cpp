#include "engine/media/pictures/gpu_jpeg.h"

#include "engine/media/pictures/nvjpeg_lane.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>

namespace framerace {

namespace {

/// One GPU's lanes. There are as many as threads call at once, or as fit into a third of its free memory.
class JpegGpu {
public:
    explicit JpegGpu(int index)
        : m_index(index), m_pictures(FramePool::onGpu(index)), m_stored(FramePool::onGpu(index)) {
        cuda::createContext(index);
        m_room = std::min(cuda::freeMemory(index), cuda::memoryUnderLimit()) / 3;
        const cuda::DeviceGuard guard(index);
        nvjpeg::Library* made = nullptr;
        const auto create = [&](unsigned flags) {
            return nvjpeg::api().createEx(nvjpeg::gpuHybridBackend, nullptr, nullptr, flags, &made);
        };
        if (create(nvjpeg::interpolateChroma) != nvjpeg::success) // Older releases do not know the flag.
            nvjpeg::check(create(0));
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
        if (JpegTask task = taskOf(file, decoding); loan.held.lane->decode(task))
            return task.picture;
        loan.held.lane.reset();
        return std::nullopt;
    }

private:
    JpegTask taskOf(const JpegFile& file, const Decoding& decoding) {
        const Size size = file.orientation >= 5 ? Size{file.size.height, file.size.width} : file.size;
        const Image picture = m_pictures.take(size, decoding.channelsKept(file.channels));
        const bool direct = file.orientation == 1 && picture.channels() == file.channels;
        return {file, direct ? picture : m_stored.take(file.size, file.channels), picture};
    }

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
    nvjpeg::Object<nvjpeg::Library> m_library{nullptr, nvjpeg::api().destroy};
    FramePool m_pictures;
    FramePool m_stored;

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
