#include "kernels/primitives/gpu.h"
#include "kernels/window/cuda_scan.h"

namespace framerace::window {

namespace {

class CudaDevice final : public Device {
public:
    explicit CudaDevice(int index) : m_info(cuda::device(index)) {}

    std::size_t fastBytes() const override { return m_info.sharedBytesPerBlock - scanOwnSharedBytes; }

    int plan(const Tiling& tiling, Size image, bool onChip) override {
        const cuda::DeviceGuard guard(m_info.index);
        m_onChip = onChip;
        m_layout = tiling.layout;
        m_stumps.reserve(tiling.stumps.size());
        m_scales.reserve(tiling.scales.size());
        m_sums.reserve(primitives::integralEntries(image));
        m_squares.reserve(primitives::integralEntries(image));
        m_integral.reserve(image);
        m_tally.reserve(1);
        m_fetchedTally.reserve(1);
        cuda::copyAsync(m_stumps.data(), tiling.stumps.data(), tiling.stumps.size(), m_stream);
        cuda::copyAsync(m_scales.data(), tiling.scales.data(), tiling.scales.size(), m_stream);
        m_stream.synchronize();
        return m_info.multiprocessors *
               configureScan(fastBytes(), onChip ? m_layout.words * sizeof(std::uint32_t) : 0);
    }

    void reserve(int workers, std::size_t hits) override {
        const cuda::DeviceGuard guard(m_info.index);
        m_tables.reserve(m_onChip ? 0 : static_cast<std::size_t>(workers) * m_layout.words);
        m_counts.reserve(workers);
        m_parts.reserve(hits);
        m_list.reserve(hits);
    }

    void setImage(const ImageView& image) override {
        const cuda::DeviceGuard guard(m_info.index);
        m_image = image;
        m_uploaded.reserve(image.rowBytes() * image.height);
        m_gray.reserve(image.channels > 1 ? image.size().area() : 0);
    }

    void upload() override {
        const cuda::DeviceGuard guard(m_info.index);
        cuda::uploadAsync(m_uploaded.data(), m_image, m_stream);
    }

    void integrate() override {
        const cuda::DeviceGuard guard(m_info.index);
        ImageView gray{m_uploaded.data(), m_image.width, m_image.height, m_image.channels,
                       m_image.rowBytes()};
        if (gray.channels > 1) {
            primitives::enqueueGray(gray, m_gray.data(), gray.width, m_stream.get());
            gray = {m_gray.data(), gray.width, gray.height, 1, static_cast<std::size_t>(gray.width)};
        }
        m_integral.enqueueSums(gray, m_sums.data(), pitch(), m_stream.get());
        m_integral.enqueueSquares(gray, m_squares.data(), pitch(), m_stream.get());
    }

    void scan(const Slice& slice) override {
        const cuda::DeviceGuard guard(m_info.index);
        cuda::check(cudaMemsetAsync(m_tally.data(), 0, sizeof(Tally), m_stream.get()), "starting a scan");
        launchScan({.layout = m_layout,
                    .integrals = {m_sums.data(), m_squares.data(), pitch(), m_image.size()},
                    .stumps = m_stumps.data(),
                    .scales = m_scales.data(),
                    .tables = m_onChip ? nullptr : m_tables.data(),
                    .tally = m_tally.data(),
                    .counts = m_counts.data(),
                    .parts = m_parts.data(),
                    .list = m_list.data()},
                   slice, m_stream.get());
        cuda::copyAsync(m_fetchedTally.data(), m_tally.data(), 1, m_stream);
    }

    Tally tally() override {
        wait();
        return *m_fetchedTally.data();
    }

    void fetch(std::span<Hit> hits) override {
        const cuda::DeviceGuard guard(m_info.index);
        cuda::copyAsync(hits.data(), m_list.data(), hits.size(), m_stream);
        m_stream.synchronize();
    }

    void wait() override {
        const cuda::DeviceGuard guard(m_info.index);
        m_stream.synchronize();
    }

private:
    int pitch() const { return static_cast<int>(primitives::integralPitch(m_image.width)); }

    const cuda::DeviceInfo& m_info;
    cuda::Stream m_stream;
    ImageView m_image;
    TileLayout m_layout;
    bool m_onChip = true;
    primitives::GpuIntegral m_integral;
    cuda::DeviceBuffer<std::uint8_t> m_uploaded;
    cuda::DeviceBuffer<std::uint8_t> m_gray;
    cuda::DeviceBuffer<std::uint32_t> m_sums;
    cuda::DeviceBuffer<std::uint64_t> m_squares;
    cuda::DeviceBuffer<TileStump> m_stumps;
    cuda::DeviceBuffer<TileScale> m_scales;
    cuda::DeviceBuffer<std::uint32_t> m_tables;
    cuda::DeviceBuffer<Tally> m_tally;
    cuda::PinnedBuffer<Tally> m_fetchedTally;
    cuda::DeviceBuffer<unsigned> m_counts;
    cuda::DeviceBuffer<Hit> m_parts;
    cuda::DeviceBuffer<Hit> m_list;
};

} // namespace

std::unique_ptr<Device> makeCudaDevice(int index) {
    const cuda::DeviceGuard guard(index);
    return std::make_unique<CudaDevice>(index);
}

} // namespace framerace::window
