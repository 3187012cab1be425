#pragma once

// Scores detections against true boxes, by the rules of COCO's evaluation at one overlap.

#include "engine/data/truth.h"

#include <span>

namespace framerace {

inline constexpr double defaultOverlap = 0.5;

/// The score, or the count of neighbours from a back end that gives no scores.
double rankOf(const Detection& found);

/// Intersection over union, from 0 to 1.
double overlapOf(const Area& a, const Area& b);
double overlapOf(const Box& a, const Box& b);

/// A ratio is 0 where there is nothing to divide by.
struct Tally {
    std::int64_t hits = 0;
    std::int64_t misses = 0;
    std::int64_t falseAlarms = 0;
    std::int64_t ignored = 0; ///< Detections on marked boxes, which count neither way.

    double precision() const;
    double recall() const;
    double f1() const;
    std::int64_t mistakes() const { return misses + falseAlarms; }

    Tally& operator+=(const Tally& other);
    bool operator==(const Tally&) const = default;
};

enum class BoxOutcome { Hit, Miss, FalseAlarm, Ignored };

struct ScoredDetection {
    BoxOutcome outcome = BoxOutcome::FalseAlarm; ///< Never Miss.
    int trueBox = -1;                            ///< The one that it took, if any.
    double score = 0;
};

struct PictureScore {
    std::vector<ScoredDetection> detections; ///< In the order given.
    std::vector<BoxOutcome> trueBoxes;       ///< Hit, Miss or Ignored, in the order given.
    Tally tally;
};

/// Takes the detections by falling score. Each is a hit if its best overlap with an unmarked true box that is
/// not yet taken reaches `overlap`. Failing that, it is ignored if it reaches a marked box in the same way. A
/// crowd takes any number, and goes by the share of the detection that lies within it. Labels do not count.
PictureScore scorePicture(std::span<const Detection> found, std::span<const TrueBox> truth,
                          double overlap = defaultOverlap);

Tally totalOf(std::span<const PictureScore> pictures);

/// The mean, over the recalls 0, 0.01, ... 1, of the best precision at that recall or above. This is
/// pycocotools' figure for one overlap and no limit on detections. It is 0 without true boxes.
double averagePrecision(std::span<const PictureScore> pictures);

} // namespace framerace
