#pragma once

#include "kernels/cascade/gpu_edges.h"
#include "kernels/cascade/gpu_kernels.h"
#include "kernels/cascade/scanner.h"
#include "kernels/primitives/gpu.h"

namespace framerace::cascade {

/// One entry of a GPU set, with its stream and buffers. Its device must be current for every call.
class GpuWorker {
public:
    explicit GpuWorker(int device);

    int device() const { return m_device; }
    /// False if the plan has no sweep for it. Such a worker needs no other call.
    bool hasWork() const { return !m_schedule.sweeps.empty(); }

    void setPlan(const Plan& plan, const std::vector<int>& owners, int worker);
    void setImage(const ImageView& image);

    // These only put work on the stream.
    void upload();
    void begin();
    void scan(int batch);

    bool isIdle() const;
    void wait() const { m_stream.synchronize(); }
    /// Makes the running scan pass over its remaining tiles, and waits. Never throws, and any device may be
    /// current.
    void abandon() const;

    /// Once a scan is done, appends its findings. If they did not fit, makes room for them and returns false.
    bool takeFindings(Findings& found);
    /// What the last scan wrote to the host.
    std::size_t reportedBytes() const;

private:
    template <typename T>
    void upload(cuda::DeviceBuffer<T>& buffer, const std::vector<T>& values);
    GpuCode upload(cuda::DeviceBuffer<uint4>& buffer, const GpuProgram& source);
    void reserveHits(std::size_t count);
    void makeWholeTables(const ImageView& gray);

    int m_device;
    cuda::Stream m_stream;
    cuda::Stream m_interrupts;

    const Plan* m_plan = nullptr;
    GpuSchedule m_schedule;
    std::vector<cuda::DeviceBuffer<uint4>> m_programs;
    cuda::DeviceBuffer<Tap> m_taps;
    cuda::DeviceBuffer<GpuLevel> m_levels;
    cuda::DeviceBuffer<int> m_firstBlockOfLevel;
    cuda::DeviceBuffer<GpuSweep> m_sweeps;
    cuda::DeviceBuffer<int> m_firstBlockOfSweep;

    ImageView m_image; ///< On the host.
    cuda::DeviceBuffer<std::uint8_t> m_uploaded;
    cuda::DeviceBuffer<std::uint8_t> m_converted;
    cuda::DeviceBuffer<std::uint32_t> m_histogram;
    ImageView m_gray; ///< In one of these two.
    cuda::DeviceBuffer<std::uint8_t> m_atlas;

    primitives::GpuIntegral m_integral;
    GpuEdges m_edges;
    cuda::DeviceBuffer<std::uint32_t> m_edgeSums;
    cuda::DeviceBuffer<std::uint32_t> m_sums; ///< Then the tilted table.
    cuda::DeviceBuffer<std::uint64_t> m_squares;

    cuda::DeviceBuffer<std::uint32_t> m_marks;
    cuda::DeviceBuffer<ScanState> m_state;
    cuda::DeviceBuffer<Hit> m_hits;
    std::size_t m_hitCapacity = 0;
    cuda::DeviceBuffer<Box> m_boxes;
    cuda::DeviceBuffer<Cluster> m_clusters;
    cuda::DeviceBuffer<std::uint32_t> m_parents;
    cuda::PinnedBuffer<Hit> m_reportedHits;
    cuda::PinnedBuffer<Cluster> m_reportedClusters;
    cuda::PinnedBuffer<ReportCounts> m_reportedCounts;
    cuda::PinnedBuffer<unsigned> m_one; ///< Copied to ScanState::cancelled.
};

} // namespace framerace::cascade
