// Sequential minimal optimisation, with a block for each pair. See training.h for the terms.

#include "kernels/cuda/architecture.cuh"
#include "kernels/svm/float_pair.h"
#include "kernels/svm/gpu_products.cuh"
#include "kernels/svm/gpu_train.h"
#include "kernels/svm/training.h"

namespace framerace::svm {

namespace {

constexpr int threads = 256;
constexpr int warps = threads / 32;
/// Thread t holds the members t, t + threads, ... of the working set.
constexpr int perThread = workingSetSize / threads;
/// Bounds a launch, for progress and cancelling.
constexpr int stepsPerRound = 2048;
/// A working set is not worth solving far, while the rest of its pair stands still.
constexpr double partialGap = 0.1;

using Residual = std::conditional_t<cuda::hasFastDouble, double, FloatPair>;
/// Pairs of floats need more registers than three blocks would leave.
constexpr int solversAtOnce = cuda::hasFastDouble ? 3 : 2;

struct Box {
    double floor;
    double ceiling;
};

__device__ __forceinline__ Box boxOf(bool positive, const Lane& lane) {
    return positive ? Box{0, lane.firstCost} : Box{-lane.secondCost, 0};
}

__global__ void __launch_bounds__(threads) start(Workspace work) {
    const Lane lane = work.lanes[blockIdx.x];
    for (int row = threadIdx.x; row < lane.size; row += threads) {
        work.beta[lane.state + row] = 0;
        work.residuals[lane.state + row] = row < lane.positives ? 1 : -1;
    }
    if (!lane.whole())
        for (int member = threadIdx.x; member < workingSetSize; member += threads)
            work.members[lane.slot * workingSetSize + member] = -1;
}

struct BestTwo {
    double values[2] = {-HUGE_VAL, -HUGE_VAL};
    int rows[2] = {-1, -1};

    __device__ __forceinline__ void offer(double value, int row) {
        if (value > values[0]) {
            values[1] = values[0];
            rows[1] = rows[0];
            values[0] = value;
            rows[0] = row;
        } else if (value > values[1]) {
            values[1] = value;
            rows[1] = row;
        }
    }
};

/// Thread t chooses among the rows t, t + threads, ...: it keeps its four newest members, against zigzagging,
/// and adds the two that most want to rise and to fall. That needs no sort, and includes the pair's extremes.
__global__ void __launch_bounds__(threads) chooseMembers(Workspace work) {
    static_assert(perThread == 8);
    const Lane lane = work.lanes[blockIdx.x];
    int* members = work.members + lane.slot * workingSetSize + threadIdx.x;
    const int kept[] = {members[0], members[threads], members[2 * threads], members[3 * threads]};
    BestTwo risers;
    BestTwo fallers;
    constexpr int ahead = 8; // Loads under way at once.
    for (int first = threadIdx.x; first < lane.size; first += ahead * threads) {
        double beta[ahead];
        double residuals[ahead];
#pragma unroll
        for (int i = 0; i < ahead; ++i) {
            const std::size_t at = lane.state + min(first + i * threads, lane.size - 1);
            beta[i] = work.beta[at];
            residuals[i] = work.residuals[at];
        }
#pragma unroll
        for (int i = 0; i < ahead; ++i) {
            const int row = first + i * threads;
            const Box box = boxOf(row < lane.positives, lane);
            if (row >= lane.size || row == kept[0] || row == kept[1] || row == kept[2] || row == kept[3])
                continue;
            if (beta[i] < box.ceiling)
                risers.offer(residuals[i], row);
            if (beta[i] > box.floor)
                fallers.offer(-residuals[i], row);
        }
    }
#pragma unroll
    for (int i = 0; i < 2; ++i) {
        const int faller = fallers.rows[i];
        members[i * threads] = risers.rows[i];
        members[(2 + i) * threads] = faller == risers.rows[0] || faller == risers.rows[1] ? -1 : faller;
    }
#pragma unroll
    for (int i = 0; i < 4; ++i)
        members[(4 + i) * threads] = kept[i];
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

/// Turns a float's bits into an int that orders like it, and back.
__device__ __forceinline__ int flipped(int bits) {
    return bits ^ (bits >> 31 & 0x7fffffff);
}

__device__ __forceinline__ int keyOf(float value) {
    return flipped(__float_as_int(value));
}

__device__ __forceinline__ float valueOf(int key) {
    return __int_as_float(flipped(key));
}

/// An element of an array in registers, which a run-time index would move to memory.
template <typename T>
__device__ __forceinline__ T pick(const T (&values)[perThread], int index) {
    T value = values[0];
#pragma unroll
    for (int i = 1; i < perThread; ++i)
        value = index == i ? values[i] : value;
    return value;
}

/// A warp's best member for one side of a step.
struct Candidate {
    int key;
    int member;
    int line;        ///< Its row and column among the kernel values.
    float curvature; ///< For the riser, its diagonal value.
    Residual residual;
    double room; ///< How far its β can move.
};

/// The best of the warps' candidates; of equals the last, as in LIBSVM.
__device__ __forceinline__ Candidate bestOf(const Candidate (&candidates)[warps]) {
    const Candidate& mine = candidates[threadIdx.x % warps];
    const int member = warpMax(mine.key == warpMax(mine.key) ? mine.member : -1);
    return candidates[member % threads / 32];
}

struct SolverShared {
    double beta[workingSetSize]; ///< Only a member's own thread touches it.
    Candidate risers[warps];
    Candidate fallers[warps];
    int lowest[warps];
    double extremes[2][warps];
    int changes[warps];
};

/// One thread's members of a working set. Choices are made in float, and steps are booked more finely.
/// `Shared` is whether the matrix holds what all settings of a grid share, and not kernel values.
template <bool Shared>
class Members {
public:
    __device__ __forceinline__ Members(const Workspace& work, const Lane& lane, SolverShared& shared)
        : m_work(work),
          m_lane(lane),
          m_shared(shared),
          m_values(lane.scratch < 0 ? work.matrix : work.scratch + lane.scratch),
          m_pitch(lane.scratch < 0 ? work.pitch : lane.setSize()) {
#pragma unroll
        for (int e = 0; e < perThread; ++e) {
            const int row = rowOf(e);
            m_lines[e] = row < 0 ? 0 : lane.scratch < 0 ? lane.position(row) : memberOf(e);
            m_diagonal[e] = m_values[m_lines[e] * (m_pitch + 1)];
            if (Shared && lane.scratch < 0)
                m_diagonal[e] = lane.kernel(m_diagonal[e]);
            if (row >= 0) {
                m_positive |= unsigned{row < lane.positives} << e;
                setBeta(e, work.beta[lane.state + row]);
            }
        }
    }

    /// Returns the gap, in double. Then shifts the residuals so that float resolves those that matter.
    __device__ __forceinline__ double centre() {
        double residuals[perThread];
        double extremes[2] = {-HUGE_VAL, -HUGE_VAL};
#pragma unroll
        for (int e = 0; e < perThread; ++e) {
            const int row = rowOf(e);
            residuals[e] = row < 0 ? 0 : m_work.residuals[m_lane.state + row];
            extremes[0] = fmax(extremes[0], m_canRise >> e & 1 ? residuals[e] : -HUGE_VAL);
            extremes[1] = fmax(extremes[1], m_canFall >> e & 1 ? -residuals[e] : -HUGE_VAL);
        }
#pragma unroll
        for (int side = 0; side < 2; ++side) {
            for (int distance = 16; distance > 0; distance /= 2)
                extremes[side] = fmax(extremes[side], __shfl_xor_sync(wholeWarp, extremes[side], distance));
            if (threadIdx.x % 32 == 0)
                m_shared.extremes[side][threadIdx.x / 32] = extremes[side];
            __syncthreads();
            for (int warp = 0; warp < warps; ++warp)
                extremes[side] = fmax(extremes[side], m_shared.extremes[side][warp]);
        }
        m_shift = extremes[0];
#pragma unroll
        for (int e = 0; e < perThread; ++e)
            m_residuals[e] = Residual(residuals[e] - m_shift);
        return extremes[0] + extremes[1];
    }

    /// Takes one step, unless the gap is below `tolerance`. All threads return the same.
    __device__ __forceinline__ bool step(float tolerance) {
        float rounded[perThread];
        nominateRiser(rounded);
        __syncthreads();
        const Candidate riser = bestOf(m_shared.risers);
        const float highest = valueOf(riser.key);
        float riserRow[perThread];
        loadRow(riserRow, riser.line);
        if (!(highest + valueOf(warpMax(m_shared.lowest[threadIdx.x % warps])) >= tolerance))
            return false;

        nominateFaller(rounded, riserRow, highest, riser.curvature);
        __syncthreads();
        const Candidate faller = bestOf(m_shared.fallers);
        float fallerRow[perThread];
        loadRow(fallerRow, faller.line);
        // Any length does, as long as it is the one that is booked.
        const double ideal = __fdividef(differenceOf(riser.residual, faller.residual), faller.curvature);
        const double length = fmin(ideal, fmin(riser.room, faller.room));
        if (faller.key <= 0 || !(length > 0))
            return false;

        move(riser.member, length, length == riser.room);
        move(faller.member, -length, length == faller.room);
        const Residual booked(length);
#pragma unroll
        for (int e = 0; e < perThread; ++e)
            if (used(e))
                m_residuals[e] = afterStep(m_residuals[e], booked, fallerRow[e], riserRow[e]);
        return true;
    }

    __device__ __forceinline__ void storeWhole() const {
#pragma unroll
        for (int e = 0; e < perThread; ++e) {
            if (const int row = rowOf(e); row >= 0) {
                m_work.beta[m_lane.state + row] = m_shared.beta[memberOf(e)];
                m_work.residuals[m_lane.state + row] = static_cast<double>(m_residuals[e]) + m_shift;
            }
        }
    }

    /// Lists the changes in a fixed order, so that the same training gives the same bits.
    __device__ __forceinline__ void storeChanges() const {
        int count = 0;
        for (int e = 0; e < perThread; ++e) {
            const int row = rowOf(e);
            const double amount = row < 0 ? 0 : m_shared.beta[memberOf(e)] - m_work.beta[m_lane.state + row];
            const unsigned changed = __ballot_sync(wholeWarp, amount != 0);
            if (threadIdx.x % 32 == 0)
                m_shared.changes[threadIdx.x / 32] = __popc(changed);
            __syncthreads();
            int place = count + __popc(changed & ((1U << threadIdx.x % 32) - 1));
            for (int warp = 0; warp < warps; ++warp) {
                place += warp < static_cast<int>(threadIdx.x / 32) ? m_shared.changes[warp] : 0;
                count += m_shared.changes[warp];
            }
            __syncthreads();
            if (amount != 0) {
                m_work.beta[m_lane.state + row] = m_shared.beta[memberOf(e)];
                m_work.changes[m_lane.slot * workingSetSize + place] = {amount, m_lane.position(row)};
            }
        }
        if (threadIdx.x == 0)
            m_work.changeCounts[m_lane.slot] = count;
    }

private:
    __device__ __forceinline__ static int memberOf(int e) {
        return e * threads + threadIdx.x;
    }
    /// The same for all threads.
    __device__ __forceinline__ bool used(int e) const {
        return e * threads < m_lane.size;
    }
    __device__ __forceinline__ Box box(int e) const {
        return boxOf(m_positive >> e & 1, m_lane);
    }

    __device__ __forceinline__ int rowOf(int e) const {
        if (m_lane.whole())
            return memberOf(e) < m_lane.size ? memberOf(e) : -1;
        return m_work.members[m_lane.slot * workingSetSize + memberOf(e)];
    }

    __device__ __forceinline__ void setBeta(int e, double beta) {
        m_shared.beta[memberOf(e)] = beta;
        m_canRise = (m_canRise & ~(1U << e)) | unsigned{beta < box(e).ceiling} << e;
        m_canFall = (m_canFall & ~(1U << e)) | unsigned{beta > box(e).floor} << e;
    }

    __device__ __forceinline__ void move(int member, double amount, bool toBound) {
        if (member % threads != static_cast<int>(threadIdx.x))
            return;
        const int e = member / threads;
        setBeta(e, !toBound ? m_shared.beta[member] + amount : amount > 0 ? box(e).ceiling : box(e).floor);
    }

    __device__ __forceinline__ void loadRow(float (&row)[perThread], int line) const {
        const float* values = m_values + line * m_pitch;
#pragma unroll
        for (int e = 0; e < perThread; ++e)
            row[e] = used(e) ? __ldg(values + m_lines[e]) : 0;

        if (Shared && m_lane.scratch < 0)
            m_lane.kernel.apply(row);
    }

    /// True for the one thread of each warp whose offer is best.
    __device__ __forceinline__ static bool elected(int key, int e) {
        return warpMax(key == warpMax(key) ? memberOf(e) : -1) == memberOf(e);
    }

    __device__ __forceinline__ void nominateRiser(float (&rounded)[perThread]) const {
        float highest = -HUGE_VALF;
        float lowest = HUGE_VALF;
        int best = 0;
#pragma unroll
        for (int e = 0; e < perThread; ++e) {
            rounded[e] = used(e) ? static_cast<float>(m_residuals[e]) : 0;
            if ((m_canRise >> e & 1) != 0 && rounded[e] >= highest) {
                highest = rounded[e];
                best = e;
            }
            rounded[e] = m_canFall >> e & 1 ? rounded[e] : HUGE_VALF;
            lowest = fminf(lowest, rounded[e]);
        }
        const int lowestKey = warpMax(keyOf(-lowest));
        if (!elected(keyOf(highest), best))
            return;
        m_shared.lowest[threadIdx.x / 32] = lowestKey;
        m_shared.risers[threadIdx.x / 32] = {
            keyOf(highest),          memberOf(best),
            pick(m_lines, best),     pick(m_diagonal, best),
            pick(m_residuals, best), box(best).ceiling - m_shared.beta[memberOf(best)]};
    }

    __device__ __forceinline__ void nominateFaller(const float (&rounded)[perThread],
                                                   const float (&riserRow)[perThread], float highest,
                                                   float riserDiagonal) const {
        float bestGain = 0;
        float bestCurvature = 1;
        int best = 0;
#pragma unroll
        for (int e = 0; e < perThread; ++e) {
            const float slope = highest - rounded[e];
            // Grouped so that nothing is lost where the three values are close.
            const float curvature = fmaxf((riserDiagonal - riserRow[e]) + (m_diagonal[e] - riserRow[e]),
                                          static_cast<float>(leastCurvature));
            const float gain = __fdividef(slope * slope, curvature);
            if (slope > 0 && gain >= bestGain) {
                bestGain = gain;
                bestCurvature = curvature;
                best = e;
            }
        }
        if (elected(keyOf(bestGain), best))
            m_shared.fallers[threadIdx.x / 32] = {
                keyOf(bestGain), memberOf(best),          pick(m_lines, best),
                bestCurvature,   pick(m_residuals, best), m_shared.beta[memberOf(best)] - box(best).floor};
    }

    const Workspace& m_work;
    const Lane& m_lane;
    SolverShared& m_shared;
    const float* m_values;
    std::size_t m_pitch;
    double m_shift = 0;
    Residual m_residuals[perThread];
    float m_diagonal[perThread];
    int m_lines[perThread];
    unsigned m_positive = 0; ///< A bit for each member, as in the next two.
    unsigned m_canRise = 0;
    unsigned m_canFall = 0;
};

template <bool Shared>
__global__ void __launch_bounds__(threads, solversAtOnce) solve(Workspace work) {
    __shared__ SolverShared shared;
    const Lane lane = work.lanes[blockIdx.x];
    Members<Shared> members(work, lane, shared);
    const double gap = members.centre();
    int steps = 0;
    if (gap >= work.tolerance) {
        // A little below the tolerance, so that the next round finds it met in double.
        const float tolerance = fmax(0.99 * work.tolerance, lane.whole() ? 0 : partialGap * gap);
        while (steps < stepsPerRound && members.step(tolerance))
            ++steps;
    }
    if (!lane.whole())
        members.storeChanges();
    else if (steps > 0)
        members.storeWhole();
    if (threadIdx.x == 0)
        work.results[lane.slot] = {gap, steps};
}

} // namespace

void startLanes(const Workspace& work, int lanes, cudaStream_t stream) {
    start<<<lanes, threads, 0, stream>>>(work);
    cuda::checkLaunch("starting classifiers");
}

void selectWorkingSets(const Workspace& work, int lanes, cudaStream_t stream) {
    chooseMembers<<<lanes, threads, 0, stream>>>(work);
    cuda::checkLaunch("selecting working sets");
}

void optimise(const Workspace& work, int lanes, cudaStream_t stream) {
    if (work.content == Content::KernelValues)
        solve<false><<<lanes, threads, 0, stream>>>(work);
    else
        solve<true><<<lanes, threads, 0, stream>>>(work);
    cuda::checkLaunch("optimising classifiers");
}

} // namespace framerace::svm
