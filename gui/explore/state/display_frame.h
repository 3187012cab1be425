#pragma once

#include "engine/live/live_session.h"

#include <QString>

namespace framerace::ui {

/// One frame for the viewer, with all that is drawn on it.
struct DisplayFrame {
    Frame frame;
    std::shared_ptr<const Scene> scene; ///< Null if the set-up cannot run.
    std::string input;                  ///< These three are the job's.
    AlgorithmPtr algorithm;
    Params params;
    QString ownName; ///< The sides of a comparison.
    QString otherName;
    std::int64_t serial = 0; ///< Counts the frames of streams that were processed, shown or not.
    bool streamed = false;   ///< Fresh from a playing source, as opposed to run again.
    Framing framing;         ///< The job's.

    /// True if nothing but a detector's result is drawn on the picture.
    bool showsOnlyBoxes() const {
        return scene && std::holds_alternative<Detections>(scene->result.output) &&
               !(scene->inspection && (scene->inspection->map || scene->inspection->boxes));
    }
};

using DisplayFramePtr = std::shared_ptr<const DisplayFrame>;

} // namespace framerace::ui
