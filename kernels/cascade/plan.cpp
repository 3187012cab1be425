#include "kernels/cascade/plan.h"

#include "kernels/cascade/model.h"
#include "kernels/cascade/pipeline.h"

#include <limits>
#include <numeric>

namespace framerace::cascade {

namespace {

/// The levels of one batch hold about this many times the image's pixels. Factors from 1.04 need one batch.
constexpr std::int64_t batchImages = 16;
/// The first batch of a search for the biggest object has at least this share of the windows.
constexpr std::int64_t firstBatchDivisor = 16;
constexpr int stripeWidth = 32;

Size boxAt(Size window, float scale) {
    return {scaledLength(window.width, scale), scaledLength(window.height, scale)};
}

Size shrunk(Size image, float scale) {
    return {static_cast<int>(std::rint(static_cast<float>(image.width) / scale)),
            static_cast<int>(std::rint(static_cast<float>(image.height) / scale))};
}

struct Scale {
    int index = 0; ///< In the series 1, factor, factor², ...
    float value = 1;
};

std::vector<Scale> keptScales(const Plan& plan, Size window) {
    const Size least = plan.params.minSize;
    const Size most = plan.params.maxSize.empty() ? plan.image : plan.params.maxSize;
    std::vector<Scale> kept;
    std::vector<Scale> nearest; // What OpenCV scans if the limits leave nothing.
    std::int64_t nearestDistance = std::numeric_limits<std::int64_t>::max();
    double factor = 1;
    for (int index = 0; std::rint(window.width * factor) <= plan.image.width &&
                        std::rint(window.height * factor) <= plan.image.height;
         ++index, factor *= plan.params.scaleFactor) {
        const Scale scale{index, static_cast<float>(factor)};
        const Size box = boxAt(window, scale.value);
        if (plan.scalesFeatures() && box.area() > maxScaledWindowArea)
            break;
        const std::int64_t dx = box.width - least.width;
        const std::int64_t dy = box.height - least.height;
        if (dx >= 0 && dy >= 0 && box.width <= most.width && box.height <= most.height)
            kept.push_back(scale);
        if (dx * dx + dy * dy < nearestDistance) {
            nearestDistance = dx * dx + dy * dy;
            nearest = {scale};
        }
    }
    return kept.empty() ? nearest : kept;
}

Placement onShrunkImage(Size image, Size window, float scale, float firstScale) {
    const Size level = shrunk(image, scale);
    const int step = scale >= 2 ? 1 : 2;
    const int across = std::max(0, level.width - window.width + 1);
    const int down = std::max(0, level.height - window.height + 1);
    // OpenCV's stripes can end one row short.
    const int stripes = std::max(1, divUp(shrunk(image, firstScale).width - window.width + 1, stripeWidth));
    const int rows = std::min(divUp(down, step), stripes * std::max(1, divUp(down / step, stripes)));
    return {{divUp(across, step), rows}, step, scale, boxAt(window, scale)};
}

Placement onWholeImage(Size image, Size window, float scale) {
    const Size box = boxAt(window, scale);
    const int step = std::max(2, scaledLength(1, scale));
    return {
        {divUp(image.width - box.width + 1, step), divUp(image.height - box.height + 1, step)}, step, 1, box};
}

std::size_t addTaps(std::vector<Tap>& taps, int source, int target) {
    const std::size_t first = taps.size();
    const double ratio = 1 / (static_cast<double>(target) / source);
    for (int pixel = 0; pixel < target; ++pixel) {
        const double position = std::max(0.0, ratio * (pixel + 0.5) - 0.5);
        const int index = std::min(static_cast<int>(position), source - 2);
        const auto weight = static_cast<unsigned>(std::rint(Tap::one * std::min(position - index, 1.0)));
        taps.push_back({static_cast<unsigned>(index) << Tap::weightBits | weight});
    }
    return first;
}

/// Each sweep's `level` comes as its index in the series of scales.
void addLevels(Plan& plan) {
    std::ranges::stable_sort(plan.sweeps, std::greater(), &Sweep::level);
    int previous = -1;
    for (Sweep& sweep : plan.sweeps) {
        if (sweep.level != previous) {
            Level& level = plan.levels.emplace_back();
            if (!plan.scalesFeatures()) {
                level.size = shrunk(plan.image, sweep.scale);
                level.columnTaps = addTaps(plan.taps, plan.image.width, level.size.width);
                level.rowTaps = addTaps(plan.taps, plan.image.height, level.size.height);
            }
        }
        previous = sweep.level;
        sweep.level = static_cast<int>(plan.levels.size()) - 1;
    }
}

void addBatches(Plan& plan, int growth) {
    std::int64_t total = 0;
    for (const Sweep& sweep : plan.sweeps)
        total += sweep.windows();
    std::int64_t windows = 0;
    std::int64_t windowLimit = plan.params.biggestObject ? total / firstBatchDivisor : total + 1;
    std::int64_t pixels = 0;
    int first = 0;
    for (int end = 1; end <= std::ssize(plan.sweeps); ++end) {
        const Sweep& sweep = plan.sweeps[end - 1];
        const bool last = end == std::ssize(plan.sweeps);
        windows += sweep.windows();
        if (!last && plan.sweeps[end].level == sweep.level)
            continue;
        pixels += plan.levels[sweep.level].size.area();
        if (last || windows >= windowLimit || pixels >= batchImages * plan.image.area()) {
            plan.batches.push_back({first, end});
            first = end;
            pixels = 0;
            windowLimit = windows >= windowLimit ? windows * growth : windowLimit;
        }
    }
}

/// Table look-ups per window, if every stage lets half of the windows through.
double costPerWindow(const Model& model) {
    const double perTree = model.type == FeatureType::Lbp ? 16 : 8;
    double cost = 0;
    double share = 1;
    for (const Stage& stage : model.stages) {
        cost += share * perTree * static_cast<double>(stage.trees.size());
        share /= 2;
    }
    return cost;
}

/// Gives each piece, the dearest first, to the worker with the least to do.
std::vector<int> balance(const std::vector<double>& costs, int workers) {
    std::vector<int> order(costs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](int a, int b) { return costs[a] > costs[b]; });
    std::vector<double> loads(workers);
    std::vector<int> owners(costs.size());
    for (const int piece : order) {
        owners[piece] = static_cast<int>(std::ranges::min_element(loads) - loads.begin());
        loads[owners[piece]] += costs[piece];
    }
    return owners;
}

} // namespace

Plan makePlan(Size image, const std::vector<Cascade>& cascades, const Params& params, int batchGrowth) {
    Plan plan{image, cascades, params};
    for (int cascade = 0; cascade < std::ssize(cascades); ++cascade) {
        const Size window = cascades[cascade].window();
        const std::vector<Scale> scales = keptScales(plan, window);
        for (const Scale& scale : scales) {
            const Placement placement = plan.scalesFeatures()
                                            ? onWholeImage(image, window, scale.value)
                                            : onShrunkImage(image, window, scale.value, scales[0].value);
            if (!placement.grid.empty())
                plan.sweeps.push_back({cascade, scale.index, scale.value, placement});
        }
    }
    addLevels(plan);
    addBatches(plan, batchGrowth);
    return plan;
}

std::vector<int> assignSweeps(const Plan& plan, int workers) {
    std::vector<double> perWindow;
    perWindow.reserve(plan.cascades.size());
    for (const Cascade& cascade : plan.cascades)
        perWindow.push_back(costPerWindow(cascade.model()));
    const bool byCascade = std::ssize(plan.cascades) >= workers;
    const std::vector<Batch> whole{{0, static_cast<int>(plan.sweeps.size())}};
    std::vector<int> result;
    for (const Batch& batch : byCascade ? whole : plan.batches) {
        const auto sweeps = std::span(plan.sweeps).subspan(batch.first, batch.end - batch.first);
        const auto pieceOf = [&](const Sweep& sweep) {
            return byCascade ? sweep.cascade : sweep.level - sweeps.front().level;
        };
        std::vector<double> costs(byCascade ? plan.cascades.size() : sweeps.size());
        for (const Sweep& sweep : sweeps)
            costs[pieceOf(sweep)] += perWindow[sweep.cascade] * static_cast<double>(sweep.windows());
        const std::vector<int> owners = balance(costs, workers);
        for (const Sweep& sweep : sweeps)
            result.push_back(owners[pieceOf(sweep)]);
    }
    return result;
}

} // namespace framerace::cascade
