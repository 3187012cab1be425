// The first pass of prediction: kernel values from half-precision tensor cores, at nearly float's accuracy.

#include "kernels/cuda/architecture.cuh"
#include "kernels/cuda/tensor.cuh"
#include "kernels/svm/gpu_predict.h"
#include "kernels/svm/gpu_products.cuh"

#include <cuda_fp16.h>

namespace framerace::svm {

namespace {

constexpr int threads = 256;
constexpr int warps = threads / 32;
constexpr int rowBytes = 2 * coarseDepth * sizeof(std::uint16_t);
constexpr int stageBytes = 2 * coarseTile * rowBytes;
constexpr int sharedBytes = 2 * stageBytes;
constexpr int blocksAtOnce = cuda::hasLittleSharedMemory ? 1 : 2; // As many as have room.
static_assert(sharedBytes == coarseTile * coarseTile * sizeof(float), "the values take the stages' place");

/// Blocks that run together take this many tiles of queries, which then stay in the L2 cache.
constexpr int tilesAbreast = 16;

/// A warp for each row.
__global__ void __launch_bounds__(threads) pack(DeviceRows rows, Space space, PackedRows packed) {
    const int row = blockIdx.x * warps + threadIdx.x / 32;
    const int lane = threadIdx.x % 32;
    if (row >= rows.rows)
        return;
    const double squaredNorm = squaredNormOf(rows, row, space);
    int exponent = 0;
    frexp(fmin(sqrt(squaredNorm) + tiny<float>, 1 / tiny<float>), &exponent);
    const double scale = ldexp(1.0, 14 - exponent);
    if (lane == 0) {
        rows.squaredNorms[row] = squaredNorm;
        packed.factors[row] = make_float2(ldexpf(1, exponent - 14), -space.kernel.gamma * squaredNorm);
    }
    const int stages = stagesOf(space.columns);
    std::uint16_t* halves = packed.halves + static_cast<std::size_t>(row) * stages * 2 * coarseDepth + lane;
    for (int k = lane; k < stages * coarseDepth; k += coarseDepth, halves += 2 * coarseDepth) {
        const float value = k < space.columns ? scale * centred(rows, row, k, space) : 0;
        const __half high = __float2half_rn(value);
        halves[0] = __half_as_ushort(high);
        halves[coarseDepth] = __half_as_ushort(__float2half_rn(value - __half2float(high)));
    }
}

/// The query in a column of the tile. A lane later reads four columns at once, and neighbouring lanes then
/// add to neighbouring sums.
__device__ __forceinline__ int queryInColumn(int column) {
    return column % 4 * 32 + column / 4;
}

/// Where 16 bytes of a row lie in a stage; swizzled against bank conflicts.
__device__ __forceinline__ int stageOffset(int row, int chunk) {
    return row * rowBytes + (chunk ^ row % 8) * 16;
}

/// Where a kernel value lies in the tile; swizzled against bank conflicts.
__device__ __forceinline__ int valueOffset(int vector, int column) {
    return vector * coarseTile + (column ^ vector % 4 * 8);
}

/// A warp's 64 vectors by 32 queries, as tensor-core fragments.
using Fragments = float[4][4][4];

struct Place {
    int firstVector; ///< Of the block.
    int firstQuery;
    int warpRow; ///< Of the warp within the tile.
    int warpColumn;
};

__device__ __forceinline__ void multiplyStep(Fragments& dots, const char* stage, const Place& place,
                                             int step) {
    constexpr int toLow = 4; // Chunks from a high part to its low part.
    const int lane = threadIdx.x % 32;
    std::uint32_t queries[4][4]; // Two registers of high parts, and two of low ones.
#pragma unroll
    for (int n = 0; n < 4; ++n)
        cuda::loadMatrices(queries[n], stage + stageOffset(coarseTile + place.warpColumn + 8 * n + lane % 8,
                                                           2 * step + lane / 8 % 2 + lane / 16 * toLow));
#pragma unroll
    for (int m = 0; m < 4; ++m) {
        std::uint32_t high[4];
        std::uint32_t low[4];
        const int row = place.warpRow + 16 * m + lane % 16;
        cuda::loadMatrices(high, stage + stageOffset(row, 2 * step + lane / 16));
        cuda::loadMatrices(low, stage + stageOffset(row, 2 * step + lane / 16 + toLow));
#pragma unroll
        for (int n = 0; n < 4; ++n) {
            // Tensor cores truncate, so each starts from 0 and the long sum is left to ordinary additions.
            float part[4] = {};
            cuda::multiplyHalves(part, low, queries[n][0], queries[n][1]);
            cuda::multiplyHalves(part, high, queries[n][2], queries[n][3]);
            cuda::multiplyHalves(part, high, queries[n][0], queries[n][1]);
#pragma unroll
            for (int i = 0; i < 4; ++i)
                dots[m][n][i] += part[i];
        }
    }
}

__device__ __forceinline__ void multiplyTile(Fragments& dots, char* shared, const ModelPart& part,
                                             const Batch& batch, const Place& place) {
    constexpr int rowsPerPass = threads / 8;
    const int stages = stagesOf(part.space.columns);
    const int chunk = threadIdx.x % 8;
    const auto fetch = [&](int stage) {
        char* to = shared + stage % 2 * stageBytes;
        const auto from = [&](const PackedRows& packed, std::size_t row) {
            return reinterpret_cast<const char*>(packed.halves) + (row * stages + stage) * rowBytes +
                   chunk * 16;
        };
#pragma unroll
        for (int pass = 0; pass < coarseTile / rowsPerPass; ++pass) {
            const int row = pass * rowsPerPass + threadIdx.x / 8;
            cuda::copy16(to + stageOffset(row, chunk),
                         from(part.packed, min(place.firstVector + row, part.vectors.rows - 1)));
            cuda::copy16(
                to + stageOffset(coarseTile + row, chunk),
                from(batch.packed, min(place.firstQuery + queryInColumn(row), batch.queries.rows - 1)));
        }
        cuda::commitCopies();
    };
    fetch(0);
    for (int stage = 0; stage < stages; ++stage) {
        cuda::awaitCopies<0>();
        __syncthreads();
        if (stage + 1 < stages)
            fetch(stage + 1);
        multiplyStep(dots, shared + stage % 2 * stageBytes, place, 0);
        if (stage * coarseDepth + 16 < part.space.columns)
            multiplyStep(dots, shared + stage % 2 * stageBytes, place, 1);
    }
    __syncthreads();
}

template <KernelType Type>
__device__ __forceinline__ void storeValues(float* values, const Fragments& dots, const ModelPart& part,
                                            const Batch& batch, const Place& place) {
    const float gamma = part.space.kernel.gamma;
    const float coef0 = part.space.kernel.coef0;
    const int firstColumn = place.warpColumn + threadIdx.x % 4 * 2;
    float2 queries[8];
#pragma unroll
    for (int j = 0; j < 8; ++j)
        queries[j] = batch.packed.factors[min(
            place.firstQuery + queryInColumn(firstColumn + j / 2 * 8 + j % 2), batch.queries.rows - 1)];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        const int row = place.warpRow + 8 * i + threadIdx.x % 32 / 4;
        const float2 vector = part.packed.factors[min(place.firstVector + row, part.vectors.rows - 1)];
        const auto value = [&](int j) {
            const float dot = dots[i / 2][j / 2][i % 2 * 2 + j % 2] * vector.x * queries[j].x;
            return kernelOf(Type, gamma, coef0, part.space.kernel.degree, dot, vector.y + queries[j].y);
        };
#pragma unroll
        for (int j = 0; j < 8; j += 2)
            *reinterpret_cast<float2*>(values + valueOffset(row, firstColumn + 4 * j)) =
                make_float2(value(j), value(j + 1));
    }
}

/// Adds the tile's vectors `begin` to `end`, of class c, to four columns of sums. Called by a whole warp.
__device__ __forceinline__ void addVectors(const float* values, const ModelPart& part, const Batch& batch,
                                           const Place& place, int c, int group, int begin, int end) {
    const int lane = threadIdx.x % 32;
    const int groups = divUp(part.allClasses, 4);
    const float4* coefficients = reinterpret_cast<const float4*>(part.coarse) +
                                 static_cast<std::size_t>(place.firstVector) * groups + group;
    float totals[4][4] = {};
    for (int first = begin - begin % coarseRun; first < end; first += coarseRun) {
        float run[4][4] = {};
        const auto add = [&](int vector) {
            const float4 k = *reinterpret_cast<const float4*>(values + valueOffset(vector, 4 * lane));
            const float4 w = __ldg(coefficients + vector * groups);
            const float ks[] = {k.x, k.y, k.z, k.w};
            const float ws[] = {w.x, w.y, w.z, w.w};
#pragma unroll
            for (int i = 0; i < 16; ++i)
                run[i / 4][i % 4] = fmaf(ws[i / 4], ks[i % 4], run[i / 4][i % 4]);
        };
        if (first >= begin && first + coarseRun <= end) {
#pragma unroll
            for (int i = 0; i < coarseRun; ++i)
                add((first & -coarseRun) + i);
        } else {
            for (int vector = max(first, begin); vector < min(first + coarseRun, end); ++vector)
                add(vector);
        }
#pragma unroll
        for (int i = 0; i < 16; ++i)
            totals[i / 4][i % 4] += run[i / 4][i % 4];
    }
#pragma unroll
    for (int i = 0; i < 16; ++i) {
        const int other = 4 * group + i / 4;
        const int query = place.firstQuery + queryInColumn(4 * lane + i % 4);
        if (other < part.allClasses && query < batch.queries.rows)
            atomicAdd(batch.sums + static_cast<std::size_t>(c * part.allClasses + other) * batch.pitch +
                          query,
                      static_cast<double>(totals[i / 4][i % 4]));
    }
}

template <KernelType Type>
__global__ void __launch_bounds__(threads, blocksAtOnce) sumTiles(ModelPart part, Batch batch, int abreast) {
    extern __shared__ __align__(128) char shared[];
    const int warp = threadIdx.x / 32;
    const Place place{static_cast<int>(blockIdx.x / abreast * coarseTile),
                      static_cast<int>((blockIdx.y * abreast + blockIdx.x % abreast) * coarseTile),
                      warp / 4 * 64, warp % 4 * 32};
    if (place.firstQuery >= batch.queries.rows)
        return;
    Fragments dots = {};
    multiplyTile(dots, shared, part, batch, place);
    auto* values = reinterpret_cast<float*>(shared);
    storeValues<Type>(values, dots, part, batch, place);
    __syncthreads();

    // With few classes, the warps divide the vectors too.
    const int groups = divUp(part.allClasses, 4);
    const int slices = max(1, warps / groups);
    const int sliceSize = coarseTile / slices;
    for (int item = warp; item < groups * slices; item += warps) {
        const int sliceStart = item / groups * sliceSize;
        const int sliceEnd = min(sliceStart + sliceSize, part.vectors.rows - place.firstVector);
        for (int begin = sliceStart; begin < sliceEnd;) {
            const int c = part.classOf[place.firstVector + begin];
            const int end = min(part.start[c + 1] - place.firstVector, sliceEnd);
            addVectors(values, part, batch, place, c, item % groups, begin, end);
            begin = end;
        }
    }
}

constexpr std::array tileKernels{sumTiles<KernelType::Linear>, sumTiles<KernelType::Polynomial>,
                                 sumTiles<KernelType::Rbf>, sumTiles<KernelType::Sigmoid>};

} // namespace

void preparePredictionKernels() {
    for (const auto kernel : tileKernels)
        cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sharedBytes),
                    "loading the SVM kernels");
}

void packRows(const DeviceRows& rows, const Space& space, const PackedRows& packed, cudaStream_t stream) {
    if (rows.rows == 0)
        return;
    pack<<<divUp(rows.rows, warps), threads, 0, stream>>>(rows, space, packed);
    cuda::checkLaunch("packing rows");
}

void sumCoarsely(const ModelPart& part, const Batch& batch, cudaStream_t stream) {
    const std::size_t bytes = sizeof(double) * part.classes * part.allClasses * batch.pitch;
    cuda::check(cudaMemsetAsync(batch.sums, 0, bytes, stream), "clearing sums");
    if (part.vectors.rows == 0)
        return;
    const int queryTiles = divUp(batch.queries.rows, coarseTile);
    const int bands = divUp(queryTiles, tilesAbreast);
    const int abreast = divUp(queryTiles, bands);
    const dim3 grid(divUp(part.vectors.rows, coarseTile) * abreast, bands);
    const auto kernel = tileKernels.at(static_cast<int>(part.space.kernel.type));
    kernel<<<grid, threads, sharedBytes, stream>>>(part, batch, abreast);
    cuda::checkLaunch("computing decision values");
}

} // namespace framerace::svm
