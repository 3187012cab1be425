#pragma once

// From the uploaded image to smoothed planes.
//
// A block smooths one tile. First each thread filters four columns of eight rows along the rows, four taps to
// an instruction, and leaves the 16-bit sums in shared memory with each two rows side by side. Then each
// thread filters four columns of four rows down the columns, two taps to an instruction. The data is never
// shifted into place: the taps are, once, on the host.

#include "kernels/canny/gpu_layout.h"

namespace framerace::canny::gpu {

/// Turns interleaved or unaligned rows into planes whose rows begin on a word.
struct Unpacking {
    Planes from;
    Planes to;
    Rows rows;
    int width = 0;
    int channels = 1;
    int planes = 1;

    FRAMERACE_HD int groups() const { return divUp(width, 4); }

    /// The work of one thread: four pixels.
    FRAMERACE_HD void run(int group, int y) const {
        const std::uint8_t* in = from.row(0, y) + 4 * group * channels;
        std::uint32_t words[3] = {};
        if (channels == 3 && width % 4 == 0) {
            FRAMERACE_UNROLL
            for (int i = 0; i < 3; ++i)
                words[i] = load<std::uint32_t>(in + 4 * i);
        } else {
            const int bytes = std::min(4, width - 4 * group) * channels;
            FRAMERACE_UNROLL
            for (int i = 0; i < 12; ++i)
                if (i < bytes)
                    words[i / 4] |= static_cast<std::uint32_t>(in[i]) << 8 * (i % 4);
        }
        if (channels == 1) {
            store(to.row(0, y) + 4 * group, words[0]);
            return;
        }
        const std::uint32_t blue = pickBytes(pickBytes(words[0], words[1], 0x0630), words[2], 0x5210);
        const std::uint32_t green = pickBytes(pickBytes(words[0], words[1], 0x0741), words[2], 0x6210);
        const std::uint32_t red = pickBytes(pickBytes(words[0], words[1], 0x0052), words[2], 0x7410);
        if (planes == 3) {
            store(to.row(0, y) + 4 * group, blue);
            store(to.row(1, y) + 4 * group, green);
            store(to.row(2, y) + 4 * group, red);
            return;
        }
        std::uint32_t gray = 0;
        FRAMERACE_UNROLL
        for (int i = 0; i < 4; ++i)
            gray |= grayOf(byteOf(blue, i), byteOf(green, i), byteOf(red, i)) << 8 * i;
        store(to.row(0, y) + 4 * group, gray);
    }
};

/// The plan's filter, packed for the dot product instructions.
struct Filter {
    Filter() = default;
    explicit Filter(const Plan& plan);

    int radius = 0;
    std::uint32_t half = 0;      ///< Of the divisor.
    bool dividesByShift = false; ///< The divisor is 2^16, as for every Gaussian.
    Divider divider;
    /// For each word under the filter and each of four neighbouring outputs, the taps of the word's bytes.
    Quad alongRows[2 * divUp(maxFilterSize / 2, 4) + 1] = {};
    /// For each pair of rows under the filter, its taps for an even output row and for the odd one after it.
    std::uint32_t downColumns[maxFilterSize / 2 + 1] = {};

    /// For tensor cores: the taps of four neighbouring pixels, by how far the first lies past the output. The
    /// entry for a distance of 0 is in the middle.
    static constexpr int distances = 96;
    std::uint32_t byDistance[distances] = {};
};

/// reflect() for several positions, without a division. Mostly one round does it.
template <int Count>
FRAMERACE_HD void reflectAll(int (&positions)[Count], int length) {
    const int keep = length > 1 ? ~0 : 0;
    int signs = 0;
    do {
        signs = 0;
        FRAMERACE_UNROLL
        for (int& position : positions) {
            position = std::abs(position) & keep;
            position = std::min(position, 2 * length - 2 - position);
            signs |= position;
        }
    } while (signs < 0);
}

/// Four neighbouring columns, however often reflected, come from two aligned words at most.
struct MirroredWord {
    int low;
    int high;
    std::uint32_t selector;

    FRAMERACE_HD std::uint32_t from(const std::uint8_t* row) const {
        return pickBytes(load<std::uint32_t>(row + low), load<std::uint32_t>(row + high), selector);
    }
};

FRAMERACE_HD MirroredWord mirroredWord(int x, int width) {
    int columns[4] = {x, x + 1, x + 2, x + 3};
    reflectAll(columns, width);
    const int first = std::min(std::min(columns[0], columns[1]), std::min(columns[2], columns[3]));
    const int last = std::max(std::max(columns[0], columns[1]), std::max(columns[2], columns[3]));
    MirroredWord word{first & ~3, last & ~3, 0};
    FRAMERACE_UNROLL
    for (int i = 0; i < 4; ++i)
        word.selector |= (columns[i] - word.low) << 4 * i;
    return word;
}

/// As a template argument: the radius is known only at run time.
constexpr int anyRadius = -1;
constexpr int maxUnrolledRadius = 4;

struct Smoothing {
    static constexpr int groups = 16; ///< Of four columns in a tile.
    static constexpr int tileWidth = 4 * groups;
    static constexpr int tileHeight = 120; ///< With the largest filter, the sums fill 48 KiB.
    static constexpr int batchRows = 8;
    static constexpr int batchSums = batchRows / 2 * groups;

    Planes from;
    Planes to;
    Rows rows;
    Size size;
    int planes = 1;
    Filter filter;

    /// The rows of the tile that begins at `top`, in whole groups of four.
    FRAMERACE_HD int quadsAt(int top) const { return divUp(std::min(+tileHeight, rows.end - top), 4); }
    /// How many batches of rows of sums those need.
    FRAMERACE_HD int batchesFor(int quads) const { return divUp(4 * quads + 2 * filter.radius, +batchRows); }

    FRAMERACE_HD bool tileIsInterior(int left) const {
        const int reach = roundUp(filter.radius, 4);
        return left >= reach && left + tileWidth + reach <= size.width;
    }

    /// Sums columns x to x + 3 of a batch of rows from y, which may lie outside the image. Each pair of rows
    /// goes to one entry of `sums`, in steps of `groups`, with the upper row in the low halves.
    template <int Radius, bool Interior>
    FRAMERACE_HD void sumAlongRows(int plane, int x, int y, Quad* sums) const {
        // Only the simplest case has the registers to keep all the batch's loads in flight.
        constexpr int count = Interior && Radius != anyRadius ? batchRows : batchRows / 2;
        FRAMERACE_NO_UNROLL
        for (int row = 0; row < batchRows; row += count)
            sumRows<Radius, Interior, count>(plane, x, y + row, sums + row / 2 * groups);
    }

    /// Writes columns x to x + 3 of rows y to y + 3. `sums` begins `radius` rows above and steps by `groups`.
    template <int Radius>
    FRAMERACE_HD void finishColumns(const Quad* sums, int plane, int x, int y) const {
        const int radius = Radius == anyRadius ? filter.radius : Radius;
        Quad totals[4];
        FRAMERACE_UNROLL
        for (Quad& total : totals)
            total = {{filter.half, filter.half, filter.half, filter.half}};
        Quad upper = sums[0];
        for (int pair = 0; pair <= radius; ++pair) {
            const Quad lower = sums[(pair + 1) * groups];
            const std::uint32_t taps = filter.downColumns[pair];
            FRAMERACE_UNROLL
            for (int i = 0; i < 16; ++i) {
                std::uint32_t& total = totals[i / 4].at[i % 4];
                total = dotHalves((i < 8 ? upper : lower).at[i % 4], taps, i / 4 % 2, total);
            }
            upper = lower;
        }
        std::uint32_t pixels[4];
        divide(totals, pixels);
        std::uint8_t* out = to.row(plane, y) + x;
        const bool atBorder = x == 0 || x + 4 >= size.width;
        if (!atBorder && y + 4 <= rows.end) {
            FRAMERACE_UNROLL
            for (int row = 0; row < 4; ++row, out += to.pitch)
                store(out, pixels[row]);
            return;
        }
        FRAMERACE_UNROLL
        for (int row = 0; row < 4; ++row, out += to.pitch)
            if (y + row < rows.end)
                storeWithMargins(out, x, pixels[row]);
    }

private:
    template <int Blocks>
    friend class TensorSmoother;

    template <int Radius, bool Interior, int Count>
    FRAMERACE_HD void sumRows(int plane, int x, int y, Quad* sums) const {
        const int reach = ((Radius == anyRadius ? filter.radius : Radius) + 3) >> 2;
        const std::uint8_t* pixels[Count];
        findRows(plane, Interior ? x - 4 * reach : 0, y, pixels);
        Quad totals[Count] = {};
        const auto addWord = [&](int word) {
            const int offset = 4 * (word - reach);
            const Quad taps = filter.alongRows[word];
            const MirroredWord mirrored = Interior ? MirroredWord{} : mirroredWord(x + offset, size.width);
            FRAMERACE_UNROLL
            for (int row = 0; row < Count; ++row) {
                const std::uint32_t bytes =
                    Interior ? load<std::uint32_t>(pixels[row] + 4 * word) : mirrored.from(pixels[row]);
                FRAMERACE_UNROLL
                for (int i = 0; i < 4; ++i)
                    if (Radius == anyRadius || (offset + 3 >= i - Radius && offset <= i + Radius))
                        totals[row].at[i] = dotBytes(bytes, taps.at[i], totals[row].at[i]);
            }
        };
        addWord(0);
        FRAMERACE_NO_UNROLL
        for (int word = 1; word < 2 * reach; word += 2) {
            addWord(word);
            addWord(word + 1);
        }
        FRAMERACE_UNROLL
        for (int pair = 0; pair < Count / 2; ++pair) {
            Quad both;
            FRAMERACE_UNROLL
            for (int i = 0; i < 4; ++i)
                both.at[i] = pickBytes(totals[2 * pair].at[i], totals[2 * pair + 1].at[i], 0x5410);
            sums[pair * groups] = both;
        }
    }

    template <int Count>
    FRAMERACE_HD void findRows(int plane, int x, int y, const std::uint8_t* (&pixels)[Count]) const {
        const int lastRow =
            rows.end - 1 + filter.radius; // Later ones feed no output and may not have arrived.
        int numbers[Count];
        FRAMERACE_UNROLL
        for (int row = 0; row < Count; ++row)
            numbers[row] = std::min(y + row, lastRow);
        if (y < 0 || y + Count > size.height)
            reflectAll(numbers, size.height);
        Planes shifted = from;
        shifted.data += plane * from.planeBytes + x;
        FRAMERACE_UNROLL
        for (int row = 0; row < Count; ++row)
            pixels[row] = shifted.row(0, numbers[row]);
    }

    FRAMERACE_HD void divide(Quad (&totals)[4], std::uint32_t (&pixels)[4]) const {
        if (!filter.dividesByShift) {
            FRAMERACE_UNROLL
            for (int i = 0; i < 16; ++i) {
                std::uint32_t& total = totals[i / 4].at[i % 4];
                total = filter.divider(total) << 16;
            }
        }
        FRAMERACE_UNROLL
        for (int row = 0; row < 4; ++row) {
            const std::uint32_t* total = totals[row].at;
            pixels[row] =
                pickBytes(pickBytes(total[0], total[1], 0x62), pickBytes(total[2], total[3], 0x62), 0x5410);
        }
    }

    FRAMERACE_HD void storeWithMargins(std::uint8_t* out, int x, std::uint32_t pixels) const {
        if (x == 0)
            store(out - smoothedMargin, pickBytes(pixels, 0, 0x0000));
        if (const int last = size.width - 1 - x; last < 4) {
            const std::uint32_t repeated = pickBytes(pixels, 0, 0x1111 * last);
            const std::uint32_t beyond = 0xFFFFFF00U << 8 * last;
            pixels = (pixels & ~beyond) | (repeated & beyond);
            store(out + 4, repeated);
            if (x % peakColumns == 0)
                store(out + 8, repeated);
        }
        store(out, pixels);
    }
};

} // namespace framerace::canny::gpu
