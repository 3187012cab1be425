#include "engine/live/live_steadier.h"

namespace framerace {

void LiveSteadier::Side::apply(const Job& now, Result& result, bool again) {
    if (std::exchange(job, now) != now)
        before = after = Steadier(now.steadying);
    if (again)
        after = before;
    else
        before = after;
    after.apply(result);
}

bool LiveSteadier::apply(const FrameTask& task, Scene& scene) {
    const std::scoped_lock lock(m_mutex);
    if (task.stop.stop_requested() || task.frameSerial < m_frameSerial)
        return false;
    const bool again = std::exchange(m_frameSerial, task.frameSerial) == task.frameSerial;
    m_own.apply(task.setup->job, scene.result, again);
    if (task.setup->comparison && scene.comparison)
        m_other.apply(*task.setup->comparison, *scene.comparison, again);
    return true;
}

} // namespace framerace
