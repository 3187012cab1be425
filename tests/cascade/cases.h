#pragma once

// The cases to which every target is held.

#include "kernels/cascade/cascade.h"
#include "tests/support/support.h"

namespace framerace::test {

using Found = std::vector<Detection>;

struct CascadeCase {
    std::string name;
    std::vector<Cascade> cascades;
    Image picture;
    Box region; ///< The part of the picture that is scanned, so that rows are apart and unaligned.
    cascade::Params params;
    std::string xml;   ///< Of the only cascade, if OpenCV can run the case.
    int expected = -1; ///< The number of boxes, if it is known.

    ImageView view() const { return picture.view().crop(region); }
    Found run(cascade::Detector& detector) const { return detector.run(view(), cascades, params); }
};

Cascade stockCascade(const std::string& name);
/// The paths of the stock files.
std::vector<std::string> stockFiles();
/// The paths of the cascades among the test data that OpenCV loads.
std::vector<std::string> sharedFiles();

/// The sample portrait, in BGR.
Image portrait();

/// Random and cut-down cascades on random crops, with random factors and size limits.
std::vector<CascadeCase> permissiveCases(int count);
/// One window, with thresholds of nodes and stages exactly on their values.
std::vector<CascadeCase> borderlineCases();
/// The options that OpenCV lacks, several cascades at once, and stage trees.
std::vector<CascadeCase> optionCases(int count);
/// Windows too large for shared memory and for 32-bit squares, tiny images, very many scales.
std::vector<CascadeCase> extremeCases();

/// A few tiles for each kind of cascade and each option that has code of its own on a GPU.
std::vector<CascadeCase> smallCases();

/// cv::CascadeClassifier's boxes with their neighbours and scores, sorted like ours.
Found detectWithOpenCv(const std::string& path, const ImageView& image, const cascade::Params& params);
Found detectWithOpenCv(const CascadeCase& test);

/// Empty if they are equal.
std::string differenceOf(const Found& actual, const Found& expected);

/// Stops a scan of many seconds soon after it began; returns whether that threw Cancelled.
bool isCancelledMidway(cascade::Detector& detector);

} // namespace framerace::test

#define COMPARE_FOUND(name, actual, expected)                                                                \
    do {                                                                                                     \
        const std::string difference = framerace::test::differenceOf(actual, expected);                      \
        QVERIFY2(difference.empty(), std::string(name).append(": ").append(difference).c_str());             \
    } while (false)
