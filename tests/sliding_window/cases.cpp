#include "tests/sliding_window/cases.h"

#include "kernels/core/error.h"
#include "tests/cascade/models.h"

#include <fmt/core.h>

#include <array>
#include <thread>

namespace framerace::test {

namespace {

Cascade parsed(const cascade::Model& model) {
    return Cascade::parse(toXml(model), "made.xml");
}

WindowCase wholePicture(std::string name, const Cascade& cascade, const Image& picture,
                        window::Params params) {
    params.features = std::min(params.features, window::stumpCount(cascade));
    params.threshold = everyWindow;
    params.minNeighbors = 0;
    return {std::move(name), cascade, picture, {0, 0, picture.width(), picture.height()}, params};
}

} // namespace

Cascade stockFaces() {
    static const Cascade faces = Cascade::load(installedFile("cascades/haarcascade_frontalface_default.xml"));
    return faces;
}

std::vector<WindowCase> randomWindowCases(int count) {
    std::mt19937 random(7);
    const auto oneIn = [&](int cases) { return between(1, cases, random) == 1; };
    const std::array stock{stockFaces(), Cascade::load(installedFile("cascades/haarcascade_smile.xml"))};
    std::vector<WindowCase> cases;
    for (int index = 0; index < count; ++index) {
        const ModelRecipe recipe{.window = {between(3, 40, random), between(3, 40, random)},
                                 .stages = 4,
                                 .tilted = oneIn(2),
                                 .fractionalWeights = oneIn(3)};
        const Cascade cascade = index % 4 < 2 ? stock[index % 4] : parsed(randomModel(recipe, random));
        const Box region{between(0, 5, random), between(0, 3, random), between(45, 230, random),
                         between(45, 150, random)};
        const window::Params params{
            .features = between(1, std::min(60, window::stumpCount(cascade)), random),
            .threshold = oneIn(3) ? between(-100, 200, random) / 100.0 : everyWindow,
            .stride = between(1, oneIn(4) ? window::Params::maxStride : 4, random),
            .scaleFactor = between(108, 200, random) / 100.0,
            .minNeighbors = oneIn(4) ? between(1, 3, random) : 0,
            .workers = oneIn(3) ? 0 : between(1, 40, random),
            .balancing = oneIn(2) ? window::Balancing::Static : window::Balancing::Dynamic,
            .output = oneIn(2) ? window::HitBuffer::Split : window::HitBuffer::Atomic};
        const Size whole{region.x + region.width + between(0, 3, random), region.y + region.height};
        cases.push_back({fmt::format("random case {}", index), cascade,
                         randomPicture(whole, between(1, 4, random), random), region, params});
    }
    return cases;
}

std::vector<WindowCase> extremeWindowCases() {
    std::mt19937 random(8);
    const Image picture = randomPicture({420, 330}, 1, random);
    Image white({90, 70}, 1);
    std::fill_n(white.data(), white.bytes(), 255);
    Image stripes({200, 120}, 1);
    for (std::size_t pixel = 0; pixel < stripes.bytes(); ++pixel)
        stripes.data()[pixel] = pixel / 12 % 2 == 0 ? 0 : 255;
    cascade::Model decided = randomModel({}, random);
    decided.stages[0].trees[0].nodes[0].threshold = 1e30F;
    decided.stages[1].trees[0].nodes[0].threshold = -1e30F;

    const window::Params few{.features = 20, .scaleFactor = 1.3};
    window::Params atomic = few;
    atomic.stride = 1;
    atomic.output = window::HitBuffer::Atomic;
    return {wholePicture("a window too large for the chip",
                         parsed(randomModel({.window = {300, 280}, .tilted = true}, random)), picture, few),
            wholePicture("an overflowing list", stockFaces(), picture, atomic),
            wholePicture("smaller than the window", stockFaces(), randomPicture({23, 50}, 3, random), few),
            wholePicture("one pixel", stockFaces(), randomPicture({1, 1}, 1, random), few),
            wholePicture("one window", stockFaces(), randomPicture({24, 24}, 1, random), few),
            wholePicture("no contrast", stockFaces(), white, few),
            wholePicture("the most contrast", stockFaces(), stripes, few),
            wholePicture("decisive thresholds", parsed(decided), stripes, few)};
}

WindowCase wrappingWindowCase() {
    std::mt19937 random(9);
    Image picture({4300, 4200}, 1);
    std::fill_n(picture.data(), picture.bytes(), 255);
    for (int patch = 0; patch < 40; ++patch) {
        const int side = between(5, 200, random);
        const int x = between(0, picture.width() - side, random);
        const int top = between(0, picture.height() - side, random);
        for (int y = top; y < top + side; ++y)
            std::fill_n(picture.row(y) + x, side, 5 * patch);
    }
    return wholePicture("a sum beyond 32 bits", stockFaces(), picture,
                        {.features = 9, .stride = 16, .scaleFactor = 4.85});
}

std::string firstDifference(window::Detector& detector, const std::vector<WindowCase>& cases) {
    window::Detector reference({Target::Serial});
    for (const WindowCase& test : cases)
        if (const std::string difference = differenceOf(test.run(detector), test.run(reference));
            !difference.empty())
            return test.name + ": " + difference;
    return "";
}

bool isCancelledMidway(window::Detector& detector) {
    Image picture({2000, 1500}, 1);
    std::fill_n(picture.data(), picture.bytes(), 99);
    detector.prepare(picture.view(), stockFaces(),
                     {.features = 2000, .stride = 1, .scaleFactor = 1.01, .workers = 2});
    std::stop_source source;
    const std::jthread stopper([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        source.request_stop();
    });
    return thrownBy<Cancelled>([&] { detector.process(source.get_token()); }) == "cancelled";
}

} // namespace framerace::test
