// The reference detector: one window at a time, in OpenCV's order of operations.

#include "kernels/cascade/serial.h"

#include "kernels/canny/canny.h"
#include "kernels/cascade/model.h"
#include "kernels/cascade/pipeline.h"
#include "kernels/core/error.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace framerace::cascade {

namespace serial {

namespace {

/// Rounds a length times a scale as OpenCV does: in float, halves to even.
int scaled(int length, float scale) {
    return static_cast<int>(std::lrint(static_cast<float>(length) * scale));
}

Size scaled(Size size, float scale) {
    return {scaled(size.width, scale), scaled(size.height, scale)};
}

/// Scales the edges, so boxes that touch still do.
Box scaled(const Box& box, float scale) {
    const int x = scaled(box.x, scale);
    const int y = scaled(box.y, scale);
    return {x, y, scaled(box.x + box.width, scale) - x, scaled(box.y + box.height, scale) - y};
}

Box moved(const Box& box, int x, int y) {
    return {box.x + x, box.y + y, box.width, box.height};
}

Box clipped(const Box& box, Size image) {
    const int x = std::min(box.x, image.width);
    const int y = std::min(box.y, image.height);
    return {x, y, std::min(box.width, image.width - x), std::min(box.height, image.height - y)};
}

/// From small to large.
std::vector<float> scalesFor(Size window, Size image, const Params& params) {
    std::vector<float> all;
    for (double factor = 1; std::nearbyint(window.width * factor) <= image.width &&
                            std::nearbyint(window.height * factor) <= image.height;
         factor *= params.scaleFactor) {
        const auto scale = static_cast<float>(factor);
        if (params.scaling == Scaling::Image || scaled(window, scale).area() <= maxScaledWindowArea)
            all.push_back(scale);
    }
    const Size least = params.minSize;
    const Size most = params.maxSize.empty() ? image : params.maxSize;
    std::vector<float> kept;
    for (const float scale : all) {
        const Size box = scaled(window, scale);
        if (box.width >= least.width && box.height >= least.height && box.width <= most.width &&
            box.height <= most.height)
            kept.push_back(scale);
    }
    if (kept.empty() && !all.empty()) // OpenCV then takes the scale that is nearest to the least size.
        kept.push_back(std::ranges::min(all, {}, [&](float scale) {
            const std::int64_t dx = least.width - scaled(window.width, scale);
            const std::int64_t dy = least.height - scaled(window.height, scale);
            return dx * dx + dy * dy;
        }));
    return kept;
}

/// The features as they are applied at one scale.
struct ScaledFeatures {
    Size window;
    Box inner; ///< Where the contrast is measured.
    std::vector<Feature> features;
};

Box enlargedCell(const Box& cell, float scale, Size window) {
    const int width = std::min(scaled(cell.width, scale), window.width / 3);
    const int height = std::min(scaled(cell.height, scale), window.height / 3);
    return {std::min(scaled(cell.x, scale), window.width - 3 * width),
            std::min(scaled(cell.y, scale), window.height - 3 * height), width, height};
}

Box enlargedTilted(const Box& box, float scale, Size window) {
    const int room = std::min(window.width, window.height);
    const int width = std::min(scaled(box.width, scale), room);
    const int height = std::min(scaled(box.height, scale), room - width);
    return {std::clamp(scaled(box.x, scale), height, window.width - width),
            std::min(scaled(box.y, scale), window.height - width - height), width, height};
}

/// Each weight makes up for the rounding of its rectangle, so a flat patch keeps its value.
ScaledFeatures enlarge(const Model& model, float scale) {
    const Box inner{1, 1, model.window.width - 2, model.window.height - 2};
    ScaledFeatures atScale{scaled(model.window, scale), scaled(inner, scale), model.features};
    const auto area = [](const Box& box) { return static_cast<double>(box.size().area()); };
    for (Feature& feature : atScale.features) {
        for (WeightedRect& rect : feature.rects) {
            const Box original = rect.box;
            rect.box = model.type == FeatureType::Lbp ? enlargedCell(original, scale, atScale.window)
                       : feature.tilted               ? enlargedTilted(original, scale, atScale.window)
                                                      : scaled(original, scale);
            if (!rect.box.empty())
                rect.weight *=
                    static_cast<float>(area(original) * area(atScale.inner) / (area(rect.box) * area(inner)));
        }
    }
    return atScale;
}

/// One position of the scaled features.
struct Window {
    const Integrals& integrals;
    int x = 0;
    int y = 0;
    float normaliser = 1;
};

/// One over the standard deviation and the area; nothing if the window is too flat to hold an object.
std::optional<float> normaliserOf(const Integrals& integrals, const Box& inner, Scaling scaling) {
    const auto area = static_cast<double>(inner.size().area());
    const double sum = integrals.sum(inner);
    std::uint64_t squares = integrals.squares(inner);
    if (scaling == Scaling::Image) // OpenCV's table has 32 bits.
        squares = static_cast<std::uint32_t>(squares);
    const double spread = area * static_cast<double>(squares) - sum * sum;
    if (spread <= 0)
        return std::nullopt;
    const auto normaliser = static_cast<float>(1 / std::sqrt(spread));
    return area * normaliser < 0.1 ? std::optional(normaliser) : std::nullopt;
}

bool haarGoesLeft(const Node& node, const Feature& feature, const Window& window) {
    float value = 0;
    for (const WeightedRect& rect : feature.rects) {
        if (rect.box.empty())
            continue;
        const Box box = moved(rect.box, window.x, window.y);
        const int sum = feature.tilted ? window.integrals.tilted(box) : window.integrals.sum(box);
        value += rect.weight * static_cast<float>(sum);
    }
    return value * window.normaliser < node.threshold;
}

bool lbpGoesLeft(const Node& node, const Feature& feature, const Window& window) {
    const Box first = moved(feature.rects[0].box, window.x, window.y);
    const auto cell = [&](int column, int row) {
        return window.integrals.sum(moved(first, column * first.width, row * first.height));
    };
    static constexpr int clockwise[8][2] = {{0, 0}, {1, 0}, {2, 0}, {2, 1}, {2, 2}, {1, 2}, {0, 2}, {0, 1}};
    const int centre = cell(1, 1);
    int code = 0;
    for (const auto& [column, row] : clockwise)
        code = 2 * code + (cell(column, row) >= centre ? 1 : 0);
    return (node.subset[code / 32] >> (code % 32) & 1) != 0;
}

/// One cascade on one image.
class Search {
public:
    Search(const Model& model, const Params& params, const Image& gray, const std::optional<Integrals>& edges,
           std::stop_token stop)
        : m_model(model),
          m_params(params),
          m_gray(gray),
          m_edges(edges),
          m_stop(stop),
          m_scales(scalesFor(model.window, gray.size(), params)),
          m_tilted(std::ranges::any_of(model.features, &Feature::tilted)) {
        if (params.scaling == Scaling::Features)
            m_unscaled.emplace(gray, m_tilted, stop);
    }

    std::vector<Detection> everyObject() const {
        std::vector<Detection> candidates;
        for (const float scale : m_scales)
            std::ranges::copy(scan(scale), std::back_inserter(candidates));
        return m_params.minNeighbors == 0 ? candidates : group(candidates, m_params.minNeighbors, m_stop);
    }

    /// Once there is an object, only boxes around it and not much smaller can still add to it.
    std::vector<Detection> biggestObject() const {
        const int fifths = m_params.roughSearch ? 3 : 2;
        std::vector<Detection> candidates;
        std::vector<Detection> first;
        for (const auto scale : std::vector(m_scales.rbegin(), m_scales.rend())) {
            if (first.empty()) {
                std::ranges::copy(scan(scale), std::back_inserter(candidates));
                first = biggestGroup(candidates);
                continue;
            }
            const Box found = first[0].box;
            const Size size = scaled(m_model.window, scale);
            if (5 * size.width < fifths * found.width || 5 * size.height < fifths * found.height)
                break;
            std::ranges::copy_if(
                scan(scale), std::back_inserter(candidates), [&](const Detection& candidate) {
                    const Box& box = candidate.box;
                    return box.x >= found.x - found.width / 5 && box.y >= found.y - found.height / 5 &&
                           box.x + box.width <= found.x + found.width + found.width / 5 &&
                           box.y + box.height <= found.y + found.height + found.height / 5;
                });
        }
        return biggestGroup(candidates);
    }

private:
    /// One object or none.
    std::vector<Detection> biggestGroup(const std::vector<Detection>& candidates) const {
        const std::vector<Detection> groups = group(candidates, std::max(m_params.minNeighbors, 1), m_stop);
        if (groups.empty())
            return {};
        return {std::ranges::min(groups, {}, [](const Detection& object) {
            return std::tuple(-object.box.size().area(), object.box, object.neighbours, object.score);
        })};
    }

    Size levelSize(float scale) const {
        return {static_cast<int>(std::lrint(static_cast<float>(m_gray.width()) / scale)),
                static_cast<int>(std::lrint(static_cast<float>(m_gray.height()) / scale))};
    }

    std::vector<Detection> scan(float scale) const {
        if (m_params.scaling == Scaling::Features) {
            const ScaledFeatures atScale = enlarge(m_model, scale);
            const Size positions{m_gray.width() - atScale.window.width + 1,
                                 m_gray.height() - atScale.window.height + 1};
            return slide(atScale, *m_unscaled, positions, std::max(2, scaled(1, scale)), 1);
        }
        const Size level = levelSize(scale);
        Size positions{level.width - m_model.window.width + 1, level.height - m_model.window.height + 1};
        const int step = scale < 2 ? 2 : 1;
        // OpenCV cuts each level into the same number of stripes, and their rounding can lose the last row.
        const int stripes = std::max(1, (levelSize(m_scales[0]).width - m_model.window.width + 32) / 32);
        const int stripeHeight = step * std::max(1, (positions.height / step + stripes - 1) / stripes);
        positions.height = std::min(positions.height, stripes * stripeHeight);
        const Integrals integrals(resize(m_gray, level, m_stop), m_tilted, m_stop);
        return slide(enlarge(m_model, 1), integrals, positions, step, scale);
    }

    /// `scale` leads from the integrals' coordinates to the image's.
    std::vector<Detection> slide(const ScaledFeatures& atScale, const Integrals& integrals, Size positions,
                                 int step, float scale) const {
        const Size size = scaled(atScale.window, scale);
        std::vector<Detection> candidates;
        for (int y = 0; y < positions.height; y += step) {
            for (int x = 0; x < positions.width; x += step) {
                throwIfStopped(m_stop);
                const Box box{scaled(x, scale), scaled(y, scale), size.width, size.height};
                const std::optional<float> normaliser =
                    m_model.type == FeatureType::Lbp
                        ? 1.0F
                        : normaliserOf(integrals, moved(atScale.inner, x, y), m_params.scaling);
                if (!normaliser || pruned(box))
                    continue;
                const Classification outcome = classify(atScale, {integrals, x, y, *normaliser});
                if (outcome.accepted)
                    candidates.push_back({box, 1, outcome.score});
                else if (outcome.lastStage == 0) // OpenCV takes the next position for hopeless too.
                    x += step;
            }
        }
        return candidates;
    }

    /// True if the central 70 % of the box has no edge pixel.
    bool pruned(const Box& box) const {
        if (!m_edges)
            return false;
        const int dx = box.width * 15 / 100;
        const int dy = box.height * 15 / 100;
        const Box centre{box.x + dx, box.y + dy, box.width - 2 * dx, box.height - 2 * dy};
        return m_edges->sum(clipped(centre, m_gray.size())) == 0;
    }

    struct Classification {
        bool accepted = false;
        int lastStage = 0;
        double score = 0; ///< The sum of the last stage.
    };

    Classification classify(const ScaledFeatures& atScale, const Window& window) const {
        for (int index = 0;;) {
            const Stage& stage = m_model.stages[index];
            double sum = 0;
            for (const Tree& tree : stage.trees)
                sum += leafOf(tree, atScale, window);
            const bool passed = sum >= stage.threshold;
            int next = passed ? stage.onPass : stage.onFail;
            if (!m_params.followStageTree)
                next = !passed ? rejected : index + 1 < std::ssize(m_model.stages) ? index + 1 : accepted;
            if (next == accepted || next == rejected)
                return {next == accepted, index, sum};
            index = next;
        }
    }

    float leafOf(const Tree& tree, const ScaledFeatures& atScale, const Window& window) const {
        int index = 0;
        do {
            const Node& node = tree.nodes[index];
            const Feature& feature = atScale.features[node.feature];
            const bool left = m_model.type == FeatureType::Lbp ? lbpGoesLeft(node, feature, window)
                                                               : haarGoesLeft(node, feature, window);
            index = node.children[left ? 0 : 1];
        } while (index > 0);
        return tree.leaves[-index];
    }

    const Model& m_model;
    const Params& m_params;
    const Image& m_gray;
    const std::optional<Integrals>& m_edges;
    std::stop_token m_stop;
    std::vector<float> m_scales;
    bool m_tilted;
    std::optional<Integrals> m_unscaled;
};

class SerialPipeline final : public Pipeline {
public:
    void prepare(const ImageView& image, const std::vector<Cascade>& cascades,
                 const Params& params) override {
        m_image = image;
        m_cascades = cascades;
        m_params = params;
    }

    std::vector<Detection> detect(const std::stop_token& stop) override {
        Image gray = toGray(m_image);
        if (m_params.equalize)
            equalize(gray);
        std::optional<Integrals> edges;
        if (m_params.cannyPruning)
            edges.emplace(canny::detect(gray.view(),
                                        {.filterSize = 1, .low = 0, .high = 50, .norm = canny::Norm::L1},
                                        {Target::Serial}, stop),
                          false, stop);
        std::vector<Detection> objects;
        for (int label = 0; label < std::ssize(m_cascades); ++label) {
            const Search search(m_cascades[label].model(), m_params, gray, edges, stop);
            for (Detection object : m_params.biggestObject ? search.biggestObject() : search.everyObject()) {
                object.box = clipped(object.box, gray.size());
                object.label = label;
                objects.push_back(object);
            }
        }
        return objects;
    }

private:
    ImageView m_image;
    std::vector<Cascade> m_cascades;
    Params m_params;
};

} // namespace

} // namespace serial

std::unique_ptr<Pipeline> makeSerialPipeline() {
    return std::make_unique<serial::SerialPipeline>();
}

} // namespace framerace::cascade
