#include "engine/run/lanes.h"

#include "kernels/core/thread_pool.h"
#include "kernels/cuda/devices.h"

#include <algorithm>

namespace framerace {

namespace {

constexpr int mostLanes = 4;
constexpr int fewestGpuLanes = 2;
/// Generous for the hungriest back ends, which keep integral images of a whole pyramid.
constexpr std::size_t laneBytesPerPixel = 128;

} // namespace

std::size_t pixelsOf(const Frame& frame, const Job& job) {
    return std::max<std::int64_t>(
        {1, frame.picture().size().area(), job.framing.size.value_or(Size()).area()});
}

int threadsOf(const Job& job) {
    return job.resources.threads > 0 ? std::min(job.resources.threads, availableThreads())
                                     : availableThreads();
}

Lanes::Lanes(const Job& job)
    : m_job(job), m_kind(job.algorithm->backend(job.backend).kind), m_hostBytes(memoryForStage()) {
    for (int rank = 0; rank < perDevice(false); ++rank) {
        if (m_kind != BackendKind::Gpu) {
            m_lanes.push_back({job, rank});
            continue;
        }
        for (const int gpu : job.resources.gpus) {
            m_lanes.push_back({job, rank});
            m_lanes.back().job.resources.gpus = {gpu};
        }
    }
    for (Lane& lane : m_lanes)
        m_free.push_back(&lane);
}

int Lanes::perDevice(bool camera) const {
    // A host computes one frame at a time on each device. The other lanes keep the link busy.
    if (m_job.host)
        return camera ? fewestGpuLanes : 2 * mostLanes;
    if (hostOf(m_job) != nullptr)
        return fewestGpuLanes;
    if (m_kind == BackendKind::Gpu)
        return camera ? fewestGpuLanes : mostLanes;
    // Each lane may use every core. A limit on the threads holds only if there is a single lane.
    if (m_kind == BackendKind::Cpu && !camera && m_job.resources.threads == 0)
        return std::clamp(availableThreads() / 4, 1, mostLanes);
    return 1;
}

int Lanes::count(bool camera) const {
    return perDevice(camera) *
           (m_kind == BackendKind::Gpu ? static_cast<int>(m_job.resources.gpus.size()) : 1);
}

bool Lanes::suits(const Lane& lane, const Frame& frame, bool camera) const {
    if (lane.rank >= perDevice(camera))
        return false;
    if (hostOf(m_job) != nullptr)
        return true;
    const std::size_t needed = (lane.rank + 1) * laneBytesPerPixel * pixelsOf(frame, m_job);
    if (m_kind != BackendKind::Gpu)
        return lane.rank == 0 || needed <= m_hostBytes;
    const int gpu = lane.job.resources.gpus.front();
    const int home = frame.picture().gpu();
    if (home != gpu && std::ranges::count(m_job.resources.gpus, home) > 0)
        return false;
    return lane.rank < fewestGpuLanes || needed <= cuda::device(gpu).memoryBytes / 2;
}

Lane* Lanes::take(const Frame& frame, bool camera, const std::stop_token& stop) {
    std::unique_lock lock(m_mutex);
    auto found = m_free.end();
    if (!m_returned.wait(lock, stop, [&] {
            found =
                std::ranges::find_if(m_free, [&](const Lane* lane) { return suits(*lane, frame, camera); });
            return found != m_free.end();
        }))
        return nullptr;
    Lane* lane = *found;
    m_free.erase(found);
    return lane;
}

void Lanes::giveBack(Lane* lane) {
    const std::scoped_lock lock(m_mutex);
    m_free.push_back(lane);
    m_returned.notify_all();
}

} // namespace framerace
