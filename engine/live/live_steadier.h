#pragma once

#include "engine/live/scene_maker.h"
#include "engine/run/steady.h"

#include <mutex>

namespace framerace {

/// Steadies the scenes of the live view, each side of a comparison by itself. Any lane may call it.
class LiveSteadier {
public:
    /// Another job starts afresh, so that a paused frame shows at once what a parameter does.
    /// Returns false for a scene that is outdated, or that another lane has overtaken.
    bool apply(const FrameTask& task, Scene& scene);

private:
    struct Side {
        Job job;
        Steadier before; ///< As it was before the latest frame, which may be run again.
        Steadier after;

        void apply(const Job& now, Result& result, bool again);
    };

    std::mutex m_mutex;
    std::uint64_t m_frameSerial = 0;
    Side m_own;
    Side m_other;
};

} // namespace framerace
