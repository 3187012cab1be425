#include "engine/custom/answers.h"

#include "engine/support/text.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

namespace framerace::custom {

namespace {

constexpr std::array<std::uint8_t, 2> alternatingPoisons{0xA5, 0x5A};
constexpr std::uint8_t floatPoison = 0xFF;

Size shapeOf(const Manifest& manifest, Size input) {
    if (manifest.output == Gives::Number)
        return {1, 1};
    return manifest.outputCount > 0 ? Size{manifest.outputCount, 1} : input;
}

std::size_t elementBytes(const Manifest& manifest) {
    if (manifest.givesPixels())
        return manifest.output == Gives::Color ? 3 : 1;
    return manifest.outputType == NumberType::UInt64 ? 8 : 4;
}

/// The elements of an answer at which `test` holds.
struct Finding {
    std::int64_t count = 0;
    std::size_t first = 0;

    Finding(std::size_t elements, const auto& test) {
        for (std::size_t at = 0; at < elements; ++at)
            if (test(at) && count++ == 0)
                first = at;
    }
};

std::string placeIn(const Image& pixels, std::size_t pixel) {
    return fmt::format("({}, {})", pixel % pixels.width(), pixel / pixels.width());
}

Agreement comparePictures(int levels, const Image& expected, const Image& given) {
    const int channels = expected.channels();
    if (std::memcmp(expected.data(), given.data(), expected.bytes()) == 0)
        return {};
    const Finding found(expected.size().area(), [&](std::size_t pixel) {
        for (std::size_t at = pixel * channels; at < (pixel + 1) * channels; ++at)
            if (std::abs(expected.data()[at] - given.data()[at]) > levels)
                return true;
        return false;
    });
    if (found.count == 0)
        return {};
    const auto valueIn = [&](const Image& image) {
        return fmt::format("{}", fmt::join(std::span(image.data() + found.first * channels, channels), "/"));
    };
    return {found.count, fmt::format("{}, the first at {}: {} against {}",
                                     counted(found.count, "pixel differs", "pixels differ"),
                                     placeIn(expected, found.first), valueIn(expected), valueIn(given))};
}

/// A value near 0 is often the difference of large ones, so its error is held against the mean size instead.
template <typename T>
Finding differingNumbers(double tolerance, std::span<const T> expected, const T* given) {
    const auto addSize = [](double sum, double value) {
        return sum + (std::isfinite(value) ? std::abs(value) : 0);
    };
    const double meanSize = tolerance == 0 ? 0
                                           : std::accumulate(expected.begin(), expected.end(), 0.0, addSize) /
                                                 static_cast<double>(expected.size());
    return {expected.size(), [&](std::size_t at) {
                const auto value = static_cast<double>(expected[at]);
                return expected[at] != given[at] && !(std::abs(static_cast<double>(given[at]) - value) <
                                                      tolerance * std::max(std::abs(value), meanSize));
            }};
}

Agreement compareNumbers(double tolerance, const Numbers& expected, const Numbers& given) {
    const Finding found = std::visit(
        [&]<typename T>(const Matrix<T>& own) {
            return differingNumbers(tolerance, own.view().values(), std::get<Matrix<T>>(given.values).data());
        },
        expected.values);
    if (found.count == 0)
        return {};
    return {found.count, fmt::format("{}, the first at index {}: {} against {}",
                                     counted(found.count, "number differs", "numbers differ"), found.first,
                                     expected.textAt(found.first), given.textAt(found.first))};
}

/// Where one answer holds one poison and the other the other.
Finding unwritten(const std::uint8_t* first, const std::uint8_t* later, std::size_t elements,
                  std::size_t bytes) {
    return {elements, [&](std::size_t element) {
                const std::size_t at = element * bytes;
                return first[at] != later[at] && std::ranges::count(alternatingPoisons, first[at]) > 0 &&
                       std::ranges::count(alternatingPoisons, later[at]) > 0 &&
                       first[at] == first[at + bytes - 1] && later[at] == later[at + bytes - 1];
            }};
}

std::string describeUnwrittenNumbers(const Finding& found) {
    return fmt::format("it leaves {} unwritten, the first at index {}",
                       counted(found.count, "number", "numbers"), found.first);
}

const std::uint8_t* bytesIn(const Numbers& numbers) {
    return std::visit([](const auto& matrix) { return reinterpret_cast<const std::uint8_t*>(matrix.data()); },
                      numbers.values);
}

} // namespace

std::size_t answerBytes(const Manifest& manifest, Size input) {
    return shapeOf(manifest, input).area() * elementBytes(manifest);
}

Output rawAnswer(const Manifest& manifest, Size input, const std::uint8_t* bytes) {
    const Size shape = shapeOf(manifest, input);
    const auto filled = [&](auto values) {
        std::memcpy(values.data(), bytes, values.bytes());
        return values;
    };
    if (manifest.givesPixels())
        return Picture{filled(Image(shape, static_cast<int>(elementBytes(manifest))))};
    Numbers numbers{.headline = manifest.output == Gives::Number ? "result" : "last element",
                    .tolerance = manifest.tolerance};
    if (manifest.outputType == NumberType::Float)
        numbers.values = filled(Matrix<float>(shape.height, shape.width));
    else if (manifest.outputType == NumberType::UInt32)
        numbers.values = filled(Matrix<std::uint32_t>(shape.height, shape.width));
    else
        numbers.values = filled(Matrix<std::uint64_t>(shape.height, shape.width));
    return numbers;
}

Output finishedAnswer(const Manifest& manifest, const Output& raw) {
    if (manifest.output != Gives::Mask)
        return raw;
    const Image& written = std::get<Picture>(raw).pixels;
    Image mask(written.size(), 1);
    std::transform(written.data(), written.data() + written.bytes(), mask.data(),
                   [](std::uint8_t value) { return value != 0 ? 255 : 0; });
    return Mask{mask};
}

std::uint8_t poisonFor(const Manifest& manifest, unsigned call) {
    const bool floats = !manifest.givesPixels() && manifest.outputType == NumberType::Float;
    return floats ? floatPoison : alternatingPoisons.at(call % 2);
}

std::string flawOf(const Output& raw) {
    const auto* numbers = std::get_if<Numbers>(&raw);
    const auto* floats = numbers != nullptr ? std::get_if<Matrix<float>>(&numbers->values) : nullptr;
    if (floats == nullptr)
        return "";
    const float* values = floats->data();
    const Finding nans(floats->size(), [&](std::size_t at) { return std::isnan(values[at]); });
    if (nans.count == 0)
        return "";
    const Finding poisoned(floats->size(),
                           [&](std::size_t at) { return ~std::bit_cast<std::uint32_t>(values[at]) == 0; });
    return poisoned.count > 0 ? describeUnwrittenNumbers(poisoned)
                              : fmt::format("it gives NaN for {}, the first at index {}",
                                            counted(nans.count, "number", "numbers"), nans.first);
}

std::string flawOf(const Manifest& manifest, const Output& first, const Output& later) {
    // Each of the two may be off by the tolerance.
    const Agreement agreement = compareWithin(2 * manifest.tolerance, first, later);
    if (agreement.identical())
        return "";
    if (const auto* picture = std::get_if<Picture>(&first)) {
        const Image& pixels = picture->pixels;
        const Finding found = unwritten(pixels.data(), std::get<Picture>(later).pixels.data(),
                                        pixels.size().area(), pixels.channels());
        if (found.count > 0)
            return fmt::format("it leaves {} unwritten, the first at {}",
                               counted(found.count, "pixel", "pixels"), placeIn(pixels, found.first));
    } else {
        const auto& numbers = std::get<Numbers>(first);
        const Finding found = unwritten(bytesIn(numbers), bytesIn(std::get<Numbers>(later)),
                                        numbers.shape().area(), elementBytes(manifest));
        if (found.count > 0)
            return describeUnwrittenNumbers(found);
    }
    return fmt::format(
        "its answer varies from call to call ({}), as from a race or from memory that it reads "
        "before writing",
        agreement.detail);
}

Agreement compareWithin(double tolerance, const Output& expected, const Output& given) {
    const auto* picture = std::get_if<Picture>(&expected);
    const auto* otherPicture = std::get_if<Picture>(&given);
    if (picture && otherPicture && picture->pixels.size() == otherPicture->pixels.size() &&
        picture->pixels.channels() == otherPicture->pixels.channels())
        return comparePictures(static_cast<int>(tolerance), picture->pixels, otherPicture->pixels);
    const auto* numbers = std::get_if<Numbers>(&expected);
    const auto* otherNumbers = std::get_if<Numbers>(&given);
    if (numbers && otherNumbers && numbers->shape() == otherNumbers->shape() &&
        numbers->values.index() == otherNumbers->values.index())
        return compareNumbers(tolerance, *numbers, *otherNumbers);
    return compareOutputs(expected, given);
}

std::optional<std::string> describeTolerance(const Manifest& manifest) {
    if (manifest.tolerance == 0)
        return std::nullopt;
    if (manifest.givesPixels())
        return "within " + counted(static_cast<int>(manifest.tolerance), "gray level", "gray levels");
    const double parts = 1 / manifest.tolerance;
    constexpr double fewestParts = 100;
    constexpr double mostParts = 1e12;
    return parts >= fewestParts && parts <= mostParts
               ? "within one part in " + groupedDigits(std::llround(parts))
               : fmt::format("within {:.3g} %", 100 * manifest.tolerance);
}

} // namespace framerace::custom
