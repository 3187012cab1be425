#pragma once

// What CUDA and OpenCL each supply. The pipeline that drives them is the same.

#include "kernels/window/tiling.h"

namespace framerace::window {

/// Threads of a worker.
constexpr int workerThreads = deviceTileRows * threadsPerRow;

/// One launch. Only 32-bit members: scan.cl reads it too.
struct Slice {
    int firstTile = 0;
    int tiles = 0;
    int workers = 0;
    int dynamic = 0;
    int atomic = 0;
    int neededVotes = 0;
    unsigned capacity = 0; ///< Of each worker's part, or of the one list.
};

/// Zeroed before each launch.
struct Tally {
    unsigned takenTiles = 0;
    unsigned hits = 0;
    unsigned largestPart = 0; ///< Counts what did not fit too. 0 for the one list.
};

/// Calls put work in a queue, unless they say that they wait.
class Device {
public:
    virtual ~Device() = default;

    /// The on-chip memory that a worker may have.
    virtual std::size_t fastBytes() const = 0;
    /// Waits. Returns how many workers can run at once.
    virtual int plan(const Tiling& tiling, Size image, bool onChip) = 0;
    /// Makes room for so many hits in all, and for the workers' tables unless those are on the chip.
    virtual void reserve(int workers, std::size_t hits) = 0;
    virtual void setImage(const ImageView& image) = 0;

    virtual void upload() = 0;
    virtual void integrate() = 0;
    /// Scans, and joins the parts if there are any.
    virtual void scan(const Slice& slice) = 0;
    /// These wait for the scan.
    virtual Tally tally() = 0;
    virtual void fetch(std::span<Hit> hits) = 0;
    virtual void wait() = 0;
};

std::unique_ptr<Device> makeCudaDevice(int index);
std::unique_ptr<Device> makeOpenClDevice(const opencl::DeviceInfo& device);
std::unique_ptr<Pipeline> makeDevicePipeline(std::vector<std::unique_ptr<Device>> devices);

} // namespace framerace::window
