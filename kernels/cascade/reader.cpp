// Turns both XML layouts into a Model, checking everything that a detector would use as an index.

#include "kernels/cascade/document.h"
#include "kernels/cascade/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace framerace::cascade {

namespace {

using Element = pugi::xml_node;

constexpr int minWindowSide = 3;
constexpr int maxWindowSide = 1024;
constexpr std::size_t maxStages = 1000;
constexpr std::size_t maxNodes = 200'000; ///< In the whole file; likewise features.
constexpr float stageAllowance = 1e-5F;
constexpr int noStage = -1;

/// The <parent> and <next> of a stage of an old file.
struct Links {
    int parent = noStage;
    int next = noStage;
};

class Reader {
public:
    explicit Reader(const Document& document) : m_doc(document) {}

    Model read() && {
        const Element cascade = findCascade();
        if (cascade.child("size"))
            readOldLayout(cascade);
        else
            readNewLayout(cascade);
        return std::move(m_model);
    }

private:
    Element findCascade() const {
        for (const Element element : m_doc.root().children())
            if (element.child("stages") || element.child("stageType"))
                return element;
        m_doc.fail(m_doc.root(), "this is not an OpenCV cascade: it has no <stages>");
    }

    void setWindow(Element where, int width, int height) {
        if (std::min(width, height) < minWindowSide || std::max(width, height) > maxWindowSide)
            m_doc.fail(where, fmt::format("the window of {}x{} is out of range: each side must be {} to {}",
                                          width, height, minWindowSide, maxWindowSide));
        m_model.window = {width, height};
    }

    Stage& addStage(Element threshold) {
        if (!m_model.stages.empty())
            m_model.stages.back().onPass = static_cast<int>(m_model.stages.size());
        return m_model.stages.emplace_back(Stage{.threshold = m_doc.real(threshold) - stageAllowance});
    }

    void countNodes(Element where, std::size_t count) {
        m_nodes += count;
        if (m_nodes > maxNodes)
            m_doc.fail(where, fmt::format("the cascade has more than {} nodes", maxNodes));
    }

    /// `cells` is 3 for the cell of an LBP grid, else 1.
    Box checkedBox(Element where, const std::vector<double>& values, bool tilted, int cells) const {
        const Box box{m_doc.whole(where, values[0]), m_doc.whole(where, values[1]),
                      m_doc.whole(where, values[2]), m_doc.whole(where, values[3])};
        const std::int64_t x = box.x;
        const std::int64_t y = box.y;
        const std::int64_t width = std::int64_t{box.width} * cells;
        const std::int64_t height = std::int64_t{box.height} * cells;
        const std::int64_t left = tilted ? x - height : x;
        const std::int64_t bottom = tilted ? y + width + height : y + height;
        if (width < 0 || height < 0 || left < 0 || y < 0 || x + width > m_model.window.width ||
            bottom > m_model.window.height)
            m_doc.fail(where, fmt::format("the {}rectangle {} {} {} {} is out of range for the {}x{} window",
                                          tilted ? "tilted " : "", box.x, box.y, box.width, box.height,
                                          m_model.window.width, m_model.window.height));
        return box;
    }

    Feature readHaarFeature(Element element) const {
        Feature feature;
        feature.tilted = element.child("tilted") && m_doc.integer(element.child("tilted")) != 0;
        std::size_t index = 0;
        for (const Element rect : m_doc.items(m_doc.child(element, "rects"), feature.rects.size())) {
            const std::vector<double> values = m_doc.numbers(rect, 5);
            feature.rects[index++] = {checkedBox(rect, values, feature.tilted, 1),
                                      static_cast<float>(values[4])};
        }
        return feature;
    }

    Feature readLbpFeature(Element element) const {
        const Element rect = m_doc.child(element, "rect");
        Feature feature;
        feature.rects[0].box = checkedBox(rect, m_doc.numbers(rect, 4), false, 3);
        return feature;
    }

    /// Checks the children and renumbers the nodes so that each comes after its parents.
    void putInOrder(Element where, Tree& tree) const {
        const int count = static_cast<int>(tree.nodes.size());
        std::vector<int> parents(count);
        for (const Node& node : tree.nodes) {
            for (const int child : node.children) {
                if (child >= count || child <= -std::ssize(tree.leaves))
                    m_doc.fail(where,
                               fmt::format("the child index {} is out of range for {} nodes and {} leaves",
                                           child, count, tree.leaves.size()));
                if (child > 0)
                    ++parents[child];
            }
        }
        std::vector<int> order;
        for (int index = 0; index < count; ++index)
            if (parents[index] == 0)
                order.push_back(index);
        std::vector<int> newIndex(count);
        for (std::size_t position = 0; position < order.size(); ++position) {
            newIndex[order[position]] = static_cast<int>(position);
            for (const int child : tree.nodes[order[position]].children)
                if (child > 0 && --parents[child] == 0)
                    order.push_back(child);
        }
        if (std::ssize(order) != count)
            m_doc.fail(where, "the tree is cyclic: a node leads back to itself");
        std::vector<Node> ordered;
        for (const int index : order)
            for (int& child : ordered.emplace_back(tree.nodes[index]).children)
                child = child > 0 ? newIndex[child] : child;
        tree.nodes = std::move(ordered);
    }

    void readNewLayout(Element cascade) {
        const Element featureType = m_doc.child(cascade, "featureType");
        const std::string type = Document::word(featureType);
        if (type != "HAAR" && type != "LBP")
            m_doc.fail(featureType, fmt::format("{} cascades are not supported, only HAAR and LBP", type));
        m_model.type = type == "LBP" ? FeatureType::Lbp : FeatureType::Haar;
        if (const Element kind = m_doc.child(cascade, "stageType"); Document::word(kind) != "BOOST")
            m_doc.fail(kind, fmt::format("{} stages are not supported, only BOOST", Document::word(kind)));
        const int categories = m_model.type == FeatureType::Lbp ? 256 : 0;
        if (const Element count = cascade.child("featureParams").child("maxCatCount");
            count && m_doc.integer(count) != categories)
            m_doc.fail(count, fmt::format("<maxCatCount> must be {} for {} features", categories, type));

        const Element width = m_doc.child(cascade, "width");
        setWindow(width, m_doc.integer(width), m_doc.integer(m_doc.child(cascade, "height")));
        for (const Element feature : m_doc.items(m_doc.child(cascade, "features"), maxNodes))
            m_model.features.push_back(m_model.type == FeatureType::Lbp ? readLbpFeature(feature)
                                                                        : readHaarFeature(feature));
        for (const Element element : m_doc.items(m_doc.child(cascade, "stages"), maxStages)) {
            Stage& stage = addStage(m_doc.child(element, "stageThreshold"));
            for (const Element tree : m_doc.items(m_doc.child(element, "weakClassifiers"), maxNodes))
                stage.trees.push_back(readNewTree(tree));
        }
        if (m_onlyStumps) // OpenCV then takes the first leaf for the left one, whatever the indices say.
            for (Stage& stage : m_model.stages)
                for (Tree& tree : stage.trees)
                    tree.nodes[0].children = {0, -1};
    }

    Tree readNewTree(Element element) {
        const Element nodes = m_doc.child(element, "internalNodes");
        const std::vector<double> values = m_doc.numbers(nodes);
        const std::size_t perNode = m_model.type == FeatureType::Lbp ? 11 : 4;
        if (values.empty() || values.size() % perNode != 0)
            m_doc.fail(nodes, fmt::format("<internalNodes> holds {} numbers, but each node takes {}",
                                          values.size(), perNode));
        countNodes(nodes, values.size() / perNode);
        Tree tree;
        for (std::size_t at = 0; at < values.size(); at += perNode) {
            Node& node = tree.nodes.emplace_back();
            node.children = {m_doc.whole(nodes, values[at]), m_doc.whole(nodes, values[at + 1])};
            node.feature = m_doc.whole(nodes, values[at + 2]);
            if (node.feature < 0 || node.feature >= std::ssize(m_model.features))
                m_doc.fail(nodes, fmt::format("the feature index {} is out of range for {} features",
                                              node.feature, m_model.features.size()));
            if (m_model.type == FeatureType::Haar)
                node.threshold = static_cast<float>(values[at + 3]);
            else
                for (std::size_t word = 0; word < node.subset.size(); ++word)
                    node.subset[word] = static_cast<std::uint32_t>(m_doc.whole(nodes, values[at + 3 + word]));
        }
        for (const double leaf : m_doc.numbers(m_doc.child(element, "leafValues"), tree.nodes.size() + 1))
            tree.leaves.push_back(static_cast<float>(leaf));
        putInOrder(nodes, tree);
        m_onlyStumps = m_onlyStumps && tree.nodes.size() == 1;
        return tree;
    }

    void readOldLayout(Element cascade) {
        const Element size = m_doc.child(cascade, "size");
        const std::vector<double> sides = m_doc.numbers(size, 2);
        setWindow(size, m_doc.whole(size, sides[0]), m_doc.whole(size, sides[1]));
        const std::vector<Element> stages = m_doc.items(m_doc.child(cascade, "stages"), maxStages);
        for (const Element element : stages) {
            Stage& stage = addStage(m_doc.child(element, "stage_threshold"));
            for (const Element tree : m_doc.items(m_doc.child(element, "trees"), maxNodes))
                stage.trees.push_back(readOldTree(tree));
        }
        readStageTree(stages);
    }

    Tree readOldTree(Element element) {
        const std::vector<Element> nodes = m_doc.items(element, maxNodes);
        countNodes(element, nodes.size());
        Tree tree;
        const auto readChild = [&](Element node, const char* leafTag, const char* nodeTag) {
            if (const Element link = node.child(nodeTag)) {
                const int index = m_doc.integer(link);
                if (index == 0)
                    m_doc.fail(link, "the tree is cyclic: a node leads back to the root");
                if (index < 0 || index >= std::ssize(nodes))
                    m_doc.fail(link, fmt::format("the child index {} is out of range for {} nodes", index,
                                                 nodes.size()));
                return index;
            }
            tree.leaves.push_back(m_doc.real(m_doc.child(node, leafTag)));
            return 1 - static_cast<int>(tree.leaves.size());
        };
        for (const Element node : nodes) {
            Feature feature = readHaarFeature(m_doc.child(node, "feature"));
            if (std::abs(feature.rects[2].weight) < std::numeric_limits<float>::epsilon())
                feature.rects[2] = {};
            tree.nodes.push_back({.feature = static_cast<int>(m_model.features.size()),
                                  .children = {readChild(node, "left_val", "left_node"),
                                               readChild(node, "right_val", "right_node")},
                                  .threshold = m_doc.real(m_doc.child(node, "threshold"))});
            m_model.features.push_back(feature);
        }
        putInOrder(element, tree);
        return tree;
    }

    /// A stage's parent comes before it and its next sibling after it, so no walk can go round in a circle.
    std::vector<Links> readLinks(const std::vector<Element>& stages) const {
        const int count = static_cast<int>(stages.size());
        std::vector<Links> links;
        for (int index = 0; index < count; ++index) {
            const Element parent = stages[index].child("parent");
            const Element next = stages[index].child("next");
            const Links& link = links.emplace_back(
                Links{parent ? m_doc.integer(parent) : index - 1, next ? m_doc.integer(next) : noStage});
            if (link.parent < noStage || link.parent >= index)
                m_doc.fail(parent, fmt::format("<parent> {} is out of range: it must come before stage {}",
                                               link.parent, index));
            if (link.next != noStage && (link.next <= index || link.next >= count))
                m_doc.fail(next, fmt::format("<next> {} is out of range: it must be a stage after stage {}",
                                             link.next, index));
        }
        for (int index = 0; index < count; ++index)
            if (const int next = links[index].next;
                next != noStage && links[next].parent != links[index].parent)
                m_doc.fail(stages[index].child("next"),
                           fmt::format("<next> names stage {}, which has another parent", next));
        return links;
    }

    /// A pass leads to the first child, a failure to the next sibling of the stage or its nearest ancestor.
    void readStageTree(const std::vector<Element>& stages) {
        const std::vector<Links> links = readLinks(stages);
        if (std::ranges::all_of(links, [](const Links& link) { return link.next == noStage; }))
            return;
        for (int index = 0; index < std::ssize(links); ++index) {
            Stage& stage = m_model.stages[index];
            stage.onPass = accepted;
            if (links[index].parent != noStage) {
                Stage& parent = m_model.stages[links[index].parent];
                parent.onPass = parent.onPass == accepted ? index : parent.onPass;
                stage.onFail = parent.onFail;
            }
            if (links[index].next != noStage)
                stage.onFail = links[index].next;
        }
    }

    const Document& m_doc;
    Model m_model;
    std::size_t m_nodes = 0;
    bool m_onlyStumps = true;
};

} // namespace

Model parseModel(std::string_view contents, const std::string& name) {
    const Document document(contents, name);
    return Reader(document).read();
}

Model readModel(const std::string& path) {
    return parseModel(readBytes(path), path);
}

} // namespace framerace::cascade
