#pragma once

// A thread's part in making the kernel values of training, and in bringing residuals up to date with them.

#include "kernels/svm/gpu_workspace.h"

namespace framerace::svm {

/// Of a block that gathers a working set, and of one that updates residuals from the shared matrix.
constexpr int copyThreads = 256;
constexpr int gatherThreads = 512;

/// Stores the features of a row that fall to one lane of a warp, and returns the sum of their squares.
FRAMERACE_HD std::int64_t roundRow(const DeviceRows& rows, const Space& space, const IntegerRows& to, int row,
                                   int lane) {
    std::int64_t sum = 0;
    for (int k = lane; k < to.pitch; k += 32) {
        const int integer = to.kernel.integerOf(centred(rows, row, k, space));
        to.data[static_cast<std::size_t>(row) * to.pitch + k] = integer;
        sum += std::int64_t{integer} * integer;
    }
    return sum;
}

/// The shared memory of a block of fineThreads threads.
struct IntegerTile {
    union Cell {
        std::int64_t dot;
        float value;
    };

    std::uint64_t squaredNorms[2 * fineTile]; ///< Of the rows down, then of those across.
    union {
        alignas(16) int stage[fineDepth][2 * fineTile];
        Cell cells[fineTile][fineTile + 1]; ///< [down][across], padded against bank conflicts.
    };
};

/// Replaces each dot product by `valueOf(it, the squared distance)`.
FRAMERACE_HD void finishCells(IntegerTile& tile, unsigned thread, const auto& valueOf) {
    const int x = thread % fineTile;
    const std::uint64_t own = tile.squaredNorms[fineTile + x];
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int y = thread / fineTile; y < fineTile; y += fineThreads / fineTile) {
        const std::int64_t dot = tile.cells[y][x].dot;
        tile.cells[y][x].value =
            valueOf(dot, FixedPointKernel::squaredDistance(dot, own + tile.squaredNorms[y]));
    }
}

/// Replaces a thread's share of the dot products by the work's content.
FRAMERACE_HD void finishTile(IntegerTile& tile, const Workspace& work, unsigned thread) {
    const FixedPointKernel& kernel = work.integers.kernel;
    if (kernel.kernel.type == KernelType::Rbf)
        finishCells(tile, thread, [&](std::int64_t, std::uint64_t distance) { return kernel.rbf(distance); });
    else if (work.content == Content::Distances)
        finishCells(tile, thread,
                    [&](std::int64_t, std::uint64_t distance) { return kernel.inFloat(distance); });
    else if (kernel.kernel.type == KernelType::Linear)
        finishCells(tile, thread, [&](std::int64_t dot, std::uint64_t) { return kernel.inFloat(dot); });
    else
        finishCells(tile, thread,
                    [&](std::int64_t dot, std::uint64_t) { return kernel.polynomialOrSigmoid(dot); });
}

FRAMERACE_HD float entryOf(const FineTile& tile, const Workspace& work, int down, int across) {
    const double value = tile.values[down][across];
    return work.content != Content::Distances
               ? value
               : std::fmax(tile.terms[down] + tile.terms[fineTile + across] - 2 * value, 0.0);
}

FRAMERACE_HD float entryOf(const IntegerTile& tile, const Workspace&, int down, int across) {
    return tile.cells[down][across].value;
}

/// Tile (y, x) of a symmetric matrix and its mirror image, as far as they lie in its first `height` rows.
struct SymmetricTile {
    float* matrix;
    std::size_t pitch;
    int size;
    int height;
    int y;
    int x;

    FRAMERACE_HD int top() const { return y * fineTile; }
    FRAMERACE_HD int left() const { return x * fineTile; }
    FRAMERACE_HD bool isNeeded() const { return y <= x && left() < size; }

    /// The row of the matrix that a thread names.
    FRAMERACE_HD int rowOf(unsigned thread) const {
        const int index = thread % fineTile;
        return std::min((thread < fineTile ? top() : left()) + index, size - 1);
    }

    FRAMERACE_HD void store(const auto& tile, const Workspace& work, unsigned thread) const {
        const int index = thread % fineTile;
        for (int line = thread / fineTile; line < fineTile; line += fineThreads / fineTile) {
            if (top() + line < height && left() + index < size)
                matrix[(top() + line) * pitch + left() + index] = entryOf(tile, work, line, index);
            if (y < x && left() + line < height)
                matrix[(left() + line) * pitch + top() + index] = entryOf(tile, work, index, line);
        }
    }
};

FRAMERACE_HD SymmetricTile matrixTile(const Workspace& work, int y, int x) {
    return {work.matrix, work.pitch, work.rows.rows, work.trainingRows, y, x};
}

FRAMERACE_HD SymmetricTile scratchTile(const Workspace& work, const Lane& lane, int y, int x) {
    const int size = lane.setSize();
    return {work.scratch + lane.scratch, static_cast<std::size_t>(size), size, size, y, x};
}

/// An empty place in a working set stands for row 0; its values are read but not used.
FRAMERACE_HD int memberPosition(const Workspace& work, const Lane& lane, int member) {
    return lane.position(lane.whole() ? member
                                      : std::max(work.members[lane.slot * workingSetSize + member], 0));
}

/// The lane's kernel value for an entry of the matrix.
FRAMERACE_HD float kernelAt(const Workspace& work, const Lane& lane, float entry) {
    return work.content == Content::KernelValues ? entry : lane.kernel(entry);
}

/// Copies tile (y, x) of a large pair's working set out of the matrix, so that each step reads two dense
/// rows.
FRAMERACE_HD void gatherTile(const Workspace& work, const Lane& lane, int y, int x, unsigned thread) {
    const int column = x * fineTile + thread % fineTile;
    const float* from = work.matrix + memberPosition(work, lane, column);
    constexpr int step = copyThreads / fineTile;
    const int top = y * fineTile + thread / fineTile;
    float values[fineTile / step];
    FRAMERACE_UNROLL
    for (int i = 0; i < fineTile / step; ++i)
        values[i] = from[memberPosition(work, lane, top + i * step) * work.pitch];
    FRAMERACE_UNROLL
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
    unsigned thread;

    FRAMERACE_HD Update(const Workspace& work, int tiles, long long block, unsigned index)
        : lane(work.lanes[block / tiles]),
          firstRow(block % tiles * fineTile),
          count(firstRow < lane.size ? work.changeCounts[lane.slot] : 0),
          changes(work.changes + lane.slot * workingSetSize),
          thread(index) {}

    FRAMERACE_HD int row() const { return firstRow + thread % fineTile; }
    FRAMERACE_HD int position() const { return lane.position(std::min(row(), lane.size - 1)); }
    FRAMERACE_HD int slice() const { return thread / fineTile; }

    FRAMERACE_HD double sumFromMatrix(const Workspace& work) const {
        const float* column = work.matrix + position();
        double sum = 0;
        FRAMERACE_UNROLL_BY_8
        for (int i = slice(); i < count; i += Slices) {
            const Change change = changes[i];
            const float value = kernelAt(work, lane, column[change.position * work.pitch]);
            sum = std::fma(change.amount, static_cast<double>(value), sum);
        }
        return sum;
    }

    /// Without the matrix, a tile has the changes from `begin` on down, and the block's rows across.
    FRAMERACE_HD int positionInTile(int begin) const {
        return slice() == 0
                   ? changes[begin + std::min(static_cast<int>(thread), changesInTile(begin) - 1)].position
                   : position();
    }

    FRAMERACE_HD int changesInTile(int begin) const { return std::min(+fineTile, count - begin); }

    FRAMERACE_HD double addFromTile(const auto& tile, const Workspace& work, int begin, double sum) const {
        const Change* inTile = changes + begin;
        for (int i = slice(); i < changesInTile(begin); i += Slices) {
            const float value = entryOf(tile, work, i, thread % fineTile); // As the solver saw it.
            sum = std::fma(inTile[i].amount, static_cast<double>(value), sum);
        }
        return sum;
    }

    /// Takes this thread's sum, and those of all threads.
    FRAMERACE_HD void apply(const Workspace& work, double sum, const double* sums) const {
        if (slice() > 0 || row() >= lane.size)
            return;
        for (int other = 1; other < Slices; ++other)
            sum += sums[other * fineTile + thread];
        work.residuals[lane.state + row()] -= sum;
    }
};

} // namespace framerace::svm
