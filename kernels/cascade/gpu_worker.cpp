#include "kernels/cascade/gpu_worker.h"

namespace framerace::cascade {

namespace {

constexpr std::size_t initialHits = 1 << 13;

GpuSize sizeOf(int device) {
    return {static_cast<int>(cuda::device(device).sharedBytesPerBlock), cuda::device(device).multiprocessors};
}

} // namespace

GpuWorker::GpuWorker(int device) : m_device(device) {
    allowSharedMemory(sizeOf(device).sharedBytes);
}

template <typename T>
void GpuWorker::upload(cuda::DeviceBuffer<T>& buffer, const std::vector<T>& values) {
    buffer.reserve(values.size());
    cuda::copyAsync(buffer.data(), values.data(), values.size(), m_stream);
}

GpuCode GpuWorker::upload(cuda::DeviceBuffer<uint4>& buffer, const GpuProgram& source) {
    const Program& program = source.program;
    const auto wordsOf = [](const auto& values) {
        return divUp(std::span(values).size_bytes(), sizeof(uint4));
    };
    buffer.reserve(wordsOf(source.packing.stages) + wordsOf(program.splits) + wordsOf(program.roots) +
                   wordsOf(program.subsets) + wordsOf(source.packing.splits) +
                   wordsOf(source.packing.rounds));
    uint4* free = buffer.data();
    const auto append = [&]<typename T>(const std::vector<T>& values) {
        T* copy = reinterpret_cast<T*>(free);
        cuda::copyAsync(copy, values.data(), values.size(), m_stream);
        free += wordsOf(values);
        return copy;
    };
    GpuCode code = source.code();
    code.rounds =
        append(source.packing.rounds); // First, so that each of their rows is one line of the cache.
    code.stages = append(source.packing.stages);
    code.program.stages = nullptr;
    code.program.splits = append(program.splits);
    code.program.roots = append(program.roots);
    code.program.subsets = append(program.subsets);
    code.splits = append(source.packing.splits);
    return code;
}

void GpuWorker::setPlan(const Plan& plan, const std::vector<int>& owners, int worker) {
    m_plan = &plan;
    m_schedule = makeSchedule(plan, owners, worker, sizeOf(m_device), std::move(m_schedule.programs));
    if (!hasWork())
        return;

    m_programs.resize(m_schedule.programs.size());
    std::vector<GpuCode> codes;
    codes.reserve(m_programs.size());
    for (std::size_t index = 0; index < m_programs.size(); ++index)
        codes.push_back(upload(m_programs[index], m_schedule.programs[index]));
    for (std::size_t index = 0; index < m_schedule.sweeps.size(); ++index)
        m_schedule.sweeps[index].code = codes[m_schedule.programOfSweep[index]];
    upload(m_sweeps, m_schedule.sweeps);
    upload(m_firstBlockOfSweep, m_schedule.firstBlockOfSweep);
    upload(m_levels, m_schedule.levels);
    upload(m_firstBlockOfLevel, m_schedule.firstBlockOfLevel);
    upload(m_taps, plan.taps);

    const std::size_t entries = primitives::integralEntries(plan.image);
    m_atlas.reserve(m_schedule.atlasBytes);
    m_marks.reserve(m_schedule.markWords);
    m_histogram.reserve(primitives::grayLevels);
    m_sums.reserve(m_schedule.needsTilted ? 2 * entries : m_schedule.needsSums ? entries : 0);
    m_squares.reserve(m_schedule.needsSquares ? entries : 0);
    if (m_schedule.needsSums || plan.params.cannyPruning)
        m_integral.reserve(plan.image);
    if (plan.params.cannyPruning) {
        m_edges.reserve(plan.image, m_device, m_stream);
        m_edgeSums.reserve(entries);
    }
    if (m_schedule.findsClusters) {
        m_boxes.reserve(maxClusteredHits);
        m_clusters.reserve(maxClusteredHits);
        m_reportedClusters.reserve(maxClusteredHits / 2);
        m_parents.reserve(maxClusteredHits + 1);
    }
    m_state.reserve(1);
    m_reportedCounts.reserve(1);
    m_one.reserve(1);
    *m_one.data() = 1;
    wait();
    // The next plan may need the others again.
    std::erase_if(m_schedule.programs, [](const GpuProgram& program) { return !program.source.onChip; });
}

void GpuWorker::setImage(const ImageView& image) {
    m_image = image;
    m_uploaded.reserve(image.rowBytes() * image.height);
    const bool converts = image.channels > 1 || m_plan->params.equalize;
    m_converted.reserve(converts ? image.size().area() : 0);
    m_gray = {converts ? m_converted.data() : m_uploaded.data(), image.width, image.height, 1,
              static_cast<std::size_t>(image.width)};
    reserveHits(std::max(initialHits, m_hitCapacity));
}

void GpuWorker::reserveHits(std::size_t count) {
    m_hitCapacity = 0; // In case an allocation fails.
    m_hits.reserve(count);
    m_reportedHits.reserve(count);
    m_hitCapacity = count;
}

void GpuWorker::upload() {
    cuda::uploadAsync(m_uploaded.data(), m_image, m_stream);
}

void GpuWorker::begin() {
    const ImageView uploaded{m_uploaded.data(), m_image.width, m_image.height, m_image.channels,
                             m_image.rowBytes()};
    if (uploaded.channels > 1)
        primitives::enqueueGray(uploaded, m_converted.data(), m_gray.stride, m_stream.get());
    if (m_plan->params.equalize)
        primitives::enqueueEqualize(uploaded.channels > 1 ? m_gray : uploaded, m_converted.data(),
                                    m_gray.stride, m_histogram.data(), m_stream.get());
    if (m_plan->params.cannyPruning)
        m_integral.enqueueSums(m_edges.enqueue(m_gray, m_stream), m_edgeSums.data(),
                               primitives::integralPitch(m_gray.width), m_stream.get());
    if (m_plan->scalesFeatures())
        makeWholeTables(m_gray);
}

void GpuWorker::makeWholeTables(const ImageView& gray) {
    const std::size_t pitch = primitives::integralPitch(m_gray.width);
    m_integral.enqueueSums(gray, m_sums.data(), pitch, m_stream.get());
    if (m_schedule.needsSquares)
        m_integral.enqueueSquares(gray, m_squares.data(), pitch, m_stream.get());
    if (m_schedule.needsTilted)
        primitives::GpuIntegral::enqueueTilted(m_sums.data(), gray.size(),
                                               m_sums.data() + primitives::integralEntries(m_gray.size()),
                                               pitch, m_stream.get());
}

void GpuWorker::scan(int batch) {
    const GpuBatch& launches = m_schedule.batches[batch];
    const ScanWork work{.sweeps = m_sweeps.data(),
                        .firstBlocks = m_firstBlockOfSweep.data(),
                        .atlas = m_atlas.data(),
                        .edges = {m_plan->params.cannyPruning ? m_edgeSums.data() : nullptr,
                                  primitives::integralPitch(m_gray.width), m_gray.size()},
                        .sums = m_sums.data(),
                        .squares = m_squares.data(),
                        .squareMask = m_plan->scalesFeatures() ? UINT64_MAX : UINT32_MAX,
                        .marks = m_marks.data(),
                        .state = m_state.data(),
                        .hits = m_hits.data(),
                        .hitCapacity = m_hitCapacity};
    if (launches.pyramid.count > 0)
        launchPyramid(
            {m_gray, m_taps.data(), m_levels.data(), m_firstBlockOfLevel.data(), m_atlas.data(), work.state},
            launches.pyramid, m_stream.get());
    else
        cuda::check(cudaMemsetAsync(work.state, 0, sizeof(ScanState), m_stream.get()), "starting a scan");
    for (const ScanLaunch& launch : launches.scans) {
        if (!launch.onChip && !m_plan->scalesFeatures()) {
            const GpuLevel& pixels = m_schedule.sweeps[launch.first].pixels;
            makeWholeTables({m_atlas.data() + pixels.offset, pixels.level.size.width,
                             pixels.level.size.height, 1, static_cast<std::size_t>(pixels.pitch)});
        }
        launchScan(work, launch, m_stream.get());
    }
    launchReport(work,
                 {.counts = m_reportedCounts.data(),
                  .hits = m_reportedHits.data(),
                  .clusters = m_reportedClusters.data(),
                  .parents = m_schedule.findsClusters ? m_parents.data() : nullptr,
                  .boxes = m_boxes.data(),
                  .sums = m_clusters.data()},
                 m_stream.get());
}

bool GpuWorker::isIdle() const {
    const cudaError_t status = cudaStreamQuery(m_stream.get());
    if (status != cudaErrorNotReady)
        cuda::check(status, "scanning windows");
    return status == cudaSuccess;
}

void GpuWorker::abandon() const {
    // A copy needs no multiprocessor, so it overtakes the kernel. It is repeated because a scan that has not
    // begun yet would clear the flag again.
    while (cudaStreamQuery(m_stream.get()) == cudaErrorNotReady && m_one.data() != nullptr) {
        cudaMemcpyAsync(&m_state.data()->cancelled, m_one.data(), sizeof(unsigned), cudaMemcpyHostToDevice,
                        m_interrupts.get());
        cudaStreamSynchronize(m_interrupts.get());
    }
    cudaStreamSynchronize(m_stream.get());
}

bool GpuWorker::takeFindings(Findings& found) {
    const ReportCounts counts = *m_reportedCounts.data();
    if (counts.hits > m_hitCapacity) {
        reserveHits(counts.hits + counts.hits / 2);
        return false;
    }
    std::copy_if(m_reportedHits.data(), m_reportedHits.data() + counts.hits, std::back_inserter(found.hits),
                 [](const Hit& hit) { return hit.sweep != skippedHit; });
    std::copy_n(m_reportedClusters.data(), counts.clusters, std::back_inserter(found.clusters));
    return true;
}

std::size_t GpuWorker::reportedBytes() const {
    const ReportCounts& counts = *m_reportedCounts.data();
    return sizeof(counts) + counts.hits * sizeof(Hit) + counts.clusters * sizeof(Cluster);
}

} // namespace framerace::cascade
