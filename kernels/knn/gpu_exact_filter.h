#pragma once

// The filter in OpenCV's arithmetic, for the queries whose references half precision cannot tell apart. It
// lists only true improvements.

#include "kernels/knn/gpu_distance.h"

namespace framerace::knn::gpu {

// 16 x 16 threads each measure 4 queries against 4 references.
constexpr int exactSide = 64;
constexpr int exactThreads = 256;
constexpr int exactGroups = 8;
using GroupTile = float4[exactGroups][exactSide + 1];
using Totals = float[4][4];

/// exactSide of the hard queries against as many references.
struct ExactTask {
    int firstHard;
    int firstPlace;
    const float* queryRows[2]; ///< Those that this thread loads.
    const float* referenceRows[2];
};

/// One thread's part. For each exactGroups groups of a task, all threads load() and then all add().
class ExactFilter {
public:
    FRAMERACE_HD ExactFilter(const Tile& tile, const Chunk& chunk, const Stage& stage, int thread)
        : m_tile(tile),
          m_chunk(chunk),
          m_stage(stage),
          m_thread(thread),
          m_hardCount(chunk.hard[0]),
          m_hard(chunk.hard + 1),
          m_across(divUp(m_hardCount, exactSide)) {}

    FRAMERACE_HD int tasks() const { return m_across * divUp(m_stage.end - m_stage.begin, exactSide); }

    FRAMERACE_HD ExactTask task(int index) const {
        ExactTask task{index % m_across * exactSide, m_stage.begin + index / m_across * exactSide, {}, {}};
        FRAMERACE_UNROLL
        for (int i = 0; i < 2; ++i) {
            const int row = m_thread / exactGroups + 32 * i;
            task.queryRows[i] = rowAt(m_chunk.values, m_hard[std::min(task.firstHard + row, m_hardCount - 1)],
                                      m_tile.dimensions);
            task.referenceRows[i] =
                rowAt(m_tile.values, m_tile.order[std::min(task.firstPlace + row, m_stage.end - 1)],
                      m_tile.dimensions);
        }
        return task;
    }

    FRAMERACE_HD void load(const ExactTask& task, int base, GroupTile& queries, GroupTile& references) const {
        const int column = m_thread % exactGroups;
        const int group = std::min(base + column, groupsOf(m_tile.dimensions) - 1);
        FRAMERACE_UNROLL
        for (int i = 0; i < 2; ++i) {
            const int row = m_thread / exactGroups + 32 * i;
            queries[column][row] = loadGroup(task.queryRows[i], group, m_tile.dimensions);
            references[column][row] = loadGroup(task.referenceRows[i], group, m_tile.dimensions);
        }
    }

    FRAMERACE_HD void add(Totals& totals, int base, const GroupTile& queries,
                          const GroupTile& references) const {
        const int groups = std::min(+exactGroups, groupsOf(m_tile.dimensions) - base);
        FRAMERACE_UNROLL_BY_2
        for (int group = 0; group < groups; ++group) {
            float4 theirs[4];
            FRAMERACE_UNROLL
            for (int j = 0; j < 4; ++j)
                theirs[j] = references[group][m_thread % 16 + 16 * j];
            FRAMERACE_UNROLL
            for (int i = 0; i < 4; ++i) {
                const float4 ours = queries[group][m_thread / 16 + 16 * i];
                FRAMERACE_UNROLL
                for (int j = 0; j < 4; ++j)
                    totals[i][j] += groupSum(ours, theirs[j]);
            }
        }
    }

    FRAMERACE_HD void list(const ExactTask& task, const Totals& totals) const {
        FRAMERACE_UNROLL
        for (int i = 0; i < 4; ++i) {
            if (task.firstHard + m_thread / 16 + 16 * i >= m_hardCount)
                break;
            const std::size_t query = m_hard[task.firstHard + m_thread / 16 + 16 * i];
            const Key limit = m_chunk.best[(query + 1) * m_chunk.k - 1];
            FRAMERACE_UNROLL
            for (int j = 0; j < 4; ++j) {
                const int place = task.firstPlace + m_thread % 16 + 16 * j;
                if (place >= m_stage.end || keyOf(totals[i][j], 0) > limit ||
                    keyOf(totals[i][j], m_tile.firstRow + m_tile.order[place]) > limit)
                    continue;
                if (const int slot = fetchAdd(&m_chunk.states[query].candidates[exactFilter], 1);
                    slot < m_stage.capacity)
                    m_chunk.lists[query * m_chunk.listLength + slot] = place;
            }
        }
    }

private:
    const Tile& m_tile;
    const Chunk& m_chunk;
    const Stage& m_stage;
    int m_thread;
    int m_hardCount;
    const int* m_hard;
    int m_across;
};

} // namespace framerace::knn::gpu
