#include "kernels/core/portable.h"
#include "kernels/cuda/runtime.h"
#include "kernels/primitives/arrays.h"

namespace framerace::primitives {

namespace {

using Shape = ArrayWork::Shape;

/// Elementwise work goes through several streams of each GPU, so that one's download overlaps the next one's
/// upload. Shorter slices would cost more in launches than that saves.
constexpr std::size_t mostStreamsPerGpu = 8;
constexpr std::size_t shortestOverlapped = 1 << 20;

struct Lane {
    explicit Lane(int device) : gpu(device) {}

    int gpu;
    cuda::Stream stream;
    cuda::DeviceBuffer<float> input;
    cuda::DeviceBuffer<float> output;
    cuda::DeviceBuffer<std::uint8_t> scratch;
    std::size_t first = 0;
    Slice slice;
};

class GpuArrayPrimitive final : public ArrayImplementation {
public:
    GpuArrayPrimitive(std::vector<int> gpus, ArrayWork work)
        : m_gpus(std::move(gpus)), m_work(std::move(work)) {}

    void prepare(const Floats& input) override {
        validate(input);
        m_used = 0;
        const std::size_t streams =
            m_work.shape != Shape::Elementwise
                ? 1
                : std::clamp<std::size_t>(input.size() / shortestOverlapped, 1, mostStreamsPerGpu);
        const std::size_t length = divUp(input.size(), streams * m_gpus.size());
        const std::size_t lanes = divUp(input.size(), length);
        for (std::size_t index = 0; index < lanes; ++index)
            prepareLane(index, index * length,
                        static_cast<int>(std::min(length, input.size() - index * length)));
        const cuda::DeviceGuard guard(m_gpus.front());
        m_output.reserve(reduces() ? lanes : input.size());
        m_input = input;
        m_used = lanes;
    }

    void upload() override {
        onEachLane([&](Lane& lane) { enqueueUpload(lane); });
    }

    void compute(std::stop_token stop) override {
        throwIfStopped(stop);
        if (carries())
            sumEarlierSlices();
        onEachLane([&](Lane& lane) { m_work.enqueue(lane.slice); });
    }

    void download() override {
        onEachLane([&](Lane& lane) { enqueueDownload(lane); });
        merge();
    }

    void process(std::stop_token stop) override {
        throwIfStopped(stop);
        if (carries()) {
            upload();
            sumEarlierSlices();
        }
        onEachLane([&](Lane& lane) {
            if (!carries())
                enqueueUpload(lane);
            m_work.enqueue(lane.slice);
            enqueueDownload(lane);
        });
        merge();
    }

    Floats result() const override {
        return reduces() ? Floats(&m_reduced, 1) : Floats(m_output.data(), m_input.size());
    }

    Traffic traffic() const override {
        return {m_input.size_bytes(), reduces() ? m_used * sizeof(float) : m_input.size_bytes()};
    }

private:
    bool reduces() const { return m_work.shape == Shape::Reduction; }
    bool carries() const { return m_work.shape == Shape::Prefix && m_used > 1; }

    void prepareLane(std::size_t index, std::size_t first, int count) {
        const int gpu = m_gpus[index % m_gpus.size()];
        const cuda::DeviceGuard guard(gpu);
        Lane& lane = index < m_lanes.size() ? m_lanes[index] : m_lanes.emplace_back(gpu);
        std::size_t scratch = m_work.scratchBytes ? m_work.scratchBytes(count) : 0;
        if (m_work.shape == Shape::Prefix)
            scratch = std::max(scratch, reduceScratchBytes(count, Reduction::Sum, ReduceMethod::Cub));
        lane.input.reserve(count);
        lane.output.reserve(reduces() ? 1 : count);
        lane.scratch.reserve(scratch);
        lane.first = first;
        lane.slice = {.input = lane.input.data(),
                      .output = lane.output.data(),
                      .count = count,
                      .scratch = lane.scratch.data(),
                      .scratchBytes = scratch,
                      .stream = lane.stream.get()};
    }

    /// Lets every lane enqueue its work, then waits for them all, also after a failure: none may still read
    /// the caller's array then.
    void onEachLane(const std::function<void(Lane&)>& enqueue) {
        const std::span lanes(m_lanes.data(), m_used);
        try {
            for (Lane& lane : lanes) {
                const cuda::DeviceGuard guard(lane.gpu);
                enqueue(lane);
            }
            for (const Lane& lane : lanes) {
                const cuda::DeviceGuard guard(lane.gpu);
                lane.stream.synchronize();
            }
        } catch (...) {
            for (const Lane& lane : lanes)
                cudaStreamSynchronize(lane.stream.get());
            throw;
        }
    }

    void enqueueUpload(const Lane& lane) const {
        cuda::copyAsync(lane.input.data(), m_input.data() + lane.first, lane.slice.count, lane.stream);
    }

    /// The first number of a lane's output goes to the lane's own place.
    void enqueueTotal(const Lane& lane) const {
        cuda::copyAsync(m_output.data() + (&lane - m_lanes.data()), lane.output.data(), 1, lane.stream);
    }

    void enqueueDownload(const Lane& lane) const {
        if (reduces())
            enqueueTotal(lane);
        else
            cuda::copyAsync(m_output.data() + lane.first, lane.output.data(), lane.slice.count, lane.stream);
    }

    void sumEarlierSlices() {
        onEachLane([&](Lane& lane) {
            enqueueReduce(lane.slice, Reduction::Sum, ReduceMethod::Cub);
            enqueueTotal(lane);
        });
        for (std::size_t index = 1; index < m_used; ++index)
            m_lanes[index].slice.before = m_lanes[index - 1].slice.before + m_output.data()[index - 1];
    }

    void merge() {
        if (reduces())
            m_work.serial({m_output.data(), m_used}, &m_reduced, {});
    }

    std::vector<int> m_gpus;
    ArrayWork m_work;
    Floats m_input;
    std::vector<Lane> m_lanes;
    std::size_t m_used = 0;
    cuda::PinnedBuffer<float> m_output;
    float m_reduced = 0;
};

} // namespace

std::unique_ptr<ArrayImplementation> makeGpuArrayPrimitive(const std::vector<int>& gpus, ArrayWork work) {
    return std::make_unique<GpuArrayPrimitive>(gpus, std::move(work));
}

} // namespace framerace::primitives
