// Pictures of the intermediate steps. They come from the CPU target's scanner with a visitor of their own,
// so the detectors know nothing of them.

#include "kernels/canny/cpu_tile.h"
#include "kernels/canny/implementation.h"
#include "kernels/core/thread_pool.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace framerace::canny {

namespace {

class StepPainter {
public:
    StepPainter(const Plan& plan, Step step) : m_plan(plan), m_step(step) {}

    void paint(const TileScanner::Row& row, int count, std::uint8_t* out) const {
        if (m_step == Step::Blurred)
            paintBlurred(row.smoothed, count, out);
        else if (hasShortGradients(m_plan.params))
            paintGradients<std::int16_t, std::int32_t>(row.gradients, count, out);
        else if (hasLongMagnitudes(m_plan.params))
            paintGradients<std::int32_t, std::int64_t>(row.gradients, count, out);
        else
            paintGradients<std::int32_t, std::int32_t>(row.gradients, count, out);
    }

private:
    void paintBlurred(const std::array<const std::uint16_t*, 3>& planes, int count, std::uint8_t* out) const {
        for (int x = 0; x < count; ++x)
            out[x] = m_plan.planes == 1 ? planes[0][x] : grayOf(planes[0][x], planes[1][x], planes[2][x]);
    }

    template <typename Slope, typename Magnitude>
    void paintGradients(const GradientRow* rows, int count, std::uint8_t* out) const {
        const Params& params = m_plan.params;
        const auto magnitudes = [&](int row) {
            return static_cast<const Magnitude*>(rows[row].magnitude) + 1;
        };
        const Slope* gx = static_cast<const Slope*>(rows[1].x) + 1;
        const Slope* gy = static_cast<const Slope*>(rows[1].y) + 1;
        const double unit = params.gradient == Gradient::Sobel && params.aperture == 7 ? 16 : 1;
        const double gain = 255 * unit / magnitudeRange(params);
        for (int x = 0; x < count; ++x) {
            const Magnitude magnitude = magnitudes(1)[x];
            if (m_step == Step::Magnitude) {
                const double size = params.norm == Norm::L2 ? std::sqrt(magnitude) : magnitude;
                out[x] = static_cast<std::uint8_t>(std::min(255.0, size * gain));
            } else if (magnitude <= m_plan.low) {
                out[x] = 0;
            } else if (m_step == Step::Direction) {
                const double turns = std::atan2(gy[x], gx[x]) / (2 * std::numbers::pi);
                out[x] = 1 + static_cast<int>(255 * (turns < 0 ? turns + 1 : turns));
            } else {
                const bool peak = magnitude > peakBar(gx[x], gy[x], magnitudes(0) + x, magnitudes(1) + x,
                                                      magnitudes(2) + x);
                out[x] = !peak ? 0 : magnitude > m_plan.high ? strongPeak : weakPeak;
            }
        }
    }

    const Plan& m_plan;
    Step m_step;
};

} // namespace

double magnitudeRange(const Params& params) {
    return std::max({2 * params.low, 2 * params.high, 1.0});
}

Image drawStep(const ImageView& image, const Params& params, Step step, std::stop_token stop) {
    validateImage(image);
    validate(params);
    const Plan plan(params, image.channels);
    const StepPainter painter(plan, step);
    Image picture(image.size(), 1);

    ThreadPool pool;
    std::vector<TileScanner> scanners(pool.threads());
    for (TileScanner& scanner : scanners)
        scanner.prepare(rowKernels(), plan, image);
    const Size tileSize{TileScanner::tileWidth(image.width), std::max(128, 2 * params.aperture)};
    const int columns = divUp(image.width, tileSize.width);
    const auto paintTile = [&](int index, int worker) {
        const int x = index % columns * tileSize.width;
        const int y = index / columns * tileSize.height;
        const Box tile{x, y, std::min(tileSize.width, image.width - x),
                       std::min(tileSize.height, image.height - y)};
        scanners[worker].scan(tile, stop, [&](const TileScanner::Row& row) {
            painter.paint(row, tile.width, picture.row(row.y) + x);
        });
    };
    pool.forEach(columns * divUp(image.height, tileSize.height), paintTile, stop);
    return picture;
}

} // namespace framerace::canny
