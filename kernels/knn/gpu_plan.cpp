#include "kernels/knn/gpu_plan.h"

#include <bit>

namespace framerace::knn::gpu {

namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t maxStreamedTile = 256 * mebibyte;
/// Fetching a candidate's row takes about as long as comparing this many rows in the exact filter.
constexpr int gatherCost = 16;
/// The lists have room for one in this many of a stage's references, beyond the expected candidates.
constexpr int listShare = 32;

/// Bytes are tried once an exact filter would let through at most one reference in this many.
constexpr int byteSelectivity = 1000;
/// Each stage tries them on this many references first.
constexpr int trialRows = 1024;

/// What the references may take of a GPU's memory.
std::size_t roomForTile(std::size_t budget) {
    return budget - std::min(budget / 4, 512 * mebibyte);
}

int clampToInt(double value, int low, int high) {
    return static_cast<int>(std::max<double>(low, std::min<double>(value, high)));
}

/// The size of the fewest equal parts of at most `most`.
int evenPart(int total, int most) {
    return (total - 1) / ((total - 1) / most + 1) + 1;
}

BlockShape blockShape(int threads, int dimensions, int k, int maxShift = 5) {
    BlockShape shape{threads};
    shape.groupShift = std::clamp<int>(std::bit_width(groupsOf(dimensions) - 1U), 2, maxShift);
    shape.rows = std::min(threads, threads * loadsPerThread >> shape.groupShift);
    shape.keys = static_cast<int>(std::bit_ceil<unsigned>(k + std::max(k / 2, 32) + threads));
    shape.spareKeys = k < maxRankedKeys ? roundUp(k, 2) : 0;
    shape.sortAbove = std::min(shape.keys - threads, 2 * k + 16);
    return shape;
}

} // namespace

std::size_t tileBytes(int rows, int dimensions) {
    return (rows + std::size_t{1}) * dimensions * sizeof(float) + packedBytes<Halves>(rows, dimensions) +
           roundUp<std::size_t>(rows, panelRows) * (sizeof(int) + sizeof(float));
}

int chooseTileRows(int rows, int dimensions, std::size_t budget) {
    if (tileBytes(rows, dimensions) <= roomForTile(budget))
        return rows;
    const std::size_t room = std::min(budget / 2, maxStreamedTile);
    const std::size_t panels = std::max<std::size_t>(1, room / tileBytes(panelRows, dimensions));
    return static_cast<int>(std::min<std::size_t>(rows, panels * panelRows));
}

std::size_t roomForBytes(int rows, int dimensions, std::size_t budget) {
    const std::size_t room = packedBytes<Bytes>(rows, dimensions) +
                             roundUp<std::size_t>(rows, panelRows) * sizeof(int) +
                             (dimensions + 1) * sizeof(float);
    const bool useful =
        rows > byteSelectivity && slicesOf<Halves>(dimensions) > 1 && dimensions <= maxByteFeatures;
    return useful && tileBytes(rows, dimensions) + room <= roomForTile(budget) ? room : 0;
}

Plan::Plan(const Problem& problem, std::size_t budget)
    : Problem(problem), span(queries), workPerWait(1.5e9 * multiprocessors) {
    if (params.path != Path::Single)
        shapeBatch();
    else if (siftingPays(budget))
        shapeSifting();
    else
        shapeSingle();
    while (layout().bytes > budget && shrink()) {
    }
}

/// Halves are fewer bytes to read, but take two more launches, in which one block measures k rows. Several
/// queries do better to share their reads of the floats in the cache.
bool Plan::siftingPays(std::size_t budget) const {
    const double saved =
        4.0 * tileRows * (dimensions - 3) - static_cast<double>(packedBytes<Halves>(tileRows, dimensions));
    const int panels = tileRows / panelRows;
    return queries == 1 && !streams && saved > multiprocessors * (3e5 + 12.0 * params.k * dimensions) &&
           panels >= multiprocessors / 2 && std::min(panels, 8 * multiprocessors) >= 2 * params.k &&
           tileRows * sizeof(float) + packedBytes<Halves>(1, dimensions) < budget / 2;
}

void Plan::shapeSifting() {
    chunk = 1;
    block = blockShape(siftThreads, dimensions, params.k, std::countr_zero(unsigned{siftThreads}));
    const int panels = tileRows / panelRows;
    scoringBlocks = std::min(panels, std::max(4 * multiprocessors, 2 * params.k));
    blocksPerQuery = std::min(panels, 2 * multiprocessors);
}

void Plan::shapeSingle() {
    chunk = clampToInt(workPerWait / workOfScan(1, tileRows), 1, std::min(queries, maxSingleQueries));
    block = blockShape(256, dimensions, params.k);
    // With too few rows to occupy the device, more threads share each.
    int rows = block.rows;
    int shift = block.groupShift;
    while (std::int64_t{chunk} * tileRows < std::int64_t{rows} * multiprocessors &&
           1 << shift < std::min(groupsOf(dimensions), maxBlockThreads)) {
        ++shift;
        rows /= 2;
    }
    block = blockShape(std::max(block.threads, 1 << shift), dimensions, params.k);
    block.rows = rows;
    block.groupShift = shift;
    const int resident = multiprocessors * (1024 / block.threads);
    blocksPerQuery = std::clamp(resident / chunk, 1, (tileRows - 1) / rows + 1);
}

void Plan::shapeBatch() {
    const int k = params.k;
    chunk = evenPart(queries,
                     clampToInt(workPerWait / workOfScan(1, std::max(2 * k, panelRows)), panelRows, 1 << 15));
    // A stage costs its launches, and k * (growth - 1) candidates for each query.
    const double perGrowth = 1.0 * std::max(chunk, 256) * k * std::max(dimensions, 64);
    growth = clampToInt(2.5 + 2e7 / perGrowth, 2, 16);
    // Only the exact filter needs all the time that workOfStage() allows, so a stage may take two waits.
    const double byTime = 2 * workPerWait / chunk / std::max(dimensions, 128);
    const double byMemory = 128.0 * mebibyte / sizeof(int) * listShare / chunk;
    longestStage = roundUp(clampToInt(std::min(byTime, byMemory), 1, std::min(tileRows, 1 << 20)), panelRows);

    const int forK = k <= 32 ? (dimensions <= 32 ? 32 : 64) : k <= 256 ? 128 : 256;
    const int toFill = static_cast<int>(std::bit_floor(multiprocessors * 1024U / chunk));
    block = blockShape(std::clamp(toFill, forK, maxBlockThreads), dimensions, k);
}

bool Plan::shrink() {
    const Layout now = layout();
    const bool chunkDominates = now.bytes - now.halves > now.halves || span == 1;
    if (chunkDominates && chunk > panelRows)
        chunk = divUp(chunk, 2);
    else if (chunkDominates && longestStage > panelRows * listShare)
        longestStage = roundUp(longestStage / 2, panelRows);
    else if (chunkDominates && blocksPerQuery > 1)
        blocksPerQuery /= 2;
    else if (span > 1)
        span -= span / 2;
    else
        return false;
    chunk = std::min(chunk, span);
    return true;
}

Stage Plan::firstStage(int rows) const {
    const int end = roundUp(params.k, panelRows);
    return {0, rows <= 2 * end ? rows : end};
}

Stage Plan::stageAfter(const Stage& stage, int rows) const {
    const int length = clampToInt((growth - 1.0) * stage.end, 0, std::min(longestStage, rows - stage.end));
    return {stage.end,
            stage.end + length,
            capacityFor(length),
            hasBytes && bytesMayPay(stage.end, length),
            byteShareAfter(stage.end),
            stage.number + 1};
}

bool Plan::triesBytes() const {
    return hasBytes && (params.path == Path::Single ? filters() : bytesMayPay(tileRows, longestStage));
}

/// A short stage does not repay the launches of its trial.
bool Plan::bytesMayPay(int visited, int stageRows) const {
    return visited >= byteSelectivity * params.k && stageRows >= 4 * trialRows &&
           1.0 * roundUp(chunk, panelRows) * stageRows * dimensions >= 2e7 * multiprocessors;
}

/// Each candidate beyond those of halves must be listed, which costs as much as 512 features, and fetched. A
/// fetched feature takes about as long as multiplying 300 bytes.
float Plan::byteShareAfter(int visited) const {
    const int saved = (slicesOf<Halves>(dimensions) - slicesOf<Bytes>(dimensions)) * sliceBytes;
    return static_cast<float>(1.0 * params.k / visited + saved / (300.0 * (dimensions + 512)));
}

std::array<Stage, 2> Plan::partsForBytes(const Stage& stage) {
    Stage trial = stage;
    Stage rest = stage;
    trial.end = rest.begin = std::min(stage.end, stage.begin + trialRows);
    // A query whose list would overflow later ends the trial.
    trial.capacity = std::min(stage.capacity, trialRows / listShare / 2);
    return {trial, rest};
}

/// Runs are short enough to keep the references that they share in the L2 cache. More of them may fill the
/// last wave of blocks better, but each must repay its start.
int Plan::runsOf(const Stage& stage, int count, int slices) const {
    constexpr int longestRun = 64;
    constexpr int startInSlices = 8;
    const int across = divUp(count, panelRows);
    const int panels = divUp(stage.end - stage.begin, panelRows);
    const int wave = 2 * multiprocessors;
    const auto runsIn = [&](int waves) { return std::clamp(waves * wave / across, 1, panels); };
    const auto timeOf = [&](int runs) {
        return divUp(across * runs, wave) * (1.0 * divUp(panels, runs) * slices + startInSlices);
    };
    const int fewestWaves = divUp(across * panels, wave * longestRun);
    return std::ranges::min({runsIn(fewestWaves), runsIn(fewestWaves + 1), runsIn(fewestWaves + 2)}, {},
                            timeOf);
}

int Plan::capacityFor(int stageRows) const {
    return std::min(stageRows, std::max(512, 3 * params.k * (growth - 1)) + stageRows / listShare);
}

double Plan::workOfScan(int count, int rows) const {
    return static_cast<double>(gatherCost) * count * rows * std::max(dimensions, 32);
}

double Plan::workOfStage(int count, const Stage& stage) const {
    return workOfScan(count, params.k * growth) + workOfScan(count, stage.end - stage.begin) / gatherCost;
}

Layout Plan::layout() const {
    Layout layout;
    const auto take = [&](std::size_t count, std::size_t size) {
        const std::size_t begin = layout.bytes;
        layout.bytes += roundUp<std::size_t>(count * size, 256);
        return begin;
    };
    layout.queries = take(span, dimensions * sizeof(float));
    layout.best = take(span, params.k * sizeof(Key));
    layout.incoming = take(merges ? span : 0, params.k * sizeof(Key));
    layout.answer = take(span == queries ? answerWords(span, params.k) : 0, sizeof(int));
    layout.halves = take(filters() ? packedBytes<Halves>(chunk, dimensions) : 0, 1);
    layout.terms = take(roundUp(chunk, panelRows), sizeof(float));
    layout.states = take(chunk, sizeof(QueryState));
    layout.hard = take(chunk + 1, sizeof(int));
    layout.lists = take(chunk, params.path != Path::Single
                                   ? listLength() * sizeof(int)
                                   : std::max(blocksPerQuery * params.k, scoringBlocks) * sizeof(Key));
    layout.scores = take(scoringBlocks > 0 ? roundUp(tileRows, panelRows) : 0, sizeof(float));
    const int byteQueries = triesBytes() ? roundUp(chunk, panelRows) : 0;
    layout.byteRows = take(packedBytes<Bytes>(byteQueries, dimensions), 1);
    layout.byteTerms = take(byteQueries, sizeof(int));
    layout.tooCoarse = take(byteQueries / panelRows, sizeof(int));
    return layout;
}

} // namespace framerace::knn::gpu
