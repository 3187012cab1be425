// The CUDA target. Each GPU of the set finds the peaks of one band of rows. The first, the leader, gathers
// them as two bits a pixel and does the hysteresis.
//
// process() keeps both directions of the bus busy. It cuts the bands into chunks; while one chunk goes up,
// the one before is worked on and the mask of the one before that comes down. Such a mask may lack the few
// edges that hang on rows further below, so a last kernel writes those straight into host memory.

#include "kernels/canny/gpu_kernels.h"
#include "kernels/canny/implementation.h"
#include "kernels/core/error.h"
#include "kernels/cuda/runtime.h"

#include <cmath>
#include <span>

namespace framerace::canny {

namespace {

using gpu::Rows;

/// One entry of the GPU set. Its streams and events belong to the device that is current when it is made.
struct Worker {
    int device = 0;
    cuda::Stream uploads;
    cuda::Stream kernels;
    gpu::Queue queue = gpu::queueOn(kernels.get(), device);
    cuda::Event uploaded;
    cuda::Event searched;
    cuda::DeviceBuffer<std::uint8_t> pixels;
    cuda::DeviceBuffer<gpu::Cell> cells; ///< The leader's are those of the whole image.
    gpu::BandLayout band;
};

class CudaCanny final : public Implementation {
public:
    /// The first GPU of the set is current.
    explicit CudaCanny(const std::vector<int>& gpus) {
        for (const int device : gpus) {
            const cuda::DeviceGuard guard(device);
            m_workers.push_back({.device = device});
        }
    }

    void prepare(const ImageView& image, const Params& params) override {
        const bool unchanged = m_laidOut && params == m_params && image.size() == m_image.size() &&
                               image.channels == m_image.channels;
        m_image = image;
        if (unchanged)
            return;
        m_laidOut = false;
        m_params = params;
        m_graph.clear();
        m_runsOfLayout = 0;
        layOut();
        m_laidOut = true;
    }

    void upload() override {
        run({}, [&] {
            forEachBand(0, [&](Worker& worker) { copyUp(worker, worker.band.rows(), worker.kernels); });
        });
    }

    void compute(std::stop_token stop) override {
        run(stop, [&] { enqueueAllKernels(); });
    }

    void download() override {
        run({}, [&] { copyDown(m_hostMask.data(), allRows(), leader().kernels); });
    }

    void process(std::stop_token stop) override {
        run(stop, [&] {
            if (m_bands > 1 || chunkCount(leader()) > 1) {
                enqueueOverlapped(m_hostMask.data(), stop);
                return;
            }
            copyUp(leader(), allRows(), leader().kernels);
            enqueueAllKernels();
            copyDown(m_hostMask.data(), allRows(), leader().kernels);
        });
    }

    void processInto(std::uint8_t* mask, std::stop_token stop) override {
        const std::size_t rowBytes = maskRowBytes(m_image.width, m_params.mask);
        run(stop, [&] {
            // The kernel that completes an overlapped download writes aligned parts of padded rows.
            if (chunkCount(leader()) > 1 && rowBytes == m_hysteresis.maskStride() &&
                reinterpret_cast<std::uintptr_t>(mask) % sizeof(gpu::Quad) == 0 &&
                cuda::memoryTypeOf(mask) == cudaMemoryTypeHost) {
                enqueueOverlapped(mask, stop);
                return;
            }
            forEachBand(0, [&](Worker& worker) { copyUp(worker, worker.band.rows(), worker.kernels); });
            enqueueAllKernels();
            const ImageView edges{m_mask.data(), static_cast<int>(rowBytes), m_image.height, 1,
                                  m_hysteresis.maskStride()};
            cuda::uploadAsync(mask, edges, leader().kernels); // It copies in either direction.
        });
    }

    MaskView result() const override {
        return {m_hostMask.data(), m_image.size(), m_hysteresis.maskStride(), m_params.mask};
    }

    Traffic traffic() const override {
        Traffic traffic{.downloaded = m_hysteresis.maskStride() * m_image.height};
        for (const Worker& worker : std::span(m_workers).first(m_bands))
            traffic.uploaded += worker.band.sourceRows(worker.band.rows()).count() * m_image.rowBytes();
        return traffic;
    }

private:
    Worker& leader() { return m_workers.front(); }
    Rows allRows() const { return {0, m_image.height}; }

    /// Calls `action` for the workers from `first` on that have rows, each with its device current.
    void forEachBand(int first, const auto& action) {
        for (int i = first; i < m_bands; ++i) {
            const cuda::DeviceGuard guard(m_workers[i].device);
            action(m_workers[i]);
        }
    }

    void layOut() {
        const Plan plan(m_params, m_image.channels);
        const int columns = divUp(m_image.width, gpu::cellBits);
        m_bands = std::min<int>(m_workers.size(), divUp(m_image.height, gpu::tileRows));
        int index = 0;
        forEachBand(0, [&](Worker& worker) {
            const Rows rows = gpu::shareOf(allRows(), index, m_bands);
            worker.band = gpu::BandLayout(plan, m_image.size(), m_image.channels, rows);
            worker.pixels.reserve(worker.band.bytes());
            worker.cells.reserve(std::size_t(columns) * (index == 0 ? m_image.height : rows.count()));
            worker.band.place(worker.pixels.data(), {worker.cells.data(), rows.begin, columns});
            ++index;
        });

        const cuda::DeviceGuard guard(leader().device);
        m_hysteresis = {
            .cells = {leader().cells.data(), 0, columns}, .size = m_image.size(), .format = m_params.mask};
        m_parents.reserve(m_hysteresis.nodeCount());
        m_mask.reserve(m_hysteresis.maskStride() * m_image.height);
        m_hostMask.reserve(m_hysteresis.maskStride() * m_image.height);
        m_hysteresis.parents = m_parents.data();
        m_hysteresis.mask = m_mask.data();
    }

    gpu::Hysteresis hysteresisOf(Rows rows) const {
        gpu::Hysteresis work = m_hysteresis;
        work.rows = rows;
        return work;
    }

    /// Runs what `enqueue` puts on the streams. Even after a failure, nothing still reads the caller's image.
    void run(const std::stop_token& stop, const auto& enqueue) {
        throwIfStopped(stop);
        const cuda::DeviceGuard guard(leader().device);
        try {
            enqueue();
            forEachBand(1, [](Worker& worker) { worker.kernels.synchronize(); });
            leader().kernels.synchronize();
        } catch (...) {
            for (const Worker& worker : m_workers) {
                cudaStreamSynchronize(worker.uploads.get());
                cudaStreamSynchronize(worker.kernels.get());
            }
            cudaStreamSynchronize(m_downloads.get());
            throw;
        }
        throwIfStopped(stop);
    }

    void copyUp(const Worker& worker, Rows chunk, const cuda::Stream& stream) const {
        const Rows rows = worker.band.sourceRows(chunk);
        if (rows.empty())
            return;
        std::uint8_t* to = worker.band.sourceRow(rows.begin);
        const std::size_t rowBytes = m_image.rowBytes();
        if (m_image.stride == rowBytes || rows.count() == 1)
            cuda::copyAsync(to, m_image.row(rows.begin), rowBytes * rows.count(), stream);
        else
            cuda::check(cudaMemcpy2DAsync(to, rowBytes, m_image.row(rows.begin), m_image.stride, rowBytes,
                                          rows.count(), cudaMemcpyDefault, stream.get()),
                        "uploading the image");
    }

    void copyDown(std::uint8_t* hostMask, Rows rows, const cuda::Stream& stream) const {
        const std::size_t stride = m_hysteresis.maskStride();
        cuda::copyAsync(hostMask + rows.begin * stride, m_mask.data() + rows.begin * stride,
                        rows.count() * stride, stream);
    }

    void sendCellsToLeader(const Worker& worker) {
        const Rows rows = worker.band.rows();
        cuda::copyAsync(&m_hysteresis.cells.at(0, rows.begin), worker.cells.data(),
                        std::size_t(m_hysteresis.cells.columns) * rows.count(), worker.kernels);
        worker.searched.record(worker.kernels.get());
    }

    void enqueueAllKernels() {
        const auto enqueue = [&] {
            forEachBand(1, [&](Worker& worker) {
                gpu::launchPeakSearch(worker.band, worker.band.rows(), worker.queue);
                sendCellsToLeader(worker);
            });
            const Rows own = leader().band.rows();
            gpu::launchEdgeSearch(leader().band, hysteresisOf(own), leader().queue);
            if (m_bands == 1)
                return;
            for (int i = 1; i < m_bands; ++i)
                leader().kernels.wait(m_workers[i].searched);
            gpu::launchHysteresis(hysteresisOf({own.end, m_image.height}), leader().queue);
            gpu::launchPatch(hysteresisOf(own), m_mask.data(), leader().kernels.get());
        };
        // Recording a graph pays only if it is replayed, which it is not while a slider moves.
        if (m_graph.empty() && m_bands == 1 && ++m_runsOfLayout > 1)
            m_graph.capture(leader().kernels, enqueue);
        if (m_graph.empty())
            enqueue();
        else
            m_graph.launch(leader().kernels);
    }

    /// Each chunk costs its launches, and the last one's download overlaps nothing: a square root balances
    /// them. Overlapping at all costs about as much as one more chunk.
    int chunkCount(const Worker& worker) const {
        constexpr double bytesPerLaunchCost = 180'000;
        constexpr int most = 16;
        const int rows = worker.band.rows().count();
        const auto best = static_cast<int>(std::sqrt(rows * m_image.rowBytes() / bytesPerLaunchCost)) - 1;
        return std::clamp(best, 1, std::min(most, divUp(rows, gpu::tileRows)));
    }

    void uploadInChunks(Worker& worker, const std::stop_token& stop, const auto& afterChunk) {
        const int chunks = chunkCount(worker);
        for (int i = 0; i < chunks; ++i) {
            throwIfStopped(stop);
            const Rows chunk = gpu::shareOf(worker.band.rows(), i, chunks);
            copyUp(worker, chunk, worker.uploads);
            worker.uploaded.record(worker.uploads.get());
            worker.kernels.wait(worker.uploaded);
            afterChunk(chunk);
        }
    }

    void downloadChunk(std::uint8_t* hostMask, Rows chunk) {
        const cuda::Stream& kernels = leader().kernels;
        m_masked.record(kernels.get());
        m_downloads.wait(m_masked);
        if (chunk.end < m_image.height) {
            copyDown(hostMask, chunk, m_downloads);
            return;
        }
        copyDown(hostMask, chunk, kernels);
        gpu::launchPatch(hysteresisOf({0, chunk.begin}), hostMask, m_downloads.get());
        m_patched.record(m_downloads.get());
        kernels.wait(m_patched);
    }

    void enqueueOverlapped(std::uint8_t* hostMask, const std::stop_token& stop) {
        forEachBand(1, [&](Worker& worker) {
            uploadInChunks(worker, stop,
                           [&](Rows chunk) { gpu::launchPeakSearch(worker.band, chunk, worker.queue); });
            sendCellsToLeader(worker);
        });
        uploadInChunks(leader(), stop, [&](Rows chunk) {
            gpu::launchEdgeSearch(leader().band, hysteresisOf(chunk), leader().queue);
            downloadChunk(hostMask, chunk);
        });
        for (int i = 1; i < m_bands; ++i) {
            leader().kernels.wait(m_workers[i].searched);
            gpu::launchHysteresis(hysteresisOf(m_workers[i].band.rows()), leader().queue);
            downloadChunk(hostMask, m_workers[i].band.rows());
        }
    }

    std::vector<Worker> m_workers;
    int m_bands = 0;
    ImageView m_image;
    Params m_params;
    bool m_laidOut = false;
    int m_runsOfLayout = 0;

    // On the leader.
    cuda::Stream m_downloads;
    cuda::Event m_masked;
    cuda::Event m_patched;
    cuda::Graph m_graph;
    cuda::DeviceBuffer<Node> m_parents;
    cuda::DeviceBuffer<std::uint8_t> m_mask;
    cuda::PinnedBuffer<std::uint8_t> m_hostMask;
    gpu::Hysteresis m_hysteresis;
};

} // namespace

std::unique_ptr<Implementation> makeCuda(const std::vector<int>& gpus) {
    const cuda::DeviceGuard guard(gpus.front());
    return std::make_unique<CudaCanny>(gpus);
}

} // namespace framerace::canny
