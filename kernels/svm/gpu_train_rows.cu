// The kernel values of training: computed in fixed point or in double, and kept as float, as LIBSVM does.

#include "kernels/svm/gpu_integer_products.cuh"

namespace framerace::svm {

namespace {

constexpr int threads = 256;
constexpr int gatherThreads = 512;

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
    std::int64_t sum = 0;
    for (int k = threadIdx.x % 32; k < to.pitch; k += 32) {
        const int integer = to.kernel.integerOf(centred(rows, row, k, space));
        to.data[static_cast<std::size_t>(row) * to.pitch + k] = integer;
        sum += std::int64_t{integer} * integer;
    }
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(wholeWarp, sum, distance);
    if (threadIdx.x % 32 == 0)
        to.squaredNorms[row] = sum;
}

// The kernels below take either kind of tile.

__device__ __forceinline__ void computeTile(FineTile& tile, const Workspace& work, int row) {
    computeTile(tile, work.space, work.rows, work.rows, row);
}

__device__ __forceinline__ float entryOf(const FineTile& tile, const Workspace& work, int down, int across) {
    const double value = tile.values[down][across];
    return work.content != Content::Distances
               ? value
               : fmax(tile.terms[down] + tile.terms[fineTile + across] - 2 * value, 0.0);
}

__device__ __forceinline__ float entryOf(const IntegerTile& tile, const Workspace&, int down, int across) {
    return tile.cells[down][across].value;
}

/// Computes tile (y, x) of a symmetric matrix and its mirror image, as far as they lie in its first `height`
/// rows. `positionOf(i)` names row i.
template <typename Tile>
__device__ __forceinline__ void fillSymmetric(const Workspace& work, float* matrix, std::size_t pitch,
                                              int size, int height, int y, int x, const auto& positionOf) {
    __shared__ Tile tile;
    const int top = y * fineTile;
    const int left = x * fineTile;
    if (y > x || left >= size)
        return;
    const int index = threadIdx.x % fineTile;
    const int mine = min((threadIdx.x < fineTile ? top : left) + index, size - 1);
    computeTile(tile, work, work.order[positionOf(mine)]);
    for (int line = threadIdx.x / fineTile; line < fineTile; line += fineThreads / fineTile) {
        if (top + line < height && left + index < size)
            matrix[(top + line) * pitch + left + index] = entryOf(tile, work, line, index);
        if (y < x && left + line < height)
            matrix[(left + line) * pitch + top + index] = entryOf(tile, work, index, line);
    }
}

template <typename Tile>
__global__ void __launch_bounds__(fineThreads, 3) computeMatrix(Workspace work, int tiles, long long first) {
    const long long block = first + blockIdx.x;
    fillSymmetric<Tile>(work, work.matrix, work.pitch, work.rows.rows, work.trainingRows, block / tiles,
                        block % tiles, [](int position) { return position; });
}

/// An empty place in a working set stands for row 0; its values are read but not used.
__device__ __forceinline__ int memberPosition(const Workspace& work, const Lane& lane, int member) {
    return lane.position(lane.whole() ? member : max(work.members[lane.slot * workingSetSize + member], 0));
}

template <typename Tile>
__global__ void __launch_bounds__(fineThreads, 3) computeScratch(Workspace work, int tiles, long long first) {
    const int block = first + blockIdx.x;
    const Lane lane = work.lanes[block / (tiles * tiles)];
    fillSymmetric<Tile>(work, work.scratch + lane.scratch, lane.setSize(), lane.setSize(), lane.setSize(),
                        block / tiles % tiles, block % tiles,
                        [&](int member) { return memberPosition(work, lane, member); });
}

/// The lane's kernel value for an entry of the matrix.
__device__ __forceinline__ float kernelAt(const Workspace& work, const Lane& lane, float entry) {
    return work.content == Content::KernelValues ? entry : lane.kernel(entry);
}

/// Copies a large pair's working set out of the matrix, so that each step reads two dense rows.
__global__ void __launch_bounds__(threads) gatherScratch(Workspace work, int tiles, long long first) {
    const int block = first + blockIdx.x;
    const Lane lane = work.lanes[block / (tiles * tiles)];
    const int column = block % tiles * fineTile + threadIdx.x % fineTile;
    const float* from = work.matrix + memberPosition(work, lane, column);
    constexpr int step = threads / fineTile;
    const int top = block / tiles % tiles * fineTile + threadIdx.x / fineTile;
    float values[fineTile / step];
#pragma unroll
    for (int i = 0; i < fineTile / step; ++i)
        values[i] = from[memberPosition(work, lane, top + i * step) * work.pitch];
#pragma unroll
    for (int i = 0; i < fineTile / step; ++i)
        work.scratch[lane.scratch + (top + i * step) * workingSetSize + column] =
            kernelAt(work, lane, values[i]);
}

/// A block's rows of one large pair. Its threads divide the changes into `Slices`, summed in a fixed order.
template <int Slices>
struct Update {
    Lane lane;
    int firstRow;
    int count;
    const Change* changes;

    __device__ Update(const Workspace& work, int tiles, long long block)
        : lane(work.lanes[block / tiles]),
          firstRow(block % tiles * fineTile),
          count(firstRow < lane.size ? work.changeCounts[lane.slot] : 0),
          changes(work.changes + lane.slot * workingSetSize) {}

    __device__ int row() const { return firstRow + threadIdx.x % fineTile; }
    __device__ int position() const { return lane.position(min(row(), lane.size - 1)); }
    __device__ int slice() const { return threadIdx.x / fineTile; }

    __device__ void apply(const Workspace& work, double sum) const {
        __shared__ double sums[Slices * fineTile];
        sums[threadIdx.x] = sum;
        __syncthreads();
        if (slice() > 0 || row() >= lane.size)
            return;
        for (int other = 1; other < Slices; ++other)
            sum += sums[other * fineTile + threadIdx.x];
        work.residuals[lane.state + row()] -= sum;
    }
};

__global__ void __launch_bounds__(gatherThreads)
    updateFromMatrix(Workspace work, int tiles, long long first) {
    constexpr int slices = gatherThreads / fineTile;
    const Update<slices> update(work, tiles, first + blockIdx.x);
    if (update.count == 0)
        return;
    const float* column = work.matrix + update.position();
    double sum = 0;
#pragma unroll 8
    for (int i = update.slice(); i < update.count; i += slices) {
        const Change change = update.changes[i];
        const float value = kernelAt(work, update.lane, column[change.position * work.pitch]);
        sum = fma(change.amount, static_cast<double>(value), sum);
    }
    update.apply(work, sum);
}

template <typename Tile>
__global__ void __launch_bounds__(fineThreads, 3) updateFromRows(Workspace work, int tiles, long long first) {
    constexpr int slices = fineThreads / fineTile;
    __shared__ Tile tile;
    const Update<slices> update(work, tiles, first + blockIdx.x);
    if (update.count == 0)
        return;
    double sum = 0;
    for (int begin = 0; begin < update.count; begin += fineTile) {
        const int count = min(fineTile, update.count - begin);
        const Change* changes = update.changes + begin;
        const int position = update.slice() == 0
                                 ? changes[min(static_cast<int>(threadIdx.x), count - 1)].position
                                 : update.position();
        computeTile(tile, work, work.order[position]);
        for (int i = update.slice(); i < count; i += slices) {
            const float value = entryOf(tile, work, i, threadIdx.x % fineTile); // As the solver saw it.
            sum = fma(changes[i].amount, static_cast<double>(value), sum);
        }
    }
    update.apply(work, sum);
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
        gatherScratch<<<blocks.count, threads, 0, stream>>>(work, tiles, blocks.first);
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
