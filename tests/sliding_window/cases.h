#pragma once

// The cases to which every back end of the sliding window is held.

#include "kernels/window/window.h"
#include "tests/cascade/cases.h"

namespace framerace::test {

struct WindowCase {
    std::string name;
    Cascade cascade;
    Image picture;
    Box region; ///< The part of the picture that is scanned, so that rows are apart and unaligned.
    window::Params params;

    ImageView view() const { return picture.view().crop(region); }
    Found run(window::Detector& detector) const { return detector.run(view(), cascade, params); }
};

constexpr double everyWindow = -1e9;

Cascade stockFaces();

/// Random and stock ensembles with random options. Most return every window's score, which overflows the
/// buffers too.
std::vector<WindowCase> randomWindowCases(int count);
/// Tables too large for the chip, tiny images, flat ones, and thresholds that decide everything.
std::vector<WindowCase> extremeWindowCases();
/// An image whose sum needs more than 32 bits, up to the largest boxes.
WindowCase wrappingWindowCase();

/// Empty if `detector` gives the reference's result in every case.
std::string firstDifference(window::Detector& detector, const std::vector<WindowCase>& cases);

/// Stops a scan of many seconds soon after it began; returns whether that threw Cancelled.
bool isCancelledMidway(window::Detector& detector);

} // namespace framerace::test
