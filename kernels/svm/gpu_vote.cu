// The votes, and the second pass in double for those that the first left in doubt.

#include "kernels/svm/gpu_predict.h"
#include "kernels/svm/gpu_products.cuh"

namespace framerace::svm {

namespace {

constexpr int mostVotingWarps = 16;
constexpr int listThreads = 1024;
/// Blocks that share the queries of one tile of vectors.
constexpr int blocksPerFineTile = 8;

/// A lane for each query; the warps divide the classes.
__global__ void __launch_bounds__(32 * mostVotingWarps)
    countVotes(VoteWork work, Batch batch, Arithmetic coarse, Arithmetic fine, bool second) {
    const int query = blockIdx.x * 32 + threadIdx.x;
    const bool active = query < batch.queries.rows && (!second || work.open[query] != 0);
    if (!second && !active) // The padding is copied to the other GPUs with the rest.
        for (int c = threadIdx.y; c < work.classes; c += blockDim.y)
            batch.wanted[c * batch.pitch + query] = 0;
    if (!__syncthreads_or(active))
        return;
    const int classes = work.classes;
    const int begin = active ? threadIdx.y : classes;
    const std::size_t pitch = batch.pitch;
    const DecisionValues decisions{classes, work.rho, batch.sums + query, work.slack + query, classes, pitch};

    if (begin < classes) {
        const ErrorBound bound =
            errorBound(work.extent, second ? fine : coarse, max(work.columns, batch.queries.columns),
                       batch.queries.squaredNorms[query]);
        for (int c = begin; c < classes; c += blockDim.y)
            if (!second || batch.wanted[c * pitch + query] != 0)
                work.slack[c * pitch + query] = slackOf(bound, decisions.sum(c, c), work.weights[c]);
    }
    __syncthreads();

    for (int c = begin; c < classes; c += blockDim.y) {
        Tally tally;
#pragma unroll 8
        for (int other = 0; other < classes - 1; ++other)
            tally.add(decisions.outcome(c, other < c ? other : other + 1));
        work.tallies[c * pitch + query] = tally;
    }
    __syncthreads();

    if (begin >= classes)
        return;
    const VoteResult voteResult(work.tallies + query, classes, pitch);
    if (!second)
        for (int c = begin; c < classes; c += blockDim.y)
            batch.wanted[c * pitch + query] = voteResult.hangsOn(c, decisions);
    if (begin > 0)
        return;
    if (!second)
        work.open[query] = !voteResult.settled();
    work.results[query] =
        voteResult.leader() | (second ? votedInDouble : 0) | (voteResult.settled() ? 0 : stillInDoubt);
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
    const int firstVector = part.fineStarts[blockIdx.x / blocksPerFineTile];
    const std::size_t c = part.classOf[firstVector];
    const int vectors = min(fineTile, part.start[c + 1] - firstVector);
    const int size = batch.listSizes[c];
    const int index = threadIdx.x % fineTile;
    const double* coefficients = part.fine + static_cast<std::size_t>(firstVector) * part.allClasses;
    for (int first = blockIdx.x % blocksPerFineTile * fineTile; first < size;
         first += blocksPerFineTile * fineTile) {
        const int query = batch.lists[c * batch.pitch + min(first + index, size - 1)];
        computeTile(tile, part.space, part.vectors, batch.queries,
                    threadIdx.x < fineTile ? firstVector + min(index, vectors - 1) : query);
        // Short lists are the rule, so the threads take queries and classes as they come.
        const int queries = min(fineTile, size - first);
        for (int item = threadIdx.x; item < queries * part.allClasses; item += fineThreads) {
            const int slot = item / part.allClasses;
            const int other = item % part.allClasses;
            double sum = 0;
#pragma unroll 8
            for (int vector = 0; vector < vectors; ++vector)
                sum = fma(coefficients[vector * part.allClasses + other], tile.values[vector][slot], sum);
            atomicAdd(batch.sums + (c * part.allClasses + other) * batch.pitch + tile.rows[fineTile + slot],
                      sum);
        }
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
    const dim3 block(32, divUp(work.classes, divUp(work.classes, mostVotingWarps)));
    countVotes<<<divUp(batch.queries.rows, 32), block, 0, stream>>>(
        work, batch, coarseArithmetic(work.columns), fineArithmetic(work.columns), second);
    cuda::checkLaunch("counting votes");
}

} // namespace framerace::svm
