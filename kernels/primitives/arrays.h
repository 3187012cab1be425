#pragma once

// What the array primitives share: buffers, copies and the division of work. A primitive supplies only its
// arithmetic.

#include "kernels/core/error.h"
#include "kernels/core/thread_pool.h"
#include "kernels/primitives/implementation.h"

#include <algorithm>

struct CUstream_st;

namespace framerace::primitives {

/// A stretch of an array that is worth a task, and short enough to be cancelled promptly.
struct Block {
    static constexpr std::size_t length = 1 << 16;

    Block(int index, std::size_t total) : first(index * length), count(std::min(length, total - first)) {}
    static int countFor(std::size_t total) { return static_cast<int>((total + length - 1) / length); }

    std::size_t first;
    std::size_t count;
};

/// Calls `visit(index)` for each index in turn, heeding `stop`.
void forEachIndex(std::size_t total, const std::stop_token& stop, const auto& visit) {
    for (std::size_t first = 0; first < total; first += Block::length) {
        throwIfStopped(stop);
        for (std::size_t index = first, end = std::min(total, first + Block::length); index < end; ++index)
            visit(index);
    }
}

/// The stretch of an array that one stream of one GPU works on, in that GPU's memory.
struct Slice {
    const float* input = nullptr;
    float* output = nullptr;
    int count = 0;
    void* scratch = nullptr;
    std::size_t scratchBytes = 0;
    double before = 0; ///< For ArrayWork::Shape::Prefix: the sum of all earlier slices.
    CUstream_st* stream = nullptr;
};

struct ArrayWork {
    enum class Shape {
        Elementwise,
        Reduction, ///< Gives one number. Those of several slices are reduced again by `serial`.
        Prefix,
    };

    Shape shape = Shape::Elementwise;
    std::function<void(Floats input, float* output, const std::stop_token&)> serial;
    std::function<void(Floats input, float* output, ThreadPool&, const std::stop_token&)> cpu;
    std::function<void(const Slice&)> enqueue;          ///< Puts the kernels on the slice's stream.
    std::function<std::size_t(int count)> scratchBytes; ///< What `enqueue` needs; may be unset.
};

std::unique_ptr<ArrayImplementation> makeArrayPrimitive(const Execution& execution, ArrayWork work);

/// Throws InputError for an array that is empty or too long.
void validate(Floats input);

// Only in builds with CUDA.

std::unique_ptr<ArrayImplementation> makeGpuArrayPrimitive(const std::vector<int>& gpus, ArrayWork work);

void enqueueCube(const Slice& slice);
void enqueueReduce(const Slice& slice, Reduction reduction, ReduceMethod method);
std::size_t reduceScratchBytes(int count, Reduction reduction, ReduceMethod method);
void enqueueScan(const Slice& slice);
std::size_t scanScratchBytes(int count);

} // namespace framerace::primitives
