// The sliding window in OpenCL C 1.2, without doubles. A work-group is a worker. The structures and functions
// are those of ensemble.h, tile.h and device.h, which explain them. The host defines:
//   ON_CHIP   1 if a worker's table fits local memory.
//   SPACING   Between the eight windows of a work-item: 4 for the banks of a GPU, 1 for the vectors of a CPU.

#if ON_CHIP
#define TABLE __local
#define TABLE_FENCE CLK_LOCAL_MEM_FENCE
#else
#define TABLE __global
#define TABLE_FENCE (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif
#define ITEMS_PER_ROW 4

typedef struct {
    int cell, columns, rows, exponent, innerWidth, innerHeight, spreadShift;
    uint leastRoot, gain;
    int firstTile, tilesAcross;
} TileScale;

typedef struct __attribute__((aligned(16))) {
    int threshold, gain, weights[3], corners[15];
} TileStump;

typedef struct {
    int columns, rows, stride, cellsAcross, cellsDown, phaseLength, pitch, tiltedOffset, words;
    int firstOfShape[5], leastVotes, scaleCount;
} TileLayout;

typedef struct {
    int scale;
    ushort column, row;
    int votes;
} Hit;

typedef struct {
    int firstTile, tiles, workers, dynamic, atomic, neededVotes;
    uint capacity;
} Slice;

typedef struct {
    uint takenTiles, hits, largestPart;
} Tally;

// The integral images, in two passes. The first gives each work-item a column.
__kernel void sumColumns(__global const uchar* restrict pixels, int width, int height, int channels,
                         __global uint* restrict sums, __global ulong* restrict squares, int pitch) {
    const int x = get_global_id(0);
    if (x > width)
        return;
    uint sum = 0;
    uint square = 0;
    sums[x] = 0;
    squares[x] = 0;
#pragma unroll 8
    for (int y = 0; y < height; ++y) {
        __global const uchar* pixel = pixels + (y * width + max(x - 1, 0)) * channels;
        uint gray = pixel[0];
        if (channels >= 3)
            gray = (3735 * gray + 19235 * pixel[1] + 9798 * pixel[2] + 16384) >> 15;
        gray = x > 0 ? gray : 0;
        sums[(y + 1) * pitch + x] = sum += gray;
        squares[(y + 1) * pitch + x] = square += gray * gray;
    }
}

// The second gives each work-group a row, and each of its items a run of entries.
__kernel void sumRows(int width, __global uint* sums, __global ulong* squares, int pitch,
                      __local uint* runSums, __local ulong* runSquares) {
    const int item = get_local_id(0);
    const int run = width / (int)get_local_size(0) + 1;
    const int row = ((int)get_group_id(0) + 1) * pitch;
    const int end = row + min((item + 1) * run, width + 1);
    uint sum = 0;
    ulong square = 0;
    for (int at = row + item * run; at < end; ++at) {
        sum += sums[at];
        square += squares[at];
    }
    runSums[item] = sum;
    runSquares[item] = square;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    square = 0;
    for (int other = 0; other < item; ++other) {
        sum += runSums[other];
        square += runSquares[other];
    }
    for (int at = row + item * run; at < end; ++at) {
        sums[at] = sum += sums[at];
        squares[at] = square += squares[at];
    }
}

int offsetOf(const TileLayout* layout, int column) {
    return column % layout->stride * layout->phaseLength + column / layout->stride;
}

int firstOfShare(int tiles, int worker, int workers) {
    return (int)((long)tiles * worker / workers);
}

// Interpolation: the two lines and the fraction.
int3 between(int line, int cell, int length) {
    const int position = min(line * cell, length << 8);
    return (int3)(position >> 8, min((position >> 8) + 1, length), position & 255);
}

uint cornerAt(__global const uint* sums, int pitch, int3 x, int3 y, int exponent) {
    const uint whole = sums[y.s0 * pitch + x.s0];
    const uint column = sums[y.s0 * pitch + x.s1] - whole;
    const uint row = sums[y.s1 * pitch + x.s0] - whole;
    const uint pixel = sums[y.s1 * pitch + x.s1] - whole - column - row;
    const uint part = x.s2 * column + y.s2 * row + (x.s2 * y.s2 * pixel >> 8);
    return (whole << (8 + exponent)) + (part << max(exponent, 0) >> max(-exponent, 0));
}

int contrastAt(__global const uint* sums, __global const ulong* squares, int pitch, const TileScale* scale,
               int x, int y) {
    const int top = (((y + 1) * scale->cell + 128) >> 8) * pitch + (((x + 1) * scale->cell + 128) >> 8);
    const int bottom = top + scale->innerHeight * pitch;
    const int width = scale->innerWidth;
    const ulong sum = sums[top] - sums[top + width] - sums[bottom] + sums[bottom + width];
    const ulong square = squares[top] - squares[top + width] - squares[bottom] + squares[bottom + width];
    const uint spread = (uint)(((uint)(width * scale->innerHeight) * square - sum * sum) >> scale->spreadShift);
    uint root = (uint)sqrt((float)spread);
    root -= root * root > spread ? 1 : 0;
    root += (root + 1) * (root + 1) <= spread ? 1 : 0;
    return (int)(max(root, scale->leastRoot) * scale->gain >> 16);
}

// The two steps of kernels/primitives/integral.h.
void sumRightSides(const TileLayout* layout, TABLE uint* table, int cellsDown, int x) {
    uint total = 0;
    table[layout->tiltedOffset + offsetOf(layout, x)] = 0;
    for (int y = 1; y <= cellsDown; ++y) {
        x = x == 0 ? layout->cellsAcross : x - 1;
        const int at = y * layout->pitch + offsetOf(layout, x);
        total = table[at] + (x == layout->cellsAcross ? 0 : total - table[at - layout->pitch]);
        table[layout->tiltedOffset + at] = total;
    }
}

void subtractLeftSides(const TileLayout* layout, TABLE uint* table, int cellsDown, int x) {
    uint total = 0;
    for (int y = 1; y <= cellsDown; ++y) {
        const int left = y * layout->pitch + offsetOf(layout, x);
        x = x == layout->cellsAcross ? 0 : x + 1;
        total = x == 0 ? 0 : total + table[left] - table[left - layout->pitch];
        table[layout->tiltedOffset + y * layout->pitch + offsetOf(layout, x)] -= total;
    }
}

// One corner of eight windows.
uint8 corners(TABLE const uint* origin, int bytes) {
    TABLE const uint* at = (TABLE const uint*)((TABLE const char*)origin + bytes);
    return (uint8)(at[0], at[SPACING], at[2 * SPACING], at[3 * SPACING], at[4 * SPACING], at[5 * SPACING],
                   at[6 * SPACING], at[7 * SPACING]);
}

#define C(index) corners(origin, stump.corners[index])
#define W(index) (uint) stump.weights[index]
#define RECT(at) (C(at) - C(at + 1) - C(at + 2) + C(at + 3))
#define FOUR(at) (C(at) + C(at + 1) + C(at + 2) + C(at + 3))
#define COLLECT(shape, value)                                                                                \
    for (int index = layout->firstOfShape[shape]; index < layout->firstOfShape[shape + 1]; ++index) {        \
        const TileStump stump = stumps[index];                                                               \
        votes = select(votes, votes + stump.gain, as_int8((value)) >= stump.threshold * contrasts);          \
    }

int8 votesOf(const TileLayout* layout, __global const TileStump* stumps, TABLE const uint* origin,
             int8 contrasts) {
    int8 votes = layout->leastVotes;
    COLLECT(0, W(0) * (C(0) - C(1)) + W(1) * (C(2) - C(3)) + W(2) * (C(4) - C(5)))
    COLLECT(1, W(0) * RECT(0) + W(1) * RECT(4))
    COLLECT(2, W(0) * FOUR(0) + W(1) * FOUR(4) + W(2) * C(8))
    COLLECT(3, W(0) * RECT(0) + W(1) * RECT(4) + W(2) * RECT(8))
    return votes;
}

__kernel void scanTiles(const TileLayout layout, const Slice slice, __global const uint* restrict sums,
                        __global const ulong* restrict squares, int pitch, int width, int height,
                        __global const TileStump* restrict stumps, __global const TileScale* restrict scales,
                        TABLE uint* tables, __global Tally* tally, __global uint* counts, __global Hit* parts,
                        __global Hit* list) {
    __local int taken;
    __local uint found;
    const int worker = get_group_id(0);
    const int item = get_local_id(0);
    const int items = get_local_size(0);
    TABLE uint* table = tables + (ON_CHIP ? 0 : (size_t)worker * layout.words);
    __global Hit* hits = slice.atomic ? list : parts + (size_t)slice.capacity * worker;
    const int end = slice.dynamic ? slice.tiles : firstOfShare(slice.tiles, worker + 1, slice.workers);
    if (item == 0) {
        found = 0;
        taken = slice.dynamic ? (int)atomic_inc(&tally->takenTiles)
                              : firstOfShare(slice.tiles, worker, slice.workers);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    while (taken < end) {
        const int tile = slice.firstTile + taken;
        int owner = 0;
        for (int after = layout.scaleCount; after - owner > 1;) {
            const int middle = (owner + after) / 2;
            if (scales[middle].firstTile <= tile)
                owner = middle;
            else
                after = middle;
        }
        const TileScale scale = scales[owner];
        const int left = (tile - scale.firstTile) % scale.tilesAcross * layout.columns;
        const int top = (tile - scale.firstTile) / scale.tilesAcross * layout.rows;
        const int columns = min(layout.columns, scale.columns - left);
        const int rows = min(layout.rows, scale.rows - top);
        const int cellsDown = layout.cellsDown - (layout.rows - rows) * layout.stride;

        for (int column = item; column <= layout.cellsAcross; column += items) {
            const int3 x = between(left * layout.stride + column, scale.cell, width);
            TABLE uint* entries = table + offsetOf(&layout, column);
#pragma unroll 4
            for (int line = 0; line <= cellsDown; ++line)
                entries[line * layout.pitch] = cornerAt(
                    sums, pitch, x, between(top * layout.stride + line, scale.cell, height), scale.exponent);
        }
        barrier(TABLE_FENCE);
        // Not two loops with a barrier between them, which PoCL 3.1 compiles wrongly.
        for (int step = 0; step < (layout.tiltedOffset != 0 ? 2 : 0); ++step) {
            for (int diagonal = item; diagonal <= layout.cellsAcross; diagonal += items) {
                if (step == 0)
                    sumRightSides(&layout, table, cellsDown, diagonal);
                else
                    subtractLeftSides(&layout, table, cellsDown, diagonal);
            }
            barrier(TABLE_FENCE);
        }

        for (int task = item; task < rows * ITEMS_PER_ROW; task += items) {
            const int row = task / ITEMS_PER_ROW;
            const int first = task % ITEMS_PER_ROW * (SPACING == 1 ? 8 : 1);
            int windows[8];
            for (int own = 0; own < 8; ++own)
                windows[own] = contrastAt(sums, squares, pitch, &scale,
                                          (left + min(first + own * SPACING, columns - 1)) * layout.stride,
                                          (top + row) * layout.stride);
            TABLE const uint* origin = table + row * layout.stride * layout.pitch + first;
            vstore8(votesOf(&layout, stumps, origin, vload8(0, windows)), 0, windows);
            for (int own = 0; own < 8; ++own) {
                const int column = first + own * SPACING;
                if (windows[own] < slice.neededVotes || column >= columns)
                    continue;
                const uint slot = slice.atomic ? atomic_inc(&tally->hits) : atomic_inc(&found);
                const Hit hit = {owner, left + column, top + row, windows[own]};
                if (slot < slice.capacity)
                    hits[slot] = hit;
            }
        }
        if (item == 0)
            taken = slice.dynamic ? (int)atomic_inc(&tally->takenTiles) : taken + 1;
        barrier(TABLE_FENCE);
    }
    if (item == 0)
        counts[worker] = found;
}

// Each work-group moves one worker's part behind those of the workers before it.
__kernel void joinParts(const Slice slice, __global Tally* tally, __global const uint* counts,
                        __global const Hit* parts, __global Hit* list) {
    __local uint start;
    const int worker = get_group_id(0);
    const uint count = counts[worker];
    if (get_local_id(0) == 0) {
        start = 0;
        atomic_add(&tally->hits, count);
        atomic_max(&tally->largestPart, count);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint before = 0;
    for (int other = get_local_id(0); other < (count > 0 ? worker : 0); other += get_local_size(0))
        before += min(counts[other], slice.capacity);
    if (before > 0)
        atomic_add(&start, before);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint slot = get_local_id(0); slot < min(count, slice.capacity); slot += get_local_size(0))
        list[start + slot] = parts[(size_t)slice.capacity * worker + slot];
}
