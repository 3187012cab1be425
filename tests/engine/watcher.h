#pragma once

#include "engine/live/live_session.h"

#include <thread>

namespace framerace::test {

/// Takes a LiveSession's updates as the window does, and keeps what arrived.
struct Watcher {
    LiveSession& session;
    LiveUpdate last;
    std::shared_ptr<const Scene> scene;
    std::vector<TimedRun> timedRuns;
    std::vector<std::int64_t> shown;

    /// False only if `condition` has not come true after far longer than it could need.
    bool until(const std::function<bool()>& condition) {
        using namespace std::chrono_literals;
        for (const auto deadline = Clock::now() + 60s; Clock::now() < deadline;
             std::this_thread::sleep_for(1ms)) {
            last = session.take();
            timedRuns.insert(timedRuns.end(), last.timedRuns.begin(), last.timedRuns.end());
            if (last.scene) {
                scene = last.scene;
                shown.push_back(scene->result.input.frame.index);
            }
            if (condition())
                return true;
        }
        return false;
    }

    bool untilFrame(std::int64_t index) {
        return until([&] { return last.scene && shown.back() == index; });
    }

    bool untilJob(std::uint64_t id) {
        return until([&] { return scene && scene->result.jobId == id; });
    }
};

} // namespace framerace::test
