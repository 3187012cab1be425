#include "kernels/knn/index.h"

#include "kernels/core/error.h"
#include "kernels/knn/knn.h"

#include <cfloat>
#include <cmath>
#include <random>
#include <string_view>
#include <unordered_map>

namespace framerace::knn {

namespace {

/// Of a scale, as the error bounds assume.
constexpr int maxExponent = 90;

/// One row at random from each of `count` equal stretches.
std::vector<int> sampleRows(int rows, int count) {
    std::minstd_rand random;
    std::vector<int> sample(std::min(rows, count));
    const int stretch = rows / std::ssize(sample);
    for (int i = 0; i < std::ssize(sample); ++i)
        sample[i] = static_cast<int>(std::int64_t{rows} * i / std::ssize(sample) + random() % stretch);
    return sample;
}

float median(std::vector<float>& values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

std::string_view bytesOf(MatrixView<float> matrix, int row) {
    return {reinterpret_cast<const char*>(matrix.row(row)), matrix.columns * sizeof(float)};
}

/// The rows that a sample holds several times, each with a count of 0.
std::unordered_map<std::string_view, int> commonRows(MatrixView<float> references) {
    constexpr int sampleSize = 1024;
    constexpr int commonCount = 4;
    std::unordered_map<std::string_view, int> counts;
    std::unordered_map<std::string_view, int> common;
    if (references.rows > 2 * maxK)
        for (const int row : sampleRows(references.rows, sampleSize))
            if (const auto bytes = bytesOf(references, row); ++counts[bytes] == commonCount)
                common[bytes] = 0;
    return common;
}

} // namespace

Scaling chooseScaling(MatrixView<float> references) {
    constexpr int sampleSize = 63;
    constexpr int typicalExponent = 5; // Leaves halves 2^10 of room above and 2^19 below.
    const std::vector<int> sample = sampleRows(references.rows, sampleSize);

    Scaling scaling{std::vector<float>(references.columns)};
    std::vector<float> column(sample.size());
    std::vector<float> extents(sample.size());
    for (int feature = 0; feature < references.columns; ++feature) {
        const auto valueIn = [&](int row) { return references.row(row)[feature]; };
        std::transform(sample.begin(), sample.end(), column.begin(), valueIn);
        const float centre = scaling.centre[feature] = median(column);
        for (std::size_t i = 0; i < sample.size(); ++i)
            extents[i] = std::max(extents[i], std::abs(valueIn(sample[i]) - centre));
    }
    std::erase(extents, 0.0F);
    if (!extents.empty())
        scaling.scale = std::ldexp(
            1.0F, std::clamp(typicalExponent - std::ilogb(median(extents)), -maxExponent, maxExponent));
    return scaling;
}

Scaling chooseTightScaling(MatrixView<float> references, float largest) {
    constexpr int sampleSize = 1024;
    struct Range {
        float lowest = FLT_MAX, low = FLT_MAX, high = -FLT_MAX, highest = -FLT_MAX;
    };
    std::vector<Range> ranges(references.columns);
    for (const int row : sampleRows(references.rows, sampleSize))
        for (int feature = 0; feature < references.columns; ++feature) {
            const float value = references.row(row)[feature];
            Range& range = ranges[feature];
            range = {std::min(range.lowest, value), std::min(range.low, std::max(range.lowest, value)),
                     std::max(range.high, std::min(range.highest, value)), std::max(range.highest, value)};
        }
    Scaling scaling;
    float extent = FLT_MIN;
    for (const Range& range : ranges) {
        scaling.centre.push_back(range.low / 2 + range.high / 2);
        extent = std::max(extent, range.high / 2 - range.low / 2);
    }
    scaling.scale =
        std::clamp(largest / extent, std::ldexp(1.0F, -maxExponent), std::ldexp(1.0F, maxExponent));
    return scaling;
}

std::vector<int> visitingOrder(MatrixView<float> references, const std::stop_token& stop) {
    auto common = commonRows(references);
    const auto isSurplus = [&](int row) {
        const auto found = common.find(bytesOf(references, row));
        return found != common.end() && ++found->second > maxK;
    };
    std::mt19937 random;
    std::vector<int> order;
    order.reserve(references.rows);
    for (int row = 0; row < references.rows; ++row) {
        throwIfStopped(stop);
        if (!common.empty() && isSurplus(row))
            continue;
        order.push_back(row);
        std::swap(order.back(), order[std::uint64_t{random()} * order.size() >> 32]);
    }
    return order;
}

} // namespace framerace::knn
