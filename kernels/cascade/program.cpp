#include "kernels/cascade/program.h"

#include "kernels/cascade/window_math.h"

#include <limits>
#include <utility>

namespace framerace::cascade {

namespace {

/// The gains of a stage add up to less than 2^gainBits, which leaves room for differences of two sums.
constexpr int gainBits = 29;

/// Enlarges rectangles and keeps them inside the enlarged window.
class FeatureScaler {
public:
    FeatureScaler(const Model& model, float scale)
        : m_lbp(model.type == FeatureType::Lbp),
          m_scale(scale),
          m_window{of(model.window.width), of(model.window.height)},
          m_plainInner{1, 1, model.window.width - 2, model.window.height - 2},
          m_inner(upright(m_plainInner)) {}

    Size window() const { return m_window; }
    Box inner() const { return m_inner; }

    /// The weight changes so that the rectangle's share of the normalised value stays the same.
    WeightedRect operator()(const WeightedRect& rect, bool isTilted) const {
        const Box box = m_lbp ? cell(rect.box) : isTilted ? tilted(rect.box) : upright(rect.box);
        if (box.empty())
            return {box, 0};
        const auto before = static_cast<double>(rect.box.size().area() * m_inner.size().area());
        const auto after = static_cast<double>(box.size().area() * m_plainInner.size().area());
        return {box, rect.weight * static_cast<float>(before / after)};
    }

private:
    int of(int length) const { return scaledLength(length, m_scale); }

    Box upright(const Box& box) const {
        return {of(box.x), of(box.y), of(box.x + box.width) - of(box.x), of(box.y + box.height) - of(box.y)};
    }

    Box tilted(const Box& box) const {
        const int side = std::min(m_window.width, m_window.height);
        const int w = std::min(of(box.width), side);
        const int h = std::min(of(box.height), side - w);
        return {std::max(h, std::min(of(box.x), m_window.width - w)),
                std::min(of(box.y), m_window.height - w - h), w, h};
    }

    Box cell(const Box& box) const {
        const int w = std::min(of(box.width), m_window.width / 3);
        const int h = std::min(of(box.height), m_window.height / 3);
        return {std::min(of(box.x), m_window.width - 3 * w), std::min(of(box.y), m_window.height - 3 * h), w,
                h};
    }

    bool m_lbp;
    float m_scale;
    Size m_window;
    Box m_plainInner;
    Box m_inner;
};

/// A rectangle's sum is (a - b) - (c - d) of these.
using Corners = std::array<int, 4>;

Corners cornersOf(const Box& box, bool tilted, const Layout& layout) {
    const auto [x, y, w, h] = box;
    if (!tilted)
        return {layout.at(x, y), layout.at(x + w, y), layout.at(x, y + h), layout.at(x + w, y + h)};
    return {layout.tilted + layout.at(x, y), layout.tilted + layout.at(x - h, y + h),
            layout.tilted + layout.at(x + w, y + w), layout.tilted + layout.at(x + w - h, y + w + h)};
}

/// The same sum, starting with another of the rectangle's four sides.
Corners fromSide(const Corners& corners, int side) {
    auto [a, b, c, d] = corners;
    if (side % 2 == 1)
        std::swap(b, c);
    return side < 2 ? Corners{a, b, c, d} : Corners{d, c, b, a};
}

void setHaarFeature(Split& split, const Feature& feature, const FeatureScaler& scaler, const Layout& layout) {
    std::array<Corners, 3> rects{};
    for (std::size_t index = 0; index < rects.size(); ++index) {
        const WeightedRect rect = scaler(feature.rects[index], feature.tilted);
        rects[index] = cornersOf(rect.box, feature.tilted, layout);
        split.weight[index] = rect.weight;
    }
    split.corners = split.weight[2] != 0 ? 12 : 8;
    for (int side = 0; side < 4 && split.corners == 8; ++side) {
        const Corners first = fromSide(rects[0], side);
        const Corners second = fromSide(rects[1], side);
        if (first[0] == second[0] && first[1] == second[1]) {
            rects = {first, second, rects[2]};
            split.corners = 6;
        }
    }
    std::ranges::copy(rects[0], split.at);
    std::ranges::rotate_copy(rects[1], rects[1].begin() + 2, split.at + 4);
    std::ranges::copy(rects[2], split.at + 8);
}

void setLbpFeature(Split& split, const Feature& feature, const FeatureScaler& scaler, const Layout& layout) {
    const Box cell = scaler(feature.rects[0], false).box;
    for (int line = 0; line < 4; ++line) {
        split.at[line] = layout.at(cell.x + line * cell.width, 0);
        split.at[4 + line] = layout.at(0, cell.y + line * cell.height);
    }
}

class Compiler {
public:
    Compiler(const Model& model, const Layout& layout, float scale)
        : m_model(model), m_layout(layout), m_scaler(model, scale) {
        const auto onlyStumps = [](const Stage& stage) {
            return std::ranges::all_of(stage.trees, [](const Tree& tree) { return tree.nodes.size() == 1; });
        };
        m_program.traits = {.window = m_scaler.window(),
                            .inner = m_scaler.inner(),
                            .lbp = model.type == FeatureType::Lbp,
                            .stumps = std::ranges::all_of(model.stages, onlyStumps),
                            .tilted = hasTiltedFeatures(model)};
    }

    Program run(bool followStageTree) && {
        const int count = static_cast<int>(m_model.stages.size());
        for (int index = 0; index < count; ++index) {
            const Stage& stage = m_model.stages[index];
            StageCode code = addStage(stage);
            code.onPass = followStageTree ? stage.onPass : index + 1 < count ? index + 1 : accepted;
            code.onFail = followStageTree ? stage.onFail : rejected;
            if (m_program.traits.chain == index && code.onPass == index + 1 && code.onFail == rejected)
                ++m_program.traits.chain;
            m_program.stages.push_back(code);
        }
        return std::move(m_program);
    }

private:
    int splitCount() const { return static_cast<int>(m_program.splits.size()); }

    /// The power of two that turns the stage's leaves into gains.
    static double gainScale(const Stage& stage) {
        double reach = 0;
        for (const Tree& tree : stage.trees)
            reach += std::abs(std::ranges::max(tree.leaves, {}, [](float leaf) { return std::abs(leaf); }));
        return reach == 0 ? 1 : std::ldexp(1.0, gainBits - 1 - std::ilogb(reach));
    }

    /// `scale` is the stage's gainScale(), so any sum of scaled leaves is below 2^gainBits.
    static bool sumNeverRounds(const Stage& stage, double scale) {
        const double toInteger = std::ldexp(scale, std::numeric_limits<double>::digits - gainBits);
        const auto isWhole = [&](float leaf) { return leaf * toInteger == std::trunc(leaf * toInteger); };
        return std::ranges::all_of(
            stage.trees, [&](const Tree& tree) { return std::ranges::all_of(tree.leaves, isWhole); });
    }

    StageCode addStage(const Stage& stage) {
        StageCode code{.firstTree = static_cast<int>(m_program.roots.size()),
                       .trees = static_cast<int>(stage.trees.size()),
                       .firstSplit = splitCount(),
                       .threshold = stage.threshold};
        const double scale = gainScale(stage);
        code.sumNeverRounds = sumNeverRounds(stage, scale);
        for (const Tree& tree : stage.trees)
            addTree(tree, scale);
        code.sixEnd = code.eightEnd = code.splitEnd = splitCount();

        double threshold = stage.threshold * scale;
        if (m_program.traits.stumps) {
            for (int index = code.firstSplit; index < code.splitEnd; ++index) {
                auto& [left, right] = m_program.splits[index].gain;
                threshold -= right;
                left -= std::exchange(right, 0);
            }
            if (!m_program.traits.lbp)
                sortByCorners(code);
        }
        // Each gain is off by at most a half; the rounding in OpenCV's own sum is far below one.
        const double margin = code.trees / 2.0 + 1;
        const auto limited = [](double sum) {
            constexpr double beyondAnySum = 3 << gainBits;
            return static_cast<int>(std::clamp(sum, -beyondAnySum, beyondAnySum));
        };
        code.failBelow = limited(std::floor(threshold - margin));
        code.passFrom = limited(std::ceil(threshold + margin));
        return code;
    }

    void addTree(const Tree& tree, double scale) {
        const int root = splitCount();
        m_program.roots.push_back(root);
        for (const Node& node : tree.nodes) {
            Split& split = m_program.splits.emplace_back();
            split.threshold = node.threshold;
            if (m_program.traits.lbp) {
                setLbpFeature(split, m_model.features[node.feature], m_scaler, m_layout);
                m_program.subsets.insert(m_program.subsets.end(), node.subset.begin(), node.subset.end());
            } else {
                setHaarFeature(split, m_model.features[node.feature], m_scaler, m_layout);
            }
            for (int side = 0; side < 2; ++side) {
                const int child = node.children[side];
                split.next[side] = child > 0 ? root + child : 0;
                split.leaf[side] = child > 0 ? 0 : tree.leaves[-child];
                split.gain[side] = static_cast<int>(std::rint(split.leaf[side] * scale));
            }
        }
    }

    /// The roots keep the file's order.
    void sortByCorners(StageCode& code) {
        const std::vector<Split> unsorted(m_program.splits.begin() + code.firstSplit, m_program.splits.end());
        int position = code.firstSplit;
        const auto place = [&](int corners) {
            for (int tree = 0; tree < code.trees; ++tree) {
                if (unsorted[tree].corners == corners) {
                    m_program.roots[code.firstTree + tree] = position;
                    m_program.splits[position++] = unsorted[tree];
                }
            }
            return position;
        };
        code.sixEnd = place(6);
        code.eightEnd = place(8);
        place(12);
    }

    const Model& m_model;
    Layout m_layout;
    FeatureScaler m_scaler;
    Program m_program;
};

} // namespace

ProgramView Program::view() const {
    ProgramView result = traits;
    result.stages = stages.data();
    result.splits = splits.data();
    result.roots = roots.data();
    result.subsets = subsets.data();
    return result;
}

bool hasTiltedFeatures(const Model& model) {
    return std::ranges::any_of(model.features, &Feature::tilted);
}

Program compile(const Model& model, const Layout& layout, bool followStageTree, float scale) {
    return Compiler(model, layout, scale).run(followStageTree);
}

} // namespace framerace::cascade
