#pragma once

// Which windows the tuned detectors test, worked out once for an image size and kept for the whole stream.

#include "kernels/cascade/cascade.h"
#include "kernels/cascade/window_math.h"

#include <span>

namespace framerace::cascade {

/// One image of the pyramid. Cascades share it, as their scales come from the same series.
struct Level {
    Size size;
    std::size_t columnTaps = 0; ///< Where its taps start in Plan::taps.
    std::size_t rowTaps = 0;
};

/// One cascade at one scale.
struct Sweep {
    int cascade = 0;
    int level = 0; ///< Index in Plan::levels. With scaled features, levels have no pixels of their own.
    float scale = 1;
    Placement placement;

    std::int64_t windows() const { return placement.grid.area(); }
};

/// Sweeps that are scanned together: the sweeps [first, end) of a plan.
struct Batch {
    int first = 0;
    int end = 0;
};

/// A window that passed its cascade.
struct Hit {
    int sweep = 0;
    int column = 0;
    int row = 0;
    double score = 0;
};

struct Plan {
    Size image;
    std::vector<Cascade> cascades;
    Params params;

    std::vector<Level> levels;
    std::vector<Tap> taps;
    std::vector<Sweep> sweeps; ///< From large boxes to small ones.
    /// A batch's levels are few enough to be held at once. The search for the biggest object can end after
    /// any.
    std::vector<Batch> batches;

    bool scalesFeatures() const { return params.scaling == Scaling::Features; }
};

/// For the biggest object, the windows scanned so far grow by `batchGrowth` with each batch.
Plan makePlan(Size image, const std::vector<Cascade>& cascades, const Params& params, int batchGrowth);

/// The worker, of `workers`, for each sweep. With at least as many cascades as workers, each cascade stays on
/// one worker; otherwise the levels of each batch are dealt out. Either way the estimated costs are balanced.
std::vector<int> assignSweeps(const Plan& plan, int workers);

} // namespace framerace::cascade
