// Sequential minimal optimisation, with a block for each pair. See training.h for the terms.

#include "kernels/cuda/architecture.cuh"
#include "kernels/svm/gpu_members.h"
#include "kernels/svm/gpu_products.cuh"
#include "kernels/svm/gpu_train.h"

namespace framerace::svm {

namespace {

constexpr int warps = solverThreads / 32;

using Residual = std::conditional_t<cuda::hasFastDouble, double, FloatPair>;
/// Pairs of floats need more registers than three blocks would leave.
constexpr int solversAtOnce = cuda::hasFastDouble ? 3 : 2;

__global__ void __launch_bounds__(solverThreads) start(Workspace work) {
    const Lane lane = work.lanes[blockIdx.x];
    startLane(work, lane, threadIdx.x);
}

__global__ void __launch_bounds__(solverThreads) chooseMembers(Workspace work) {
    const Lane lane = work.lanes[blockIdx.x];
    renewMembers(work, lane, threadIdx.x);
}

__device__ __forceinline__ int warpMax(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(wholeWarp, value);
#else
    for (int distance = 16; distance > 0; distance /= 2)
        value = max(value, __shfl_xor_sync(wholeWarp, value, distance));
    return value;
#endif
}

/// The best of the warps' candidates; of equals the last, as in LIBSVM.
__device__ __forceinline__ Candidate<Residual> bestOf(const Candidate<Residual> (&candidates)[warps]) {
    const Candidate<Residual>& mine = candidates[threadIdx.x % warps];
    const int member = warpMax(mine.key == warpMax(mine.key) ? mine.member : -1);
    return candidates[member % solverThreads / 32];
}

struct SolverShared {
    double beta[workingSetSize]; ///< Only a member's own thread touches it.
    Candidate<Residual> risers[warps];
    Candidate<Residual> fallers[warps];
    int lowest[warps];
    double extremes[2][warps];
    int changes[warps];
};

/// True for the one thread of each warp whose offer is best.
__device__ __forceinline__ bool elected(int key, int member) {
    return warpMax(key == warpMax(key) ? member : -1) == member;
}

/// Returns the gap, in double. Then shifts the residuals so that float resolves those that matter.
__device__ __forceinline__ double centre(auto& members, SolverShared& shared) {
    double residuals[perThread];
    double extremes[2];
    members.findExtremes(residuals, extremes);
#pragma unroll
    for (int side = 0; side < 2; ++side) {
        for (int distance = 16; distance > 0; distance /= 2)
            extremes[side] = fmax(extremes[side], __shfl_xor_sync(wholeWarp, extremes[side], distance));
        if (threadIdx.x % 32 == 0)
            shared.extremes[side][threadIdx.x / 32] = extremes[side];
        __syncthreads();
        for (int warp = 0; warp < warps; ++warp)
            extremes[side] = fmax(extremes[side], shared.extremes[side][warp]);
    }
    return members.centre(residuals, extremes);
}

/// Takes one step, unless the gap is below `tolerance`. All threads return the same.
__device__ __forceinline__ bool step(auto& members, SolverShared& shared, float tolerance) {
    float rounded[perThread];
    const RiserOffer rise = members.offerRiser(rounded);
    const int lowestKey = warpMax(rise.lowestKey);
    if (elected(rise.key, members.memberOf(rise.best))) {
        shared.lowest[threadIdx.x / 32] = lowestKey;
        shared.risers[threadIdx.x / 32] = members.candidate(rise);
    }
    __syncthreads();
    const Candidate<Residual> riser = bestOf(shared.risers);
    float riserRow[perThread];
    members.loadRow(riserRow, riser.line);
    if (!gapReaches(tolerance, riser.key, warpMax(shared.lowest[threadIdx.x % warps])))
        return false;

    const FallerOffer fall = members.offerFaller(rounded, riser, riserRow);
    if (elected(fall.key, members.memberOf(fall.best)))
        shared.fallers[threadIdx.x / 32] = members.candidate(fall);
    __syncthreads();
    return members.advance(riser, bestOf(shared.fallers), riserRow);
}

/// Lists the changes in a fixed order, so that the same training gives the same bits.
__device__ __forceinline__ void storeChanges(const auto& members, SolverShared& shared, int* total) {
    int count = 0;
    for (int e = 0; e < perThread; ++e) {
        const int row = members.rowOf(e);
        const double amount = members.changeOf(e, row);
        const unsigned changed = __ballot_sync(wholeWarp, amount != 0);
        if (threadIdx.x % 32 == 0)
            shared.changes[threadIdx.x / 32] = __popc(changed);
        __syncthreads();
        int place = count + __popc(changed & ((1U << threadIdx.x % 32) - 1));
        for (int warp = 0; warp < warps; ++warp) {
            place += warp < static_cast<int>(threadIdx.x / 32) ? shared.changes[warp] : 0;
            count += shared.changes[warp];
        }
        __syncthreads();
        if (amount != 0)
            members.storeChange(e, row, amount, place);
    }
    if (threadIdx.x == 0)
        *total = count;
}

template <bool Shared>
__global__ void __launch_bounds__(solverThreads, solversAtOnce) solve(Workspace work) {
    __shared__ SolverShared shared;
    const Lane lane = work.lanes[blockIdx.x];
    Members<Shared, Residual> members(work, lane, shared.beta, threadIdx.x);
    const double gap = centre(members, shared);
    int steps = 0;
    if (gap >= work.tolerance) {
        const float tolerance = toleranceOfRound(work, lane, gap);
        while (steps < stepsPerRound && step(members, shared, tolerance))
            ++steps;
    }
    if (!lane.whole())
        storeChanges(members, shared, work.changeCounts + lane.slot);
    else if (steps > 0)
        members.storeWhole();
    if (threadIdx.x == 0)
        work.results[lane.slot] = {gap, steps};
}

} // namespace

void startLanes(const Workspace& work, int lanes, cudaStream_t stream) {
    start<<<lanes, solverThreads, 0, stream>>>(work);
    cuda::checkLaunch("starting classifiers");
}

void selectWorkingSets(const Workspace& work, int lanes, cudaStream_t stream) {
    chooseMembers<<<lanes, solverThreads, 0, stream>>>(work);
    cuda::checkLaunch("selecting working sets");
}

void optimise(const Workspace& work, int lanes, cudaStream_t stream) {
    if (work.content == Content::KernelValues)
        solve<false><<<lanes, solverThreads, 0, stream>>>(work);
    else
        solve<true><<<lanes, solverThreads, 0, stream>>>(work);
    cuda::checkLaunch("optimising classifiers");
}

} // namespace framerace::svm
