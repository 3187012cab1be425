#pragma once

// The first stages of a tile, in which every lane has its own windows.
//
// The windows wait in 32 queues, one for each bank of shared memory, by the bank of their origin. Each lane
// serves one queue, so however scattered the survivors are, no load has a bank conflict. A warp takes a few
// places of all queues through a stage, and queues the survivors again.

#include "kernels/cascade/gpu_block.cuh"
#include "kernels/cuda/architecture.cuh"

namespace framerace::cascade {

template <Evaluator Kind, bool OnChip>
class QueueScan {
public:
    __device__ explicit QueueScan(const Tile<Kind, OnChip>& tile) : m_tile(tile) {}

    /// Returns the stage whose queues hold the survivors.
    __device__ int run() const {
        const int end = min(m_tile.code.program.chain, m_tile.code.near.stages);
        int length = m_tile.windows.height;
        int places = maxOfLanes(length);
        for (int stage = 0;;) {
            runStage(stage, length, places);
            __syncthreads();
            length = m_tile.queueLength(++stage);
            places = maxOfLanes(length);
            if (stage >= end || roundsAreQuicker(m_tile.stage(stage), sumOfLanes(length), places))
                return stage;
        }
    }

private:
    /// Like the rows of a group, these have a byte for each place. It is 1 or 0.
    struct Verdicts {
        unsigned passed = 0;
        unsigned doubtful = 0; ///< If it passed, only the exact sum can confirm that.
    };

    /// The longest queue sets the cost here, and the number of windows sets it in rounds. The figures are
    /// measured, except that for Turing, which needs five shuffles to add up a round.
    __device__ bool roundsAreQuicker(const GpuStage& stage, int windows, int places) const {
        constexpr int costOfRound = cuda::architecture < 80 ? 4 : 3;
        constexpr int costOfSplit = 2;
        constexpr int barrierInPlaces = 2;
        return costOfRound * windows * stage.rounds <
               costOfSplit * (places + barrierInPlaces) * (stage.splitEnd - stage.firstSplit);
    }

    /// Larger groups share the cost of loading each split, and smaller ones keep more warps busy.
    __device__ void runStage(int stage, int length, int places) const {
        if (m_tile.warp == 0)
            m_tile.queueLength(stage + 2) = 0;
        const int each = places > scanWarps ? groupPlaces : places > scanWarps / 2 ? 2 : 1;
#pragma unroll 1
        for (int place = m_tile.warp * each; place < places; place += scanWarps * each)
            runPlaces(stage, place, min(each, places - place), length);
    }

    __device__ void runPlaces(int stage, int place, int count, int length) const {
        const int waiting = max(0, min(count, length - place));
        std::uint32_t rows = m_tile.group(stage, place, ownLane()) >> place % unsigned{groupPlaces} * 8;
        // No row has its top bit set, except for untestedRow.
        std::uint32_t tested = ~rows >> 7 & __funnelshift_lc(0x01010101, 0, 8 * waiting);
        rows &= tested * UINT8_MAX;

        const GpuStage& code = m_tile.stage(stage);
        Verdicts verdicts;
        if (__any_sync(allLanes, tested != 0))
            verdicts = count > 2   ? judge<4>(code, rows)
                       : count > 1 ? judge<2>(code, rows)
                                   : judge<1>(code, rows);
        std::uint32_t passed = verdicts.passed & tested;
        if (const std::uint32_t doubtful = verdicts.doubtful & passed; __any_sync(allLanes, doubtful != 0))
            [[unlikely]] {
#pragma unroll 1
            for (int bit = 0; bit < 8 * count; bit += 8) {
                const bool wanted = (doubtful >> bit & 1) != 0;
                if (m_tile.exactSum(code, ownLane(), rows >> bit & UINT8_MAX, wanted) < code.threshold &&
                    wanted)
                    passed &= ~(1U << bit);
            }
        }
        if (stage == 0)
            passed = markFailures(place, count, tested, code.onFail != rejected ? tested : passed);
        enqueue(stage + 1, count, rows, passed);
    }

    template <int Count>
    __device__ Verdicts judge(const GpuStage& stage, std::uint32_t rows) const {
        Window windows[Count];
#pragma unroll
        for (int at = 0; at < Count; ++at)
            windows[at] = m_tile.window(ownLane(), rows >> 8 * at & UINT8_MAX);
        int sums[Count] = {};
        addGains<Kind>(m_tile.code.program, stage, m_tile.nearSplits, windows, sums);
        Verdicts verdicts;
#pragma unroll
        for (int at = 0; at < Count; ++at) {
            verdicts.passed |= sums[at] >= stage.failBelow ? 1U << 8 * at : 0;
            verdicts.doubtful |= sums[at] < stage.passFrom ? 1U << 8 * at : 0;
        }
        return verdicts;
    }

    /// Stores the marks of `count` rows. Returns `passed` without the windows that are skipped for certain.
    __device__ std::uint32_t markFailures(int firstRow, int count, std::uint32_t tested,
                                          std::uint32_t passed) const {
        const std::uint32_t failed = tested & ~passed;
        std::uint32_t ownMarks = 0; // Each of the first lanes keeps those of one row.
#pragma unroll
        for (int at = 0; at < groupPlaces; ++at) {
            const std::uint32_t byBank = __ballot_sync(allLanes, (failed >> 8 * at & 1) != 0);
            const std::uint32_t marks = __funnelshift_r(byBank, byBank, (firstRow + at) * m_tile.rowStride);
            ownMarks = ownLane() == at ? marks : ownMarks;
            passed &= ~((surelySkipped(marks) >> m_tile.columnOf(ownLane(), firstRow + at) & 1) << 8 * at);
        }
        if (ownLane() < count)
            m_tile.marksOf(firstRow + ownLane()) = ownMarks;
        return passed;
    }

    __device__ void enqueue(int stage, int count, std::uint32_t rows, std::uint32_t passed) const {
        if (passed == 0)
            return;
        std::uint8_t* const queue = opaque(&m_tile.entry(stage, 0, ownLane()));
        int place = atomicAdd(&m_tile.queueLength(stage), __popc(passed));
#pragma unroll
        for (int at = 0; at < groupPlaces && at < count; ++at)
            if ((passed >> 8 * at & 1) != 0)
                queue[offsetOfPlace(place++)] = rows >> 8 * at;
    }

    const Tile<Kind, OnChip>& m_tile;
};

} // namespace framerace::cascade
