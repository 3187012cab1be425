#include "tests/cascade/models.h"

#include <fmt/core.h>

namespace framerace::test {

using namespace cascade;

namespace {

class ModelMaker {
public:
    ModelMaker(const ModelRecipe& recipe, std::mt19937& random) : m_recipe(recipe), m_random(random) {}

    Model make() {
        Model model{m_recipe.type, m_recipe.window};
        for (int index = 0; index < m_recipe.stages; ++index) {
            Stage& stage = model.stages.emplace_back(Stage{.threshold = real(-0.4F, 0)});
            for (int count = between(1, m_recipe.maxTrees); count > 0; --count)
                stage.trees.push_back(tree(model.features));
        }
        return model;
    }

private:
    int between(int low, int high) { return std::uniform_int_distribution(low, high)(m_random); }
    float real(float low, float high) { return std::uniform_real_distribution(low, high)(m_random); }

    Box within(Size room) {
        const int width = between(1, room.width);
        const int height = between(1, room.height);
        return {between(0, room.width - width), between(0, room.height - height), width, height};
    }

    Feature lbpFeature() {
        const Size window = m_recipe.window;
        const int width = between(1, window.width / 3);
        const int height = between(1, window.height / 3);
        Feature feature;
        feature.rects[0].box = {between(0, window.width - 3 * width), between(0, window.height - 3 * height),
                                width, height};
        return feature;
    }

    Box tiltedBox() {
        const Size window = m_recipe.window;
        const int side = std::min(window.width, window.height);
        const int width = between(1, side - 1);
        const int height = between(1, side - width);
        return {between(height, window.width - width), between(0, window.height - width - height), width,
                height};
    }

    /// The weights cancel on a flat patch. Half of the second rectangles share a side with the first.
    Feature haarFeature() {
        Feature feature{.tilted = m_recipe.tilted && between(0, 1) == 0};
        const int count = between(2, 3);
        for (int index = 0; index < count; ++index)
            feature.rects[index].box = feature.tilted ? tiltedBox() : within(m_recipe.window);
        const Box first = feature.rects[0].box;
        if (between(0, 1) == 0)
            feature.rects[1].box = {first.x, first.y, first.width, (first.height + 1) / 2};
        feature.rects[0].weight = m_recipe.fractionalWeights ? real(-1.5F, -0.5F) : -1;
        for (int index = 1; index < count; ++index) {
            const float weight = -feature.rects[0].weight * static_cast<float>(first.size().area()) /
                                 static_cast<float>(feature.rects[index].box.size().area() * (count - 1));
            feature.rects[index].weight =
                m_recipe.fractionalWeights ? weight : std::max(1.0F, std::round(weight));
        }
        return feature;
    }

    /// One of two or three stripes, or two opposite quarters, against the whole.
    Feature trainedFeature() {
        const bool tilted = m_recipe.tilted && between(0, 1) == 0;
        const int parts = between(2, 3);
        Box box;
        while (box.height < parts)
            box = tilted ? tiltedBox() : within(m_recipe.window);
        const int stripe = box.height / parts;
        box.height = stripe * parts;
        Feature feature{{{{box, -1}}}, tilted};
        if (const int half = box.width / 2; !tilted && parts == 2 && box.width % 2 == 0) {
            feature.rects[1] = {{box.x, box.y, half, stripe}, 2};
            feature.rects[2] = {{box.x + half, box.y + stripe, half, stripe}, 2};
        } else {
            feature.rects[1] = {{box.x - (tilted ? stripe : 0), box.y + stripe, box.width, stripe},
                                static_cast<float>(parts)};
        }
        return feature;
    }

    Tree tree(std::vector<Feature>& features) {
        Tree result;
        result.nodes.resize(between(1, m_recipe.maxNodes));
        for (int index = 1; index < std::ssize(result.nodes);)
            if (int& child = result.nodes[between(0, index - 1)].children[between(0, 1)]; child == 0)
                child = index++;
        float sign = between(0, 1) == 0 ? 1 : -1;
        for (Node& node : result.nodes) {
            node.feature = static_cast<int>(features.size());
            features.push_back(m_recipe.type == FeatureType::Lbp ? lbpFeature()
                               : m_recipe.trainedShapes          ? trainedFeature()
                                                                 : haarFeature());
            node.threshold = real(-0.01F, 0.01F);
            for (std::uint32_t& word : node.subset)
                word = m_random();
            for (int& child : node.children) {
                if (child == 0) {
                    child = -static_cast<int>(result.leaves.size());
                    sign = -sign;
                    result.leaves.push_back(sign * real(0.3F, 1));
                }
            }
        }
        return result;
    }

    ModelRecipe m_recipe;
    std::mt19937& m_random;
};

/// Enough digits to read the same float back.
std::string text(float value) {
    return fmt::format("{:.9e}", value);
}

std::string haarXml(const Feature& feature) {
    std::string xml = "<rects>";
    for (const auto& [box, weight] : feature.rects)
        if (!box.empty())
            xml += fmt::format("<_>{} {} {} {} {}</_>", box.x, box.y, box.width, box.height, text(weight));
    return xml + fmt::format("</rects><tilted>{}</tilted>", feature.tilted ? 1 : 0);
}

std::string treeXml(const Tree& tree, bool lbp) {
    std::string xml = "<_><internalNodes>";
    for (const Node& node : tree.nodes) {
        xml += fmt::format(" {} {} {}", node.children[0], node.children[1], node.feature);
        if (!lbp)
            xml += " " + text(node.threshold);
        else
            for (const std::uint32_t word : node.subset)
                xml += fmt::format(" {}", static_cast<std::int32_t>(word));
    }
    xml += "</internalNodes><leafValues>";
    for (const float leaf : tree.leaves)
        xml += " " + text(leaf);
    return xml + "</leafValues></_>\n";
}

} // namespace

Model randomModel(const ModelRecipe& recipe, std::mt19937& random) {
    return ModelMaker(recipe, random).make();
}

Model acceptingModel(FeatureType type, Size window) {
    Feature feature;
    feature.rects[0] = {{0, 0, 1, 1}, -1};
    feature.rects[1] = {{1, 1, 1, 1}, 1};
    return {type, window, {feature}, {Stage{{Tree{{Node{0, {0, -1}}}, {1, 2}}}}}};
}

std::string toXml(const Model& model) {
    const bool lbp = model.type == FeatureType::Lbp;
    std::string xml =
        fmt::format("<?xml version=\"1.0\"?>\n<opencv_storage><cascade><stageType>BOOST</stageType>"
                    "<featureType>{}</featureType><height>{}</height><width>{}</width>"
                    "<featureParams><maxCatCount>{}</maxCatCount></featureParams>\n<stages>\n",
                    lbp ? "LBP" : "HAAR", model.window.height, model.window.width, lbp ? 256 : 0);
    for (const Stage& stage : model.stages) {
        xml +=
            fmt::format("<_><stageThreshold>{}</stageThreshold><weakClassifiers>\n", text(stage.threshold));
        for (const Tree& tree : stage.trees)
            xml += treeXml(tree, lbp);
        xml += "</weakClassifiers></_>\n";
    }
    xml += "</stages><features>\n";
    for (const Feature& feature : model.features) {
        const Box& cell = feature.rects[0].box;
        xml += lbp ? fmt::format("<_><rect>{} {} {} {}</rect></_>\n", cell.x, cell.y, cell.width, cell.height)
                   : "<_>" + haarXml(feature) + "</_>\n";
    }
    return xml + "</features></cascade></opencv_storage>\n";
}

std::string toOldXml(const Model& model, const std::vector<std::pair<int, int>>& links) {
    std::string xml =
        fmt::format("<?xml version=\"1.0\"?>\n<opencv_storage><old type_id=\"opencv-haar-classifier\">"
                    "<size>{} {}</size><stages>\n",
                    model.window.width, model.window.height);
    for (std::size_t index = 0; index < model.stages.size(); ++index) {
        xml += "<_><trees>\n";
        for (const Tree& tree : model.stages[index].trees) {
            const auto child = [&](const char* side, int target) {
                return target > 0 ? fmt::format("<{0}_node>{1}</{0}_node>", side, target)
                                  : fmt::format("<{0}_val>{1}</{0}_val>", side, text(tree.leaves[-target]));
            };
            xml += "<_>";
            for (const Node& node : tree.nodes)
                xml += fmt::format("<_><feature>{}</feature><threshold>{}</threshold>{}{}</_>\n",
                                   haarXml(model.features[node.feature]), text(node.threshold),
                                   child("left", node.children[0]), child("right", node.children[1]));
            xml += "</_>";
        }
        xml += fmt::format(
            "</trees><stage_threshold>{}</stage_threshold><parent>{}</parent><next>{}</next></_>\n",
            text(model.stages[index].threshold), links[index].first, links[index].second);
    }
    return xml + "</stages></old></opencv_storage>\n";
}

} // namespace framerace::test
