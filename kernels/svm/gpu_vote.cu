// The votes, and the second pass in double for those that the first left in doubt.

#include "kernels/svm/gpu_predict.h"
#include "kernels/svm/gpu_products.cuh"
#include "kernels/svm/gpu_vote.h"

namespace framerace::svm {

namespace {

constexpr int listThreads = 1024;
/// Blocks that share the queries of one tile of vectors.
constexpr int blocksPerFineTile = 8;

/// A lane for each query; the warps divide the classes.
__global__ void __launch_bounds__(32 * mostVotingWarps)
    countVotes(VoteWork work, Batch batch, Arithmetic coarse, Arithmetic fine, bool second) {
    const Ballot ballot(work, batch, second, blockIdx.x * 32 + threadIdx.x, threadIdx.y, blockDim.y);
    ballot.clearPadding();
    if (!__syncthreads_or(ballot.isActive()))
        return;
    ballot.setSlack(coarse, fine);
    __syncthreads();
    ballot.tally();
    __syncthreads();
    ballot.conclude();
}

/// A block for each class: lists the queries that want it, and clears their sums.
__global__ void __launch_bounds__(listThreads) listWanted(Batch batch, int allClasses) {
    __shared__ int size;
    const std::size_t c = blockIdx.x;
    if (threadIdx.x == 0)
        size = 0;
    __syncthreads();
    for (int query = threadIdx.x; query < batch.queries.rows; query += listThreads) {
        if (batch.wanted[c * batch.pitch + query] == 0)
            continue;
        batch.lists[c * batch.pitch + atomicAdd(&size, 1)] = query;
        for (int other = 0; other < allClasses; ++other)
            batch.sums[(c * allClasses + other) * batch.pitch + query] = 0;
    }
    __syncthreads();
    if (threadIdx.x == 0)
        batch.listSizes[c] = size;
}

__global__ void __launch_bounds__(fineThreads, 3) sumListed(ModelPart part, Batch batch) {
    __shared__ FineTile tile;
    const Recount recount(part, batch, blockIdx.x / blocksPerFineTile, threadIdx.x);
    for (int first = blockIdx.x % blocksPerFineTile * fineTile; first < recount.listed();
         first += blocksPerFineTile * fineTile) {
        computeTile(tile, part.space, part.vectors, batch.queries, recount.row(first));
        recount.addSums(tile, first);
    }
}

} // namespace

void sumFinely(const ModelPart& part, const Batch& batch, cudaStream_t stream) {
    listWanted<<<part.classes, listThreads, 0, stream>>>(batch, part.allClasses);
    if (part.fineTiles > 0)
        sumListed<<<part.fineTiles * blocksPerFineTile, fineThreads, 0, stream>>>(part, batch);
    cuda::checkLaunch("computing close decisions again");
}

void vote(const VoteWork& work, const Batch& batch, bool second, cudaStream_t stream) {
    const dim3 block(32, votingWarpsFor(work.classes));
    countVotes<<<divUp(batch.queries.rows, 32), block, 0, stream>>>(
        work, batch, coarseArithmetic(work.columns), fineArithmetic(work.columns), second);
    cuda::checkLaunch("counting votes");
}

} // namespace framerace::svm
