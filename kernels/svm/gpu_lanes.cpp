#include "kernels/svm/gpu_lanes.h"

#include "kernels/core/error.h"

#include <numeric>
#include <utility>

namespace framerace::svm {

namespace {

/// Bounds a round, for cancelling. The other lanes wait until some of these are solved.
constexpr std::size_t lanesPerMultiprocessorAndRound = 24;
constexpr std::size_t leastRowsPerBatch = 1 << 22;
constexpr std::size_t mostRowsPerBatch = 1 << 26;
constexpr std::size_t scratchPerBatch = 1 << 28;
constexpr std::size_t scratchPerLargePair = std::size_t{workingSetSize} * workingSetSize;
/// Where double is slower than float by no more than this, as on an H100, it beats fixed point.
constexpr int slowdownOfFastDouble = 4;

} // namespace

std::vector<int> pairsBySize(const Task& task) {
    std::vector<int> bySize(task.pairs().size());
    std::iota(bySize.begin(), bySize.end(), 0);
    std::ranges::stable_sort(bySize, std::greater(), [&](int pair) { return task.pairs()[pair].size; });
    return bySize;
}

void LaneSolver::guarded(const std::function<void()>& body) {
    try {
        body();
    } catch (...) {
        cudaStreamSynchronize(m_stream.get());
        throw;
    }
}

void LaneSolver::load(const Task& task, const std::vector<double>& centre,
                      const MatrixView<double>& queries) {
    const MatrixView<double> rows = task.rows().full();
    const int count = rows.rows + queries.rows;
    m_squaredNorms.reserve(count);
    double* to = reserved(m_rows, rows.size() + queries.size());
    constexpr std::size_t valuesPerCopy = 16 << 20;
    for (const MatrixView<double>& from : {rows, queries}) {
        for (std::size_t first = 0; first < from.size(); first += valuesPerCopy) {
            throwIfStopped(task.stop());
            cuda::copyAsync(to + first, from.data + first, std::min(valuesPerCopy, from.size() - first),
                            m_stream);
        }
        to += from.size();
    }
    m_hostOrder = task.order();
    m_hostOrder.resize(count);
    std::iota(m_hostOrder.begin() + rows.rows, m_hostOrder.end(), rows.rows);

    const Kernel& kernel = task.params().kernel;
    const Content content = queries.rows == 0                ? Content::KernelValues
                            : kernel.type == KernelType::Rbf ? Content::Distances
                                                             : Content::Products;
    m_work = {.space = {content == Content::KernelValues ? kernel : plainProducts,
                        uploadTo(m_centre, centre.data(), centre.size(), m_stream), rows.columns},
              .rows = {m_rows.data(), m_squaredNorms.data(), count, rows.columns},
              .order = uploadTo(m_order, m_hostOrder.data(), m_hostOrder.size(), m_stream),
              .tolerance = task.params().tolerance,
              .trainingRows = rows.rows,
              .content = content};
    m_work.integers = integerRows(task, centre, queries);
    measureRows(m_work, m_stream.get());
}

IntegerRows LaneSolver::integerRows(const Task& task, const std::vector<double>& centre,
                                    const MatrixView<double>& queries) {
    const int columns = m_work.rows.columns;
    if (columns == 0 || m_slowdown <= slowdownOfFastDouble)
        return {};
    RowNorms norms = normsOf(task.rows().full(), centre, task.stop());
    norms.longest = std::max(norms.longest, normsOf(queries, centre, task.stop()).longest);
    const std::optional<FixedPointKernel> kernel = fixedPointKernel(m_work.space.kernel, columns, norms);
    if (!kernel)
        return {};
    const std::size_t count = m_work.rows.rows;
    const int pitch = roundUp(columns, integersPerLoad);
    try {
        return {*kernel, reserved(m_integers, count * pitch), reserved(m_integerNorms, count), pitch};
    } catch (const UnavailableError&) {
        return {}; // Double needs no second copy of the rows.
    }
}

bool LaneSolver::fillSharedMatrix(const Task& task) {
    std::size_t budget = task.params().cacheBytes / sizeof(float);
    if (budget == 0) {
        const std::size_t free = std::min(cuda::freeMemory(m_device), cuda::memoryUnderLimit());
        budget = (free / sizeof(float) / m_sharers + m_matrix.capacity() + m_scratch.capacity() +
                  2 * m_state.capacity()) /
                 2;
    }
    m_work.pitch = roundUp(m_work.rows.rows, 32);
    const std::size_t values = m_work.pitch * m_work.trainingRows;
    const bool hasLargePair = std::ranges::max(task.pairs(), {}, &Pair::size).size > workingSetSize;
    m_rowLimit = leastRowsPerBatch;
    if (values + (hasLargePair ? scratchPerLargePair : 0) > budget) {
        m_matrix = {};
        m_scratchLimit = std::min(budget, scratchPerBatch);
        return false;
    }
    try {
        m_matrix.reserve(values);
    } catch (const UnavailableError&) {
        m_scratchLimit = 0; // Memory is tighter than it looked: one pair at a time.
        return false;
    }
    m_scratchLimit = std::min(budget - values, scratchPerBatch);
    if (m_work.content != Content::KernelValues) // A row's state is four floats, in half of the budget.
        m_rowLimit = std::min(budget / 8, mostRowsPerBatch);
    m_work.matrix = m_matrix.data();
    const int tiles = divUp(m_work.rows.rows, fineTile);
    inSlices(task.stop(), static_cast<long long>(tiles) * divUp(m_work.trainingRows, fineTile), fineTile,
             [&](Blocks blocks) { fillMatrix(m_work, tiles, blocks, m_stream.get()); });
    return true;
}

void LaneSolver::inSlices(const std::stop_token& stop, long long blocks, double depth,
                          const std::function<void(Blocks)>& launch) {
    const double perBlock = workPerValue(m_work.space.columns) * fineTile * depth;
    const int least = cuda::device(m_device).multiprocessors;
    const auto most = static_cast<long long>(std::clamp<double>(m_slice / perBlock, least, 1 << 30));
    for (long long first = 0; first < blocks; first += most) {
        if (first > 0)
            m_stream.synchronize();
        throwIfStopped(stop);
        launch(Blocks{first, static_cast<int>(std::min(most, blocks - first))});
    }
}

Lane LaneSolver::laneOf(const Task& task, const Pair& pair) {
    return {.firstStart = task.start(pair.first),
            .secondStart = task.start(pair.second),
            .positives = pair.positives,
            .size = pair.size,
            .firstCost = pair.firstCost,
            .secondCost = pair.secondCost};
}

std::vector<Lane> LaneSolver::open(std::size_t count, const std::function<Lane(std::size_t)>& wanted) {
    std::vector<Lane> lanes;
    std::size_t rows = 0;
    std::size_t scratch = 0;
    std::size_t large = 0;
    while (lanes.size() < count) {
        Lane lane = wanted(lanes.size());
        const bool direct = lane.whole() && m_work.matrix != nullptr;
        const std::size_t values = direct ? 0 : lane.setSize() * lane.setSize();
        if (!lanes.empty() &&
            (rows + lane.size > m_rowLimit || (!direct && scratch + values > m_scratchLimit)))
            break;
        lane.slot = static_cast<int>(lanes.size());
        lane.state = rows;
        lane.scratch = direct ? -1 : static_cast<std::ptrdiff_t>(scratch);
        lanes.push_back(lane);
        rows += lane.size;
        scratch += values;
        large += lane.whole() ? 0 : 1;
    }
    m_work.scratch = reserved(m_scratch, scratch);
    m_work.beta = reserved(m_state, 2 * rows);
    m_work.residuals = m_work.beta + rows;
    m_work.members = reserved(m_members, large * workingSetSize);
    m_work.changes = reserved(m_changes, large * workingSetSize);
    m_work.changeCounts = reserved(m_changeCounts, large);
    m_work.results = reserved(m_results, lanes.size());
    return lanes;
}

std::vector<long long> LaneSolver::solve(const std::vector<Lane>& lanes, const std::stop_token& stop,
                                         const RoundReport& report) {
    const std::size_t most = lanesPerMultiprocessorAndRound * cuda::device(m_device).multiprocessors;
    m_work.lanes = uploadTo(m_lanes, lanes.data(), lanes.size(), m_stream);
    startLanes(m_work, static_cast<int>(lanes.size()), m_stream.get());

    std::vector<long long> iterations(lanes.size());
    std::vector<Lane> active;
    for (auto waiting = lanes.begin(); waiting != lanes.end() || !active.empty();) {
        const bool isFirst = waiting == lanes.begin();
        const std::size_t admitted = std::min<std::size_t>(most - active.size(), lanes.end() - waiting);
        active.insert(active.end(), waiting, waiting + admitted);
        waiting += admitted;
        if (!isFirst)
            uploadTo(m_lanes, active.data(), active.size(), m_stream);
        const auto isSolved = [&](const Lane& lane) {
            const RoundResult result = m_results.data()[lane.slot];
            iterations[lane.slot] += result.iterations;
            const bool last = result.iterations == 0 || iterations[lane.slot] >= iterationLimit(lane.size);
            report(lane, result.gap, last);
            return last;
        };
        do
            runRound(stop, active);
        while (std::erase_if(active, isSolved) == 0);
    }
    return iterations;
}

void LaneSolver::runRound(const std::stop_token& stop, std::span<const Lane> lanes) {
    throwIfStopped(stop);
    const long long large = std::ranges::count(lanes, false, &Lane::whole);
    const long long withScratch =
        std::ranges::count_if(lanes, [](const Lane& lane) { return lane.scratch >= 0; });
    const int setTiles = divUp(lanes.front().setSize(), fineTile);
    const int pairTiles = divUp(lanes.front().size, fineTile);
    const bool computes = m_work.matrix == nullptr;
    cudaStream_t stream = m_stream.get();

    if (large > 0)
        selectWorkingSets(m_work, static_cast<int>(large), stream);
    inSlices(stop, withScratch * setTiles * setTiles, computes ? fineTile : 1,
             [&](Blocks blocks) { fillScratch(m_work, setTiles, blocks, stream); });
    optimise(m_work, static_cast<int>(lanes.size()), stream);
    inSlices(stop, large * pairTiles, computes ? workingSetSize : 1,
             [&](Blocks blocks) { updateResiduals(m_work, pairTiles, blocks, stream); });
    m_stream.synchronize();
}

} // namespace framerace::svm
