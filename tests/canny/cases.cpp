#include "tests/canny/cases.h"

#include "engine/algorithms/canny/canny_algorithm.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace framerace::test {

using namespace canny;

namespace {

/// Black and white blocks: the largest gradients that there are, and ties everywhere.
Image chessboard(Size size, int channels, int square, int white = 255) {
    Image picture(size, channels);
    for (int y = 0; y < size.height; ++y)
        for (int x = 0; x < size.width * channels; ++x)
            picture.row(y)[x] = (x / channels / square + y / square + x % channels) % 2 * white;
    return picture;
}

} // namespace

QString CannyCase::differences(const Image& actual, const Image& expected) const {
    const Agreement agreement = compareOutputs(Mask{actual}, Mask{expected});
    if (agreement.identical())
        return {};
    return QString::fromStdString(fmt::format(
        "{}; {}x{}x{}, filter {}, sigma {}, box {}, wide {}, aperture {}, {}/{}, l1 {}, channels {}, bits {}",
        agreement.detail, image.width, image.height, image.channels, params.filterSize, params.sigma,
        params.smoothing == Smoothing::Box, params.gradient == Gradient::Wide, params.aperture, params.low,
        params.high, params.norm == Norm::L1, params.color == Color::Channels,
        params.mask == MaskFormat::Bits));
}

std::vector<CannyCase> randomCases(int count, unsigned seed) {
    const Algorithm algorithm = cannyAlgorithm();
    std::mt19937 random(seed);
    std::vector<CannyCase> cases;
    for (int i = 0; i < count; ++i) {
        const RandomCase drawn = algorithm.randomCase(algorithm.defaults(), random);
        const int padding = i % 2 * between(1, 9, random);
        const int channels = between(0, 1, random) * 2 + 1;
        const Image picture =
            randomPicture({drawn.size.width + padding, drawn.size.height}, channels, random);
        cases.emplace_back(picture, toCannyParams(drawn.params)).image =
            picture.view().crop({padding, 0, drawn.size.width, drawn.size.height});
    }
    return cases;
}

std::vector<CannyCase> cornerCases() {
    std::vector<CannyCase> cases;
    for (const int width : {1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 33, 63, 64, 65, 200, 1023, 1025, 2052}) {
        const Size size{width, width < 9 ? width : width < 200 ? 97 + width : 35};
        cases.push_back({noisePicture(size, 1, width), {.filterSize = 3, .low = 60, .high = 330}});
        cases.push_back(
            {noisePicture(size, 3, width),
             {.filterSize = 11, .aperture = 7, .low = 900, .high = 6000, .color = Color::Channels}});
    }
    // Each filter that a tile applies itself, with the image ending just around the end of a tile or its
    // source.
    for (int i = 0; i < 24; ++i)
        cases.push_back({noisePicture({i < 12 ? 92 + i : 104 + i % 2 * 4, 86 + i % 13}, 1, i + 1),
                         {.filterSize = 1 + i % 4 * 2,
                          .sigma = i % 3 * 0.9,
                          .low = 20,
                          .high = i % 4 == 0 ? 800.0 : 150.0,
                          .norm = i % 5 < 2 ? Norm::L1 : Norm::L2}});
    // Steps of 6 have gradients of 24 at their sides, so at the higher threshold most tiles are plain.
    for (const Norm norm : {Norm::L1, Norm::L2})
        for (const double low : {23.9, 24.0})
            cases.push_back(
                {chessboard({130, 100}, 1, 45, 6), {.filterSize = 1, .low = low, .high = low, .norm = norm}});
    // Few strong pixels in webs of weak ones, from one web over the whole picture to many small ones.
    for (const double low : {0, 250, 300, 350})
        cases.push_back({noisePicture({400, 330}, 1, 4), {.filterSize = 1, .low = low, .high = 880}});
    std::mt19937 random(1);
    for (const int size : {1, 3, 5, 7, 9, 13, 35, 255}) {
        for (const Smoothing smoothing : {Smoothing::Gaussian, Smoothing::Box}) {
            const canny::Params params{.filterSize = size, .smoothing = smoothing, .low = 0, .high = 4};
            cases.emplace_back(randomPicture({21, 10}, 1, random), params);
            cases.emplace_back(randomPicture({size < 255 ? 332 : 1400, size < 255 ? 130 : 9}, 3, random),
                               params);
        }
    }
    for (const Norm norm : {Norm::L1, Norm::L2}) {
        for (const int aperture : {3, 5, 7})
            cases.push_back(
                {chessboard({70, 50}, 3, 9),
                 {.filterSize = 1, .aperture = aperture, .norm = norm, .color = Color::Channels}});
        for (const int aperture : {1, 127, 129, 255})
            cases.push_back({chessboard({280, 140}, aperture == 129 ? 3 : 1, 135),
                             {.filterSize = 1,
                              .gradient = Gradient::Wide,
                              .aperture = aperture,
                              .low = 50.0 * aperture,
                              .high = 250.0 * aperture,
                              .norm = norm,
                              .color = Color::Channels}});
        for (const auto& [low, high] :
             {std::pair{-5.0, -1.0}, {-5.0, 80.0}, {90.0, 30.0}, {10.0, 1e9}, {20.5, 20.5}})
            cases.push_back({noisePicture({50, 40}, 1, 2), {.low = low, .high = high, .norm = norm}});
    }
    cases.push_back({noisePicture({50, 40}, 1, 3), {.filterSize = 9, .sigma = 1e-3}});
    cases.push_back({noisePicture({50, 40}, 1, 3), {.filterSize = 9, .sigma = 1000, .low = 5, .high = 20}});
    cases.emplace_back(weakSpiral({301, 203}, true), spiralParams);
    return cases;
}

std::vector<CannyCase> thinCases() {
    const canny::Params params{.filterSize = 9, .low = 10, .high = 70};
    return {{noisePicture({3, 600'000}, 1, 1), params}, {noisePicture({600'000, 3}, 1, 2), params}};
}

Image noisePicture(Size size, int channels, unsigned seed) {
    Image picture(size, channels);
    std::minstd_rand random(seed);
    std::generate_n(picture.data(), picture.bytes(), [&] { return random() >> 8; });
    return picture;
}

Image weakSpiral(Size size, bool seeded) {
    constexpr int band = 4;
    Image picture(size, 1);
    std::fill_n(picture.data(), picture.bytes(), 100);
    int x = band;
    int y = band;
    int dx = 1;
    int dy = 0;
    int lengths[] = {size.width - 3 * band, size.height - 3 * band};
    for (int turn = 0; lengths[turn % 2] > 2 * band; ++turn) {
        for (int step = 0; step < lengths[turn % 2]; ++step, x += dx, y += dy)
            for (int row = y; row < y + band; ++row)
                std::fill_n(picture.row(row) + x, band, 120);
        if (turn > 0)
            lengths[turn % 2] -= 2 * band;
        dx = -std::exchange(dy, dx);
    }
    if (seeded)
        picture.row(y + 1)[x + 1] = 255;
    return picture;
}

std::int64_t edgeCount(const Image& mask) {
    return Mask{mask}.count();
}

} // namespace framerace::test
