// A whole-image integral that writes its table once. Each warp owns a tile of 128 x 32 entries.
//
//  1. Each tile sums up its rows and its columns.
//  2. Those sums are accumulated over the tiles to the left and above, which gives each tile its borders.
//  3. Each tile reads its pixels again, mostly from the cache, and fills in its entries from the borders.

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

/// Four pixels of each of several rows, with zeros outside the image.
__device__ void loadPixels(const ImageView& gray, int x, int y, std::uint32_t (&words)[rowsInFlight]) {
    const std::uint8_t* first = gray.data + y * gray.stride + x;
    const bool aligned = (reinterpret_cast<std::uintptr_t>(first) | gray.stride) % perLane == 0;
    if (aligned && x + perLane <= gray.width) {
#pragma unroll
        for (int row = 0; row < rowsInFlight; ++row)
            words[row] = y + row < gray.height
                             ? __ldg(reinterpret_cast<const std::uint32_t*>(first + row * gray.stride))
                             : 0;
        return;
    }
#pragma unroll
    for (int row = 0; row < rowsInFlight; ++row) {
        words[row] = 0;
#pragma unroll
        for (int byte = 0; byte < perLane; ++byte)
            if (y + row < gray.height && x + byte < gray.width)
                words[row] |= static_cast<std::uint32_t>(__ldg(first + row * gray.stride + byte)) << 8 * byte;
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

template <typename Entry, bool Squared>
__global__ void sumTiles(ImageView gray, Tiling<Entry> tiling) {
    const int tile = blockIdx.x * warpsPerBlock + threadIdx.y;
    if (tile >= tiling.tiles())
        return;
    const int lane = threadIdx.x;
    const int tileRow = tile / tiling.across;
    const int tileColumn = tile % tiling.across;
    std::uint32_t columns[perLane] = {};
    std::uint32_t ownRow = 0;
    for (int first = 0; first < tileHeight; first += rowsInFlight) {
        std::uint32_t words[rowsInFlight];
        loadPixels(gray, tileColumn * tileWidth + lane * perLane, tileRow * tileHeight + first, words);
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
#pragma unroll 8
    for (int index = first; index < end; ++index)
        total += line[index * stride];
    totals[threadIdx.y][threadIdx.x] = total;
    __syncthreads();
    total = 0;
    for (int part = 0; part < threadIdx.y; ++part)
        total += totals[part][threadIdx.x];
    for (int index = first; index < end; ++index) {
        const Entry own = line[index * stride];
        line[index * stride] = total;
        total += own;
    }
}

template <typename Entry, bool Squared>
__global__ void fillTiles(ImageView gray, Tiling<Entry> tiling, Entry* table, std::size_t pitch) {
    const int tile = blockIdx.x * warpsPerBlock + threadIdx.y;
    if (tile >= tiling.tiles())
        return;
    const int lane = threadIdx.x;
    const int tileRow = tile / tiling.across;
    const int tileColumn = tile % tiling.across;
    const int x = tileColumn * tileWidth + lane * perLane;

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

    for (int first = 0; first < tileHeight; first += rowsInFlight) {
        const int y = tileRow * tileHeight + first;
        std::uint32_t words[rowsInFlight];
        loadPixels(gray, x, y, words);
#pragma unroll
        for (int row = 0; row < rowsInFlight; ++row) {
            if (y + row <= gray.height && x < integralPitch(gray.width))
                *reinterpret_cast<Quad<Entry>*>(table + (y + row) * pitch + x) = entries;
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
    sumTiles<Entry, Squared><<<blocks, warps, 0, stream>>>(gray, tiling);
    accumulateBorders<<<tiling.across * perLane + tiling.down, dim3(lanes, scanParts), 0, stream>>>(tiling);
    fillTiles<Entry, Squared><<<blocks, warps, 0, stream>>>(gray, tiling, table, pitch);
    cuda::checkLaunch("making an integral image");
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
