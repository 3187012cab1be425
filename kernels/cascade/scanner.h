#pragma once

#include "kernels/canny/canny.h"
#include "kernels/cascade/group.h"
#include "kernels/cascade/plan.h"

namespace framerace::cascade {

/// The edge map for Canny pruning.
constexpr canny::Params pruningEdges{.filterSize = 1, .low = 0, .high = 50, .norm = canny::Norm::L1};

/// In any order. In a frame, a cascade has only hits or only clusters, which leave out lone candidates.
struct Findings {
    std::vector<Hit> hits;
    std::vector<Cluster> clusters;
};

/// Tests the windows of a plan on one kind of hardware.
class Scanner {
public:
    virtual ~Scanner() = default;

    /// For makePlan(): larger batches suit hardware on which each one has a high fixed cost.
    virtual int batchGrowth() const = 0;
    /// The plan stays valid until the next call.
    virtual void setPlan(const Plan& plan) = 0;
    virtual void setImage(const ImageView& image) = 0;

    virtual void startUpload() {}
    virtual void finishUpload() {}
    /// The work that all batches have in common: gray conversion, equalisation, edges.
    virtual void begin(const std::stop_token& stop) = 0;
    /// Appends what a batch holds.
    virtual void scan(int batch, Findings& found, const std::stop_token& stop) = 0;
    virtual Traffic traffic() const { return {}; }
};

/// With a `trace`, the scanner also fills in its funnels and depth.
std::unique_ptr<Scanner> makeCpuScanner(int threads, Trace* trace = nullptr);
/// Only in builds with CUDA.
std::unique_ptr<Scanner> makeCudaScanner(const std::vector<int>& gpus);

} // namespace framerace::cascade
