#pragma once

// A thread's part in the first pass of prediction. gpu_coarse.cu puts the barriers between these steps.

#include "kernels/svm/gpu_batch.h"

namespace framerace::svm {

constexpr int coarseThreads = 256;
constexpr int coarseWarps = coarseThreads / 32;
constexpr int rowBytes = 2 * coarseDepth * sizeof(std::uint16_t);
constexpr int stageBytes = 2 * coarseTile * rowBytes;

/// The lanes of a warp take turns at the features. `Half` is a type that rounds a float to the nearest half.
template <typename Half>
FRAMERACE_HD void packRow(const DeviceRows& rows, const Space& space, const PackedRows& packed, int row,
                          int lane, double squaredNorm) {
    int exponent = 0;
    std::frexp(std::fmin(std::sqrt(squaredNorm) + tiny<float>, 1 / tiny<float>), &exponent);
    const double scale = std::ldexp(1.0, 14 - exponent);
    if (lane == 0) {
        rows.squaredNorms[row] = squaredNorm;
        packed.factors[row] = {std::ldexp(1.0F, exponent - 14),
                               static_cast<float>(-space.kernel.gamma * squaredNorm)};
    }
    const int stages = stagesOf(space.columns);
    std::uint16_t* halves = packed.halves + static_cast<std::size_t>(row) * stages * 2 * coarseDepth + lane;
    for (int k = lane; k < stages * coarseDepth; k += coarseDepth, halves += 2 * coarseDepth) {
        const float value = k < space.columns ? scale * centred(rows, row, k, space) : 0;
        const Half high(value);
        halves[0] = bitsAs<std::uint16_t>(high);
        halves[coarseDepth] = bitsAs<std::uint16_t>(Half(value - static_cast<float>(high)));
    }
}

/// The query in a column of the tile. A lane later reads four columns at once, and neighbouring lanes then
/// add to neighbouring sums.
FRAMERACE_HD int queryInColumn(int column) {
    return column % 4 * 32 + column / 4;
}

/// Where 16 bytes of a row lie in a stage; swizzled against bank conflicts.
FRAMERACE_HD int stageOffset(int row, int chunk) {
    return row * rowBytes + (chunk ^ row % 8) * 16;
}

/// Where a kernel value lies in the tile; swizzled against bank conflicts.
FRAMERACE_HD int valueOffset(int vector, int column) {
    return vector * coarseTile + (column ^ vector % 4 * 8);
}

/// A warp's 64 vectors by 32 queries, as tensor-core fragments.
using Fragments = float[4][4][4];

struct Place {
    int firstVector; ///< Of the block.
    int firstQuery;
    int warpRow; ///< Of the warp within the tile.
    int warpColumn;
    int warp;
};

FRAMERACE_HD Place placeOf(int vectorTile, int queryTile, unsigned thread) {
    const int warp = thread / 32;
    return {vectorTile * coarseTile, queryTile * coarseTile, warp / 4 * 64, warp % 4 * 32, warp};
}

/// Brings a thread's share of one of the stages of the tile's rows to `to`. `copy16(to, from)` moves 16
/// bytes.
FRAMERACE_HD void fetchStage(char* to, int stage, int stages, const ModelPart& part, const Batch& batch,
                             const Place& place, unsigned thread, const auto& copy16) {
    constexpr int rowsPerPass = coarseThreads / 8;
    const int chunk = thread % 8;
    const auto from = [&](const PackedRows& packed, std::size_t row) {
        return reinterpret_cast<const char*>(packed.halves) + (row * stages + stage) * rowBytes + chunk * 16;
    };
    FRAMERACE_UNROLL
    for (int pass = 0; pass < coarseTile / rowsPerPass; ++pass) {
        const int row = pass * rowsPerPass + thread / 8;
        copy16(to + stageOffset(row, chunk),
               from(part.packed, std::min(place.firstVector + row, part.vectors.rows - 1)));
        copy16(to + stageOffset(coarseTile + row, chunk),
               from(batch.packed, std::min(place.firstQuery + queryInColumn(row), batch.queries.rows - 1)));
    }
}

/// `Warp` has loadMatrices() and multiplyHalves(), as kernels/cuda/tensor.cuh describes them.
template <typename Warp>
FRAMERACE_HD void multiplyStep(Fragments& dots, const char* stage, const Place& place, int step,
                               unsigned thread) {
    constexpr int toLow = 4; // Chunks from a high part to its low part.
    const int lane = thread % 32;
    std::uint32_t queries[4][4]; // Two registers of high parts, and two of low ones.
    FRAMERACE_UNROLL
    for (int n = 0; n < 4; ++n)
        Warp::loadMatrices(queries[n], stage + stageOffset(coarseTile + place.warpColumn + 8 * n + lane % 8,
                                                           2 * step + lane / 8 % 2 + lane / 16 * toLow));
    FRAMERACE_UNROLL
    for (int m = 0; m < 4; ++m) {
        std::uint32_t high[4];
        std::uint32_t low[4];
        const int row = place.warpRow + 16 * m + lane % 16;
        Warp::loadMatrices(high, stage + stageOffset(row, 2 * step + lane / 16));
        Warp::loadMatrices(low, stage + stageOffset(row, 2 * step + lane / 16 + toLow));
        FRAMERACE_UNROLL
        for (int n = 0; n < 4; ++n) {
            // Tensor cores truncate, so each starts from 0 and the long sum is left to ordinary additions.
            float part[4] = {};
            Warp::multiplyHalves(part, low, queries[n][0], queries[n][1]);
            Warp::multiplyHalves(part, high, queries[n][2], queries[n][3]);
            Warp::multiplyHalves(part, high, queries[n][0], queries[n][1]);
            FRAMERACE_UNROLL
            for (int i = 0; i < 4; ++i)
                dots[m][n][i] += part[i];
        }
    }
}

/// Adds the products of the stage that lies at `from`.
template <typename Warp>
FRAMERACE_HD void multiplySteps(Fragments& dots, const char* from, int stage, int columns, const Place& place,
                                unsigned thread) {
    multiplyStep<Warp>(dots, from, place, 0, thread);
    if (stage * coarseDepth + 16 < columns)
        multiplyStep<Warp>(dots, from, place, 1, thread);
}

template <KernelType Type>
FRAMERACE_HD void storeValues(float* values, const Fragments& dots, const ModelPart& part, const Batch& batch,
                              const Place& place, unsigned thread) {
    const float gamma = part.space.kernel.gamma;
    const float coef0 = part.space.kernel.coef0;
    const int firstColumn = place.warpColumn + thread % 4 * 2;
    float2 queries[8];
    FRAMERACE_UNROLL
    for (int j = 0; j < 8; ++j)
        queries[j] = batch.packed.factors[std::min(
            place.firstQuery + queryInColumn(firstColumn + j / 2 * 8 + j % 2), batch.queries.rows - 1)];
    FRAMERACE_UNROLL
    for (int i = 0; i < 8; ++i) {
        const int row = place.warpRow + 8 * i + thread % 32 / 4;
        const float2 vector = part.packed.factors[std::min(place.firstVector + row, part.vectors.rows - 1)];
        const auto value = [&](int j) {
            const float dot = dots[i / 2][j / 2][i % 2 * 2 + j % 2] * vector.x * queries[j].x;
            return kernelOf(Type, gamma, coef0, part.space.kernel.degree, dot, vector.y + queries[j].y);
        };
        FRAMERACE_UNROLL
        for (int j = 0; j < 8; j += 2)
            *reinterpret_cast<float2*>(values + valueOffset(row, firstColumn + 4 * j)) = {value(j),
                                                                                          value(j + 1)};
    }
}

/// Adds the tile's vectors `begin` to `end`, of class c, to four columns of sums. Called by a whole warp.
FRAMERACE_HD void addVectors(const float* values, const ModelPart& part, const Batch& batch,
                             const Place& place, unsigned thread, int c, int group, int begin, int end) {
    const int lane = thread % 32;
    const int groups = divUp(part.allClasses, 4);
    const float4* coefficients = reinterpret_cast<const float4*>(part.coarse) +
                                 static_cast<std::size_t>(place.firstVector) * groups + group;
    float totals[4][4] = {};
    for (int first = begin - begin % coarseRun; first < end; first += coarseRun) {
        float run[4][4] = {};
        const auto add = [&](int vector) {
            const float4 k = *reinterpret_cast<const float4*>(values + valueOffset(vector, 4 * lane));
            const float4 w = loadConstant(coefficients + vector * groups);
            const float ks[] = {k.x, k.y, k.z, k.w};
            const float ws[] = {w.x, w.y, w.z, w.w};
            FRAMERACE_UNROLL
            for (int i = 0; i < 16; ++i)
                run[i / 4][i % 4] = std::fma(ws[i / 4], ks[i % 4], run[i / 4][i % 4]);
        };
        if (first >= begin && first + coarseRun <= end) {
            FRAMERACE_UNROLL
            for (int i = 0; i < coarseRun; ++i)
                add((first & -coarseRun) + i);
        } else {
            for (int vector = std::max(first, begin); vector < std::min(first + coarseRun, end); ++vector)
                add(vector);
        }
        FRAMERACE_UNROLL
        for (int i = 0; i < 16; ++i)
            totals[i / 4][i % 4] += run[i / 4][i % 4];
    }
    FRAMERACE_UNROLL
    for (int i = 0; i < 16; ++i) {
        const int other = 4 * group + i / 4;
        const int query = place.firstQuery + queryInColumn(4 * lane + i % 4);
        if (other < part.allClasses && query < batch.queries.rows)
            addTo(batch.sums + static_cast<std::size_t>(c * part.allClasses + other) * batch.pitch + query,
                  static_cast<double>(totals[i / 4][i % 4]));
    }
}

/// Adds the tile's kernel values, times their coefficients, to the batch's sums.
FRAMERACE_HD void addValues(const float* values, const ModelPart& part, const Batch& batch,
                            const Place& place, unsigned thread) {
    // With few classes, the warps divide the vectors too.
    const int groups = divUp(part.allClasses, 4);
    const int slices = std::max(1, coarseWarps / groups);
    const int sliceSize = coarseTile / slices;
    for (int item = place.warp; item < groups * slices; item += coarseWarps) {
        const int sliceStart = item / groups * sliceSize;
        const int sliceEnd = std::min(sliceStart + sliceSize, part.vectors.rows - place.firstVector);
        for (int begin = sliceStart; begin < sliceEnd;) {
            const int c = part.classOf[place.firstVector + begin];
            const int end = std::min(part.start[c + 1] - place.firstVector, sliceEnd);
            addVectors(values, part, batch, place, thread, c, item % groups, begin, end);
            begin = end;
        }
    }
}

} // namespace framerace::svm
