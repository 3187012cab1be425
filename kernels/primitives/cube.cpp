#include "kernels/primitives/arrays.h"
#include "kernels/primitives/simd.h"

namespace framerace::primitives {

namespace {

void cubeSerial(Floats input, float* output, const std::stop_token& stop) {
    forEachIndex(input.size(), stop, [&](std::size_t at) { output[at] = input[at] * input[at] * input[at]; });
}

void cubeCpu(Floats input, float* output, ThreadPool& pool, const std::stop_token& stop) {
    const auto cubeBlock = [&](int index, int /*worker*/) {
        const Block block(index, input.size());
        simd().cube(&input[block.first], output + block.first, block.count);
    };
    pool.forEach(Block::countFor(input.size()), cubeBlock, stop);
}

std::unique_ptr<ArrayImplementation> implementCube(const Execution& execution, const Params& /*params*/) {
    ArrayWork work{.serial = cubeSerial, .cpu = cubeCpu};
#if FRAMERACE_WITH_CUDA
    work.enqueue = enqueueCube;
#endif
    return makeArrayPrimitive(execution, work);
}

} // namespace

Cube::Cube(const Execution& execution) : Operation(execution, implementCube) {}

} // namespace framerace::primitives
