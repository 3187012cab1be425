#include "kernels/window/ensemble.h"

#include "kernels/core/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace framerace::window {

namespace {

/// What a cell can add to a value: 255, and up to 4 from the rounding of corners.
constexpr double maxGray = 259;
constexpr double maxDeviation = 128;
constexpr double maxValue = 0x1p31 - 1;
constexpr float maxWeight = 4096;
constexpr double maxVotes = 0x1p29;

/// A stump before its threshold and alpha have their common units.
struct UnscaledStump {
    Stump stump;
    double bound = 0;     ///< Of the value, in gray levels times cells.
    double threshold = 0; ///< In the same unit, for a deviation of 1.
    double alpha = 0;
};

/// 1 for trained cascades, whose weights are whole numbers. Other weights are rounded to sixteenths.
int denominatorOf(const cascade::Feature& feature) {
    const auto isWhole = [](const cascade::WeightedRect& rect) {
        return rect.weight == std::round(rect.weight);
    };
    return std::ranges::all_of(feature.rects, isWhole) ? 1 : 16;
}

UnscaledStump unscaledStumpOf(const cascade::Model& model, const cascade::Tree& tree) {
    const cascade::Node& node = tree.nodes.front();
    const cascade::Feature& feature = model.features[node.feature];
    const int denominator = denominatorOf(feature);
    UnscaledStump unscaled{.stump = {.tilted = feature.tilted}};
    double added = 0;
    double subtracted = 0;
    for (const auto& [box, weight] : feature.rects) {
        if (std::abs(weight) > maxWeight)
            throw InputError(fmt::format("the cascade has a rectangle of weight {}, but a sliding window "
                                         "takes at most {}",
                                         weight, maxWeight));
        const auto whole = static_cast<int>(std::lround(weight * denominator));
        if (box.empty() || whole == 0)
            continue;
        unscaled.stump.rects.push_back({box, whole});
        const auto cells = static_cast<double>(box.size().area() * (feature.tilted ? 2 : 1));
        (whole > 0 ? added : subtracted) += std::abs(whole) * cells;
    }
    unscaled.bound = maxGray * std::max(added, subtracted);
    // Beyond this, every window falls on the same side.
    const double decisive = unscaled.bound / (minDeviation - 1) + 1;
    const double inner = (model.window.width - 2.0) * (model.window.height - 2.0);
    unscaled.threshold = std::clamp(node.threshold * inner * denominator, -decisive, decisive);
    unscaled.alpha = (double{tree.leaves[-node.children[1]]} - tree.leaves[-node.children[0]]) / 2;
    return unscaled;
}

} // namespace

int Ensemble::votesFor(double score) const {
    auto votes = static_cast<int>(std::clamp(zeroVotes + score * unitVotes, -2 * maxVotes, 2 * maxVotes)) - 1;
    for (int tries = 0; tries < 3 && scoreOf(votes) < score; ++tries)
        ++votes;
    return votes;
}

Ensemble makeEnsemble(const cascade::Model& model, int features) {
    std::vector<UnscaledStump> unscaledStumps;
    double demanded = 0; // By the stages, less the constant that the leaves add to the votes.
    for (const cascade::Stage& stage : model.stages) {
        const std::size_t taken = std::min(stage.trees.size(), features - unscaledStumps.size());
        if (taken > 0)
            demanded +=
                stage.threshold * static_cast<double>(taken) / static_cast<double>(stage.trees.size());
        for (const cascade::Tree& tree : std::span(stage.trees).first(taken)) {
            const auto [left, right] = tree.nodes.front().children;
            demanded -= (double{tree.leaves[-left]} + tree.leaves[-right]) / 2;
            unscaledStumps.push_back(unscaledStumpOf(model, tree));
        }
    }

    Ensemble ensemble{.window = model.window};
    ensemble.reach = std::max(0x1p16, maxGray * static_cast<double>(model.window.area()));
    double alphas = 0;
    double squaredAlphas = 0;
    for (const UnscaledStump& unscaled : unscaledStumps) {
        ensemble.reach =
            std::max({ensemble.reach, unscaled.bound, maxDeviation * std::abs(unscaled.threshold)});
        alphas += std::abs(unscaled.alpha);
        squaredAlphas += unscaled.alpha * unscaled.alpha;
    }
    if (ensemble.reach > maxValue / 2)
        throw InputError("the cascade's features are too large for the 32 bits of a sliding window");
    // This leaves the contrast 32 to 128 steps for each gray level.
    ensemble.thresholdBits = std::ilogb(maxValue / ensemble.reach) - 6;
    const int voteBits = alphas > 0 ? std::ilogb(maxVotes / alphas) : 0;
    ensemble.zeroVotes = std::ldexp(demanded, voteBits);
    ensemble.unitVotes = alphas > 0 ? std::ldexp(std::sqrt(squaredAlphas), voteBits) : 1;
    for (UnscaledStump& unscaled : unscaledStumps) {
        unscaled.stump.threshold =
            static_cast<int>(std::lround(std::ldexp(unscaled.threshold, ensemble.thresholdBits)));
        unscaled.stump.alpha = static_cast<int>(std::lround(std::ldexp(unscaled.alpha, voteBits)));
        ensemble.stumps.push_back(std::move(unscaled.stump));
    }
    return ensemble;
}

std::vector<Scale> makeScales(const Ensemble& ensemble, Size image, int stride, double factor) {
    const auto [width, height] = ensemble.window;
    std::vector<Scale> scales;
    for (double side = subpixels; side <= subpixels * image.width; side *= factor) {
        Scale scale{.cell = static_cast<int>(std::lround(side))};
        const int spareColumns = subpixels * image.width / scale.cell - width;
        const int spareRows = subpixels * image.height / scale.cell - height;
        const double cellArea = static_cast<double>(scale.cell) * scale.cell / subpixels;
        scale.exponent = std::ilogb(maxValue / (ensemble.reach * cellArea));
        // Below this, a corner would need bits that the integral image loses as it wraps around.
        if (spareColumns < 0 || spareRows < 0 || scale.exponent < -subpixelBits)
            break;
        scale.columns = spareColumns / stride + 1;
        scale.rows = spareRows / stride + 1;
        scale.innerWidth = scale.lengthOf(width - 2);
        scale.innerHeight = scale.lengthOf(height - 2);

        // The root is at most 2^15.
        const double area = static_cast<double>(scale.innerWidth) * scale.innerHeight;
        const int dropped = std::max(0, std::ilogb(area) - 7);
        const double rootPerGray = std::ldexp(area, -dropped);
        const double contrastPerGray = std::ldexp(cellArea, scale.exponent - ensemble.thresholdBits);
        scale.spreadShift = 2 * dropped;
        scale.leastRoot = static_cast<std::uint32_t>(minDeviation * rootPerGray);
        scale.gain = static_cast<std::uint32_t>(std::ldexp(contrastPerGray / rootPerGray, 16));
        scales.push_back(scale);
    }
    return scales;
}

} // namespace framerace::window
