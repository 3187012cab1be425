#pragma once

// How a block keeps a query's k smallest keys, and votes. `Block` is DeviceBlock of gpu_block.cuh, whose
// threads share out the items of each loop. In tests it is one thread that takes them all.

#include "kernels/knn/gpu_layout.h"

namespace framerace::knn::gpu {

// A selector keeps the smallest of the keys that a block's threads offer. Every thread makes every call.
// start() takes k sorted keys or none; offer() is a barrier and tells whether any key may be among the
// smallest; settle() leaves those sorted at the start of `keys`.

/// For any k: collects the keys below the k-th smallest so far, and sorts now and then.
template <typename Block>
class Smallest {
public:
    FRAMERACE_HD Smallest(const BlockShape& shape, Key* keys, int k)
        : m_keys(keys), m_spare(keys + shape.keys), m_k(k), m_sortAbove(shape.sortAbove) {}

    FRAMERACE_HD void start(const Key* known) {
        for (int i = Block::firstItem(); i < m_k; i += Block::itemStep())
            m_keys[i] = known != nullptr ? known[i] : noKey;
        Block::barrier();
        restart();
    }

    FRAMERACE_HD bool offer(const typename Block::Keys& offered) {
        const int taken = Block::countIf(offered, [&](Key key) {
            if (key < m_limit)
                m_keys[fetchAdd(&Block::counter(), 1)] = key;
            return key < m_limit;
        });
        m_count += taken;
        if (m_count > m_sortAbove)
            settle();
        return taken > 0;
    }

    FRAMERACE_HD void settle() {
        if (m_count == m_k)
            return;
        if (m_count <= std::min(+maxRankedKeys, 3 * Block::threads()))
            rank();
        else
            sort();
        restart();
    }

private:
    FRAMERACE_HD void restart() {
        m_limit = m_keys[m_k - 1];
        m_count = m_k;
        if (Block::isFirstThread())
            Block::counter() = m_k;
        Block::barrier();
    }

    /// Places each key by counting the smaller ones, which for few keys is sooner done than a network.
    FRAMERACE_HD void rank() {
        for (int i = Block::firstItem(); i < m_count; i += Block::itemStep()) {
            const Key key = m_keys[i];
            int place = 0;
            FRAMERACE_UNROLL_BY_8
            for (int other = 0; other < m_count; ++other)
                place += m_keys[other] < key;
            if (key == noKey) // These are the only equal keys, and all new ones go before them.
                place = i + m_count - m_k;
            if (place < m_k)
                m_spare[place] = key;
        }
        Block::barrier();
        for (int i = Block::firstItem(); i < m_k; i += Block::itemStep())
            m_keys[i] = m_spare[i];
        Block::barrier();
    }

    /// A bitonic network whose comparisons all point one way, so that keys past the end can be left out.
    FRAMERACE_HD void sort() {
        const int pairs = 1 << highestBit(m_count - 1);
        for (int run = 1; run <= pairs; run *= 2)
            for (int gap = run; gap > 0; gap /= 2) {
                for (int pair = Block::firstItem(); pair < pairs; pair += Block::itemStep()) {
                    const int low = 2 * pair - (pair & (gap - 1));
                    const int high = low ^ (gap == run ? 2 * gap - 1 : gap);
                    if (high >= m_count)
                        continue;
                    const Key first = m_keys[low];
                    const Key second = m_keys[high];
                    if (second < first) {
                        m_keys[low] = second;
                        m_keys[high] = first;
                    }
                }
                Block::barrier();
            }
    }

    Key* m_keys;
    Key* m_spare;
    int m_k;
    int m_sortAbove;
    int m_count = 0;
    Key m_limit = noKey;
};

/// Settles the smallest of a sorted list from each block. They are stored by rank, then by block, so once a
/// key of every block in a row is too large, all later ones are.
template <typename Block, typename Selector>
FRAMERACE_HD void mergeBlocks(Selector& selector, const Key* lists, int length, int blocks) {
    const int total = length * blocks;
    const auto load = [&](int at) { return at < total ? loadFresh(lists + at) : noKey; };
    auto next = Block::keysFrom(0, load);
    selector.start(nullptr);
    for (int at = 0, useless = 0; at < total && useless < blocks; at += Block::threads()) {
        const auto keys = next;
        next = Block::keysFrom(at + Block::threads(), load);
        useless = selector.offer(keys) ? 0 : useless + Block::threads();
    }
    selector.settle();
}

/// Settles the smallest of a query's own neighbours and another GPU's.
template <typename Block, typename Selector>
FRAMERACE_HD void mergeIncoming(Selector& selector, const Chunk& chunk, int query, const Key* incoming) {
    selector.start(bestOf(chunk, query));
    for (int done = 0; done < chunk.k; done += Block::threads())
        selector.offer(Block::keysFrom(done, [&](int rank) {
            return rank < chunk.k ? incoming[static_cast<std::size_t>(query) * chunk.k + rank] : noKey;
        }));
    selector.settle();
}

/// Stores a query's settled keys, as the answer if the search is complete. Uses the room after them.
template <typename Block>
FRAMERACE_HD void deliver(const Chunk& chunk, int query, Key* keys, const Answer& answer) {
    const int k = chunk.k;
    if (answer.rows == nullptr) {
        for (int i = Block::firstItem(); i < k; i += Block::itemStep())
            bestOf(chunk, query)[i] = keys[i];
        return;
    }
    Key* winner = keys + k;
    int* labels = reinterpret_cast<int*>(winner + 1);
    for (int i = Block::firstItem(); i < k; i += Block::itemStep()) {
        const std::size_t at = static_cast<std::size_t>(query) * k + i;
        answer.rows[at] = rowOf(keys[i]);
        answer.distances[at] = distanceOf(keys[i]);
        if (answer.labels != nullptr)
            labels[i] = answer.labels[rowOf(keys[i])];
    }
    if (answer.labels == nullptr)
        return;
    if (Block::isFirstThread())
        *winner = noKey;
    Block::barrier();
    constexpr unsigned signBit = 0x80000000;
    Key leastOpposed = noKey; // Sorts by votes against, then by label.
    for (int i = Block::firstItem(); i < k; i += Block::itemStep()) {
        const int label = labels[i];
        unsigned against = 0;
        for (int other = 0; other < k; ++other)
            against += labels[other] != label;
        leastOpposed = std::min(leastOpposed, Key{against} << 32 | (static_cast<unsigned>(label) ^ signBit));
    }
    Block::reduceMinimum(leastOpposed, winner);
    if (Block::isFirstThread())
        answer.votes[query] = static_cast<int>(static_cast<unsigned>(*winner) ^ signBit);
}

} // namespace framerace::knn::gpu
