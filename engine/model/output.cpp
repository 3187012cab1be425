#include "engine/model/output.h"

#include "engine/support/match.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <tuple>

namespace framerace {

namespace {

Agreement comparePixels(const Image& a, const Image& b) {
    if (a.channels() != b.channels())
        return {a.size().area(), "only one is in colour"};
    if (a.size() != b.size())
        return {
            std::max(a.size().area(), b.size().area()),
            fmt::format("the sizes differ: {}x{} and {}x{}", a.width(), a.height(), b.width(), b.height())};
    if (a.empty() || std::memcmp(a.data(), b.data(), a.bytes()) == 0)
        return {};
    const std::size_t first = std::mismatch(a.data(), a.data() + a.bytes(), b.data()).first - a.data();
    std::int64_t differences = 0;
    for (std::size_t i = first; i < a.bytes(); ++i)
        differences += a.data()[i] != b.data()[i] ? 1 : 0;
    return {differences,
            fmt::format("{}, the first at ({}, {})", counted(differences, "pixel differs", "pixels differ"),
                        first % a.stride() / a.channels(), first / a.stride())};
}

Agreement compareBoxes(std::vector<Detection> a, std::vector<Detection> b) {
    const auto before = [](const Detection& left, const Detection& right) {
        return std::tie(left.label, left.box, left.neighbours, left.score) <
               std::tie(right.label, right.box, right.neighbours, right.score);
    };
    std::ranges::sort(a, before);
    std::ranges::sort(b, before);
    std::vector<Detection> unmatched;
    std::ranges::set_symmetric_difference(a, b, std::back_inserter(unmatched), before);
    if (unmatched.empty())
        return {};
    const Box& box = unmatched.front().box;
    return {std::ssize(unmatched), fmt::format("{} ({} against {}), the first {}x{} at ({}, {})",
                                               counted(std::ssize(unmatched), "box differs", "boxes differ"),
                                               a.size(), b.size(), box.width, box.height, box.x, box.y)};
}

/// Counts the indices below `count` at which `same` fails, and words the first through `describe`.
Agreement compareEach(std::size_t count, const auto& same, const auto& describe) {
    Agreement agreement;
    std::size_t first = 0;
    for (std::size_t index = 0; index < count; ++index)
        if (!same(index) && agreement.differences++ == 0)
            first = index;
    if (!agreement.identical())
        agreement.detail = describe(agreement.differences, first);
    return agreement;
}

Agreement compare(const Mask& a, const Mask& b) {
    return comparePixels(a.pixels, b.pixels);
}

Agreement compare(const Picture& a, const Picture& b) {
    return comparePixels(a.pixels, b.pixels);
}

Agreement compare(const Detections& a, const Detections& b) {
    return compareBoxes(a.items, b.items);
}

Agreement compare(const Numbers& a, const Numbers& b) {
    if (a.values.index() != b.values.index() || a.shape() != b.shape())
        return {1, "the numbers differ in count or type"};
    const double tolerance = std::max(a.tolerance, b.tolerance);
    const auto describe = [&](std::int64_t count, std::size_t first) {
        return fmt::format("{}, the first at index {}: {} against {}",
                           counted(count, "number differs", "numbers differ"), first, a.textAt(first),
                           b.textAt(first));
    };
    return std::visit(
        [&]<typename T>(const Matrix<T>& own) {
            const T* left = own.data();
            const T* right = std::get<Matrix<T>>(b.values).data();
            const auto same = [&](std::size_t at) {
                const double expected = left[at];
                return left[at] == right[at] ||
                       std::abs(right[at] - expected) < tolerance * std::abs(expected);
            };
            return compareEach(own.size(), same, describe);
        },
        a.values);
}

Agreement compare(const Labels& a, const Labels& b) {
    if (a.classes.size() != b.classes.size())
        return {1, "the labels differ in count"};
    const auto nearestOf = [](const Labels& labels) {
        const auto* nearest = std::get_if<NearestRows>(&labels.basis);
        return nearest != nullptr ? *nearest : NearestRows();
    };
    const NearestRows own = nearestOf(a);
    const NearestRows other = nearestOf(b);
    if (own.distances.size() != other.distances.size())
        return {1, "the neighbours differ in count"};
    const auto compareAll = [&](const auto* left, const auto* right, std::size_t size,
                                const std::string& what) {
        return compareEach(
            size, [&](std::size_t at) { return left[at] == right[at]; },
            [&](std::int64_t count, std::size_t first) {
                return fmt::format("{}, the first for query {}",
                                   counted(count, what + " differs", what + "s differ"),
                                   first / (size / a.classes.size()) + 1);
            });
    };
    Agreement agreement = compareAll(a.classes.data(), b.classes.data(), a.classes.size(), "label");
    if (agreement.identical() && own.rows.size() == other.rows.size())
        agreement = compareAll(own.rows.data(), other.rows.data(), own.rows.size(), "neighbour");
    if (agreement.identical())
        agreement =
            compareAll(own.distances.data(), other.distances.data(), own.distances.size(), "distance");
    return agreement;
}

std::string summaryOf(const Mask& mask) {
    return counted(mask.count(), "edge pixel", "edge pixels");
}

std::string summaryOf(const Detections& found) {
    return counted(std::ssize(found.items), "object", "objects");
}

std::string summaryOf(const Picture& picture) {
    return fmt::format("mean {} {:.1f}", picture.pixels.channels() == 1 ? "gray" : "value", picture.mean());
}

std::string summaryOf(const Numbers& numbers) {
    return numbers.headline + " " + numbers.textAt(numbers.shape().area() - 1);
}

std::string summaryOf(const Labels& labels) {
    const std::string count = counted(std::ssize(labels.classes), "label", "labels");
    return labels.known == 0
               ? count
               : fmt::format("{}, {:.2f} % correct", count, 100.0 * labels.correct / labels.known);
}

} // namespace

double Picture::mean() const {
    const auto total = std::accumulate(pixels.data(), pixels.data() + pixels.bytes(), std::uint64_t{0});
    return static_cast<double>(total) / static_cast<double>(pixels.bytes());
}

Size Numbers::shape() const {
    return std::visit([](const auto& matrix) { return Size{matrix.columns(), matrix.rows()}; }, values);
}

double Numbers::at(std::size_t index) const {
    return std::visit([&](const auto& matrix) { return static_cast<double>(matrix.data()[index]); }, values);
}

std::string Numbers::textAt(std::size_t index) const {
    return std::visit([&](const auto& matrix) { return fmt::format("{}", matrix.data()[index]); }, values);
}

Labels Labels::scored(std::span<const int> given, std::span<const int> truths) {
    Labels labels{.classes = {given.begin(), given.end()}};
    for (std::size_t query = 0; query < std::min(given.size(), truths.size()); ++query) {
        labels.known += truths[query] != unknownLabel ? 1 : 0;
        labels.correct += truths[query] == given[query] ? 1 : 0;
    }
    return labels;
}

const NearestRows* Labels::nearest() const {
    const auto* found = std::get_if<NearestRows>(&basis);
    return found != nullptr && found->rows.size() > 0 ? found : nullptr;
}

std::size_t bytesOf(const Output& output) {
    constexpr std::size_t negligible = 0; // Boxes and labels are nothing beside their input.
    return match(
        output, [](const Mask& mask) { return mask.pixels.bytes(); },
        [](const Picture& picture) { return picture.pixels.bytes(); },
        [](const Numbers& numbers) {
            return std::visit([](const auto& matrix) { return matrix.bytes(); }, numbers.values);
        },
        [&](const Detections&) { return negligible; }, [&](const Labels&) { return negligible; });
}

std::int64_t Mask::count() const {
    // Eight pixels at a time: the window asks this of 18 MP masks. The product adds their low bits up in its
    // top byte.
    constexpr std::uint64_t lowBits = 0x0101010101010101;
    const std::uint8_t* data = pixels.data();
    const std::size_t whole = pixels.bytes() / 8 * 8;
    std::int64_t total = 0;
    for (std::size_t i = 0; i < whole; i += 8) {
        std::uint64_t word = 0;
        std::memcpy(&word, data + i, 8);
        total += static_cast<std::int64_t>((word & lowBits) * lowBits >> 56);
    }
    return total + std::count(data + whole, data + pixels.bytes(), 255);
}

Agreement compareOutputs(const Output& a, const Output& b) {
    if (a.index() != b.index())
        return {1, "the results are of different kinds"};
    return std::visit([&]<typename Kind>(const Kind& own) { return compare(own, std::get<Kind>(b)); }, a);
}

std::string summarise(const Output& output) {
    return std::visit([](const auto& own) { return summaryOf(own); }, output);
}

} // namespace framerace
