// The reference: one window at a time, in 64 bits, so that nothing wraps around. ensemble.h names the terms.

#include "kernels/cascade/serial.h"
#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/window/pipeline.h"

#include <algorithm>
#include <cmath>

namespace framerace::window {

namespace {

/// Each entry is the sum of all that is above and to the left of it.
class Table {
public:
    explicit Table(Size size) : m_columns(size.width + 1) {
        const std::size_t entries = m_columns * (size.height + 1);
        requireMemory(entries * sizeof(std::int64_t), "the integral images");
        m_entries.reserve(entries);
    }

    /// Entries are appended row by row.
    void append(std::int64_t entry) { m_entries.push_back(entry); }
    std::int64_t at(int x, int y) const { return m_entries[y * m_columns + x]; }

    std::int64_t sum(const Box& box) const {
        const auto [x, y, w, h] = box;
        return at(x, y) - at(x + w, y) - at(x, y + h) + at(x + w, y + h);
    }

    /// The box hangs from its corner (x, y), with its width running down right and its height down left.
    std::int64_t tiltedSum(const Box& box) const {
        const auto [x, y, w, h] = box;
        std::int64_t total = 0;
        for (int down = 0; down < w + h; ++down) {
            const int left = std::max(x - 1 - down, x - 2 * h + down);
            const int right = std::min(x + down, x + 2 * w - 1 - down);
            total += sum({left, y + down, right - left, 1});
        }
        return total;
    }

private:
    std::size_t m_columns;
    std::vector<std::int64_t> m_entries;
};

Table integralOf(const Image& gray, bool squared, const std::stop_token& stop) {
    Table table(gray.size());
    for (int y = 0; y <= gray.height(); ++y) {
        throwIfStopped(stop);
        for (int x = 0; x <= gray.width(); ++x) {
            if (x == 0 || y == 0) {
                table.append(0);
                continue;
            }
            const int pixel = gray.row(y - 1)[x - 1];
            table.append((squared ? pixel * pixel : pixel) + table.at(x - 1, y) + table.at(x, y - 1) -
                         table.at(x - 1, y - 1));
        }
    }
    return table;
}

/// The integral image at a position in subpixels.
std::int64_t cornerAt(const Table& sums, int fineX, int fineY, int exponent) {
    const int x = fineX / subpixels;
    const int y = fineY / subpixels;
    const int right = fineX % subpixels;
    const int down = fineY % subpixels;
    const auto inRow = [&](int row) {
        return (subpixels - right) * sums.at(x, row) + (right > 0 ? right * sums.at(x + 1, row) : 0);
    };
    const std::int64_t corner =
        ((subpixels - down) * inRow(y) + (down > 0 ? down * inRow(y + 1) : 0)) / subpixels;
    return exponent >= 0 ? corner << exponent : corner >> -exponent;
}

/// All corners of one scale's grid. Hundreds of windows need each of them.
Table cornersOf(const Table& sums, Size image, const Scale& scale, const std::stop_token& stop) {
    const Size cells{subpixels * image.width / scale.cell, subpixels * image.height / scale.cell};
    Table corners(cells);
    for (int y = 0; y <= cells.height; ++y) {
        throwIfStopped(stop);
        for (int x = 0; x <= cells.width; ++x)
            corners.append(cornerAt(sums, x * scale.cell, y * scale.cell, scale.exponent));
    }
    return corners;
}

std::int64_t contrastOf(const Table& sums, const Table& squares, const Box& inner, const Scale& scale) {
    const std::int64_t sum = sums.sum(inner);
    const std::int64_t spread = inner.size().area() * squares.sum(inner) - sum * sum;
    const auto root = static_cast<std::int64_t>(std::sqrt(spread >> scale.spreadShift));
    return std::max<std::int64_t>(root, scale.leastRoot) * scale.gain >> 16;
}

/// For the window whose top-left cell is (x, y).
int votesOf(const Ensemble& ensemble, const Table& corners, int x, int y, std::int64_t contrast) {
    int votes = 0;
    for (const Stump& stump : ensemble.stumps) {
        std::int64_t value = 0;
        for (const auto& [box, weight] : stump.rects) {
            const Box placed{x + box.x, y + box.y, box.width, box.height};
            value += weight * (stump.tilted ? corners.tiltedSum(placed) : corners.sum(placed));
        }
        votes += stump.alpha * (value < stump.threshold * contrast ? -1 : 1);
    }
    return votes;
}

class SerialPipeline final : public Pipeline {
public:
    std::vector<Detection> findObjects(const std::stop_token& stop) override {
        const auto& [ensemble, scales, image, params] = search();
        const Image gray = cascade::serial::toGray(m_image);
        const Table sums = integralOf(gray, false, stop);
        const Table squares = integralOf(gray, true, stop);
        std::vector<Detection> hits;
        for (const Scale& scale : scales) {
            const Table corners = cornersOf(sums, image, scale, stop);
            for (int row = 0; row < scale.rows; ++row) {
                for (int column = 0; column < scale.columns; ++column) {
                    throwIfStopped(stop);
                    const int x = column * params.stride;
                    const int y = row * params.stride;
                    const Box inner{scale.pixelAt(x + 1), scale.pixelAt(y + 1), scale.innerWidth,
                                    scale.innerHeight};
                    const int votes =
                        votesOf(ensemble, corners, x, y, contrastOf(sums, squares, inner, scale));
                    if (const double score = ensemble.scoreOf(votes); score >= params.threshold)
                        hits.push_back({search().boxOf(scale, column, row), 1, score});
                }
            }
        }
        return params.minNeighbors == 0 ? hits : cascade::serial::group(hits, params.minNeighbors, stop);
    }

private:
    void setImage(const ImageView& image) override { m_image = image; }

    ImageView m_image;
};

} // namespace

std::unique_ptr<Pipeline> makeSerialPipeline() {
    return std::make_unique<SerialPipeline>();
}

} // namespace framerace::window
