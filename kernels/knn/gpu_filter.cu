// The filters, which turn a stage of references into a short list of candidates for each query.

#include "kernels/cuda/launch.cuh"
#include "kernels/knn/gpu_block.cuh"
#include "kernels/knn/gpu_exact_filter.h"
#include "kernels/knn/gpu_kernels.h"
#include "kernels/knn/gpu_packing.h"
#include "kernels/knn/gpu_tensor_filter.h"

#include <cuda_fp16.h>

namespace framerace::knn::gpu {

namespace {

/// A block packs one fragment of rows.
template <typename Rounding, bool Queries>
__global__ void __launch_bounds__(maxPackWarps * 32) pack(const Tile tile, const Chunk chunk) {
    using Norms = typename Rounding::Norms;
    __shared__ Norms shares[maxPackWarps * 4][16];
    cuda::admitNextKernel();
    const int lane = threadIdx.x % 32;
    const int warp = threadIdx.x / 32;
    const int warps = blockDim.x / 32;
    const auto [upper, lower] = packSteps<Rounding, Queries>(tile, chunk, blockIdx.x, lane, warp, warps);
    shares[warp * 4 + lane % 4][lane / 4] = upper;
    shares[warp * 4 + lane % 4][lane / 4 + 8] = lower;
    __syncthreads();
    if (threadIdx.x >= 16)
        return;
    Norms norms{};
    for (int part = 0; part < warps * 4; ++part)
        norms += shares[part][threadIdx.x];
    if constexpr (Queries)
        Rounding::finishQuery(chunk, blockIdx.x * 16 + threadIdx.x, norms);
    else
        Rounding::finishReference(tile, blockIdx.x * 16 + threadIdx.x, norms);
}

template <typename Rounding, bool Queries>
void launchPack(const Tile& tile, const Chunk& chunk, cudaStream_t stream) {
    const int rows = roundUp(Queries ? chunk.count : tile.visits, panelRows);
    const int warps = packWarpsFor<typename Rounding::Precision>(tile.dimensions);
    pack<Rounding, Queries><<<rows / 16, warps * 32, 0, stream>>>(tile, chunk);
    cuda::checkLaunch("rounding rows for the tensor cores");
}

/// Shared memory has a ring of this many slices for the queries, and another for the references.
constexpr int ringSlices = 4;

/// Short queries leave part of their ring unused. Without that part, two blocks fit on most GeForces.
constexpr std::size_t filterSharedBytes(int slices) {
    return (ringSlices + std::min(slices, ringSlices)) * sliceVectors * sizeof(uint4);
}

/// A block takes one panel of queries through a run of the stage's panels, in turns of `Slices` slices.
template <typename Precision, int Slices>
__global__ void __launch_bounds__(filterThreads, 2)
    filterByTensors(const Tile tile, const Chunk chunk, const Stage stage) {
    constexpr unsigned slots = ringSlices / Slices;
    constexpr int turnVectors = Slices * sliceVectors;
    extern __shared__ uint4 ring[];
    uint4* const referenceRing = ring;
    uint4* const queryRing = ring + slots * turnVectors;
    const FilterPlace place(stage, blockIdx.x, blockIdx.y, gridDim.y, threadIdx.x);
    const int panels = place.panels;
    const unsigned turns = slicesOf<Precision>(tile.dimensions) / Slices;
    const bool queriesStay = turns <= slots;
    cuda::awaitPreviousKernel();
    cuda::admitNextKernel();
    // Another block may give up bytes just now, so the threads must agree on what they saw.
    if (__syncthreads_or(bytesSuffice(chunk, stage, place.firstQuery) != (Precision::filter == byteFilter)))
        return;

    const uint4* queries =
        Precision::of(chunk).rows + std::size_t{blockIdx.x} * turns * turnVectors + threadIdx.x;
    const uint4* references = Precision::of(tile).rows +
                              static_cast<std::size_t>(place.firstPanel) * turns * turnVectors + threadIdx.x;
    unsigned fetched = 0;
    unsigned fetchedTurn = 0;
    const auto copyTurn = [&](uint4* toRing, const uint4* from) {
#pragma unroll
        for (int i = 0; i < turnVectors; i += filterThreads)
            cuda::copy16(toRing + fetched % slots * turnVectors + threadIdx.x + i, from + i);
    };
    const auto fetch = [&] {
        if (fetched < panels * turns) {
            copyTurn(referenceRing, references);
            if (!queriesStay || fetched < turns)
                copyTurn(queryRing, queries + static_cast<std::size_t>(fetchedTurn) * turnVectors);
        }
        cuda::commitCopies();
        references += turnVectors;
        ++fetched;
        fetchedTurn = fetchedTurn + 1 == turns ? 0 : fetchedTurn + 1;
    };
    for (unsigned slot = 0; slot < slots - 1; ++slot)
        fetch();

    Terms<Precision> terms;
    terms.loadQueries(chunk, place);
    terms.loadReferences(tile, place, 0);

    Scores<Precision> scores;
    const auto takeTurn = [&](unsigned turn) {
        cuda::awaitCopies<slots - 2>();
        __syncthreads();
        const unsigned slot = (fetched + 1) % slots;
        if (slots == 2) // The copy is for the very next turn, so it cannot wait.
            fetch();
        multiplySlices<DeviceWarp, Precision, Slices>(
            scores, queryRing + (queriesStay ? turn : slot) * turnVectors + place.queryOperand,
            referenceRing + slot * turnVectors + place.referenceOperand);
        if (slots > 2)
            fetch();
    };
    unsigned hits[maxHits];
    int hitCount = 0;
    for (int panel = 0; panel < panels; ++panel) {
        terms.start(scores);
        terms.loadReferences(tile, place, min(panel + 1, panels - 1));
        takeTurn(0); // Outside the loop, it reads the terms where they are and needs no copies of them.
#pragma unroll 1
        for (unsigned turn = 1; turn < turns; ++turn)
            takeTurn(turn);

        noteHits<Precision>(scores, terms, panel, hits, hitCount);
        if (__any_sync(~0U, couldOverflow(hitCount)) || panel == panels - 1) {
            listHits<Precision>(chunk, stage, hits, hitCount, place);
            hitCount = 0;
        }
    }
}

/// A single block.
__global__ void __launch_bounds__(maxBlockThreads) judgeBytes(const Chunk chunk, const Stage trial) {
    cuda::awaitPreviousKernel();
    cuda::admitNextKernel();
    judgeTrial<DeviceBlock>(chunk, trial);
}

template <typename Precision>
void launchFilter(const Plan& plan, const Tile& tile, const Chunk& chunk, const Stage& stage,
                  cudaStream_t stream) {
    const int slices = slicesOf<Precision>(tile.dimensions);
    const dim3 grid(divUp(chunk.count, panelRows), plan.runsOf(stage, chunk.count, slices));
    const auto kernel = slices % 2 == 0 ? filterByTensors<Precision, 2> : filterByTensors<Precision, 1>;
    cuda::launchChained("filtering references", kernel, {grid, filterThreads, filterSharedBytes(slices)},
                        stream, tile, chunk, stage);
}

__global__ void __launch_bounds__(exactThreads, 3)
    filterExactly(const Tile tile, const Chunk chunk, const Stage stage) {
    __shared__ GroupTile queries;
    __shared__ GroupTile references;
    cuda::awaitPreviousKernel();
    cuda::admitNextKernel();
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
    for (const auto kernel : {filterByTensors<Bytes, 1>, filterByTensors<Bytes, 2>,
                              filterByTensors<Halves, 1>, filterByTensors<Halves, 2>})
        cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         filterSharedBytes(ringSlices)),
                    "reserving shared memory");
}

void packReferences(const Tile& tile, cudaStream_t stream) {
    launchPack<HalfRounding<__half>, false>(tile, {}, stream);
    if (tile.bytes.rows == nullptr)
        return;
    cuda::check(cudaMemsetAsync(tile.worstByteError, 0, sizeof(float), stream), "clearing memory");
    launchPack<ByteRounding, false>(tile, {}, stream);
}

void packQueries(const Tile& tile, const Chunk& chunk, Filter precision, cudaStream_t stream) {
    if (precision == byteFilter)
        launchPack<ByteRounding, true>(tile, chunk, stream);
    else
        launchPack<HalfRounding<__half>, true>(tile, chunk, stream);
}

void filter(const Plan& plan, const Tile& tile, const Chunk& chunk, const Stage& stage, cudaStream_t stream) {
    if (stage.triesBytes) {
        const auto [trial, rest] = Plan::partsForBytes(stage);
        launchFilter<Bytes>(plan, tile, chunk, trial, stream);
        cuda::launchChained("filtering references", judgeBytes, {1, maxBlockThreads}, stream, chunk, trial);
        launchFilter<Bytes>(plan, tile, chunk, rest, stream);
    }
    launchFilter<Halves>(plan, tile, chunk, stage, stream);
    cuda::launchChained("filtering references", filterExactly, {dim3(3 * plan.multiprocessors), exactThreads},
                        stream, tile, chunk, stage);
}

} // namespace framerace::knn::gpu
