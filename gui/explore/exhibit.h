#pragma once

#include "engine/live/live_session.h"

#include <QString>

namespace framerace::ui {

/// One frame for the viewer, with all that is drawn on it.
struct Exhibit {
    Frame frame;
    std::shared_ptr<const Scene> scene; ///< Null if the set-up cannot run.
    std::string input;                  ///< Of the job.
    Params params;                      ///< Of the job.
    QString ownName;                    ///< The sides of a comparison.
    QString otherName;
    std::int64_t serial = 0; ///< Counts the frames of streams that were processed, shown or not.
    bool streamed = false;   ///< Fresh from a playing source, as opposed to run again.
};

using ExhibitPtr = std::shared_ptr<const Exhibit>;

} // namespace framerace::ui
