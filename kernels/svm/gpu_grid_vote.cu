#include "kernels/svm/gpu_grid.h"
#include "kernels/svm/gpu_products.cuh"

namespace framerace::svm {

namespace {

/// A warp for each voter.
__global__ void __launch_bounds__(32) measureThreshold(Workspace work, Election election) {
    const Lane lane = election.voters[blockIdx.x].lane;
    Threshold own = shareOfThreshold(work, lane, threadIdx.x);
    for (int distance = 16; distance > 0; distance /= 2)
        own.merge({__shfl_xor_sync(wholeWarp, own.highest, distance),
                   __shfl_xor_sync(wholeWarp, own.lowest, distance),
                   __shfl_xor_sync(wholeWarp, own.freeSum, distance),
                   __shfl_xor_sync(wholeWarp, own.freeRows, distance)});
    if (threadIdx.x == 0)
        election.rho[blockIdx.x] = rhoOf(own);
}

__global__ void __launch_bounds__(votingThreads)
    vote(Workspace work, Election election, int tiles, long long first) {
    const long long block = first + blockIdx.x;
    const Voter voter = election.voters[block / tiles];
    const Lane& lane = voter.lane;
    const int firstQuery = block % tiles * queriesPerVotingBlock + threadIdx.x;
    if (firstQuery - static_cast<int>(threadIdx.x % 32) >= election.queries)
        return;
    Decisions decisions(work, election, firstQuery);

    // A warp reads 32 coefficients at once, and then visits those that are not 0, in their order.
    for (int begin = 0; begin < lane.size; begin += 32) {
        const int row = begin + threadIdx.x % 32;
        const double own = row < lane.size ? work.beta[lane.state + row] : 0;
        for (unsigned left = __ballot_sync(wholeWarp, own != 0); left != 0; left &= left - 1) {
            const int source = __ffs(left) - 1;
            float values[queriesPerThread];
            decisions.loadValues(values, work, lane, begin + source);
            decisions.add(__shfl_sync(wholeWarp, own, source), values);
        }
    }
    decisions.cast(election, voter, election.rho[block / tiles]);
}

__global__ void __launch_bounds__(votingThreads) count(Election election) {
    countVotesOf(election, blockIdx.y, blockIdx.x * votingThreads + threadIdx.x);
}

} // namespace

void findThresholds(const Workspace& work, const Election& election, int voters, cudaStream_t stream) {
    measureThreshold<<<voters, 32, 0, stream>>>(work, election);
    cuda::checkLaunch("finding the thresholds of classifiers");
}

void castVotes(const Workspace& work, const Election& election, int tiles, Blocks blocks,
               cudaStream_t stream) {
    vote<<<blocks.count, votingThreads, 0, stream>>>(work, election, tiles, blocks.first);
    cuda::checkLaunch("voting on queries");
}

void countVotes(const Election& election, int settings, cudaStream_t stream) {
    count<<<dim3(divUp(election.queries, votingThreads), settings), votingThreads, 0, stream>>>(election);
    cuda::checkLaunch("counting votes");
}

} // namespace framerace::svm
