// Separable: each canvas row first merges the image rows that it covers into one line, in a loop that the
// compiler vectorises, and then merges that line's columns. Only the visible part of the image is read.

#include "gui/explore/viewer/resample.h"

#include "kernels/core/error.h"

#include <algorithm>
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

/// Turns a merged value into a byte. Reduced n times, a line covers only 1/n of a canvas pixel, so for lines
/// the curve rises steeply up to there, and then gently, so that dense edges do not become a solid patch.
class ToneCurve {
public:
    ToneCurve(Filter filter, double scale) {
        if (filter != Filter::Lines || scale >= 1)
            return;
        constexpr double faintestLine = 0.7;
        const double line = std::clamp(2 * scale, faintestLine, 1.0);
        m_steep = static_cast<float>(line / scale);
        m_gentle = static_cast<float>((1 - line) / (1 - scale));
    }

    std::uint8_t operator()(float value) const {
        return static_cast<std::uint8_t>(std::min(value * m_steep + 0.5F, 255.5F - (255 - value) * m_gentle));
    }

private:
    float m_steep = 1;
    float m_gentle = 1;
};

template <int Channels, typename Merge>
void fill(Image& canvas, const ImageView& image, const Taps& columns, const Taps& rows, ToneCurve tone,
          Merge merge, const std::stop_token& stop) {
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
        std::transform(merged.begin(), merged.end(), canvas.row(y), tone);
    }
}

} // namespace

Image resample(const ImageView& image, const Placement& placement, Filter filter, std::stop_token stop) {
    const Taps columns(placement.canvas.width, image.width, placement.scale, placement.x, filter);
    const Taps rows(placement.canvas.height, image.height, placement.scale, placement.y, filter);
    const ToneCurve tone(filter, placement.scale);
    Image canvas(placement.canvas, image.channels);
    const auto fillWith = [&](auto merge) {
        if (image.channels == 1)
            fill<1>(canvas, image, columns, rows, tone, merge, stop);
        else
            fill<3>(canvas, image, columns, rows, tone, merge, stop);
    };
    if (filter == Filter::Peak)
        fillWith([](float most, float value, float) { return most > value ? most : value; });
    else
        fillWith([](float sum, float value, float weight) { return sum + value * weight; });
    return canvas;
}

} // namespace framerace::ui
