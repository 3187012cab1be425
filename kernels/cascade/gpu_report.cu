// The kernels after the scan. Only now are the marks of whole rows known, and so which hits count.
//
// For a photo's thousand or so hits, the host would take 0.1 ms to find the clusters. Here
// threads compare all pairs, join the linked ones in a union-find forest, and add up each tree.

#include "kernels/canny/components.h"
#include "kernels/cascade/gpu_kernels.h"
#include "kernels/cuda/launch.cuh"

namespace framerace::cascade {

namespace {

constexpr int threads = 256;
constexpr int reportThreads = 1024;
constexpr int reportBlocks = 8;
/// With so few threads, a large GPU runs a block for each of a photo's hits at once.
constexpr int linkThreads = 192;
constexpr int linkBlocks = 2048;

__device__ void takeOver() {
    cuda::awaitPreviousKernel();
    cuda::admitNextKernel();
}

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

/// Makes each hit a cluster of its own.
__global__ void __launch_bounds__(threads) placeHits(ScanWork work, ReportWork report) {
    constexpr Box linkedToNothing{0, 0, -(1 << 24), -(1 << 24)};
    takeOver();
    const unsigned index = blockIdx.x * threads + threadIdx.x;
    if (index >= clusteredHits(work, report))
        return;
    const Hit hit = work.hits[index];
    const GpuSweep& sweep = work.sweeps[hit.sweep];
    const Box box = isSkipped(work, hit) ? linkedToNothing : sweep.placement.boxAt(hit.column, hit.row);
    report.boxes[index] = box;
    report.sums[index] = {box.x, box.y, box.width, box.height, hit.score, 1, sweep.cascade};
    report.parents[nodeOf(index)] = nodeOf(index);
}

/// A block takes a hit, and its threads the hits before that one.
__global__ void __launch_bounds__(linkThreads) linkHits(ScanWork work, ReportWork report) {
    __shared__ unsigned firstLink;
    takeOver();
    const canny::Forest forest{report.parents};
    const unsigned count = clusteredHits(work, report);
    for (unsigned index = blockIdx.x; index < count; index += linkBlocks) {
        const Box box = report.boxes[index];
        const int cascade = report.sums[index].cascade;
        // Searching apart from joining makes a warp's threads wait for the forest together.
        const auto nextLink = [&](unsigned other) {
            while (other < index &&
                   !(areLinked(box, report.boxes[other]) && report.sums[other].cascade == cascade))
                other += linkThreads;
            return other;
        };
        // With each hit under its first link, most other links find one root and have nothing to fight over.
        if (threadIdx.x == 0)
            firstLink = index;
        unsigned other = nextLink(threadIdx.x);
        __syncthreads();
        if (other < index)
            atomicMin(&firstLink, other);
        __syncthreads();
        if (threadIdx.x == 0 && firstLink < index)
            forest.join(nodeOf(index), nodeOf(firstLink));
        __syncthreads();
        for (; other < index; other = nextLink(other + linkThreads))
            forest.join(nodeOf(index), nodeOf(other));
    }
}

__device__ void addTo(std::int64_t& sum, std::int64_t value) {
    atomicAdd(reinterpret_cast<unsigned long long*>(&sum), value);
}

/// An atomic maximum in one step. As integers, the bits of positive doubles keep their order, and those of
/// negative ones reverse it.
__device__ void raiseTo(double& best, double score) {
    const long long bits = __double_as_longlong(score);
    if (bits >= 0)
        atomicMax(reinterpret_cast<long long*>(&best), bits);
    else
        atomicMin(reinterpret_cast<unsigned long long*>(&best), bits);
}

/// The work of one block.
__device__ void reportClusters(const ReportWork& report, unsigned hits) {
    __shared__ unsigned reported;
    if (threadIdx.x == 0)
        reported = 0;
    for (unsigned index = threadIdx.x; index < hits; index += reportThreads) {
        const unsigned root = canny::Forest{report.parents}.root(nodeOf(index)) - nodeOf(0);
        if (root == index)
            continue;
        const Cluster own = report.sums[index];
        Cluster& sum = report.sums[root];
        addTo(sum.x, own.x);
        addTo(sum.y, own.y);
        addTo(sum.width, own.width);
        addTo(sum.height, own.height);
        atomicAdd(&sum.count, 1);
        raiseTo(sum.score, own.score);
    }
    __syncthreads();
    for (unsigned index = threadIdx.x; index < hits; index += reportThreads)
        if (const Cluster sum = report.sums[index]; sum.count > 1)
            report.clusters[atomicAdd(&reported, 1)] = sum;
    __syncthreads();
    if (threadIdx.x == 0)
        *report.counts = {.clusters = reported};
}

__global__ void __launch_bounds__(reportThreads) reportFindings(ScanWork work, ReportWork report) {
    cuda::awaitPreviousKernel();
    if (const unsigned hits = clusteredHits(work, report); hits > 0) {
        if (blockIdx.x == 0)
            reportClusters(report, hits);
        return;
    }
    const std::size_t thread = blockIdx.x * reportThreads + threadIdx.x;
    if (thread == 0)
        *report.counts = {.hits = work.state->hits};
    const std::size_t count = usableHits(work);
    for (std::size_t index = thread; index < count; index += reportBlocks * reportThreads) {
        Hit hit = work.hits[index];
        hit.sweep = isSkipped(work, hit) ? skippedHit : work.sweeps[hit.sweep].index;
        report.hits[index] = hit;
    }
}

} // namespace

void launchReport(const ScanWork& work, const ReportWork& report, cudaStream_t stream) {
    if (report.parents != nullptr) {
        cuda::launchChained("placing candidates", placeHits, {maxClusteredHits / threads, threads}, stream,
                            work, report);
        cuda::launchChained("clustering candidates", linkHits, {linkBlocks, linkThreads}, stream, work,
                            report);
    }
    cuda::launchChained("reporting candidates", reportFindings, {reportBlocks, reportThreads}, stream, work,
                        report);
}

} // namespace framerace::cascade
