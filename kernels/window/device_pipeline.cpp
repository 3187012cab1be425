// One host thread drives every device. A running kernel cannot be stopped, and one that drives a display must
// not run long, so the tiles go in slices of a few hundredths of a second. On a fast GPU, one slice is a
// frame.

#include "kernels/core/error.h"
#include "kernels/window/device.h"

#include <chrono>

namespace framerace::window {

namespace {

constexpr double sliceSeconds = 0.03;
/// With this many tiles in a slice, its hits can be counted in 32 bits.
constexpr int maxSliceTiles = 1 << 20;
constexpr std::size_t initialHits = 1 << 16;
constexpr std::size_t initialHitsPerWorker = 256;
/// For the tables of all workers, if those do not fit on the chip.
constexpr std::size_t maxTableBytes = std::size_t{256} << 20;

class DevicePipeline final : public Pipeline {
public:
    explicit DevicePipeline(std::vector<std::unique_ptr<Device>> devices) {
        for (auto& device : devices)
            m_lanes.push_back({std::move(device)});
    }

    void startUpload() override {
        forEachLane([](Lane& lane) { lane.device->upload(); });
    }

    void finishUpload() override {
        forEachLane([](Lane& lane) { lane.device->wait(); });
    }

    std::vector<Detection> findObjects(const std::stop_token& stop) override {
        m_hits.clear();
        m_traffic.downloaded = 0;
        forEachLane([&](Lane& lane) {
            throwIfStopped(stop);
            if (m_tiles > 0)
                lane.device->integrate();
            else
                lane.device->wait();
        });
        for (int first = 0; first < m_tiles;) {
            const int count = std::min(m_sliceTiles, m_tiles - first);
            const auto start = std::chrono::steady_clock::now();
            scan(first, count, stop);
            pace(count, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
            first += count;
        }
        return objectsOf(search(), m_hits, stop);
    }

    Traffic traffic() const override { return m_traffic; }

private:
    struct Lane {
        std::unique_ptr<Device> device;
        int workers = 0;
        std::size_t room = initialHits;
        Slice slice;
    };

    void plan() override {
        std::size_t fastBytes = SIZE_MAX;
        for (const Lane& lane : m_lanes)
            fastBytes = std::min(fastBytes, lane.device->fastBytes());
        const Tiling tiling = makeDeviceTiling(search(), fastBytes);
        const std::size_t tableBytes = tiling.layout.words * sizeof(std::uint32_t);
        const bool onChip = tableBytes <= fastBytes;
        m_tiles = tiling.tiles;
        m_round = 0;
        m_leastSliceTiles = 0;
        forEachLane([&](Lane& lane) {
            const int resident = lane.device->plan(tiling, search().image, onChip);
            lane.workers = search().params.workers > 0 ? search().params.workers : resident;
            lane.workers = std::clamp(m_tiles, 1, lane.workers);
            if (!onChip)
                lane.workers = std::clamp(static_cast<int>(maxTableBytes / tableBytes), 1, lane.workers);
            lane.room = std::max(lane.room, lane.workers * initialHitsPerWorker);
            m_round += lane.workers;
            m_leastSliceTiles += std::min(lane.workers, resident);
        });
        m_sliceTiles = m_leastSliceTiles;
    }

    void setImage(const ImageView& image) override {
        forEachLane([&](Lane& lane) {
            lane.device->reserve(lane.workers, lane.room);
            lane.device->setImage(image);
        });
        m_traffic.uploaded = m_lanes.size() * image.rowBytes() * image.height;
    }

    /// Each device takes an equal share.
    void scan(int first, int count, const std::stop_token& stop) {
        const Params& params = search().params;
        const auto lanes = static_cast<int>(m_lanes.size());
        forEachLane([&](Lane& lane) {
            throwIfStopped(stop);
            const auto index = static_cast<int>(&lane - m_lanes.data());
            const int share = firstOfShare(count, index, lanes);
            lane.slice = {.firstTile = first + share,
                          .tiles = firstOfShare(count, index + 1, lanes) - share,
                          .workers = lane.workers,
                          .dynamic = params.balancing == Balancing::Dynamic ? 1 : 0,
                          .atomic = params.output == HitBuffer::Atomic ? 1 : 0,
                          .neededVotes = search().ensemble.votesFor(params.threshold)};
            launch(lane);
        });
        forEachLane([&](Lane& lane) { collect(lane, stop); });
    }

    static int partsOf(const Lane& lane) { return lane.slice.atomic != 0 ? 1 : lane.workers; }

    static void launch(Lane& lane) {
        lane.slice.capacity =
            static_cast<unsigned>(std::min<std::size_t>(lane.room / partsOf(lane), UINT32_MAX));
        lane.device->scan(lane.slice);
    }

    /// If some hits did not fit, the buffer grows and the slice is scanned again.
    void collect(Lane& lane, const std::stop_token& stop) {
        for (;; launch(lane)) {
            const Tally tally = lane.device->tally();
            m_traffic.downloaded += sizeof tally;
            const std::size_t longest = lane.slice.atomic != 0 ? tally.hits : tally.largestPart;
            if (m_hits.size() + tally.hits > m_hits.capacity())
                requireRoomForHits(m_hits.size() + tally.hits);
            if (longest <= lane.slice.capacity) {
                m_hits.resize(m_hits.size() + tally.hits);
                if (tally.hits > 0)
                    lane.device->fetch(std::span(m_hits).last(tally.hits));
                m_traffic.downloaded += tally.hits * sizeof(Hit);
                return;
            }
            throwIfStopped(stop);
            lane.device->reserve(lane.workers, 2 * longest * partsOf(lane));
            lane.room = 2 * longest * partsOf(lane);
        }
    }

    /// Whole rounds of the workers, so that slicing does not unbalance them.
    void pace(int tiles, double seconds) {
        if (seconds < 2 * sliceSeconds && (tiles < m_sliceTiles || seconds > sliceSeconds / 2))
            return;
        const auto fitting =
            static_cast<int>(std::min<double>(tiles * sliceSeconds / seconds, maxSliceTiles));
        m_sliceTiles =
            fitting >= m_round ? fitting / m_round * m_round : std::max(fitting, m_leastSliceTiles);
    }

    /// After an exception, no device is still busy or reads the caller's image.
    template <typename Action>
    void forEachLane(const Action& action) {
        try {
            for (Lane& lane : m_lanes)
                action(lane);
        } catch (...) {
            for (const Lane& lane : m_lanes) {
                try {
                    lane.device->wait();
                } catch (const UnavailableError&) { // The first error is the one to report.
                }
            }
            throw;
        }
    }

    std::vector<Lane> m_lanes;
    int m_tiles = 0;
    int m_round = 0; ///< The workers of all devices.
    int m_leastSliceTiles = 0;
    int m_sliceTiles = 0;
    std::vector<Hit> m_hits;
    Traffic m_traffic;
};

} // namespace

std::unique_ptr<Pipeline> makeDevicePipeline(std::vector<std::unique_ptr<Device>> devices) {
    return std::make_unique<DevicePipeline>(std::move(devices));
}

} // namespace framerace::window
