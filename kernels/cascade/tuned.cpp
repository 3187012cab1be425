// What the CPU and GPU detectors do around their scanners: plan, collect candidates, group.

#include "kernels/cascade/group.h"
#include "kernels/cascade/pipeline.h"
#include "kernels/cascade/scanner.h"
#include "kernels/cascade/sort.h"
#include "kernels/cuda/devices.h"

#include <optional>
#include <tuple>

namespace framerace::cascade {

namespace {

/// Turns one cascade's hits, which come sweep by sweep from large to small, into objects.
class Collector {
public:
    Collector(const Params& params, std::stop_token stop) : m_params(params), m_stop(stop) {}

    /// False once boxes of this size, or smaller ones, can no longer add to the biggest object.
    bool wants(Size box) const {
        const int fifths = m_params.roughSearch ? 3 : 2;
        return !m_found ||
               (5 * box.width >= fifths * m_found->width && 5 * box.height >= fifths * m_found->height);
    }

    /// For the biggest object, `hits` are all those of one sweep.
    void add(const Plan& plan, std::span<const Hit> hits) {
        for (const Hit& hit : hits) {
            throwIfStopped(m_stop);
            const Box box = plan.sweeps[hit.sweep].placement.boxAt(hit.column, hit.row);
            if (!m_found || (wants(box.size()) && isNearFound(box)))
                m_candidates.push_back({box, 1, hit.score});
        }
        if (m_params.biggestObject && !m_found)
            if (const std::vector<Detection> first = biggest(); !first.empty())
                m_found = first.front().box;
    }

    void add(const Cluster& cluster) { m_clusters.push_back(cluster); }

    std::vector<Detection> objects() && {
        if (m_params.biggestObject)
            return biggest();
        if (m_params.minNeighbors == 0)
            return std::move(m_candidates);
        if (!m_clusters.empty())
            return groupClusters(m_clusters, m_params.minNeighbors, m_stop);
        return groupCandidates(m_candidates, m_params.minNeighbors, m_stop);
    }

private:
    bool isNearFound(const Box& box) const {
        const auto within = [](int start, int length, int foundStart, int foundLength) {
            return start >= foundStart - foundLength / 5 &&
                   start + length <= foundStart + foundLength + foundLength / 5;
        };
        return within(box.x, box.width, m_found->x, m_found->width) &&
               within(box.y, box.height, m_found->y, m_found->height);
    }

    /// One object or none.
    std::vector<Detection> biggest() const {
        std::vector<Detection> groups =
            groupCandidates(m_candidates, std::max(1, m_params.minNeighbors), m_stop);
        const auto rank = [](const Detection& group) {
            return std::tuple(-group.box.size().area(), group.box, group.neighbours, group.score);
        };
        if (!groups.empty())
            groups = {std::ranges::min(groups, {}, rank)};
        return groups;
    }

    Params m_params;
    std::stop_token m_stop;
    std::vector<Detection> m_candidates;
    std::vector<Cluster> m_clusters; ///< In place of the candidates, if the scanner has found them.
    std::optional<Box> m_found;
};

class TunedPipeline final : public Pipeline {
public:
    explicit TunedPipeline(std::unique_ptr<Scanner> scanner) : m_scanner(std::move(scanner)) {}

    void prepare(const ImageView& image, const std::vector<Cascade>& cascades,
                 const Params& params) override {
        Params scanning = params; // Of the grouping, a plan needs to know only if there is any.
        scanning.minNeighbors = std::min(params.minNeighbors, 1);
        scanning.roughSearch = false;
        if (!m_planned || m_plan.image != image.size() || m_plan.cascades != cascades ||
            m_plan.params != scanning) {
            m_planned = false;
            m_plan = makePlan(image.size(), cascades, scanning, m_scanner->batchGrowth());
            m_scanner->setPlan(m_plan);
            m_planned = true;
        }
        m_params = params;
        m_scanner->setImage(image);
    }

    Traffic traffic() const override { return m_scanner->traffic(); }

    std::vector<Detection> detect(const std::stop_token& stop) override {
        std::vector<Collector> collectors(m_plan.cascades.size(), Collector(m_params, stop));
        if (!m_plan.batches.empty())
            m_scanner->begin(stop);
        for (int batch = 0; batch < std::ssize(m_plan.batches); ++batch) {
            if (!isWanted(m_plan.batches[batch], collectors))
                continue;
            m_found.hits.clear();
            m_found.clusters.clear();
            m_scanner->scan(batch, m_found, stop);
            distribute(collectors, stop);
        }
        throwIfStopped(stop);

        std::vector<Detection> all;
        for (int label = 0; label < std::ssize(collectors); ++label) {
            std::vector<Detection> objects = std::move(collectors[label]).objects();
            for (Detection& object : objects) {
                object.box.width = std::min(object.box.width, m_plan.image.width - object.box.x);
                object.box.height = std::min(object.box.height, m_plan.image.height - object.box.y);
                object.label = label;
            }
            if (all.empty())
                all = std::move(objects);
            else
                all.insert(all.end(), objects.begin(), objects.end());
        }
        return all;
    }

private:
    void startUpload() override { m_scanner->startUpload(); }
    void finishUpload() override { m_scanner->finishUpload(); }

    bool isWanted(const Batch& batch, const std::vector<Collector>& collectors) const {
        return std::any_of(
            m_plan.sweeps.begin() + batch.first, m_plan.sweeps.begin() + batch.end,
            [&](const Sweep& sweep) { return collectors[sweep.cascade].wants(sweep.placement.box); });
    }

    void distribute(std::vector<Collector>& collectors, const std::stop_token& stop) {
        for (const Cluster& cluster : m_found.clusters)
            collectors[cluster.cascade].add(cluster);
        std::vector<Hit>& hits = m_found.hits;
        if (m_params.biggestObject)
            sortUnlessStopped(
                hits.begin(), hits.end(), [](const Hit& a, const Hit& b) { return a.sweep < b.sweep; }, stop);
        for (auto first = hits.begin(); first != hits.end();) {
            const auto end =
                std::find_if(first, hits.end(), [&](const Hit& hit) { return hit.sweep != first->sweep; });
            collectors[m_plan.sweeps[first->sweep].cascade].add(m_plan, {first, end});
            first = end;
        }
    }

    std::unique_ptr<Scanner> m_scanner;
    Plan m_plan;
    bool m_planned = false;
    Params m_params;
    Findings m_found;
};

std::unique_ptr<Scanner> makeScanner(const Execution& execution) {
    if (execution.target != Target::Cuda)
        return makeCpuScanner(execution.threads);
#if FRAMERACE_WITH_CUDA
    return makeCudaScanner(execution.gpus);
#else
    throw UnavailableError(cuda::platform().whyOff);
#endif
}

} // namespace

std::unique_ptr<Pipeline> makeTunedPipeline(const Execution& execution) {
    return std::make_unique<TunedPipeline>(makeScanner(execution));
}

Trace traceScan(const ImageView& image, const std::vector<Cascade>& cascades, const Params& params,
                std::stop_token stop) {
    validateInput(image, cascades, params);
    Trace trace{.depth = Image(image.size(), 1)};
    std::fill_n(trace.depth.data(), trace.depth.bytes(), 0);
    for (const Cascade& cascade : cascades)
        trace.funnels.emplace_back(cascade.stageCount() + 1);
    Params everything = params;
    everything.minNeighbors = 0;
    everything.biggestObject = false;
    TunedPipeline pipeline(makeCpuScanner(0, &trace));
    pipeline.prepare(image, cascades, everything);
    trace.candidates = pipeline.detect(stop);
    return trace;
}

} // namespace framerace::cascade
