// The kernels after the scan. Only now are the marks of whole rows known, and so which hits count.
//
// For a photo's thousand or so hits, the host would take 0.1 ms to find the clusters. Here
// threads compare all pairs and join the linked ones in a union-find forest.

#include "kernels/canny/components.h"
#include "kernels/cascade/gpu_kernels.h"
#include "kernels/cuda/runtime.h"

namespace framerace::cascade {

namespace {

constexpr int threads = 256;
constexpr int reportBlocks = 32;
constexpr int linkBlocks = 1024;

/// 0 if the host has no use for them.
__device__ std::size_t usableHits(const ScanWork& work) {
    const ScanState state = *work.state;
    return state.hits > work.hitCapacity || state.cancelled != 0 ? 0 : state.hits;
}

__device__ unsigned clusteredHits(const ScanWork& work, const ReportWork& report) {
    const std::size_t hits = usableHits(work);
    return report.parents != nullptr && hits <= maxClusteredHits ? hits : 0;
}

__device__ bool isSkipped(const ScanWork& work, const Hit& hit) {
    const GpuSweep& sweep = work.sweeps[hit.sweep];
    return cascade::isSkipped(
        work.marks + sweep.marks + static_cast<std::size_t>(hit.row) * sweep.tilesAcross, hit.column);
}

/// The forest keeps its first node for itself.
__device__ canny::Node nodeOf(unsigned hit) {
    return hit + 1;
}

__global__ void __launch_bounds__(threads) placeHits(ScanWork work, ReportWork report) {
    constexpr Box linkedToNothing{0, 0, -(1 << 24), -(1 << 24)};
    const unsigned index = blockIdx.x * threads + threadIdx.x;
    if (index >= clusteredHits(work, report))
        return;
    const Hit& hit = work.hits[index];
    report.boxes[index] =
        isSkipped(work, hit) ? linkedToNothing : work.sweeps[hit.sweep].placement.boxAt(hit.column, hit.row);
    report.parents[nodeOf(index)] = nodeOf(index);
}

/// A block takes a hit, and its threads the hits before that one.
__global__ void __launch_bounds__(threads) linkHits(ScanWork work, ReportWork report) {
    const auto cascadeOf = [&](unsigned hit) { return work.sweeps[work.hits[hit].sweep].cascade; };
    const unsigned count = clusteredHits(work, report);
    for (unsigned index = blockIdx.x; index < count; index += linkBlocks) {
        const Box box = report.boxes[index];
        // Each thread first looks for its next link, so that a warp's threads wait for the forest together.
        for (unsigned other = threadIdx.x; other < index; other += threads) {
            while (other < index && !areLinked(box, report.boxes[other]))
                other += threads;
            if (other < index && cascadeOf(other) == cascadeOf(index))
                canny::Forest{report.parents}.join(nodeOf(index), nodeOf(other));
        }
    }
}

__global__ void __launch_bounds__(threads) reportHits(ScanWork work, ReportWork report) {
    const std::size_t thread = blockIdx.x * threads + threadIdx.x;
    if (thread == 0)
        *report.count = work.state->hits;
    const std::size_t count = usableHits(work);
    const bool clustered = clusteredHits(work, report) > 0;
    for (std::size_t index = thread; index < count; index += reportBlocks * threads) {
        Hit hit = work.hits[index];
        hit.sweep = isSkipped(work, hit) ? skippedHit : work.sweeps[hit.sweep].index;
        if (clustered)
            hit.cluster = static_cast<int>(canny::Forest{report.parents}.root(nodeOf(index)));
        report.hits[index] = hit;
    }
}

} // namespace

void launchReport(const ScanWork& work, const ReportWork& report, cudaStream_t stream) {
    if (report.parents != nullptr) {
        placeHits<<<maxClusteredHits / threads, threads, 0, stream>>>(work, report);
        cuda::checkLaunch("placing candidates");
        linkHits<<<linkBlocks, threads, 0, stream>>>(work, report);
        cuda::checkLaunch("clustering candidates");
    }
    reportHits<<<reportBlocks, threads, 0, stream>>>(work, report);
    cuda::checkLaunch("reporting candidates");
}

} // namespace framerace::cascade
