// Highway compiles this file once for each instruction set.

#include "kernels/knn/cpu_panels.h"

#include "kernels/core/error.h"

#include <bit>
#include <cfloat>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/knn/cpu_panels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace framerace::knn::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> f32;
using Floats = hn::Vec<decltype(f32)>;
constexpr int lanes = hn::MaxLanes(f32);
constexpr int panelRows = 2 * lanes;
constexpr int queryBlock = lanes == 16 ? 12 : 6; // Its scores fill most of the registers.

HWY_INLINE unsigned bitsOf(hn::Mask<decltype(f32)> mask) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(f32, mask, bytes);
    return bytes[0] | bytes[1] << 8;
}

/// Puts `key` in the place of the largest of a heap of k.
HWY_INLINE void replaceLargest(Key* heap, int k, Key key) {
    int parent = 0;
    for (int child = 1; child < k; child = 2 * parent + 1) {
        child += heap[std::min(child + 1, k - 1)] > heap[child];
        if (heap[child] < key)
            break;
        heap[parent] = heap[child];
        parent = child;
    }
    heap[parent] = key;
}

/// The exact distances of a vector of references from `place` on.
HWY_INLINE Floats measure(const Panels& panels, unsigned place, const float* query, int dimensions) {
    const float* values = panels.values.row(place / panelRows) + place % panelRows;
    const auto squared = [&](std::size_t feature) HWY_ATTR {
        const auto difference =
            hn::Sub(hn::Set(f32, query[feature]), hn::LoadU(f32, values + feature * panelRows));
        return hn::Mul(difference, difference);
    };
    auto total = hn::Zero(f32);
    int i = 0;
    for (; i + 4 <= dimensions; i += 4)
        total = hn::Add(
            total, hn::Add(hn::Add(hn::Add(squared(i), squared(i + 1)), squared(i + 2)), squared(i + 3)));
    for (; i < dimensions; ++i)
        total = hn::Add(total, squared(i));
    return total;
}

/// Keeps those of the references from `place` on that are within `limit` and nearer than the k-th.
HWY_INLINE void keep(const Panels& panels, int place, Floats total, float limit, Key* heap, int k) {
    unsigned near = bitsOf(hn::Le(total, hn::Set(f32, limit)));
    if (near == 0)
        return;
    float distances[lanes];
    hn::StoreU(total, f32, distances);
    for (; near != 0; near &= near - 1) {
        const int lane = std::countr_zero(near);
        if (place + lane >= std::ssize(panels.order))
            break;
        if (const Key key = keyOf(distances[lane], panels.order[place + lane]); key < heap[0])
            replaceLargest(heap, k, key);
    }
}

/// A limit that k of the distances are within: the k-th smallest of the minima of the lanes.
HWY_INLINE float limitFrom(Floats minima, int k) {
    float values[lanes];
    hn::StoreU(minima, f32, values);
    auto within = hn::Zero(f32);
    for (const float value : values)
        within = hn::Add(within, hn::IfThenElseZero(hn::Le(hn::Set(f32, value), minima), hn::Set(f32, 1)));
    const auto enough = hn::Ge(within, hn::Set(f32, static_cast<float>(k)));
    const float limit =
        hn::GetLane(hn::MinOfLanes(f32, hn::IfThenElse(enough, minima, hn::Set(f32, INFINITY))));
    return limit < FLT_MAX ? limit : INFINITY; // Highway's portable MinOfLanes gives FLT_MAX for infinity.
}

/// For few queries or few features, where a filter would cost more than it saves.
void measureAll(const Panels& panels, const Task& task, const std::stop_token& stop) {
    const int dimensions = task.queries.columns;
    constexpr int cachedValues = 4096;
    const int cached = std::max(1, cachedValues / panels.values.columns());
    HWY_ALIGN float distances[cachedValues];
    for (int first = task.firstPanel; first < task.endPanel; first += cached) {
        throwIfStopped(stop);
        const int begin = first * panelRows;
        const int count = std::min(cached, task.endPanel - first) * panelRows;
        for (int query = 0; query < task.queries.rows; ++query) {
            auto minima = hn::Set(f32, INFINITY);
            for (int i = 0; i < count; i += lanes) {
                const auto total = measure(panels, begin + i, task.queries.row(query), dimensions);
                hn::Store(total, f32, distances + i);
                if (begin + i + lanes <= std::ssize(panels.order))
                    minima = hn::Min(minima, total);
            }
            // A first limit spares the heap the many references that would soon leave it again.
            const float limit = first == task.firstPanel ? limitFrom(minima, task.k) : INFINITY;
            Key* heap = task.best + query * task.k;
            for (int i = 0; i < count; i += lanes)
                keep(panels, begin + i, hn::Load(f32, distances + i), std::min(limit, distanceOf(heap[0])),
                     heap, task.k);
        }
    }
}

/// Stores them in blocks, feature by feature.
void scaleQueries(const Panels& panels, MatrixView<float> queries, Scratch& scratch) {
    const std::size_t padded = roundUp(queries.rows, queryBlock);
    scratch.queries.assign(padded * queries.columns, 0);
    scratch.terms.assign(padded, rejectAll);
    scratch.norms.resize(queries.rows);
    for (int query = 0; query < queries.rows; ++query) {
        const std::size_t inBlock = query % queryBlock;
        float* to = &scratch.queries[(query - inBlock) * queries.columns + inBlock];
        double norm = 0;
        for (int i = 0; i < queries.columns; ++i, to += queryBlock) {
            *to = panels.bound.scaled(queries.row(query)[i], panels.centre[i]);
            norm += static_cast<double>(*to) * *to;
        }
        scratch.norms[query] = norm;
        scratch.terms[query] = acceptAll;
    }
}

/// Bound::scaled() of a whole panel. Doing this as the search goes spares a second copy of the references.
void scalePanel(const Panels& panels, int panel, float* to) {
    const float* from = panels.values.row(panel);
    const auto scale = hn::Set(f32, panels.bound.scale());
    const auto largest = hn::Set(f32, floatArithmetic.largest);
    const auto smallest = hn::Set(f32, floatArithmetic.smallest);
    for (const float centre : panels.centre)
        for (int half = 0; half < 2; ++half, from += lanes, to += lanes) {
            const auto moved = hn::Mul(hn::Sub(hn::LoadU(f32, from), hn::Set(f32, centre)), scale);
            const auto clamped = hn::Min(hn::Max(moved, hn::Neg(largest)), largest);
            hn::StoreU(hn::IfThenZeroElse(hn::Lt(hn::Abs(moved), smallest), clamped), f32, to);
        }
}

/// Scores a block of queries against a panel. Bit 2q + v of the result is set if vector v of the references
/// has a candidate for query q.
HWY_NOINLINE unsigned filter(const float* queries, const float* queryTerms, const float* panel,
                             const float* referenceTerms, int dimensions) {
    Floats scores[2 * queryBlock];
    HWY_UNROLL(24)
    for (int i = 0; i < 2 * queryBlock; ++i)
        scores[i] = hn::Add(hn::Set(f32, queryTerms[i / 2]), hn::LoadU(f32, referenceTerms + i % 2 * lanes));
    for (int feature = 0; feature < dimensions; ++feature, queries += queryBlock, panel += panelRows) {
        const auto left = hn::LoadU(f32, panel);
        const auto right = hn::LoadU(f32, panel + lanes);
        HWY_UNROLL(12)
        for (int i = 0; i < queryBlock; ++i) {
            const auto value = hn::Set(f32, queries[i]);
            scores[2 * i] = hn::MulAdd(value, left, scores[2 * i]);
            scores[2 * i + 1] = hn::MulAdd(value, right, scores[2 * i + 1]);
        }
    }
    unsigned hits = 0;
    HWY_UNROLL(24)
    for (int i = 0; i < 2 * queryBlock; ++i)
        hits |= unsigned{!hn::AllFalse(f32, hn::Ge(scores[i], hn::Zero(f32)))} << i;
    return hits;
}

void filterAndMeasure(const Panels& panels, const Task& task, Scratch& scratch, const std::stop_token& stop) {
    const int dimensions = task.queries.columns;
    if (scratch.panel.columns() < panels.values.columns())
        scratch.panel = Matrix<float>(1, panels.values.columns());
    scaleQueries(panels, task.queries, scratch);
    for (int panel = task.firstPanel; panel < task.endPanel; ++panel) {
        throwIfStopped(stop);
        scalePanel(panels, panel, scratch.panel.data());
        for (int block = 0; block < task.queries.rows; block += queryBlock) {
            unsigned hits =
                filter(&scratch.queries[static_cast<std::size_t>(block) * dimensions], &scratch.terms[block],
                       scratch.panel.data(), &panels.terms[panel * panelRows], dimensions);
            for (; hits != 0; hits &= hits - 1) {
                const int bit = std::countr_zero(hits);
                const int query = block + bit / 2;
                Key* heap = task.best + query * task.k;
                const int place = panel * panelRows + bit % 2 * lanes;
                keep(panels, place, measure(panels, place, task.queries.row(query), dimensions),
                     distanceOf(heap[0]), heap, task.k);
                scratch.terms[query] = panels.bound.queryTerm(scratch.norms[query], distanceOf(heap[0]));
            }
        }
    }
}

void search(const Panels& panels, const Task& task, Scratch& scratch, const std::stop_token& stop) {
    std::fill_n(task.best, task.queries.rows * task.k, noKey);
    // With fewer references than this for each neighbour, most vectors hold a candidate.
    constexpr int referencesPerNeighbour = 4 * lanes;
    if (task.queries.rows < queryBlock / 2 || task.queries.columns < 4 ||
        (task.endPanel - task.firstPanel) * panelRows < task.k * referencesPerNeighbour)
        measureAll(panels, task, stop);
    else
        filterAndMeasure(panels, task, scratch, stop);
}

const Kernels* kernelTable() {
    static constexpr Kernels table{panelRows, queryBlock, search};
    return &table;
}

} // namespace
} // namespace framerace::knn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framerace::knn::cpu {

HWY_EXPORT(kernelTable);

const Kernels& kernels() {
    return *HWY_DYNAMIC_DISPATCH(kernelTable)();
}

} // namespace framerace::knn::cpu
#endif
