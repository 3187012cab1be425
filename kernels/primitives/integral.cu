// A whole-image integral that writes its table once. Each warp owns a tile of 128 x 32 entries.
//
//  1. Each tile sums up its rows and its columns.
//  2. Those sums are accumulated over the tiles to the left and above, which gives each tile its borders.
//  3. Each tile reads its pixels again, mostly from the cache, and fills in its entries from the borders.

#include "kernels/cuda/architecture.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/primitives/gpu.h"

namespace framerace::primitives {

namespace {

constexpr int lanes = 32;
constexpr unsigned allLanes = ~0U;
constexpr int perLane = 4;
constexpr int tileWidth = lanes * perLane;
constexpr int tileHeight = lanes; ///< So that each lane can keep the sum of one row.
constexpr int warpsPerBlock = 4;
constexpr int rowsInFlight = 16;
constexpr int scanParts = 16;
constexpr int bordersInFlight = 8;
constexpr int tileThreads = lanes * warpsPerBlock;
/// Left to itself, the compiler takes so many registers that too few tiles wait for memory at once.
/// Turing holds only 1024 threads, and with 9 blocks the code for later GeForces spills registers.
constexpr int blocksAtOnce = cuda::hasLittleSharedMemory ? 8 : 9;

template <typename Entry>
struct alignas(16) Quad {
    Entry values[perLane];
};

template <typename Entry>
struct Tiling {
    int across = 0;
    int down = 0;
    Entry* tops = nullptr;  ///< [tile row][x]: the pixels of the tile's columns up to and including x.
    Entry* lefts = nullptr; ///< [tile column][y]: the pixels of row y.

    Tiling(Size image, void* borders)
        : across(divUp(image.width + 1, tileWidth)),
          down(divUp(image.height + 1, tileHeight)),
          tops(static_cast<Entry*>(borders)),
          lefts(borders == nullptr ? nullptr : tops + tiles() * tileWidth) {}

    FRAMERACE_HD std::size_t tiles() const { return static_cast<std::size_t>(across) * down; }
    FRAMERACE_HD Entry* top(int row, int column) const {
        return tops + (static_cast<std::size_t>(row) * across + column) * tileWidth;
    }
    FRAMERACE_HD Entry* left(int row, int column) const {
        return lefts + (static_cast<std::size_t>(column) * down + row) * tileHeight;
    }
};

/// Four pixels of each of several rows, with zeros outside the image. `InWords` says that every row is whole,
/// aligned words.
template <bool InWords>
__device__ void loadPixels(const ImageView& gray, int x, int y, std::uint32_t (&words)[rowsInFlight]) {
    const std::uint8_t* pixel = gray.data + y * gray.stride + x;
    const int rows = x < gray.width ? gray.height - y : 0;
#pragma unroll
    for (int row = 0; row < rowsInFlight; ++row, pixel += gray.stride) {
        words[row] = 0;
        if (row >= rows)
            continue;
        if constexpr (InWords) {
            words[row] = __ldg(reinterpret_cast<const std::uint32_t*>(pixel));
        } else {
#pragma unroll
            for (int byte = 0; byte < perLane; ++byte)
                if (x + byte < gray.width)
                    words[row] |= static_cast<std::uint32_t>(__ldg(pixel + byte)) << 8 * byte;
        }
    }
}

template <bool Squared>
__device__ std::uint32_t term(std::uint32_t word, int byte) {
    const std::uint32_t pixel = word >> 8 * byte & 0xFF;
    return Squared ? pixel * pixel : pixel;
}

template <bool Squared>
__device__ std::uint32_t termsOf(std::uint32_t word) {
    return __dp4a(word, Squared ? word : 0x01010101U, 0U);
}

/// The sum over the lanes before this one.
__device__ std::uint32_t sumOfEarlierLanes(std::uint32_t value, int lane) {
    std::uint32_t sum = value;
#pragma unroll
    for (int distance = 1; distance < lanes; distance *= 2) {
        const std::uint32_t other = __shfl_up_sync(allLanes, sum, distance);
        sum += lane >= distance ? other : 0;
    }
    return sum - value;
}

template <typename T>
__device__ T sumOfAllLanes(T value) {
#pragma unroll
    for (int distance = 1; distance < lanes; distance *= 2)
        value += __shfl_xor_sync(allLanes, value, distance);
    return value;
}

#if __CUDA_ARCH__ >= 800
__device__ std::uint32_t sumOfAllLanes(std::uint32_t value) {
    return __reduce_add_sync(allLanes, value);
}
#endif

template <typename Entry, bool Squared, bool InWords>
__global__ void __launch_bounds__(tileThreads, blocksAtOnce) sumTiles(ImageView gray, Tiling<Entry> tiling) {
    const int tile = blockIdx.x * warpsPerBlock + threadIdx.y;
    if (tile >= tiling.tiles())
        return;
    const int lane = threadIdx.x;
    const int tileRow = tile / tiling.across;
    const int tileColumn = tile % tiling.across;
    std::uint32_t columns[perLane] = {};
    std::uint32_t ownRow = 0;
#pragma unroll 1
    for (int first = 0; first < tileHeight; first += rowsInFlight) {
        std::uint32_t words[rowsInFlight];
        loadPixels<InWords>(gray, tileColumn * tileWidth + lane * perLane, tileRow * tileHeight + first,
                            words);
#pragma unroll
        for (int row = 0; row < rowsInFlight; ++row) {
#pragma unroll
            for (int byte = 0; byte < perLane; ++byte)
                columns[byte] += term<Squared>(words[row], byte);
            const std::uint32_t sum = sumOfAllLanes(termsOf<Squared>(words[row]));
            ownRow = lane == first + row ? sum : ownRow;
        }
    }
    std::uint32_t total = sumOfEarlierLanes(columns[0] + columns[1] + columns[2] + columns[3], lane);
    Quad<Entry> top;
#pragma unroll
    for (int byte = 0; byte < perLane; ++byte)
        top.values[byte] = total += columns[byte];
    reinterpret_cast<Quad<Entry>*>(tiling.top(tileRow, tileColumn))[lane] = top;
    tiling.left(tileRow, tileColumn)[lane] = ownRow;
}

/// Replaces each entry of both border arrays by the sum of those before it along the slow axis. A block takes
/// 32 neighbouring lines, and each of its warps a part of their length.
template <typename Entry>
__global__ void accumulateBorders(Tiling<Entry> tiling) {
    __shared__ Entry totals[scanParts][lanes];
    const unsigned topBlocks = tiling.across * perLane;
    const bool isTop = blockIdx.x < topBlocks;
    Entry* line =
        (isTop ? tiling.tops + blockIdx.x * lanes : tiling.lefts + (blockIdx.x - topBlocks) * lanes) +
        threadIdx.x;
    const std::size_t stride = isTop ? tiling.across * tileWidth : tiling.down * tileHeight;
    const int length = isTop ? tiling.down : tiling.across;
    const int first = threadIdx.y * divUp(length, scanParts);
    const int end = min(length, first + divUp(length, scanParts));

    Entry total = 0;
    const auto addUp = [&](bool replace) {
        for (int index = first; index < end; index += bordersInFlight) {
            Entry values[bordersInFlight];
#pragma unroll
            for (int at = 0; at < bordersInFlight; ++at)
                values[at] = index + at < end ? line[(index + at) * stride] : 0;
#pragma unroll
            for (int at = 0; at < bordersInFlight; ++at) {
                if (replace && index + at < end)
                    line[(index + at) * stride] = total;
                total += values[at];
            }
        }
    };
    cuda::awaitPreviousKernel();
    addUp(false);
    totals[threadIdx.y][threadIdx.x] = total;
    __syncthreads();
    total = 0;
#pragma unroll
    for (int part = 0; part < scanParts; ++part)
        total += part < threadIdx.y ? totals[part][threadIdx.x] : 0;
    addUp(true);
}

/// Marks the entries as the first to leave the cache, which keeps the pixels in it.
template <typename Entry>
__device__ void storeQuad(Entry* to, const Quad<Entry>& entries) {
#pragma unroll
    for (int part = 0; part < sizeof(entries) / sizeof(uint4); ++part)
        __stcs(reinterpret_cast<uint4*>(to) + part, reinterpret_cast<const uint4*>(&entries)[part]);
}

template <typename Entry, bool Squared, bool InWords>
__global__ void __launch_bounds__(tileThreads, blocksAtOnce)
    fillTiles(ImageView gray, Tiling<Entry> tiling, Entry* table, std::size_t pitch) {
    const int tile = blockIdx.x * warpsPerBlock + threadIdx.y;
    if (tile >= tiling.tiles())
        return;
    const int lane = threadIdx.x;
    const int tileRow = tile / tiling.across;
    const int tileColumn = tile % tiling.across;
    const int x = tileColumn * tileWidth + lane * perLane;

    std::uint32_t words[rowsInFlight];
    loadPixels<InWords>(gray, x, tileRow * tileHeight, words);
    cuda::awaitPreviousKernel();
    Entry corner = 0;
    for (int column = lane; column < tileColumn; column += lanes)
        corner += tiling.top(tileRow, column)[tileWidth - 1];
    corner = sumOfAllLanes(corner);
    Quad<Entry> entries;
#pragma unroll
    for (int byte = 0; byte < perLane; ++byte) {
        const int before = lane * perLane + byte - 1;
        entries.values[byte] = corner + (before < 0 ? 0 : tiling.top(tileRow, tileColumn)[before]);
    }
    const Entry ownLeft = tiling.left(tileRow, tileColumn)[lane];
    Entry* out = table + static_cast<std::size_t>(tileRow) * tileHeight * pitch + x;
    const int lastRow = x < integralPitch(gray.width) ? gray.height : -1;

#pragma unroll 1
    for (int first = 0; first < tileHeight; first += rowsInFlight) {
        const int y = tileRow * tileHeight + first;
        if (first > 0)
            loadPixels<InWords>(gray, x, y, words);
#pragma unroll
        for (int row = 0; row < rowsInFlight; ++row) {
            if (y + row <= lastRow)
                storeQuad(out, entries);
            out += pitch;
            Entry sum = __shfl_sync(allLanes, ownLeft, first + row) +
                        sumOfEarlierLanes(termsOf<Squared>(words[row]), lane);
#pragma unroll
            for (int byte = 0; byte < perLane; ++byte) {
                entries.values[byte] += sum;
                sum += term<Squared>(words[row], byte);
            }
        }
    }
}

template <bool RightSides, typename Entry>
__global__ void walkDiagonals(const Entry* sums, Size image, Entry* tilted, std::size_t pitch) {
    const int diagonal = blockIdx.x * blockDim.x + threadIdx.x;
    const auto column = [](int x) { return x; };
    if (diagonal > image.width)
        return;
    if constexpr (RightSides)
        sumRightSides(sums, tilted, pitch, image, diagonal, column);
    else
        subtractLeftSides(sums, tilted, pitch, image, diagonal, column);
}

template <typename Entry, bool Squared>
void enqueueIntegral(const ImageView& gray, Entry* table, std::size_t pitch, void* borders,
                     cudaStream_t stream) {
    const Tiling<Entry> tiling(gray.size(), borders);
    const auto blocks = static_cast<unsigned>(divUp<std::size_t>(tiling.tiles(), warpsPerBlock));
    const dim3 warps(lanes, warpsPerBlock);
    const bool inWords =
        (reinterpret_cast<std::uintptr_t>(gray.data) | gray.stride | gray.width) % perLane == 0;
    const auto sum = inWords ? sumTiles<Entry, Squared, true> : sumTiles<Entry, Squared, false>;
    const auto fill = inWords ? fillTiles<Entry, Squared, true> : fillTiles<Entry, Squared, false>;
    constexpr const char* action = "making an integral image";
    // Not chained, so that the pixels are complete when the last kernel reads them ahead.
    sum<<<blocks, warps, 0, stream>>>(gray, tiling);
    cuda::checkLaunch(action);
    cuda::launchChained(action, accumulateBorders<Entry>,
                        {dim3(tiling.across * perLane + tiling.down), dim3(lanes, scanParts)}, stream,
                        tiling);
    cuda::launchChained(action, fill, {blocks, warps}, stream, gray, tiling, table, pitch);
}

} // namespace

void GpuIntegral::reserve(Size image) {
    m_borders.reserve(Tiling<std::uint64_t>(image, nullptr).tiles() * (tileWidth + tileHeight));
}

template <typename Entry>
void GpuIntegral::enqueueSums(const ImageView& gray, Entry* sums, std::size_t pitch,
                              cudaStream_t stream) const {
    enqueueIntegral<Entry, false>(gray, sums, pitch, m_borders.data(), stream);
}

template <typename Entry>
void GpuIntegral::enqueueSquares(const ImageView& gray, Entry* squares, std::size_t pitch,
                                 cudaStream_t stream) const {
    enqueueIntegral<Entry, true>(gray, squares, pitch, m_borders.data(), stream);
}

template <typename Entry>
void GpuIntegral::enqueueTilted(const Entry* sums, Size image, Entry* tilted, std::size_t pitch,
                                cudaStream_t stream) {
    const int blocks = divUp(image.width + 1, lanes);
    walkDiagonals<true><<<blocks, lanes, 0, stream>>>(sums, image, tilted, pitch);
    walkDiagonals<false><<<blocks, lanes, 0, stream>>>(sums, image, tilted, pitch);
    cuda::checkLaunch("making a tilted integral image");
}

template void GpuIntegral::enqueueSums(const ImageView&, std::uint32_t*, std::size_t, cudaStream_t) const;
template void GpuIntegral::enqueueSums(const ImageView&, std::uint64_t*, std::size_t, cudaStream_t) const;
template void GpuIntegral::enqueueSquares(const ImageView&, std::uint32_t*, std::size_t, cudaStream_t) const;
template void GpuIntegral::enqueueSquares(const ImageView&, std::uint64_t*, std::size_t, cudaStream_t) const;
template void GpuIntegral::enqueueTilted(const std::uint32_t*, Size, std::uint32_t*, std::size_t,
                                         cudaStream_t);
template void GpuIntegral::enqueueTilted(const std::uint64_t*, Size, std::uint64_t*, std::size_t,
                                         cudaStream_t);

} // namespace framerace::primitives
