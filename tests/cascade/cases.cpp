#include "tests/cascade/cases.h"

#include "engine/support/opencv.h"
#include "kernels/core/error.h"
#include "tests/cascade/models.h"

#include <QTemporaryFile>
#include <fmt/core.h>
#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect.hpp>

#include <filesystem>
#include <thread>

namespace framerace::test {

using namespace cascade;

namespace {

CascadeCase caseOf(const std::string& name, const std::string& xml, const Image& picture,
                   const cascade::Params& params) {
    return {name, {Cascade::parse(xml, name)}, picture, {0, 0, picture.width(), picture.height()}, params,
            xml};
}

bool oneIn(int cases, std::mt19937& random) {
    return between(1, cases, random) == 1;
}

ModelRecipe randomRecipe(std::mt19937& random) {
    return {.type = oneIn(3, random) ? FeatureType::Lbp : FeatureType::Haar,
            .window = {between(5, 44, random), between(5, 36, random)},
            .stages = between(2, 7, random),
            .maxTrees = oneIn(4, random) ? 45 : 6,
            .maxNodes = oneIn(2, random) ? 1 : 4,
            .tilted = oneIn(2, random),
            .fractionalWeights = !oneIn(3, random),
            .trainedShapes = oneIn(2, random)};
}

Model cutDown(int choice, int stages) {
    static const std::vector<Cascade> sources{
        stockCascade("haarcascade_frontalface_default"), stockCascade("haarcascade_lefteye_2splits"),
        stockCascade("haarcascade_smile"), stockCascade("lbpcascade_frontalface")};
    Model model = sources[choice % sources.size()].model();
    model.stages.resize(stages);
    int features = 0;
    for (const Stage& stage : model.stages)
        for (const Tree& tree : stage.trees)
            for (const Node& node : tree.nodes)
                features = std::max(features, node.feature + 1);
    model.features.resize(features);
    return model;
}

/// A crop of the portrait or of shapes, with random options among those that OpenCV has.
CascadeCase randomCaseOf(const std::string& name, const std::string& xml, std::mt19937& random) {
    static const Image photo = portrait();
    const Size size{between(46, 190, random), between(38, 150, random)};
    const int channels = std::array{1, 1, 3, 4}[between(0, 3, random)];
    const Image picture =
        oneIn(2, random) ? photo : randomPicture({size.width + 5, size.height + 2}, channels, random);
    CascadeCase test =
        caseOf(name, xml, picture, {.scaleFactor = std::array{1.1, 1.25, 2.0, 1.37}[between(0, 3, random)]});
    test.region = {between(0, picture.width() - size.width, random),
                   between(0, picture.height() - size.height, random), size.width, size.height};
    test.params.minNeighbors = oneIn(3, random) ? between(1, 4, random) : 0;
    test.params.equalize = oneIn(4, random);
    if (oneIn(3, random))
        test.params.minSize = {between(0, 70, random), between(0, 70, random)};
    if (oneIn(3, random))
        test.params.maxSize = {between(0, 120, random), between(10, 120, random)};
    return test;
}

/// A stage whose sum is that of `leaves`, in this order, whatever the window holds.
Stage stageOf(const std::vector<float>& leaves, float threshold) {
    Stage stage{.threshold = threshold};
    for (const float leaf : leaves)
        stage.trees.push_back({{Node{0, {0, -1}}}, {leaf, leaf}});
    return stage;
}

/// A feature's normalised value on a picture of the window's size.
float valueOf(const Feature& feature, const Image& picture) {
    const auto total = [&](const Box& box, int power) {
        double sum = 0;
        for (int y = box.y; y < box.y + box.height; ++y)
            for (int x = box.x; x < box.x + box.width; ++x)
                sum += std::pow(picture.row(y)[x], power);
        return sum;
    };
    float value = 0;
    for (const WeightedRect& rect : feature.rects)
        value += rect.weight * static_cast<float>(total(rect.box, 1));
    const Box inner{1, 1, picture.width() - 2, picture.height() - 2};
    const double spread =
        static_cast<double>(inner.size().area()) * total(inner, 2) - std::pow(total(inner, 1), 2);
    return value * static_cast<float>(1 / std::sqrt(spread));
}

Image noise(Size size, std::mt19937& random) {
    Image picture(size, 1);
    std::generate_n(picture.data(), picture.bytes(), [&] { return random() & 0xFF; });
    return picture;
}

/// The window passes only if every value is right to the last bit.
CascadeCase nodesOnTheirValues(bool trainedShapes, std::mt19937& random) {
    Model model = randomModel(
        {.stages = 3, .maxTrees = 60, .fractionalWeights = true, .trainedShapes = trainedShapes}, random);
    const Image picture = noise(model.window, random);
    for (Stage& stage : model.stages) {
        stage.threshold = static_cast<float>(stage.trees.size()) - 0.5F;
        for (Tree& tree : stage.trees) {
            const float value = valueOf(model.features[tree.nodes[0].feature], picture);
            const bool left = oneIn(2, random);
            tree.nodes[0].threshold = left ? std::nextafter(value, INFINITY) : value;
            tree.leaves = {left ? 1.0F : 0.0F, left ? 0.0F : 1.0F};
        }
    }
    CascadeCase test = caseOf("nodes on their values", toXml(model), picture, {.minNeighbors = 0});
    test.expected = 1;
    return test;
}

} // namespace

Cascade stockCascade(const std::string& name) {
    return Cascade::load(installedFile("cascades/" + name + ".xml"));
}

std::vector<std::string> stockFiles() {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(installedFile("cascades")))
        paths.push_back(entry.path());
    std::ranges::sort(paths);
    return paths;
}

std::vector<std::string> sharedFiles() {
    std::vector<std::string> paths;
    for (const std::string name :
         {"banana_classifier.xml", "lbpcascade_animeface.xml", "lbpcascade_cars_frontbackview.xml",
          "old_frontalface_alt2.xml", "old_frontalface_alt_tree.xml.gz", "old_lefteye_2splits.xml",
          "old_mcs_eyepair_small.xml", "old_mcs_leftear.xml", "old_smile.xml", "stop_sign.xml"})
        paths.push_back(dataFile("cascades/" + name));
    return paths;
}

Image portrait() {
    return loadPicture(installedFile("samples/astronaut.png"), 3);
}

std::vector<CascadeCase> permissiveCases(int count) {
    std::mt19937 random(1);
    std::vector<CascadeCase> cases;
    for (int index = 0; index < count; ++index) {
        const Model model = index % 3 == 2 ? cutDown(index / 3, between(2, 6, random))
                                           : randomModel(randomRecipe(random), random);
        cases.push_back(randomCaseOf(fmt::format("permissive case {}", index), toXml(model), random));
    }
    return cases;
}

std::vector<CascadeCase> borderlineCases() {
    std::mt19937 random(2);
    std::vector<CascadeCase> cases{nodesOnTheirValues(false, random), nodesOnTheirValues(false, random),
                                   nodesOnTheirValues(true, random)};
    // At 1024, OpenCV's allowance is lost in the rounding.
    const std::vector<std::pair<std::vector<float>, bool>> sums{{{1000, 24}, true},
                                                                {{1024, -1e-12F}, false},
                                                                {{1024, -1e-14F}, true},
                                                                {{1e20F, 1, -1e20F, 1023.5F}, false},
                                                                {{1e20F, -1e20F, 1, 1023.5F}, true}};
    const Image picture = noise({24 + 2 * 39, 24}, random);
    for (const auto& [leaves, passes] : sums) {
        for (int position = 0; position < 3; ++position) {
            Model model = acceptingModel(FeatureType::Haar, {24, 24});
            model.stages.resize(3, model.stages[0]);
            model.stages[position] = stageOf(leaves, 1024);
            cases.push_back(caseOf(fmt::format("sum on the threshold, case {}", cases.size()), toXml(model),
                                   picture, {.minNeighbors = 0}));
            cases.back().expected = passes ? 40 : 0;
        }
    }
    for (const float threshold : {-1024.0F, 1024.0F}) { // So far from any sum that gains cannot express it.
        Model model = acceptingModel(FeatureType::Haar, {24, 24});
        model.stages.push_back(stageOf({1}, threshold));
        cases.push_back(caseOf(fmt::format("a last threshold of {}", threshold), toXml(model), picture,
                               {.minNeighbors = 0}));
        cases.back().expected = threshold < 0 ? 40 : 0;
    }
    return cases;
}

std::vector<CascadeCase> optionCases(int count) {
    const std::vector<std::vector<std::pair<int, int>>> trees{
        {{-1, -1}, {0, -1}, {1, 3}, {1, -1}, {2, -1}, {3, 6}, {3, -1}}, // Forks after two stages, and again.
        {{-1, 1}, {-1, -1}, {0, -1}, {1, -1}, {2, -1}, {3, -1}, {5, -1}}}; // Forks at the root.
    std::mt19937 random(3);
    std::vector<CascadeCase> cases;
    for (int index = 0; index < count; ++index) {
        ModelRecipe recipe = randomRecipe(random);
        const bool forks = index % 4 == 3;
        if (forks) {
            recipe.type = FeatureType::Haar;
            recipe.stages = 7;
        }
        const Model model = randomModel(recipe, random);
        CascadeCase test = randomCaseOf(fmt::format("option case {}", index),
                                        forks ? toOldXml(model, trees[index / 4 % 2]) : toXml(model), random);
        test.xml.clear();
        for (int others = between(-2, 2, random); others > 0; --others)
            test.cascades.push_back(
                Cascade::parse(toXml(randomModel(randomRecipe(random), random)), test.name));
        test.params.cannyPruning = index % 3 == 0;
        test.params.biggestObject = index % 5 == 1;
        test.params.roughSearch = oneIn(2, random);
        test.params.scaling = oneIn(3, random) ? cascade::Scaling::Features : cascade::Scaling::Image;
        test.params.followStageTree = forks || oneIn(2, random);
        cases.push_back(test);
    }
    return cases;
}

std::vector<CascadeCase> extremeCases() {
    std::mt19937 random(4);
    std::vector<CascadeCase> cases;
    const auto add = [&](const std::string& name, const ModelRecipe& recipe, const Image& picture,
                         cascade::Params params) {
        params.minNeighbors = 0;
        cases.push_back(caseOf(name, toXml(randomModel(recipe, random)), picture, params));
    };
    const Image photo = portrait();
    add("80x40", {.window = {80, 40}, .tilted = true}, photo, {.scaleFactor = 2.5});
    add("150x120", {.window = {150, 120}, .tilted = true}, photo, {.scaleFactor = 2.1});
    add("large LBP", {.type = FeatureType::Lbp, .window = {330, 200}}, photo, {.scaleFactor = 1.4});
    add("large tilted", {.window = {200, 230}, .maxNodes = 3, .tilted = true}, photo, {.scaleFactor = 2});
    add("squares that wrap", {.window = {490, 500}}, photo, {});
    add("3x3", {.window = {3, 3}}, noise({40, 9}, random), {});
    add("smaller than the window", {}, noise({23, 90}, random), {});
    add("one pixel", {}, noise({1, 1}, random), {});
    add("a long strip", {}, noise({9000, 25}, random), {});
    add("many batches", {.stages = 6}, noise({50, 44}, random), {.scaleFactor = 1.001});
    add("a huge factor", {}, noise({50, 44}, random), {.scaleFactor = 1e6});
    Image flat({60, 50}, 1);
    std::fill_n(flat.data(), flat.bytes(), 77);
    add("flat and equalised", {.type = FeatureType::Lbp}, flat, {.equalize = true});

    add("enlarged past 32-bit squares", {.tilted = true}, photo,
        {.minSize = {400, 400}, .scaling = cascade::Scaling::Features});
    cases.back().xml.clear();
    // OpenCV gives no usable scores for a single stage.
    add("one stage", {.stages = 1}, noise({150, 40}, random), {});
    cases.back().xml.clear();
    // Most tiles have no edge.
    Image sparse({700, 400}, 1);
    std::fill_n(sparse.data(), sparse.bytes(), 90);
    toMat(noise({30, 30}, random).view()).copyTo(toMat(sparse)(cv::Rect(300, 140, 30, 30)));
    add("one patch of edges", {.type = FeatureType::Lbp}, sparse, {.scaleFactor = 1.7, .cannyPruning = true});
    cases.back().xml.clear();
    return cases;
}

std::vector<CascadeCase> smallCases() {
    std::mt19937 random(6);
    std::vector<CascadeCase> cases;
    const auto add = [&](const std::string& name, const ModelRecipe& recipe, int channels,
                         cascade::Params params) {
        params.scaleFactor = 2;
        params.minNeighbors = static_cast<int>(cases.size() % 2);
        const Image picture =
            randomPicture({recipe.window.width + 70, recipe.window.height + 30}, channels, random);
        cases.push_back(caseOf(name, toXml(randomModel(recipe, random)), picture, params));
    };
    constexpr FeatureType lbp = FeatureType::Lbp;
    add("Haar stumps", {.stages = 9, .maxTrees = 70, .tilted = true, .trainedShapes = true}, 3,
        {.equalize = true});
    add("LBP stumps", {.type = lbp, .stages = 7, .maxTrees = 16}, 1, {.cannyPruning = true});
    add("Haar trees", {.stages = 6, .maxTrees = 20, .maxNodes = 3, .trainedShapes = true}, 4, {});
    add("fractional weights", {.stages = 6, .maxNodes = 3, .fractionalWeights = true}, 1, {});
    add("LBP trees", {.type = lbp, .stages = 6, .maxNodes = 3}, 1, {});
    add("enlarged features", {.stages = 6, .tilted = true}, 1, {.scaling = cascade::Scaling::Features});
    add("too large for shared memory", {.type = lbp, .window = {330, 200}, .stages = 6}, 1, {});
    cases.push_back(borderlineCases()[7]);
    return cases;
}

Found detectWithOpenCv(const std::string& path, const ImageView& image, const cascade::Params& params) {
    cv::setNumThreads(0); // Both calls below then give their boxes in the same order.
    cv::Mat gray = toMat(image).clone();
    if (image.channels > 1)
        cv::cvtColor(toMat(image), gray, cv::COLOR_BGR2GRAY);
    if (params.equalize)
        cv::equalizeHist(gray, gray);
    const cv::Size least(params.minSize.width, params.minSize.height);
    const cv::Size most(params.maxSize.width, params.maxSize.height);
    cv::CascadeClassifier classifier(path);
    std::vector<cv::Rect> boxes;
    std::vector<int> levels;
    std::vector<double> scores;
    classifier.detectMultiScale(gray, boxes, levels, scores, params.scaleFactor, params.minNeighbors, 0,
                                least, most, true);
    std::vector<int> neighbours(boxes.size(), 1);
    if (params.minNeighbors > 0) {
        boxes.clear();
        classifier.detectMultiScale(gray, boxes, neighbours, params.scaleFactor, params.minNeighbors, 0,
                                    least, most);
    }
    Found found;
    for (std::size_t index = 0; index < boxes.size(); ++index) {
        const cv::Rect& box = boxes[index];
        found.push_back({{box.x, box.y, box.width, box.height}, neighbours.at(index), scores.at(index)});
    }
    std::ranges::sort(
        found, {}, [](const Detection& item) { return std::tuple(item.box, item.neighbours, item.score); });
    return found;
}

Found detectWithOpenCv(const CascadeCase& test) {
    QTemporaryFile file;
    if (!file.open() || file.write(test.xml.c_str()) < 0 || !file.flush())
        throw Error("cannot write a temporary file");
    return detectWithOpenCv(file.fileName().toStdString(), test.view(), test.params);
}

std::string differenceOf(const Found& actual, const Found& expected) {
    if (actual == expected)
        return {};
    const auto [ours, theirs] = std::ranges::mismatch(actual, expected);
    const auto show = [](const Found& all, Found::const_iterator item) {
        return item == all.end()
                   ? "nothing"
                   : fmt::format("{}x{} at ({}, {}) of label {} with {} neighbours and score {}",
                                 item->box.width, item->box.height, item->box.x, item->box.y, item->label,
                                 item->neighbours, item->score);
    };
    return fmt::format("{} boxes for {}; first {} for {}", actual.size(), expected.size(), show(actual, ours),
                       show(expected, theirs));
}

bool isCancelledMidway(cascade::Detector& detector) {
    Model model = acceptingModel(FeatureType::Haar, {24, 24});
    model.stages.assign(20, stageOf(std::vector<float>(400, 1), 0));
    model.stages.back().threshold = 1000;
    std::mt19937 random(5);
    const CascadeCase endless =
        caseOf("endless", toXml(model), noise({2000, 2000}, random), {.scaleFactor = 1.01});
    detector.prepare(endless.view(), endless.cascades, endless.params);
    std::stop_source source;
    const std::jthread stopper([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
        source.request_stop();
    });
    return thrownBy<Cancelled>([&] { detector.process(source.get_token()); }) == "cancelled";
}

} // namespace framerace::test
