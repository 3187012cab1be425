// The first pass of prediction: kernel values from half-precision tensor cores, at nearly float's accuracy.

#include "kernels/cuda/architecture.cuh"
#include "kernels/cuda/tensor.cuh"
#include "kernels/svm/gpu_coarse.h"
#include "kernels/svm/gpu_predict.h"
#include "kernels/svm/gpu_products.cuh"

#include <cuda_fp16.h>

namespace framerace::svm {

namespace {

constexpr int sharedBytes = 2 * stageBytes;
constexpr int blocksAtOnce = cuda::hasLittleSharedMemory ? 1 : 2; // As many as have room.
static_assert(sharedBytes == coarseTile * coarseTile * sizeof(float), "the values take the stages' place");

/// Blocks that run together take this many tiles of queries, which then stay in the L2 cache.
constexpr int tilesAbreast = 16;

/// A warp for each row.
__global__ void __launch_bounds__(coarseThreads) pack(DeviceRows rows, Space space, PackedRows packed) {
    const int row = blockIdx.x * coarseWarps + threadIdx.x / 32;
    const int lane = threadIdx.x % 32;
    if (row >= rows.rows)
        return;
    const double squaredNorm = squaredNormOf(rows, row, space);
    packRow<__half>(rows, space, packed, row, lane, squaredNorm);
}

struct DeviceWarp {
    static __device__ __forceinline__ void loadMatrices(std::uint32_t (&to)[4], const void* row) {
        cuda::loadMatrices(to, row);
    }
    static __device__ __forceinline__ void multiplyHalves(float (&c)[4], const std::uint32_t (&a)[4],
                                                          std::uint32_t b0, std::uint32_t b1) {
        cuda::multiplyHalves(c, a, b0, b1);
    }
};

__device__ __forceinline__ void multiplyTile(Fragments& dots, char* shared, const ModelPart& part,
                                             const Batch& batch, const Place& place) {
    const int stages = stagesOf(part.space.columns);
    const auto fetch = [&](int stage) {
        fetchStage(shared + stage % 2 * stageBytes, stage, stages, part, batch, place, threadIdx.x,
                   [](void* to, const void* from) { cuda::copy16(to, from); });
        cuda::commitCopies();
    };
    fetch(0);
    for (int stage = 0; stage < stages; ++stage) {
        cuda::awaitCopies<0>();
        __syncthreads();
        if (stage + 1 < stages)
            fetch(stage + 1);
        multiplySteps<DeviceWarp>(dots, shared + stage % 2 * stageBytes, stage, part.space.columns, place,
                                  threadIdx.x);
    }
    __syncthreads();
}

template <KernelType Type>
__global__ void __launch_bounds__(coarseThreads, blocksAtOnce)
    sumTiles(ModelPart part, Batch batch, int abreast) {
    extern __shared__ __align__(128) char shared[];
    const Place place =
        placeOf(blockIdx.x / abreast, blockIdx.y * abreast + blockIdx.x % abreast, threadIdx.x);
    if (place.firstQuery >= batch.queries.rows)
        return;
    Fragments dots = {};
    multiplyTile(dots, shared, part, batch, place);
    auto* values = reinterpret_cast<float*>(shared);
    storeValues<Type>(values, dots, part, batch, place, threadIdx.x);
    __syncthreads();
    addValues(values, part, batch, place, threadIdx.x);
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
    pack<<<divUp(rows.rows, coarseWarps), coarseThreads, 0, stream>>>(rows, space, packed);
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
    kernel<<<grid, coarseThreads, sharedBytes, stream>>>(part, batch, abreast);
    cuda::checkLaunch("computing decision values");
}

} // namespace framerace::svm
