// The reference: one step after another over whole images. It shares no arithmetic with the tuned targets,
// so that their agreement with it means something.

#include "kernels/canny/implementation.h"
#include "kernels/core/error.h"
#include "kernels/core/memory.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace framerace::canny {

namespace {

/// One uninitialised value per pixel.
template <typename T>
class Grid {
public:
    void resize(Size size) {
        if (size.area() > m_capacity) {
            m_capacity = 0;
            m_values.reset();
            m_values = std::make_unique_for_overwrite<T[]>(size.area());
            m_capacity = size.area();
        }
        m_width = size.width;
    }
    T& operator()(int x, int y) const { return m_values[y * m_width + x]; }

private:
    std::unique_ptr<T[]> m_values;
    std::int64_t m_capacity = 0;
    std::int64_t m_width = 0;
};

struct Slope {
    int x;
    int y;
};

enum class Kind : std::uint8_t { None, Weak, Strong, Edge };

/// OpenCV's 8-bit Gaussian: integers that total 256.
std::vector<int> gaussianTaps(int size, double sigma) {
    static const std::vector<int> fixed[] = {{256},
                                             {64, 128, 64},
                                             {16, 64, 96, 64, 16},
                                             {8, 28, 56, 72, 56, 28, 8},
                                             {4, 13, 30, 51, 60, 51, 30, 13, 4}};
    const int radius = size / 2;
    if (sigma == 0 && size <= 9)
        return fixed[radius];
    if (sigma == 0)
        sigma = 0.15 * size + 0.35;

    std::vector<double> bell(size);
    for (int i = 0; i < size; ++i)
        bell[i] = i == radius ? 1 : std::exp(-(i - radius) * (i - radius) / (2 * sigma * sigma));
    const double total = std::accumulate(bell.begin(), bell.end(), 0.0);

    // Round from the outside in, carrying the error along; the centre takes what is left.
    std::vector<int> taps(size);
    double error = 0;
    for (int i = 0; i < radius; ++i) {
        const double exact = 256 * (bell[i] / total) + error;
        taps[i] = taps[size - 1 - i] = static_cast<int>(std::lrint(exact));
        error = exact - taps[i];
    }
    taps[radius] = 256 - std::accumulate(taps.begin(), taps.end(), 0);
    return taps;
}

/// Reflects a position at the ends of [0, length), without repeating the end, until it lies inside.
int mirror(int position, int length) {
    if (length == 1)
        return 0;
    while (position < 0 || position >= length)
        position = position < 0 ? -position : 2 * (length - 1) - position;
    return position;
}

class SerialCanny final : public Implementation {
public:
    void prepare(const ImageView& image, const Params& params) override {
        if (m_taps.empty() || params != m_params)
            m_taps = params.smoothing == Smoothing::Box ? std::vector<int>(params.filterSize, 1)
                                                        : gaussianTaps(params.filterSize, params.sigma);
        if (image.size() != m_image.size())
            requireMemory(image.size().area() * (sizeof(Slope) + 5), "the gradients of the picture");
        m_image = image;
        m_params = params;
        m_plane.resize(image.size());
        m_rowSums.resize(image.size());
        m_slopes.resize(image.size());
        m_kinds.resize(image.size());
        m_mask.resize({maskStride(), image.height});
    }

    void compute(std::stop_token stop) override {
        m_stop = stop;
        const int planes = m_params.color == Color::Channels ? m_image.channels : 1;
        for (int plane = 0; plane < planes; ++plane) {
            extract(plane);
            smooth();
            keepSteepest(plane);
        }
        suppress();
        followEdges();
        writeMask();
    }

    MaskView result() const override {
        return {&m_mask(0, 0), m_image.size(), static_cast<std::size_t>(maskStride()), m_params.mask};
    }

private:
    static constexpr int stepsPerStopCheck = 4096;

    void forEachPixel(const auto& visit) const {
        for (int y = 0; y < m_image.height; ++y) {
            for (int x = 0; x < m_image.width; ++x) {
                if (x % stepsPerStopCheck == 0)
                    throwIfStopped(m_stop);
                visit(x, y);
            }
        }
    }

    bool inside(int x, int y) const { return x >= 0 && y >= 0 && x < m_image.width && y < m_image.height; }

    int maskStride() const {
        return m_params.mask == MaskFormat::Bits ? (m_image.width + 7) / 8 : m_image.width;
    }

    void extract(int plane) {
        const bool convert = m_image.channels == 3 && m_params.color == Color::Gray;
        forEachPixel([&](int x, int y) {
            const std::uint8_t* pixel = m_image.row(y) + x * m_image.channels;
            m_plane(x, y) = convert ? (3735 * pixel[0] + 19235 * pixel[1] + 9798 * pixel[2] + 16384) / 32768
                                    : pixel[plane];
        });
    }

    /// Along rows, then along columns, with one rounding at the end.
    void smooth() {
        const int size = m_params.filterSize;
        const int total = std::accumulate(m_taps.begin(), m_taps.end(), 0);
        const int divisor = total * total;
        forEachPixel([&](int x, int y) {
            int sum = 0;
            for (int i = 0; i < size; ++i)
                sum += m_taps[i] * m_plane(mirror(x + i - size / 2, m_image.width), y);
            m_rowSums(x, y) = sum;
        });
        forEachPixel([&](int x, int y) {
            int sum = 0;
            for (int i = 0; i < size; ++i)
                sum += m_taps[i] * m_rowSums(x, mirror(y + i - size / 2, m_image.height));
            m_plane(x, y) = (sum + divisor / 2) / divisor;
        });
    }

    /// For gradients, the outermost pixels repeat for ever.
    int smoothedAt(int x, int y) const {
        return m_plane(std::clamp(x, 0, m_image.width - 1), std::clamp(y, 0, m_image.height - 1));
    }

    Slope sobelAt(int x, int y) const {
        static constexpr int along[3][7] = {{1, 2, 1}, {1, 4, 6, 4, 1}, {1, 6, 15, 20, 15, 6, 1}};
        static constexpr int across[3][7] = {{-1, 0, 1}, {-1, -2, 0, 2, 1}, {-1, -4, -5, 0, 5, 4, 1}};
        const int radius = m_params.aperture / 2;
        Slope slope{0, 0};
        for (int j = 0; j < m_params.aperture; ++j) {
            for (int i = 0; i < m_params.aperture; ++i) {
                const int value = smoothedAt(x + i - radius, y + j - radius);
                slope.x += across[radius - 1][i] * along[radius - 1][j] * value;
                slope.y += along[radius - 1][i] * across[radius - 1][j] * value;
            }
        }
        if (m_params.aperture < 7)
            return slope;
        // OpenCV scales this aperture to fit 16 bits, rounding halves to even.
        return {static_cast<int>(std::lrint(slope.x / 16.0)), static_cast<int>(std::lrint(slope.y / 16.0))};
    }

    Slope wideAt(int x, int y) const {
        const int radius = m_params.aperture / 2;
        Slope slope{0, 0};
        for (int i = -radius; i <= radius; ++i) {
            slope.x += smoothedAt(x + radius, y + i) - smoothedAt(x - radius, y + i);
            slope.y += smoothedAt(x + i, y + radius) - smoothedAt(x + i, y - radius);
        }
        return slope;
    }

    /// For L2, the square of the length.
    std::int64_t magnitude(Slope slope) const {
        const std::int64_t x = std::abs(slope.x);
        const std::int64_t y = std::abs(slope.y);
        return m_params.norm == Norm::L1 ? x + y : x * x + y * y;
    }

    std::int64_t magnitudeAt(int x, int y) const { return inside(x, y) ? magnitude(m_slopes(x, y)) : 0; }

    /// On a tie, the earlier plane stays.
    void keepSteepest(int plane) {
        forEachPixel([&](int x, int y) {
            const Slope slope = m_params.gradient == Gradient::Sobel ? sobelAt(x, y) : wideAt(x, y);
            if (plane == 0 || magnitude(slope) > magnitude(m_slopes(x, y)))
                m_slopes(x, y) = slope;
        });
    }

    /// A threshold in the units of magnitude().
    double scaled(double threshold) const {
        if (m_params.gradient == Gradient::Sobel && m_params.aperture == 7)
            threshold /= 16;
        return m_params.norm == Norm::L2 && threshold > 0 ? threshold * threshold : threshold;
    }

    /// True if the magnitude peaks here along the gradient, taken to the nearest 45 degrees.
    bool isPeak(int x, int y) const {
        constexpr std::int64_t one = 32768;
        constexpr std::int64_t tan22 = 13573;
        constexpr std::int64_t tan67 = 79109;
        const Slope slope = m_slopes(x, y);
        const std::int64_t here = magnitude(slope);
        if (one * std::abs(slope.y) < tan22 * std::abs(slope.x))
            return here > magnitudeAt(x - 1, y) && here >= magnitudeAt(x + 1, y);
        if (one * std::abs(slope.y) > tan67 * std::abs(slope.x))
            return here > magnitudeAt(x, y - 1) && here >= magnitudeAt(x, y + 1);
        const int side = (slope.x < 0) == (slope.y < 0) ? 1 : -1;
        return here > magnitudeAt(x - side, y - 1) && here > magnitudeAt(x + side, y + 1);
    }

    void suppress() {
        const double low = scaled(std::min(m_params.low, m_params.high));
        const double high = scaled(std::max(m_params.low, m_params.high));
        forEachPixel([&](int x, int y) {
            const auto here = static_cast<double>(magnitudeAt(x, y));
            if (here > low && isPeak(x, y))
                m_kinds(x, y) = here > high ? Kind::Strong : Kind::Weak;
            else
                m_kinds(x, y) = Kind::None;
        });
    }

    /// Hysteresis: every strong pixel is an edge, and so is every weak one that touches an edge.
    void followEdges() {
        forEachPixel([&](int x, int y) {
            if (m_kinds(x, y) == Kind::Strong)
                followEdgeFrom(x, y);
        });
    }

    void followEdgeFrom(int startX, int startY) {
        const auto mark = [&](int x, int y) {
            m_kinds(x, y) = Kind::Edge;
            m_pending.push_back(y * m_image.width + x);
        };
        m_pending.clear();
        mark(startX, startY);
        while (!m_pending.empty()) {
            throwIfStopped(m_stop);
            const int x = m_pending.back() % m_image.width;
            const int y = m_pending.back() / m_image.width;
            m_pending.pop_back();
            for (int nearY = y - 1; nearY <= y + 1; ++nearY)
                for (int nearX = x - 1; nearX <= x + 1; ++nearX)
                    if (inside(nearX, nearY) && m_kinds(nearX, nearY) == Kind::Weak)
                        mark(nearX, nearY);
        }
    }

    void writeMask() {
        forEachPixel([&](int x, int y) {
            const int edge = m_kinds(x, y) == Kind::Edge ? 1 : 0;
            if (m_params.mask == MaskFormat::Bytes)
                m_mask(x, y) = 255 * edge;
            else if (x % 8 == 0)
                m_mask(x / 8, y) = edge;
            else
                m_mask(x / 8, y) |= edge << x % 8;
        });
    }

    ImageView m_image;
    Params m_params;
    std::stop_token m_stop;
    std::vector<int> m_taps;
    Grid<std::uint8_t> m_plane; ///< One channel, before and then after smoothing.
    Grid<std::uint16_t> m_rowSums;
    Grid<Slope> m_slopes;
    Grid<Kind> m_kinds;
    Grid<std::uint8_t> m_mask;
    std::vector<int> m_pending; ///< Edge pixels whose neighbours are still to be looked at.
};

} // namespace

std::unique_ptr<Implementation> makeSerial() {
    return std::make_unique<SerialCanny>();
}

} // namespace framerace::canny
