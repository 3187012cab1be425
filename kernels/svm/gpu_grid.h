#pragma once

// The kernels that let the solved lanes of a grid vote on the queries, with no model in between.

#include "kernels/svm/gpu_train.h"

namespace framerace::svm {

constexpr int queriesPerVotingBlock = 1024;

/// A solved lane.
struct Voter {
    Lane lane;
    int setting = 0; ///< Its place in the Election.
    int firstClass = 0;
    int secondClass = 0;
};

struct Election {
    int classes = 0;
    int queries = 0;
    const Voter* voters = nullptr;
    double* rho = nullptr;  ///< Of each voter. Not finite if its solution overflowed.
    int* votes = nullptr;   ///< By setting, class and query.
    int* winners = nullptr; ///< The class, by setting and query.
};

void findThresholds(const Workspace& work, const Election& election, int voters, cudaStream_t stream);
/// Of `tiles` blocks for each voter, where `tiles` covers the queries.
void castVotes(const Workspace& work, const Election& election, int tiles, Blocks blocks,
               cudaStream_t stream);
void countVotes(const Election& election, int settings, cudaStream_t stream);

} // namespace framerace::svm
