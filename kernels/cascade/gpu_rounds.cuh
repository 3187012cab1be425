#pragma once

// The later stages of a tile, in which the lanes of a warp work on one window at a time.
//
// The survivors are dealt out to the warps, which never wait for each other again. A warp keeps each of its
// windows in one lane. It goes through a stage in *rounds*: every lane takes a split into its registers, and
// applies it to one living window after another.

#include "kernels/cascade/gpu_block.cuh"

namespace framerace::cascade {

template <Evaluator Kind, bool OnChip>
class RoundScan {
public:
    __device__ explicit RoundScan(const Tile<Kind, OnChip>& tile) : m_tile(tile), m_code(tile.code) {}

    /// Takes the windows that wait for the stage `queues` from `stage` to their end.
    __device__ void run(int stage, int queues) const {
        const int count = sumOfLanes(m_tile.queueLength(queues));
#pragma unroll 1
        for (int first = m_tile.warp; first < count; first += scanThreads) {
            int ends = m_tile.queueLength(queues); // The windows in this lane's queue and those before it.
            for (int distance = 1; distance < lanes; distance *= 2)
                if (const int before = __shfl_up_sync(allLanes, ends, distance); ownLane() >= distance)
                    ends += before;
            const int index = first + ownLane() * scanWarps;
            int bank = 0; // A binary search finds the queue that holds this window.
            int place = index;
            for (int step = lanes / 2; step > 0; step /= 2) {
                if (const int end = __shfl_sync(allLanes, ends, bank + step - 1); end <= index) {
                    bank += step;
                    place = index - end;
                }
            }
            finish(index < count ? stage : rejected, bank,
                   index < count ? m_tile.entry(queues, place, bank) : 0);
        }
    }

private:
    /// Those of all lanes.
    struct Windows {
        /// On chip, their addresses. Otherwise they count entries from the tile's first window.
        LaneWords origins;
        LaneWords normalisers;
    };

    /// `next` is the stage that this lane's window waits for. Only a stage tree makes it differ between
    /// living ones.
    __device__ void finish(int next, int bank, int row) const {
        const Window own = m_tile.window(bank, row);
        const Windows windows{
            LaneWords(OnChip ? __cvta_generic_to_shared(own.origin) : own.origin - m_tile.origin),
            LaneWords(__float_as_uint(own.normaliser))};
        int index = maxOfLanes(next);
        while (index >= 0) {
            const GpuStage& stage = m_tile.stage(index);
            const bool takesPart = next == index;
            // A hit needs the exact sum as its score, and most windows that come so far are hits.
            const bool scores = stage.onPass == accepted;
            const int sum =
                scores ? 0 : sumOfGains(stage, index, windows, __ballot_sync(allLanes, takesPart));
            bool passed = sum >= stage.failBelow;
            if (const bool inDoubt = takesPart && (scores || (passed && sum < stage.passFrom));
                __any_sync(allLanes, inDoubt)) [[unlikely]] {
                const double score = m_tile.exactSum(stage, bank, row, inDoubt);
                passed = inDoubt ? score >= stage.threshold : passed;
                if (inDoubt && passed && scores)
                    report(bank, row, score);
            }
            if (takesPart)
                next = passed ? stage.onPass : stage.onFail;
            index = __any_sync(allLanes, next == index + 1) ? index + 1 : maxOfLanes(next);
        }
    }

    __device__ void report(int bank, int row, double score) const {
        const ScanWork& work = m_tile.work;
        if (const auto hit = atomicAdd(&work.state->hits, 1); hit < work.hitCapacity)
            work.hits[hit] = {m_tile.sweep.own, m_tile.windows.x + m_tile.columnOf(bank, row),
                              m_tile.windows.y + row, score};
    }

    __device__ Window windowOf(const Windows& windows, unsigned owner) const {
        const unsigned origin = windows.origins.of(owner);
        return {OnChip ? static_cast<const std::uint32_t*>(__cvta_shared_to_generic(origin))
                       : m_tile.origin + origin,
                isLbp(Kind) ? 1 : __uint_as_float(windows.normalisers.of(owner))};
    }

    /// For the lane's own window, if it is among the `living`.
    __device__ int sumOfGains(const GpuStage& stage, int index, const Windows& windows,
                              unsigned living) const {
        const PackedSplit* splits = index < m_code.near.stages ? m_tile.nearSplits : m_code.splits;
        const Round* rounds = m_code.rounds + stage.firstRound;
        // Windows go in pairs, so that their waits overlap. The odd one is first, which frees its registers.
        const bool isOdd = __popc(living) % 2 == 1;
        int sum = 0;
#pragma unroll 1
        for (int round = 0, end = stage.rounds; round < end; ++round) {
            const LaneWork<Kind> work(m_code.program, stage, splits, rounds, round, ownLane());
            unsigned owners = living;
            if (isPacked(Kind) && isOdd)
                addToOwners<1>(work, windows, owners, sum);
#pragma unroll 1
            while (owners != 0)
                addToOwners<isPacked(Kind) ? 2 : 1>(work, windows, owners, sum);
        }
        return sum;
    }

    /// Takes `Count` lanes out of `owners`, and adds the round's gains for their windows to their sums.
    template <int Count>
    __device__ void addToOwners(const LaneWork<Kind>& work, const Windows& all, unsigned& owners,
                                int& sum) const {
        unsigned owner[Count];
        Window windows[Count];
#pragma unroll
        for (int at = 0; at < Count; ++at) {
            owner[at] = takeLowestBit(owners);
            windows[at] = windowOf(all, owner[at]);
        }
        int outcomes[Count];
        work.findOutcomes(windows, outcomes);
#pragma unroll
        for (int at = 0; at < Count; ++at) {
            const unsigned votes =
                Kind == Evaluator::HaarTrees ? __ballot_sync(allLanes, outcomes[at] != 0) : 0;
            addIf(owner[at] == 1U << ownLane(), sumOfLanes(work.gain(outcomes[at], votes)), sum);
        }
    }

    const Tile<Kind, OnChip>& m_tile;
    const GpuCode& m_code;
};

} // namespace framerace::cascade
