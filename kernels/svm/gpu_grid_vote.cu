#include "kernels/svm/gpu_grid.h"
#include "kernels/svm/gpu_products.cuh"

namespace framerace::svm {

namespace {

constexpr int threads = 256;
constexpr int queriesPerThread = queriesPerVotingBlock / threads;

/// A warp for each voter.
__global__ void __launch_bounds__(32) measureThreshold(Workspace work, Election election) {
    const Lane lane = election.voters[blockIdx.x].lane;
    Threshold own;
    double poison = 0; // Becomes NaN with any residual that is not finite.
    for (int row = threadIdx.x; row < lane.size; row += 32) {
        const bool positive = row < lane.positives;
        const double beta = work.beta[lane.state + row];
        const double residual = work.residuals[lane.state + row];
        own.add(residual, beta<(positive ? lane.firstCost : 0), beta>(positive ? 0 : -lane.secondCost));
        poison += residual - residual;
    }
    own.freeSum += poison;
    for (int distance = 16; distance > 0; distance /= 2)
        own.merge({__shfl_xor_sync(wholeWarp, own.highest, distance),
                   __shfl_xor_sync(wholeWarp, own.lowest, distance),
                   __shfl_xor_sync(wholeWarp, own.freeSum, distance),
                   __shfl_xor_sync(wholeWarp, own.freeRows, distance)});
    if (threadIdx.x == 0)
        election.rho[blockIdx.x] = own.rho() + (own.freeSum - own.freeSum);
}

__global__ void __launch_bounds__(threads)
    vote(Workspace work, Election election, int tiles, long long first) {
    const long long block = first + blockIdx.x;
    const Voter voter = election.voters[block / tiles];
    const Lane& lane = voter.lane;
    const int firstQuery = block % tiles * queriesPerVotingBlock + threadIdx.x;
    if (firstQuery - static_cast<int>(threadIdx.x % 32) >= election.queries)
        return;
    int columns[queriesPerThread];
#pragma unroll
    for (int i = 0; i < queriesPerThread; ++i)
        columns[i] = work.trainingRows + min(firstQuery + i * threads, election.queries - 1);

    // A warp reads 32 coefficients at once, and then visits those that are not 0, in their order.
    double sums[queriesPerThread] = {};
    for (int begin = 0; begin < lane.size; begin += 32) {
        const int row = begin + threadIdx.x % 32;
        const double own = row < lane.size ? work.beta[lane.state + row] : 0;
        for (unsigned left = __ballot_sync(wholeWarp, own != 0); left != 0; left &= left - 1) {
            const int source = __ffs(left) - 1;
            const float* shared = work.matrix + lane.position(begin + source) * work.pitch;
            float values[queriesPerThread];
#pragma unroll
            for (int i = 0; i < queriesPerThread; ++i)
                values[i] = __ldg(shared + columns[i]);
            lane.kernel.apply(values);
            const double beta = __shfl_sync(wholeWarp, own, source);
#pragma unroll
            for (int i = 0; i < queriesPerThread; ++i)
                sums[i] = fma(beta, static_cast<double>(values[i]), sums[i]);
        }
    }

    const double rho = election.rho[block / tiles];
#pragma unroll
    for (int i = 0; i < queriesPerThread; ++i) {
        const std::size_t winner = sums[i] - rho > 0 ? voter.firstClass : voter.secondClass;
        const std::size_t line = static_cast<std::size_t>(voter.setting) * election.classes + winner;
        if (const int query = firstQuery + i * threads; query < election.queries)
            atomicAdd(election.votes + line * election.queries + query, 1);
    }
}

__global__ void __launch_bounds__(threads) count(Election election) {
    const int query = blockIdx.x * threads + threadIdx.x;
    const std::size_t before = static_cast<std::size_t>(blockIdx.y) * election.queries;
    if (query < election.queries)
        election.winners[before + query] =
            winnerOf(election.votes + before * election.classes + query, election.classes, election.queries);
}

} // namespace

void findThresholds(const Workspace& work, const Election& election, int voters, cudaStream_t stream) {
    measureThreshold<<<voters, 32, 0, stream>>>(work, election);
    cuda::checkLaunch("finding the thresholds of classifiers");
}

void castVotes(const Workspace& work, const Election& election, int tiles, Blocks blocks,
               cudaStream_t stream) {
    vote<<<blocks.count, threads, 0, stream>>>(work, election, tiles, blocks.first);
    cuda::checkLaunch("voting on queries");
}

void countVotes(const Election& election, int settings, cudaStream_t stream) {
    count<<<dim3(divUp(election.queries, threads), settings), threads, 0, stream>>>(election);
    cuda::checkLaunch("counting votes");
}

} // namespace framerace::svm
