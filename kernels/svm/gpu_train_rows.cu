// The kernel values of training: computed in fixed point or in double, and kept as float, as LIBSVM does.

#include "kernels/svm/gpu_integer_products.cuh"

namespace framerace::svm {

namespace {

constexpr int threads = 256;

__global__ void __launch_bounds__(threads) measure(DeviceRows rows, Space space) {
    const int row = blockIdx.x * (threads / 32) + threadIdx.x / 32;
    if (row >= rows.rows)
        return;
    const double squaredNorm = squaredNormOf(rows, row, space);
    if (threadIdx.x % 32 == 0)
        rows.squaredNorms[row] = squaredNorm;
}

/// A warp for each row.
__global__ void __launch_bounds__(threads) roundToIntegers(DeviceRows rows, Space space, IntegerRows to) {
    const int row = blockIdx.x * (threads / 32) + threadIdx.x / 32;
    if (row >= rows.rows)
        return;
    std::int64_t sum = roundRow(rows, space, to, row, threadIdx.x % 32);
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(wholeWarp, sum, distance);
    if (threadIdx.x % 32 == 0)
        to.squaredNorms[row] = sum;
}

// The kernels below take either kind of tile.

__device__ __forceinline__ void computeTile(FineTile& tile, const Workspace& work, int row) {
    computeTile(tile, work.space, work.rows, work.rows, row);
}

/// `positionOf(i)` names row i of the matrix.
template <typename Tile>
__device__ __forceinline__ void fillSymmetric(const Workspace& work, const SymmetricTile& part,
                                              const auto& positionOf) {
    __shared__ Tile tile;
    if (!part.isNeeded())
        return;
    computeTile(tile, work, work.order[positionOf(part.rowOf(threadIdx.x))]);
    part.store(tile, work, threadIdx.x);
}

template <typename Tile>
__global__ void __launch_bounds__(fineThreads, 3) computeMatrix(Workspace work, int tiles, long long first) {
    const long long block = first + blockIdx.x;
    fillSymmetric<Tile>(work, matrixTile(work, block / tiles, block % tiles),
                        [](int position) { return position; });
}

template <typename Tile>
__global__ void __launch_bounds__(fineThreads, 3) computeScratch(Workspace work, int tiles, long long first) {
    const int block = first + blockIdx.x;
    const Lane lane = work.lanes[block / (tiles * tiles)];
    fillSymmetric<Tile>(work, scratchTile(work, lane, block / tiles % tiles, block % tiles),
                        [&](int member) { return memberPosition(work, lane, member); });
}

__global__ void __launch_bounds__(copyThreads) gatherScratch(Workspace work, int tiles, long long first) {
    const int block = first + blockIdx.x;
    const Lane lane = work.lanes[block / (tiles * tiles)];
    gatherTile(work, lane, block / tiles % tiles, block % tiles, threadIdx.x);
}

template <int Slices>
__device__ __forceinline__ void applyTogether(const Update<Slices>& update, const Workspace& work,
                                              double sum) {
    __shared__ double sums[Slices * fineTile];
    sums[threadIdx.x] = sum;
    __syncthreads();
    update.apply(work, sum, sums);
}

__global__ void __launch_bounds__(gatherThreads)
    updateFromMatrix(Workspace work, int tiles, long long first) {
    constexpr int slices = gatherThreads / fineTile;
    const Update<slices> update(work, tiles, first + blockIdx.x, threadIdx.x);
    if (update.count == 0)
        return;
    applyTogether(update, work, update.sumFromMatrix(work));
}

template <typename Tile>
__global__ void __launch_bounds__(fineThreads, 3) updateFromRows(Workspace work, int tiles, long long first) {
    constexpr int slices = fineThreads / fineTile;
    __shared__ Tile tile;
    const Update<slices> update(work, tiles, first + blockIdx.x, threadIdx.x);
    if (update.count == 0)
        return;
    double sum = 0;
    for (int begin = 0; begin < update.count; begin += fineTile) {
        computeTile(tile, work, work.order[update.positionInTile(begin)]);
        sum = update.addFromTile(tile, work, begin, sum);
    }
    applyTogether(update, work, sum);
}

using TileKernel = void (*)(Workspace, int, long long);

void launchTiles(TileKernel inFixedPoint, TileKernel inDouble, const Workspace& work, int tiles,
                 Blocks blocks, cudaStream_t stream) {
    const TileKernel kernel = work.integers.data != nullptr ? inFixedPoint : inDouble;
    kernel<<<blocks.count, fineThreads, 0, stream>>>(work, tiles, blocks.first);
}

} // namespace

void measureRows(const Workspace& work, cudaStream_t stream) {
    const int blocks = divUp(work.rows.rows, threads / 32);
    if (work.integers.data != nullptr)
        roundToIntegers<<<blocks, threads, 0, stream>>>(work.rows, work.space, work.integers);
    else
        measure<<<blocks, threads, 0, stream>>>(work.rows, work.space);
    cuda::checkLaunch("measuring rows");
}

void fillMatrix(const Workspace& work, int tiles, Blocks blocks, cudaStream_t stream) {
    launchTiles(computeMatrix<IntegerTile>, computeMatrix<FineTile>, work, tiles, blocks, stream);
    cuda::checkLaunch("computing the kernel matrix");
}

void fillScratch(const Workspace& work, int tiles, Blocks blocks, cudaStream_t stream) {
    if (work.matrix != nullptr)
        gatherScratch<<<blocks.count, copyThreads, 0, stream>>>(work, tiles, blocks.first);
    else
        launchTiles(computeScratch<IntegerTile>, computeScratch<FineTile>, work, tiles, blocks, stream);
    cuda::checkLaunch("computing the kernel values of working sets");
}

void updateResiduals(const Workspace& work, int tiles, Blocks blocks, cudaStream_t stream) {
    if (work.matrix != nullptr)
        updateFromMatrix<<<blocks.count, gatherThreads, 0, stream>>>(work, tiles, blocks.first);
    else
        launchTiles(updateFromRows<IntegerTile>, updateFromRows<FineTile>, work, tiles, blocks, stream);
    cuda::checkLaunch("updating residuals");
}

} // namespace framerace::svm
