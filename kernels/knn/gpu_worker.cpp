#include "kernels/knn/gpu_worker.h"

#include "kernels/core/error.h"

namespace framerace::knn::gpu {

Worker::Worker(int device) : Worker(device, cuda::DeviceGuard(device)) {}

Worker::Worker(int device, const cuda::DeviceGuard&) : m_device(device) {
    configureFilter();
    m_tooCoarseToSift.reserve(1);
    m_tickets.reserve(maxSingleQueries);
    cuda::check(cudaMemsetAsync(m_tickets.data(), 0, maxSingleQueries * sizeof(unsigned), m_stream.get()),
                "clearing memory");
}

void Worker::release() {
    const cuda::DeviceGuard guard(m_device);
    m_tile = {};
    m_work = {};
    m_orders.clear();
}

void Worker::setReferences(MatrixView<float> share, int firstRow, int tileRows, const Scaling& scaling,
                           bool withBytes, const std::stop_token& stop) {
    const cuda::DeviceGuard guard(m_device);
    m_share = share;
    *m_tooCoarseToSift.data() = 0;
    m_firstRow = firstRow;
    m_tileRows = std::min(tileRows, share.rows);
    m_bound = Bound(halfArithmetic, share.columns, scaling.scale);
    m_orders.clear();
    for (int first = 0, rows = 0; first < share.rows; first += rows) {
        rows = std::min(m_tileRows, share.rows - first);
        m_orders.push_back(visitingOrder(share.slice(first, rows), stop));
    }
    m_tile.values.reserve(share.slice(0, m_tileRows).size());
    m_tile.halves.reserve(packedBytes<Halves>(m_tileRows, share.columns) / sizeof(uint4));
    m_tile.terms.reserve(roundUp<std::size_t>(m_tileRows, panelRows));
    m_tile.order.reserve(m_tileRows);
    m_tile.centre.reserve(share.columns);
    cuda::copyAsync(m_tile.centre.data(), scaling.centre.data(), scaling.centre.size(), m_stream);
    Scaling tight;
    if (withBytes) {
        tight = chooseTightScaling(share, largestByte);
        m_byteBound = ByteBound(share.columns, tight.scale);
        m_tile.bytes.reserve(packedBytes<Bytes>(m_tileRows, share.columns) / sizeof(uint4));
        m_tile.byteTerms.reserve(roundUp<std::size_t>(m_tileRows, panelRows));
        m_tile.byteCentre.reserve(share.columns);
        m_tile.worstByteError.reserve(1);
        cuda::copyAsync(m_tile.byteCentre.data(), tight.centre.data(), tight.centre.size(), m_stream);
    }
    if (!streams())
        load(0, true, stop);
    synchronize();
}

std::shared_ptr<std::uint8_t> Worker::keep(std::span<const int> values, bool onDevice) {
    const cuda::DeviceGuard guard(m_device);
    auto copy = (onDevice ? cuda::allocateDevice : cuda::allocatePinned)(values.size_bytes());
    cuda::copyAsync(reinterpret_cast<int*>(copy.get()), values.data(), values.size(), m_stream);
    return copy;
}

std::size_t Worker::streamedBytes() const {
    if (!streams())
        return 0;
    std::size_t bytes = m_share.size() * sizeof(float);
    if (m_plan.filters())
        for (const auto& order : m_orders)
            bytes += order.size() * sizeof(int);
    return bytes;
}

bool Worker::usesBytes() const {
    return m_plan.triesBytes() && (m_plan.params.path != Path::Single || *m_tooCoarseToSift.data() == 0);
}

Tile Worker::tileAt(int index) const {
    const int first = index * m_tileRows;
    return {.values = m_tile.values.data(),
            .firstRow = m_firstRow + first,
            .rows = std::min(m_tileRows, m_share.rows - first),
            .dimensions = m_share.columns,
            .order = m_tile.order.data(),
            .visits = static_cast<int>(m_orders[index].size()),
            .halves = {m_tile.halves.data(), m_tile.terms.data()},
            .centre = m_tile.centre.data(),
            .bound = m_bound,
            .bytes = {m_tile.bytes.data(), m_tile.byteTerms.data()},
            .byteCentre = m_tile.byteCentre.data(),
            .byteBound = m_byteBound,
            .worstByteError = m_tile.worstByteError.data()};
}

void Worker::copyInPieces(float* target, MatrixView<float> rows, const std::stop_token& stop) {
    constexpr std::size_t piece = 1 << 24; // Floats copied between two looks at the stop token.
    for (std::size_t done = 0; done < rows.size(); done += piece) {
        if (done > 0)
            synchronize();
        throwIfStopped(stop);
        cuda::copyAsync(target + done, rows.data + done, std::min(piece, rows.size() - done), m_stream);
    }
}

void Worker::load(int index, bool forFilter, const std::stop_token& stop) {
    const Tile tile = tileAt(index);
    synchronize();
    copyInPieces(m_tile.values.data(), m_share.slice(index * m_tileRows, tile.rows), stop);
    if (forFilter) {
        cuda::copyAsync(m_tile.order.data(), m_orders[index].data(), m_orders[index].size(), m_stream);
        packReferences(tile, m_stream.get());
    }
}

void Worker::prepare(const Plan& plan) {
    const cuda::DeviceGuard guard(m_device);
    m_plan = plan;
    m_layout = plan.layout();
    m_work.reserve(m_layout.bytes);
}

void Worker::upload(MatrixView<float> span, const std::stop_token& stop) {
    const cuda::DeviceGuard guard(m_device);
    m_queries = span.rows;
    copyInPieces(at<float>(m_layout.queries), span, stop);
}

Chunk Worker::chunkAt(int first, int count, bool fresh) const {
    return {.values = at<float>(m_layout.queries) + static_cast<std::size_t>(first) * m_plan.dimensions,
            .count = count,
            .k = m_plan.params.k,
            .best = at<Key>(m_layout.best) + static_cast<std::size_t>(first) * m_plan.params.k,
            .fresh = fresh,
            .halves = {at<uint4>(m_layout.halves), at<float>(m_layout.terms)},
            .bytes = {usesBytes() ? at<uint4>(m_layout.byteRows) : nullptr, at<int>(m_layout.byteTerms)},
            .tooCoarse = at<int>(m_layout.tooCoarse),
            .states = at<QueryState>(m_layout.states),
            .hard = at<int>(m_layout.hard),
            .lists = at<int>(m_layout.lists),
            .listLength = m_plan.listLength(),
            .scores = at<unsigned>(m_layout.scores)};
}

void Worker::search(const Answer& answer, const std::stop_token& stop) {
    const cuda::DeviceGuard guard(m_device);
    const bool single = m_plan.params.path == Path::Single;
    const int tiles = static_cast<int>(m_orders.size());
    m_queuedWork = 0;
    for (int index = 0; index < tiles; ++index) {
        if (streams())
            load(index, m_plan.filters(), stop);
        const Tile tile = tileAt(index);
        for (int first = 0, count = 0; first < m_queries; first += count) {
            count = std::min(m_plan.chunk, m_queries - first);
            const Chunk chunk = chunkAt(first, count, index == 0);
            const Answer part = index == tiles - 1 ? answer.from(first, chunk.k) : Answer{};
            if (single) {
                pace(m_plan.workOfScan(count, tile.rows), stop);
                scan(m_plan, tile, chunk, m_tickets.data(), m_tooCoarseToSift.data(), part, m_stream.get());
            } else {
                searchInStages(tile, chunk, part, stop);
            }
        }
    }
}

void Worker::searchInStages(const Tile& tile, const Chunk& chunk, const Answer& answer,
                            const std::stop_token& stop) {
    packQueries(tile, chunk, halfFilter, m_stream.get());
    if (usesBytes())
        packQueries(tile, chunk, byteFilter, m_stream.get());
    for (Stage stage = m_plan.firstStage(tile.visits); stage.begin < tile.visits;
         stage = m_plan.stageAfter(stage, tile.visits)) {
        pace(m_plan.workOfStage(chunk.count, stage), stop);
        if (stage.begin > 0)
            filter(m_plan, tile, chunk, stage, m_stream.get());
        refine(m_plan, tile, chunk, stage, stage.end == tile.visits ? answer : Answer{}, m_stream.get());
    }
}

/// Keeps the queue short enough for cancelling to be prompt. Call before enqueueing `work`.
void Worker::pace(double work, const std::stop_token& stop) {
    if (m_queuedWork > m_plan.workPerWait) {
        synchronize();
        m_queuedWork = 0;
    }
    throwIfStopped(stop);
    m_queuedWork += work;
}

void Worker::absorb(const Worker& other, const Answer& answer) {
    const cuda::DeviceGuard guard(m_device);
    const Chunk all = chunkAt(0, m_queries, false);
    Key* incoming = at<Key>(m_layout.incoming);
    cuda::copyAsync(incoming, other.at<Key>(m_layout.best), static_cast<std::size_t>(m_queries) * all.k,
                    m_stream);
    merge(m_plan, all, incoming, answer, m_stream.get());
}

void Worker::download(int* to, std::size_t words) {
    const cuda::DeviceGuard guard(m_device);
    cuda::copyAsync(to, answerMemory(), words, m_stream);
}

void Worker::synchronize() const {
    const cuda::DeviceGuard guard(m_device); // So that a failure names this GPU.
    m_stream.synchronize();
}

} // namespace framerace::knn::gpu
