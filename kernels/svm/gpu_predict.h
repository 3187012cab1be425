#pragma once

// The kernels of prediction. Each function enqueues its work on the current device.

#include "kernels/svm/gpu_batch.h"
#include "kernels/svm/gpu_common.h"

namespace framerace::svm {

/// Once for each device, before sumCoarsely().
void preparePredictionKernels();

/// Fills `packed` and the rows' norms.
void packRows(const DeviceRows& rows, const Space& space, const PackedRows& packed, cudaStream_t stream);
/// Computes all sums with tensor cores.
void sumCoarsely(const ModelPart& part, const Batch& batch, cudaStream_t stream);
/// Computes the wanted sums again in double.
void sumFinely(const ModelPart& part, const Batch& batch, cudaStream_t stream);
/// The first vote gives the results that are certain and sets `wanted`. The second gives the others.
void vote(const VoteWork& work, const Batch& batch, bool second, cudaStream_t stream);

} // namespace framerace::svm
