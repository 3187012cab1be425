#pragma once

// Rounds rows to halves or bytes for the tensor cores.

#include "kernels/knn/gpu_layout.h"

namespace framerace::knn::gpu {

constexpr int maxPackWarps = 32;

template <typename Precision>
constexpr int packWarpsFor(int dimensions) {
    return std::min(maxPackWarps, slicesOf<Precision>(dimensions) * stepsPerSlice);
}

// A rounding gives the bits of a feature, or of 0 if it is not `real`, and adds to the row's norms. Its
// finish functions then give each row, or one of the padding, its term.

/// `Half` is a type that rounds a float to the nearest half.
template <typename Half>
struct HalfRounding {
    using Precision = Halves;
    using Norms = double;

    static FRAMERACE_HD unsigned round(const Tile& tile, const float* row, int feature, bool real,
                                       double& norm) {
        const float value =
            tile.bound.scaled(loadConstant(row + feature), loadConstant(tile.centre + feature));
        const Half half(real ? value : 0);
        norm += static_cast<float>(half) * static_cast<float>(half); // 22 bits: exact.
        std::uint16_t bits = 0;
        std::memcpy(&bits, &half, sizeof bits);
        return bits;
    }

    static FRAMERACE_HD void finishReference(const Tile& tile, int place, double norm) {
        tile.halves.terms[place] = place < tile.visits ? tile.bound.referenceTerm(norm) : rejectAll;
    }

    /// Also starts the query's state afresh.
    static FRAMERACE_HD void finishQuery(const Chunk& chunk, int query, double norm) {
        chunk.halves.terms[query] = rejectAll;
        if (query < chunk.count)
            chunk.states[query] = {.norm = norm};
        if (query == 0)
            chunk.hard[0] = 0;
    }
};

struct ByteRounding {
    using Precision = Bytes;
    using Norms = ByteNorms;

    static FRAMERACE_HD unsigned round(const Tile& tile, const float* row, int feature, bool real,
                                       ByteNorms& norms) {
        const float scaled =
            tile.byteBound.scaled(loadConstant(row + feature), loadConstant(tile.byteCentre + feature));
        const float value = real ? scaled : 0;
        const float nearest = std::rint(value);
        const int byte = static_cast<int>(nearest);
        norms += {byte * byte, (value - nearest) * (value - nearest)};
        return byte & 0xff;
    }

    static FRAMERACE_HD void finishReference(const Tile& tile, int place, const ByteNorms& norms) {
        tile.bytes.terms[place] = place < tile.visits ? ByteBound::referenceTerm(norms) : rejectAllBytes;
        raiseTo(tile.worstByteError, norms.error);
    }

    /// In a batch, it comes after that of the halves.
    static FRAMERACE_HD void finishQuery(const Chunk& chunk, int query, const ByteNorms& norms) {
        chunk.bytes.terms[query] = rejectAllBytes;
        if (query < chunk.count)
            chunk.states[query].byteNorms = norms;
        if (query % panelRows == 0)
            chunk.tooCoarse[query / panelRows] = -1;
    }
};

/// What one lane holds of a row in one step, or zeros if the row is not `real`.
template <typename Rounding>
FRAMERACE_HD uint2 packLane(const Tile& tile, const float* row, bool real, int step, int lane,
                            typename Rounding::Norms& norms) {
    constexpr int perWord = 4 / Rounding::Precision::featureBytes;
    const int first = (step * 4 + lane % 4) * 2 * perWord;
    unsigned words[2] = {};
    FRAMERACE_UNROLL
    for (int i = 0; i < 2 * perWord; ++i) {
        const int feature = std::min(first + i, tile.dimensions - 1); // No branch keeps the loads apart.
        words[i / perWord] |= Rounding::round(tile, row, feature, real && feature == first + i, norms)
                              << i % perWord * (32 / perWord);
    }
    return {words[0], words[1]};
}

/// A thread's share of the norms of rows lane / 4 and lane / 4 + 8 of a fragment.
template <typename Norms>
struct NormShares {
    Norms upper{};
    Norms lower{};
};

/// The warps of a block take turns at the steps of a fragment.
template <typename Rounding, bool Queries>
FRAMERACE_HD auto packSteps(const Tile& tile, const Chunk& chunk, unsigned fragment, int lane, int warp,
                            int warps) {
    using Precision = typename Rounding::Precision;
    const int count = Queries ? chunk.count : tile.visits;
    const auto source = [&](int index) {
        index = std::min(index, count - 1);
        return Queries ? rowAt(chunk.values, index, tile.dimensions)
                       : rowAt(tile.values, tile.order[index], tile.dimensions);
    };
    const int upperIndex = fragment * 16 + lane / 4;
    const float* upperRow = source(upperIndex);
    const float* lowerRow = source(upperIndex + 8);
    const int steps = slicesOf<Precision>(tile.dimensions) * stepsPerSlice;
    uint4* to = (Queries ? Precision::of(chunk) : Precision::of(tile)).rows +
                std::size_t{fragment} / fragmentsPerPanel * steps * stepVectors +
                fragment % fragmentsPerPanel * 32 + lane;
    NormShares<typename Rounding::Norms> norms;
    for (int step = warp; step < steps; step += warps) {
        const uint2 upper = packLane<Rounding>(tile, upperRow, upperIndex < count, step, lane, norms.upper);
        const uint2 lower =
            packLane<Rounding>(tile, lowerRow, upperIndex + 8 < count, step, lane, norms.lower);
        to[static_cast<std::size_t>(step) * stepVectors] =
            Queries ? uint4{upper.x, lower.x, upper.y, lower.y} : uint4{upper.x, upper.y, lower.x, lower.y};
    }
    return norms;
}

} // namespace framerace::knn::gpu
