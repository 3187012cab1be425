#include "engine/core/output.h"

#include "engine/core/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <tuple>

namespace framerace {

namespace {

Agreement compareMasks(const Image& a, const Image& b) {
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
                        first % a.stride(), first / a.stride())};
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

} // namespace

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
    if (const auto* mask = std::get_if<Mask>(&a))
        return compareMasks(mask->pixels, std::get<Mask>(b).pixels);
    return compareBoxes(std::get<Detections>(a).items, std::get<Detections>(b).items);
}

std::string summarise(const Output& output) {
    if (const auto* mask = std::get_if<Mask>(&output))
        return counted(mask->count(), "edge pixel", "edge pixels");
    return counted(std::ssize(std::get<Detections>(output).items), "object", "objects");
}

} // namespace framerace
