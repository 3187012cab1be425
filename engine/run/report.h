#pragma once

// Results as lines of text. Boxes are in the coordinates of the whole frame.

#include "engine/run/runner.h"

namespace framerace {

/// One line, without its end.
std::string toJsonLine(const Result& result);

/// The header for results of this one's kind.
std::string csvHeader(const Result& result);
/// One row for a mask, or one for each box; a frame without boxes gets a row whose box fields are empty.
std::string toCsvRows(const Result& result);

/// Moves boxes from the coordinates of the region to those of the frame.
Detections inFrame(Detections found, const Box& region);

} // namespace framerace
