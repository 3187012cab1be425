#pragma once

// Results as lines of text. Boxes are in the coordinates of the whole frame.

#include "engine/core/runner.h"

namespace framerace {

/// One line, without its end.
std::string toJsonLine(const Result& result);

/// The header for results of this one's kind.
std::string csvHeader(const Result& result);
/// One row for a mask, or one for each box; a frame without boxes gets a row whose box fields are empty.
std::string toCsvRows(const Result& result);

/// The boxes of a result, moved from the region's coordinates to the frame's. None for a mask.
Detections boxesInFrame(const Result& result);

} // namespace framerace
