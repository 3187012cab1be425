#pragma once

// The kernels that let the solved lanes of a grid vote on the queries, with no model in between.

#include "kernels/svm/gpu_election.h"
#include "kernels/svm/gpu_train.h"

namespace framerace::svm {

void findThresholds(const Workspace& work, const Election& election, int voters, cudaStream_t stream);
/// Of `tiles` blocks for each voter, where `tiles` covers the queries.
void castVotes(const Workspace& work, const Election& election, int tiles, Blocks blocks,
               cudaStream_t stream);
void countVotes(const Election& election, int settings, cudaStream_t stream);

} // namespace framerace::svm
