// Separable: each canvas row first merges the image rows that it covers into one line, in a loop that the
// compiler vectorises, and then merges that line's columns. Only the visible part of the image is read.

#include "gui/explore/viewer/resample.h"

#include "engine/support/opencv.h"
#include "kernels/core/error.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace framerace::ui {
namespace {

/// For each canvas position along one axis, the run of image positions that it draws on.
class Taps {
public:
    Taps(int canvasLength, int imageLength, double scale, double origin, Filter filter)
        : m_begin(imageLength) {
        for (int i = 0; i < canvasLength; ++i) {
            const double from = std::max((i - origin) / scale, 0.0);
            const double to = std::min<double>((i + 1 - origin) / scale, imageLength);
            if (to - from < sliver)
                add(0, 0);
            else if (filter == Filter::Nearest)
                add(std::floor((from + to) / 2), std::floor((from + to) / 2) + 1);
            else
                add(from, to);
        }
    }

    int first(int i) const { return m_first[i]; }
    std::span<const float> weights(int i) const {
        return {m_weights.data() + m_offsets[i], m_offsets[i + 1] - m_offsets[i]};
    }
    /// The image positions that any canvas position uses.
    int usedBegin() const { return m_begin; }
    int usedCount() const { return std::max(m_end - m_begin, 0); }

private:
    static constexpr double sliver = 1e-6; ///< Less cover than this is rounding error.

    void add(double from, double to) {
        const int first = static_cast<int>(from + sliver / 4);
        m_first.push_back(first);
        for (int at = first; at < to - sliver / 4; ++at) {
            const double covered = std::min<double>(at + 1, to) - std::max<double>(at, from);
            m_weights.push_back(static_cast<float>(covered / (to - from)));
            m_begin = std::min(m_begin, at);
            m_end = std::max(m_end, at + 1);
        }
        m_offsets.push_back(m_weights.size());
    }

    std::vector<int> m_first;
    std::vector<std::size_t> m_offsets{0};
    std::vector<float> m_weights;
    int m_begin;
    int m_end = 0;
};

template <int Channels, typename Merge>
void fill(Image& canvas, const ImageView& image, const Taps& columns, const Taps& rows, Merge merge,
          const std::stop_token& stop) {
    std::vector<float> line(static_cast<std::size_t>(columns.usedCount()) * Channels);
    std::vector<float> merged(canvas.stride());
    const int width = canvas.width();
    for (int y = 0; y < canvas.height(); ++y) {
        throwIfStopped(stop);
        std::ranges::fill(line, 0.0F);
        int sourceRow = rows.first(y);
        for (const float weight : rows.weights(y)) {
            const std::uint8_t* source = image.row(sourceRow++) + columns.usedBegin() * Channels;
            std::transform(line.begin(), line.end(), source, line.begin(),
                           [=](float sum, std::uint8_t value) { return merge(sum, value, weight); });
        }
        float* target = merged.data();
        for (int x = 0; x < width; ++x) {
            float sums[Channels] = {};
            int at = (columns.first(x) - columns.usedBegin()) * Channels;
            for (const float weight : columns.weights(x)) {
                for (float& sum : sums)
                    sum = merge(sum, line[at++], weight);
            }
            for (const float sum : sums)
                *target++ = sum;
        }
        // The values are never negative, and lround would not vectorise.
        const auto rounded = [](float value) {
            return static_cast<std::uint8_t>(std::min(value + 0.5F, 255.0F));
        };
        std::transform(merged.begin(), merged.end(), canvas.row(y), rounded);
    }
}

constexpr int surroundingSide = 9;

/// The mean of the canvas around each of its pixels.
Image surroundings(const Image& canvas) {
    Image mean(canvas.size(), 1);
    cv::blur(toMat(canvas.view()), toMat(mean), {surroundingSide, surroundingSide});
    return mean;
}

/// Turns the share of each pixel that lines cover into an opacity. Reduced n times, a lone line covers only
/// 1/n of a pixel, and is strengthened to match. Crowded lines are strengthened less, so that an area's mean
/// opacity is not far above its density, and never solid paint.
void strengthenLines(Image& covered, double scale) {
    if (scale >= 1)
        return;
    constexpr double faintestLine = 0.8;
    const double lone = scale / std::clamp(2 * scale, faintestLine, 1.0);
    std::array<float, 256> gains{};
    const double sparse = 2 * scale / surroundingSide; // The density around two lines.
    for (std::size_t density = 0; density < gains.size(); ++density) {
        const double crowding = std::max(static_cast<double>(density) / 255 - sparse, 0.0) / (1 - sparse);
        gains[density] = static_cast<float>(1 / std::max(lone, std::pow(crowding, 0.25)));
    }
    const Image around = surroundings(covered);
    std::transform(covered.data(), covered.data() + covered.bytes(), around.data(), covered.data(),
                   [&](float share, std::uint8_t density) {
                       return static_cast<std::uint8_t>(std::min(share * gains[density] + 0.5F, 255.0F));
                   });
}

/// Where differences are few, shows every pixel that holds one in full.
void stressLone(Image& layer, const Image& any) {
    constexpr float few = 0.15F * 255;
    constexpr float many = 0.3F * 255;
    const Image around = surroundings(any);
    for (std::size_t at = 0; at < layer.bytes(); ++at) {
        const float stress =
            std::clamp((many - static_cast<float>(around.data()[at])) / (many - few), 0.0F, 1.0F);
        layer.data()[at] = std::max(layer.data()[at],
                                    static_cast<std::uint8_t>(stress * static_cast<float>(any.data()[at])));
    }
}

/// From 0 to 1, and evenly spread over any small area.
float ditherAt(int x, int y) {
    const double sum = 0.7548776662 * x + 0.5698402910 * y; // The R2 sequence.
    return static_cast<float>(sum - std::floor(sum));
}

} // namespace

Image resample(const ImageView& image, const Placement& placement, Filter filter, std::stop_token stop) {
    const Taps columns(placement.canvas.width, image.width, placement.scale, placement.x, filter);
    const Taps rows(placement.canvas.height, image.height, placement.scale, placement.y, filter);
    Image canvas(placement.canvas, image.channels);
    const auto fillWith = [&](auto merge) {
        if (image.channels == 1)
            fill<1>(canvas, image, columns, rows, merge, stop);
        else
            fill<3>(canvas, image, columns, rows, merge, stop);
    };
    if (filter == Filter::Peak)
        fillWith([](float most, float value, float) { return most > value ? most : value; });
    else
        fillWith([](float sum, float value, float weight) { return sum + value * weight; });
    if (filter == Filter::Lines)
        strengthenLines(canvas, placement.scale);
    return canvas;
}

DifferenceLayers resampleDifference(const ImageView& own, const ImageView& onlyOwn,
                                    const ImageView& onlyOther, const Placement& placement,
                                    const std::stop_token& stop) {
    DifferenceLayers layers{resample(own.data != nullptr ? own : onlyOwn, placement, Filter::Area, stop),
                            resample(onlyOwn, placement, Filter::Area, stop),
                            resample(onlyOther, placement, Filter::Area, stop)};
    Image opacity(placement.canvas, 1);
    cv::add(toMat(layers.shared), toMat(layers.onlyOther), toMat(opacity));
    strengthenLines(opacity, placement.scale);
    // Mixed, the colours of the sides would be the gray of both. So each pixel takes one, by their shares of
    // it.
    for (int y = 0; y < opacity.height(); ++y) {
        for (int x = 0; x < opacity.width(); ++x) {
            std::uint8_t& shared = layers.shared.row(y)[x];
            std::uint8_t& ours = layers.onlyOwn.row(y)[x];
            std::uint8_t& theirs = layers.onlyOther.row(y)[x];
            const float draw = ditherAt(x, y) * static_cast<float>(shared + theirs);
            std::uint8_t& chosen = draw < static_cast<float>(ours)     ? ours
                                   : draw < static_cast<float>(shared) ? shared
                                                                       : theirs;
            shared = ours = theirs = 0;
            chosen = opacity.row(y)[x];
        }
    }
    stressLone(layers.onlyOwn, resample(onlyOwn, placement, Filter::Peak, stop));
    stressLone(layers.onlyOther, resample(onlyOther, placement, Filter::Peak, stop));
    return layers;
}

} // namespace framerace::ui
