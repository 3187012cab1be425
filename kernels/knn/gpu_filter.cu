// The filters, which turn a stage of references into a short list of candidates for each query.

#include "kernels/cuda/runtime.h"
#include "kernels/knn/gpu_block.cuh"
#include "kernels/knn/gpu_exact_filter.h"
#include "kernels/knn/gpu_kernels.h"
#include "kernels/knn/gpu_packing.h"
#include "kernels/knn/gpu_tensor_filter.h"

#include <cuda_fp16.h>

namespace framerace::knn::gpu {

namespace {

/// A block packs one fragment of rows.
template <bool Queries>
__global__ void __launch_bounds__(maxPackWarps * 32) pack(const Tile tile, const Chunk chunk) {
    __shared__ double norms[maxPackWarps][16];
    const int lane = threadIdx.x % 32;
    const int warp = threadIdx.x / 32;
    const int warps = blockDim.x / 32;
    auto [upperNorm, lowerNorm] = packSteps<__half, Queries>(tile, chunk, blockIdx.x, lane, warp, warps);
    for (int offset = 1; offset <= 2; offset *= 2) {
        upperNorm += __shfl_xor_sync(~0U, upperNorm, offset);
        lowerNorm += __shfl_xor_sync(~0U, lowerNorm, offset);
    }
    if (lane % 4 == 0) {
        norms[warp][lane / 4] = upperNorm;
        norms[warp][lane / 4 + 8] = lowerNorm;
    }
    __syncthreads();
    if (threadIdx.x >= 16)
        return;
    double norm = 0;
    for (int part = 0; part < warps; ++part)
        norm += norms[part][threadIdx.x];
    finishRow<Queries>(tile, chunk, blockIdx.x * 16 + threadIdx.x, norm);
}

template <bool Queries>
void launchPack(const Tile& tile, const Chunk& chunk, int rows, cudaStream_t stream) {
    const int warps = packWarpsFor(tile.dimensions);
    pack<Queries><<<divUp(rows, panelRows) * fragmentsPerPanel, warps * 32, 0, stream>>>(tile, chunk);
    cuda::checkLaunch("converting rows to half precision");
}

constexpr int ringSlots = 4;
constexpr int filterSharedBytes = 2 * ringSlots * sliceVectors * sizeof(uint4);

/// A block takes one panel of queries through a run of the stage's panels.
__global__ void __launch_bounds__(filterThreads, 2)
    filterByTensors(const Tile tile, const Chunk chunk, const Stage stage) {
    extern __shared__ uint4 ring[];
    uint4* const queryRing = ring;
    uint4* const referenceRing = ring + ringSlots * sliceVectors;
    const FilterPlace place(stage, blockIdx.x, blockIdx.y, gridDim.y, threadIdx.x);
    const int panels = place.panels;
    const int slices = slicesOf(tile.dimensions);
    const bool queriesStay = slices <= ringSlots;

    const uint4* queries = chunk.halves + std::size_t{blockIdx.x} * slices * sliceVectors + threadIdx.x;
    const uint4* references =
        tile.halves + static_cast<std::size_t>(place.firstPanel) * slices * sliceVectors + threadIdx.x;
    int fetched = 0;
    int fetchedSlice = 0;
    const auto copySlice = [&](uint4* toRing, const uint4* from) {
#pragma unroll
        for (int i = 0; i < sliceVectors; i += filterThreads)
            cuda::copy16(toRing + fetched % ringSlots * sliceVectors + threadIdx.x + i, from + i);
    };
    const auto fetch = [&] {
        if (fetched < panels * slices) {
            copySlice(referenceRing, references);
            if (!queriesStay || fetched < slices)
                copySlice(queryRing, queries + static_cast<std::size_t>(fetchedSlice) * sliceVectors);
        }
        cuda::commitCopies();
        references += sliceVectors;
        ++fetched;
        fetchedSlice = fetchedSlice + 1 == slices ? 0 : fetchedSlice + 1;
    };
    for (int slot = 0; slot < ringSlots - 1; ++slot)
        fetch();

    Terms terms;
    terms.loadQueries(chunk, place);
    terms.loadReferences(tile, place, 0);

    unsigned hits[maxHits];
    int hitCount = 0;
    for (int panel = 0; panel < panels; ++panel) {
        Scores scores;
        terms.start(scores);
        terms.loadReferences(tile, place, min(panel + 1, panels - 1));

#pragma unroll 1
        for (int slice = 0; slice < slices; ++slice) {
            cuda::awaitCopies<ringSlots - 2>();
            __syncthreads();
            const int slot = (fetched + 1) % ringSlots;
            multiplySlice<DeviceWarp>(
                scores, queryRing + (queriesStay ? slice : slot) * sliceVectors + place.queryOperand,
                referenceRing + slot * sliceVectors + place.referenceOperand);
            fetch();
        }

        noteHits(scores, panel, hits, hitCount);
        if (__any_sync(~0U, couldOverflow(hitCount)) || panel == panels - 1) {
            listHits(chunk, stage.capacity, hits, hitCount, place);
            hitCount = 0;
        }
    }
}

__global__ void __launch_bounds__(exactThreads, 3)
    filterExactly(const Tile tile, const Chunk chunk, const Stage stage) {
    __shared__ GroupTile queries;
    __shared__ GroupTile references;
    const ExactFilter filter(tile, chunk, stage, threadIdx.x);
    for (int index = blockIdx.x; index < filter.tasks(); index += gridDim.x) {
        const ExactTask task = filter.task(index);
        Totals totals = {};
        for (int base = 0; base < groupsOf(tile.dimensions); base += exactGroups) {
            __syncthreads();
            filter.load(task, base, queries, references);
            __syncthreads();
            filter.add(totals, base, queries, references);
        }
        filter.list(task, totals);
    }
}

} // namespace

void configureFilter() {
    cuda::check(
        cudaFuncSetAttribute(filterByTensors, cudaFuncAttributeMaxDynamicSharedMemorySize, filterSharedBytes),
        "reserving shared memory");
}

void packReferences(const Tile& tile, cudaStream_t stream) {
    launchPack<false>(tile, {}, tile.visits, stream);
}

void packQueries(const Tile& tile, const Chunk& chunk, cudaStream_t stream) {
    launchPack<true>(tile, chunk, chunk.count, stream);
}

void filter(const Plan& plan, const Tile& tile, const Chunk& chunk, const Stage& stage, cudaStream_t stream) {
    // Whole waves of blocks, whose runs are long enough to repay their start and short enough to keep the
    // references that they share in the L2 cache.
    constexpr int runPanels = 64;
    const int across = divUp(chunk.count, panelRows);
    const int panels = divUp(stage.end - stage.begin, panelRows);
    const int wave = 2 * plan.multiprocessors;
    const int runs = std::clamp(divUp(across * panels, wave * runPanels) * wave / across, 1, panels);
    filterByTensors<<<dim3(across, runs), filterThreads, filterSharedBytes, stream>>>(tile, chunk, stage);
    filterExactly<<<3 * plan.multiprocessors, exactThreads, 0, stream>>>(tile, chunk, stage);
    cuda::checkLaunch("filtering references");
}

} // namespace framerace::knn::gpu
