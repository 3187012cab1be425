#pragma once

// What hysteresis needs on the CPU and on the GPU: rows of pixels as bits, and a lock-free union-find.

#include "kernels/core/portable.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>

namespace framerace::canny {

/// The bits and their neighbours on both sides.
template <typename Word>
FRAMERACE_HD Word dilate(Word bits) {
    return bits | bits << 1 | bits >> 1;
}

/// Extends each of `seeds`, which lie within `mask`, to the high end of its run of set bits in `mask`.
/// Adding a seed sends a carry along the run.
template <typename Word>
FRAMERACE_HD Word fillUp(Word seeds, Word mask) {
    return (mask & ~(mask + seeds)) | seeds;
}

/// A piece of edge in a union-find forest.
using Node = std::uint32_t;

/// Stands for every pixel that is known to be an edge. Of two roots the smaller stays one, so it always does.
constexpr Node strongNode = 0;

/// An array of parents that many threads join and search at once. The entry of strongNode is not used.
struct Forest {
    Node* parents;

    /// Replaces each node by its root. Climbing several paths in step overlaps the waits for memory. A warp
    /// stays together if `any(climbing)` answers for all its lanes.
    template <int Count, typename Any = std::identity>
    FRAMERACE_HD void findRoots(Node (&nodes)[Count], const Any& any = {}) const {
        Node children[Count] = {};
        Node climbing = strongNode;
        do {
            Node above[Count];
            FRAMERACE_UNROLL
            for (int i = 0; i < Count; ++i)
                above[i] = nodes[i] == strongNode ? strongNode : load(nodes[i]);
            climbing = strongNode;
            FRAMERACE_UNROLL
            for (int i = 0; i < Count; ++i) {
                const bool moves = above[i] != nodes[i];
                if (moves && children[i] != strongNode)
                    shortcut(children[i], above[i]);
                children[i] = nodes[i];
                nodes[i] = above[i];
                climbing |= moves ? above[i] : strongNode;
            }
        } while (any(climbing != strongNode));
    }

    FRAMERACE_HD Node root(Node node) const {
        Node nodes[] = {node};
        findRoots(nodes);
        return nodes[0];
    }

    FRAMERACE_HD void join(Node a, Node b) const {
        Node roots[] = {a, b};
        do
            findRoots(roots);
        while (!joinRoots(roots[0], roots[1]));
    }

    /// Fails if another thread has given the larger one a parent.
    FRAMERACE_HD bool joinRoots(Node a, Node b) const {
        return a == b || adopt(std::min(a, b), std::max(a, b));
    }

private:
#ifdef __CUDA_ARCH__
    __device__ Node load(Node node) const {
        return *static_cast<const volatile Node*>(parents + node);
    }
    __device__ void shortcut(Node node, Node ancestor) const {
        *static_cast<volatile Node*>(parents + node) = ancestor;
    }
    __device__ bool adopt(Node parent, Node child) const {
        return atomicCAS(parents + child, child, parent) == child;
    }
#else
    Node load(Node node) const {
        return std::atomic_ref(parents[node]).load(std::memory_order_relaxed);
    }
    /// Shortens later climbs. Racing stores are harmless: each writes an ancestor, and never to a root.
    void shortcut(Node node, Node ancestor) const {
        std::atomic_ref(parents[node]).store(ancestor, std::memory_order_relaxed);
    }
    /// Fails if `child` has stopped being a root.
    bool adopt(Node parent, Node child) const {
        return std::atomic_ref(parents[child]).compare_exchange_strong(child, parent);
    }
#endif
};

} // namespace framerace::canny
