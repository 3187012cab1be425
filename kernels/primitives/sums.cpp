// Reduce and scan on the CPU.

#include "kernels/primitives/arrays.h"
#include "kernels/primitives/simd.h"

#include <numeric>

namespace framerace::primitives {

namespace {

void sumSerial(Floats input, float* output, const std::stop_token& stop) {
    double total = 0;
    forEachIndex(input.size(), stop, [&](std::size_t at) { total += input[at]; });
    *output = static_cast<float>(total);
}

void minSerial(Floats input, float* output, const std::stop_token& stop) {
    float least = input[0];
    forEachIndex(input.size(), stop, [&](std::size_t at) { least = std::min(least, input[at]); });
    *output = least;
}

void scanSerial(Floats input, float* output, const std::stop_token& stop) {
    double total = 0;
    forEachIndex(input.size(), stop,
                 [&](std::size_t at) { output[at] = static_cast<float>(total += input[at]); });
}

/// One result for each block, so the outcome does not depend on the threads.
template <typename Result>
std::vector<Result> reduceBlocks(Floats input, Result (*reduce)(const float*, std::size_t), ThreadPool& pool,
                                 const std::stop_token& stop) {
    std::vector<Result> results(Block::countFor(input.size()));
    const auto reduceBlock = [&](int index, int /*worker*/) {
        const Block block(index, input.size());
        results[index] = reduce(&input[block.first], block.count);
    };
    pool.forEach(static_cast<int>(results.size()), reduceBlock, stop);
    return results;
}

void sumCpu(Floats input, float* output, ThreadPool& pool, const std::stop_token& stop) {
    const std::vector<double> sums = reduceBlocks(input, simd().sum, pool, stop);
    *output = static_cast<float>(std::accumulate(sums.begin(), sums.end(), 0.0));
}

void minCpu(Floats input, float* output, ThreadPool& pool, const std::stop_token& stop) {
    *output = std::ranges::min(reduceBlocks(input, simd().min, pool, stop));
}

void scanCpu(Floats input, float* output, ThreadPool& pool, const std::stop_token& stop) {
    const int blocks = Block::countFor(input.size());
    // The sum of the last block is of no use.
    std::vector<double> upTo =
        reduceBlocks(input.first((blocks - 1) * Block::length), simd().sum, pool, stop);
    std::partial_sum(upTo.begin(), upTo.end(), upTo.begin());
    const auto scanBlock = [&](int index, int /*worker*/) {
        const Block block(index, input.size());
        simd().scan(&input[block.first], output + block.first, block.count, index > 0 ? upTo[index - 1] : 0);
    };
    pool.forEach(blocks, scanBlock, stop);
}

std::unique_ptr<ArrayImplementation> implementReduce(const Execution& execution, const Params& params) {
    const bool sum = params.reduction == Reduction::Sum;
    ArrayWork work{.shape = ArrayWork::Shape::Reduction,
                   .serial = sum ? sumSerial : minSerial,
                   .cpu = sum ? sumCpu : minCpu};
#if FRAMERACE_WITH_CUDA
    work.enqueue = [=](const Slice& slice) { enqueueReduce(slice, params.reduction, params.method); };
    work.scratchBytes = [=](int count) { return reduceScratchBytes(count, params.reduction, params.method); };
#endif
    return makeArrayPrimitive(execution, work);
}

std::unique_ptr<ArrayImplementation> implementScan(const Execution& execution, const Params& /*params*/) {
    ArrayWork work{.shape = ArrayWork::Shape::Prefix, .serial = scanSerial, .cpu = scanCpu};
#if FRAMERACE_WITH_CUDA
    work.enqueue = enqueueScan;
    work.scratchBytes = scanScratchBytes;
#endif
    return makeArrayPrimitive(execution, work);
}

} // namespace

Reduce::Reduce(const Execution& execution) : Operation(execution, implementReduce) {}

Scan::Scan(const Execution& execution) : Operation(execution, implementScan) {}

} // namespace framerace::primitives
