#include "kernels/opencl/runtime.h"
#include "kernels/window/device.h"
#include "kernels/window/opencl_source.h"

#include <fmt/format.h>

namespace framerace::window {

namespace {

static_assert(sizeof(TileScale) == 44 && sizeof(TileStump) == 80 && sizeof(TileLayout) == 64 &&
                  sizeof(Hit) == 12 && sizeof(Slice) == 28 && sizeof(Tally) == 12,
              "scan.cl has the same structures");

/// What the scan, and the driver on its behalf, keep in local memory besides the table.
constexpr std::size_t ownLocalBytes = 256;
/// OpenCL cannot tell how many work-groups a compute unit holds. Any more than that only wait their turn.
constexpr int groupsPerGpuUnit = 7;

class OpenClDevice final : public Device {
public:
    explicit OpenClDevice(const opencl::DeviceInfo& info) : m_info(info), m_queue(info.index) {}

    std::size_t fastBytes() const override {
        return std::max(m_info.localBytes, ownLocalBytes) - ownLocalBytes;
    }

    int plan(const Tiling& tiling, Size image, bool onChip) override {
        if (!m_kernels || m_onChip != onChip) {
            m_kernels.reset();
            const opencl::Program program(
                m_info.index, scanSource,
                fmt::format("-DON_CHIP={:d} -DSPACING={}", onChip, isCpu() ? 1 : threadsPerRow));
            m_kernels = Kernels{{program, "sumColumns"},
                                {program, "sumRows"},
                                {program, "scanTiles"},
                                {program, "joinParts"}};
            m_onChip = onChip;
        }
        m_layout = tiling.layout;
        m_sums.reserve(m_queue, primitives::integralEntries(image) * sizeof(std::uint32_t));
        m_squares.reserve(m_queue, primitives::integralEntries(image) * sizeof(std::uint64_t));
        m_tally.reserve(m_queue, sizeof(Tally));
        m_stumps.assign(m_queue, std::as_bytes(std::span(tiling.stumps)));
        m_scales.assign(m_queue, std::as_bytes(std::span(tiling.scales)));
        return m_info.computeUnits * (isCpu() ? 1 : groupsPerGpuUnit);
    }

    void reserve(int workers, std::size_t hits) override {
        m_tables.reserve(m_queue, m_onChip ? 0 : workers * tableBytes());
        m_counts.reserve(m_queue, workers * sizeof(unsigned));
        m_parts.reserve(m_queue, hits * sizeof(Hit));
        m_list.reserve(m_queue, hits * sizeof(Hit));
    }

    void setImage(const ImageView& image) override {
        m_image = image;
        m_pixels.reserve(m_queue, image.rowBytes() * image.height);
    }

    void upload() override { m_queue.write(m_pixels, m_image); }

    void integrate() override {
        const int columnItems = std::min(32, m_kernels->sumColumns.maxItems());
        m_queue.launch(m_kernels->sumColumns, divUp(m_image.width + 1, columnItems), columnItems, m_pixels,
                       m_image.width, m_image.height, m_image.channels, m_sums, m_squares, pitch());
        const int rowItems = itemsFor(m_kernels->sumRows);
        m_queue.launch(m_kernels->sumRows, m_image.height, rowItems, m_image.width, m_sums, m_squares,
                       pitch(), opencl::Local{rowItems * sizeof(std::uint32_t)},
                       opencl::Local{rowItems * sizeof(std::uint64_t)});
    }

    void scan(const Slice& slice) override {
        const auto launchWith = [&](const auto& tables) {
            m_queue.launch(m_kernels->scanTiles, slice.workers, itemsFor(m_kernels->scanTiles), m_layout,
                           slice, m_sums, m_squares, pitch(), m_image.width, m_image.height, m_stumps,
                           m_scales, tables, m_tally, m_counts, m_parts, m_list);
        };
        m_queue.zero(m_tally);
        if (m_onChip)
            launchWith(opencl::Local{tableBytes()});
        else
            launchWith(m_tables);
        if (slice.atomic == 0)
            m_queue.launch(m_kernels->joinParts, slice.workers, itemsFor(m_kernels->joinParts), slice,
                           m_tally, m_counts, m_parts, m_list);
    }

    Tally tally() override {
        Tally result;
        m_queue.read(m_tally, std::as_writable_bytes(std::span(&result, 1)));
        return result;
    }

    void fetch(std::span<Hit> hits) override { m_queue.read(m_list, std::as_writable_bytes(hits)); }
    void wait() override { m_queue.finish(); }

private:
    struct Kernels {
        opencl::Kernel sumColumns;
        opencl::Kernel sumRows;
        opencl::Kernel scanTiles;
        opencl::Kernel joinParts;
    };

    bool isCpu() const { return m_info.type == opencl::DeviceType::Cpu; }
    int pitch() const { return static_cast<int>(primitives::integralPitch(m_image.width)); }
    std::size_t tableBytes() const { return m_layout.words * sizeof(std::uint32_t); }
    /// The kernels work with groups of any size. A CPU gains nothing from more than one item.
    int itemsFor(const opencl::Kernel& kernel) const {
        return isCpu() ? 1 : std::min(workerThreads, kernel.maxItems());
    }

    opencl::DeviceInfo m_info;
    opencl::Queue m_queue;
    std::optional<Kernels> m_kernels;
    bool m_onChip = true;
    ImageView m_image;
    TileLayout m_layout;
    opencl::Buffer m_pixels;
    opencl::Buffer m_sums;
    opencl::Buffer m_squares;
    opencl::Buffer m_stumps;
    opencl::Buffer m_scales;
    opencl::Buffer m_tables;
    opencl::Buffer m_tally;
    opencl::Buffer m_counts;
    opencl::Buffer m_parts;
    opencl::Buffer m_list;
};

} // namespace

std::unique_ptr<Device> makeOpenClDevice(const opencl::DeviceInfo& device) {
    return std::make_unique<OpenClDevice>(device);
}

} // namespace framerace::window
