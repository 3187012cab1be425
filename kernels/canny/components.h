#pragma once

// What hysteresis needs on the CPU and on the GPU: rows of pixels as bits, and a lock-free union-find.

#include "kernels/core/portable.h"

#include <atomic>
#include <cstdint>
#include <utility>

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

/// A piece of edge in a union-find forest. A parent is never larger than its child.
using Node = std::uint32_t;

/// Stands for every pixel that is known to be an edge. Being the smallest, it is the root of its tree.
constexpr Node strongNode = 0;

/// An array of parents that many threads join and search at once. The entry of strongNode is not used.
struct Forest {
    Node* parents;

    FRAMERACE_HD Node root(Node node) const {
        while (node != strongNode) {
            const Node parent = load(node);
            if (parent == node || parent == strongNode)
                return parent;
            const Node grandparent = load(parent);
            if (grandparent == parent)
                return parent;
            lower(node, grandparent); // Halves the path for later searches.
            node = grandparent;
        }
        return strongNode;
    }

    FRAMERACE_HD void join(Node a, Node b) const {
        while (true) {
            a = root(a);
            b = root(b);
            if (a == b || adopt(a < b ? a : b, a < b ? b : a))
                return;
        }
    }

private:
#ifdef __CUDA_ARCH__
    __device__ Node load(Node node) const {
        return *static_cast<const volatile Node*>(parents + node);
    }
    __device__ void lower(Node node, Node ancestor) const {
        atomicMin(parents + node, ancestor);
    }
    __device__ bool adopt(Node parent, Node child) const {
        return atomicCAS(parents + child, child, parent) == child;
    }
#else
    Node load(Node node) const {
        return std::atomic_ref(parents[node]).load(std::memory_order_relaxed);
    }
    /// Racing stores are harmless: each writes an ancestor, and never to a root.
    void lower(Node node, Node ancestor) const {
        std::atomic_ref(parents[node]).store(ancestor, std::memory_order_relaxed);
    }
    /// Fails if `child` has stopped being a root.
    bool adopt(Node parent, Node child) const {
        return std::atomic_ref(parents[child]).compare_exchange_strong(child, parent);
    }
#endif
};

} // namespace framerace::canny
