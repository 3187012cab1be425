#pragma once

// The kernels of training. Each function enqueues its work on the current device.
//
// Many pairs advance at once, in rounds. In a round one block optimises a working set of each pair. A pair
// that is larger than a working set then has the residuals of all its rows brought up to date.

#include "kernels/svm/gpu_common.h"
#include "kernels/svm/gpu_workspace.h"

namespace framerace::svm {

/// Part of a launch that is divided so that it can be cancelled.
struct Blocks {
    long long first;
    int count;
};

/// Fills in the squared norms, and the integers if the work has them.
void measureRows(const Workspace& work, cudaStream_t stream);
/// Of `tiles` blocks for each fineTile training rows, where `tiles` covers all the rows.
void fillMatrix(const Workspace& work, int tiles, Blocks blocks, cudaStream_t stream);

void startLanes(const Workspace& work, int lanes, cudaStream_t stream);
void selectWorkingSets(const Workspace& work, int lanes, cudaStream_t stream);
/// Of `tiles` squared blocks for each lane, where `tiles` covers the largest working set.
void fillScratch(const Workspace& work, int tiles, Blocks blocks, cudaStream_t stream);
void optimise(const Workspace& work, int lanes, cudaStream_t stream);
/// Of `tiles` blocks for each lane, where `tiles` covers the largest pair.
void updateResiduals(const Workspace& work, int tiles, Blocks blocks, cudaStream_t stream);

} // namespace framerace::svm
