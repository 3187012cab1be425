// The filters, which turn a stage of references into a short list of candidates for each query.

#include "kernels/cuda/runtime.h"
#include "kernels/cuda/tensor.cuh"
#include "kernels/knn/gpu_distance.cuh"
#include "kernels/knn/gpu_kernels.h"

#include <cuda_fp16.h>

namespace framerace::knn::gpu {

namespace {

constexpr int maxPackWarps = 32;

/// Features `first` to `first + 3` of a row as halves, or zeros if it is not `real`. Adds their squares to
/// `norm`.
__device__ __forceinline__ uint2 packFour(const Tile& tile, const float* row, bool real, int first,
                                          double& norm) {
    unsigned bits[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const int feature = min(first + i, tile.dimensions - 1); // No branch keeps the loads apart.
        const float value = tile.bound.scaled(__ldg(row + feature), __ldg(tile.centre + feature));
        const __half half = __float2half_rn(real && feature == first + i ? value : 0);
        bits[i] = static_cast<__half_raw>(half).x;
        norm += __half2float(half) * __half2float(half); // 22 bits: exact.
    }
    return {bits[0] | bits[1] << 16, bits[2] | bits[3] << 16};
}

/// A block packs one fragment of rows.
template <bool Queries>
__global__ void __launch_bounds__(maxPackWarps * 32) pack(const Tile tile, const Chunk chunk) {
    __shared__ double norms[maxPackWarps][16];
    const int lane = threadIdx.x % 32;
    const int warp = threadIdx.x / 32;
    const int warps = blockDim.x / 32;
    const int count = Queries ? chunk.count : tile.visits;
    const auto source = [&](int index) {
        index = min(index, count - 1);
        return Queries ? rowAt(chunk.values, index, tile.dimensions)
                       : rowAt(tile.values, tile.order[index], tile.dimensions);
    };
    const int upperIndex = blockIdx.x * 16 + lane / 4;
    const float* upperRow = source(upperIndex);
    const float* lowerRow = source(upperIndex + 8);
    const int steps = slicesOf(tile.dimensions) * stepsPerSlice;
    uint4* to = (Queries ? chunk.halves : tile.halves) +
                std::size_t{blockIdx.x} / fragmentsPerPanel * steps * stepVectors +
                blockIdx.x % fragmentsPerPanel * 32 + lane;
    double upperNorm = 0;
    double lowerNorm = 0;
    for (int step = warp; step < steps; step += warps) {
        const uint2 upper = packFour(tile, upperRow, upperIndex < count, step * 16 + lane % 4 * 4, upperNorm);
        const uint2 lower =
            packFour(tile, lowerRow, upperIndex + 8 < count, step * 16 + lane % 4 * 4, lowerNorm);
        to[static_cast<std::size_t>(step) * stepVectors] =
            Queries ? uint4{upper.x, lower.x, upper.y, lower.y} : uint4{upper.x, upper.y, lower.x, lower.y};
    }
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
    const int index = blockIdx.x * 16 + threadIdx.x;
    if constexpr (Queries) {
        chunk.terms[index] = rejectAll;
        if (index < count)
            chunk.states[index] = {norm, 0, 0, 0};
        if (index == 0)
            chunk.hard[0] = 0;
    } else {
        tile.terms[index] = index < count ? tile.bound.referenceTerm(norm) : rejectAll;
    }
}

template <bool Queries>
void launchPack(const Tile& tile, const Chunk& chunk, int rows, cudaStream_t stream) {
    const int warps = std::min(maxPackWarps, slicesOf(tile.dimensions) * stepsPerSlice);
    pack<Queries><<<divUp(rows, panelRows) * fragmentsPerPanel, warps * 32, 0, stream>>>(tile, chunk);
    cuda::checkLaunch("converting rows to half precision");
}

// Four warps each score 64 queries against 64 references. A thread has 8 of the queries and 16 of the
// references.
constexpr int filterThreads = 128;
constexpr int ringSlots = 4;
constexpr int filterSharedBytes = 2 * ringSlots * sliceVectors * sizeof(uint4);
constexpr int ownQueries = 8;
using Scores = float[4][8][4];

/// A thread's passing scores wait in local memory, because listing one takes a round trip to global memory.
/// A hit holds a bit for each of the thread's references, then which of its queries, then which panel.
constexpr int maxHits = 24;
constexpr int hitQueryShift = 16;
constexpr int hitPanelShift = 19;

__device__ __forceinline__ void listHits(const Chunk& chunk, int capacity, const unsigned* hits, int count,
                                         int firstQuery, int firstPlace) {
    for (int i = 0; i < count; ++i) {
        const int query = firstQuery + (hits[i] >> hitQueryShift) % ownQueries * 8;
        const int place = firstPlace + (hits[i] >> hitPanelShift) * panelRows;
        unsigned bits = hits[i] & 0xffff;
        int slot = atomicAdd(&chunk.states[query].candidates, __popc(bits));
        if (slot + __popc(bits) <= capacity) {
            int* list = chunk.lists + static_cast<std::size_t>(query) * chunk.listLength;
            for (; bits != 0; bits &= bits - 1) {
                const int bit = __ffs(bits) - 1;
                list[slot++] = place + bit / 2 * 8 + bit % 2;
            }
        } else if (slot <= capacity) { // Only the first to overflow the list.
            chunk.states[query].hard = 1;
            chunk.hard[1 + atomicAdd(chunk.hard, 1)] = query;
        }
    }
}

__device__ __forceinline__ void multiplySlice(Scores& scores, const uint4* queries, const uint4* references) {
#pragma unroll
    for (int step = 0; step < stepsPerSlice; ++step) {
        uint4 right[4];
#pragma unroll
        for (int j = 0; j < 4; ++j)
            right[j] = references[step * stepVectors + j * 32];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            const uint4 loaded = queries[step * stepVectors + i * 32];
            const std::uint32_t left[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
            for (int j = 0; j < 4; ++j) {
                cuda::multiplyHalves(scores[i][2 * j], left, right[j].x, right[j].y);
                cuda::multiplyHalves(scores[i][2 * j + 1], left, right[j].z, right[j].w);
            }
        }
    }
}

/// A block takes one panel of queries through a run of the stage's panels.
__global__ void __launch_bounds__(filterThreads, 2)
    filterByTensors(const Tile tile, const Chunk chunk, const Stage stage) {
    extern __shared__ uint4 ring[];
    uint4* const queryRing = ring;
    uint4* const referenceRing = ring + ringSlots * sliceVectors;
    const int lane = threadIdx.x % 32;
    const int queryHalf = threadIdx.x / 32 % 2;
    const int referenceHalf = threadIdx.x / 64;
    const int stagePanels = divUp(stage.end - stage.begin, panelRows);
    const int skipped = stagePanels * blockIdx.y / gridDim.y;
    const int panels = stagePanels * (blockIdx.y + 1) / gridDim.y - skipped;
    const int firstPanel = stage.begin / panelRows + skipped;
    const int firstQuery = blockIdx.x * panelRows + queryHalf * 64 + lane / 4;
    const int firstPlace = firstPanel * panelRows + referenceHalf * 64 + lane % 4 * 2;
    const int slices = slicesOf(tile.dimensions);
    const bool queriesStay = slices <= ringSlots;

    const uint4* queries = chunk.halves + std::size_t{blockIdx.x} * slices * sliceVectors + threadIdx.x;
    const uint4* references =
        tile.halves + static_cast<std::size_t>(firstPanel) * slices * sliceVectors + threadIdx.x;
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

    float queryTerms[ownQueries];
    float2 referenceTerms[8];
    const auto loadReferenceTerms = [&](int panel) {
#pragma unroll
        for (int j = 0; j < 8; ++j)
            referenceTerms[j] =
                __ldg(reinterpret_cast<const float2*>(tile.terms + firstPlace + panel * panelRows) + j * 4);
    };
#pragma unroll
    for (int i = 0; i < ownQueries; ++i)
        queryTerms[i] = chunk.terms[firstQuery + i * 8];
    loadReferenceTerms(0);

    unsigned hits[maxHits];
    int hitCount = 0;
    for (int panel = 0; panel < panels; ++panel) {
        Scores scores;
#pragma unroll
        for (int i = 0; i < ownQueries; ++i)
#pragma unroll
            for (int j = 0; j < 8; ++j) {
                scores[i / 2][j][i % 2 * 2] = queryTerms[i] + referenceTerms[j].x;
                scores[i / 2][j][i % 2 * 2 + 1] = queryTerms[i] + referenceTerms[j].y;
            }
        loadReferenceTerms(min(panel + 1, panels - 1));

#pragma unroll 1
        for (int slice = 0; slice < slices; ++slice) {
            cuda::awaitCopies<ringSlots - 2>();
            __syncthreads();
            const int slot = (fetched + 1) % ringSlots;
            multiplySlice(scores,
                          queryRing + (queriesStay ? slice : slot) * sliceVectors + queryHalf * 128 + lane,
                          referenceRing + slot * sliceVectors + referenceHalf * 128 + lane);
            fetch();
        }

#pragma unroll
        for (int i = 0; i < ownQueries; ++i) {
            unsigned signs = ~0U;
#pragma unroll
            for (int bit = 15; bit >= 0; --bit)
                signs =
                    __funnelshift_r(__float_as_uint(scores[i / 2][bit / 2][i % 2 * 2 + bit % 2]), signs, 31);
            if (signs != ~0U)
                hits[hitCount++] =
                    ~signs | i << hitQueryShift | static_cast<unsigned>(panel) << hitPanelShift;
        }
        if (__any_sync(~0U, hitCount > maxHits - ownQueries) || panel == panels - 1) {
            listHits(chunk, stage.capacity, hits, hitCount, firstQuery, firstPlace);
            hitCount = 0;
        }
    }
}

// 16 x 16 threads each measure 4 queries against 4 references.
constexpr int exactSide = 64;
constexpr int exactThreads = 256;
constexpr int exactGroups = 8;
using GroupTile = float4[exactGroups][exactSide + 1];

__device__ __forceinline__ void addGroups(float (&totals)[4][4], const GroupTile& queries,
                                          const GroupTile& references, int groups) {
#pragma unroll 2
    for (int group = 0; group < groups; ++group) {
        float4 theirs[4];
#pragma unroll
        for (int j = 0; j < 4; ++j)
            theirs[j] = references[group][threadIdx.x % 16 + 16 * j];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            const float4 ours = queries[group][threadIdx.x / 16 + 16 * i];
#pragma unroll
            for (int j = 0; j < 4; ++j)
                totals[i][j] += groupSum(ours, theirs[j]);
        }
    }
}

/// For the queries whose references half precision cannot tell apart. It lists only true improvements.
__global__ void __launch_bounds__(exactThreads, 3)
    filterExactly(const Tile tile, const Chunk chunk, const Stage stage) {
    __shared__ GroupTile queries;
    __shared__ GroupTile references;
    const int hardCount = chunk.hard[0];
    const int* hard = chunk.hard + 1;
    const int across = divUp(hardCount, exactSide);
    const int tasks = across * divUp(stage.end - stage.begin, exactSide);
    const int groups = groupsOf(tile.dimensions);
    const int thread = static_cast<int>(threadIdx.x);
    for (int task = blockIdx.x; task < tasks; task += gridDim.x) {
        const int firstHard = task % across * exactSide;
        const int firstPlace = stage.begin + task / across * exactSide;
        const float* queryRows[2];
        const float* referenceRows[2];
#pragma unroll
        for (int i = 0; i < 2; ++i) {
            const int row = thread / exactGroups + 32 * i;
            queryRows[i] = rowAt(chunk.values, hard[min(firstHard + row, hardCount - 1)], tile.dimensions);
            referenceRows[i] =
                rowAt(tile.values, tile.order[min(firstPlace + row, stage.end - 1)], tile.dimensions);
        }
        float totals[4][4] = {};
        for (int base = 0; base < groups; base += exactGroups) {
            const int column = thread % exactGroups;
            const int group = min(base + column, groups - 1);
            __syncthreads();
#pragma unroll
            for (int i = 0; i < 2; ++i) {
                const int row = thread / exactGroups + 32 * i;
                queries[column][row] = loadGroup(queryRows[i], group, tile.dimensions);
                references[column][row] = loadGroup(referenceRows[i], group, tile.dimensions);
            }
            __syncthreads();
            addGroups(totals, queries, references, min(exactGroups, groups - base));
        }
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            if (firstHard + thread / 16 + 16 * i >= hardCount)
                break;
            const std::size_t query = hard[firstHard + thread / 16 + 16 * i];
            const Key limit = chunk.best[(query + 1) * chunk.k - 1];
#pragma unroll
            for (int j = 0; j < 4; ++j) {
                const int place = firstPlace + thread % 16 + 16 * j;
                if (place >= stage.end || keyOf(totals[i][j], 0) > limit ||
                    keyOf(totals[i][j], tile.firstRow + tile.order[place]) > limit)
                    continue;
                if (const int slot = atomicAdd(&chunk.states[query].exactCandidates, 1);
                    slot < stage.capacity)
                    chunk.lists[query * chunk.listLength + slot] = place;
            }
        }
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
