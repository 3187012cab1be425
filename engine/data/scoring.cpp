#include "engine/data/scoring.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace framerace {

namespace {

double ratioOrZero(std::int64_t part, std::int64_t whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

double sharedArea(const Area& a, const Area& b) {
    const double width = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
    const double height = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
    return width > 0 && height > 0 ? width * height : 0;
}

double overlapWithTruth(const Area& found, const TrueBox& truth) {
    if (truth.mark != TruthMark::Crowd)
        return overlapOf(found, truth.area);
    const double shared = sharedArea(found, truth.area);
    return shared > 0 ? shared / (found.width * found.height) : 0;
}

struct CurvePoint {
    double precision = 0;
    double recall = 0;
};

/// A point after each detection that counts. Those of equal score stay in the order of their pictures.
std::vector<CurvePoint> pointsByDetection(std::span<const PictureScore> pictures) {
    std::vector<ScoredDetection> ranked;
    for (const PictureScore& picture : pictures)
        std::ranges::copy_if(picture.detections, std::back_inserter(ranked),
                             [](const ScoredDetection& one) { return one.outcome != BoxOutcome::Ignored; });
    std::ranges::stable_sort(ranked, std::greater(), &ScoredDetection::score);
    const Tally total = totalOf(pictures);
    std::vector<CurvePoint> points;
    points.reserve(ranked.size());
    std::int64_t hits = 0;
    for (const ScoredDetection& one : ranked) {
        hits += one.outcome == BoxOutcome::Hit ? 1 : 0;
        points.push_back(
            {ratioOrZero(hits, std::ssize(points) + 1), ratioOrZero(hits, total.hits + total.misses)});
    }
    return points;
}

} // namespace

double rankOf(const Detection& found) {
    return std::isnan(found.score) ? found.neighbours : found.score;
}

double overlapOf(const Area& a, const Area& b) {
    const double shared = sharedArea(a, b);
    return shared > 0 ? shared / (a.width * a.height + b.width * b.height - shared) : 0;
}

double overlapOf(const Box& a, const Box& b) {
    return overlapOf(Area::of(a), Area::of(b));
}

double Tally::precision() const {
    return ratioOrZero(hits, hits + falseAlarms);
}

double Tally::recall() const {
    return ratioOrZero(hits, hits + misses);
}

double Tally::f1() const {
    return ratioOrZero(2 * hits, 2 * hits + mistakes());
}

Tally& Tally::operator+=(const Tally& other) {
    hits += other.hits;
    misses += other.misses;
    falseAlarms += other.falseAlarms;
    ignored += other.ignored;
    return *this;
}

PictureScore scorePicture(std::span<const Detection> found, std::span<const TrueBox> truth, double overlap) {
    std::vector<int> order(found.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int index) { return rankOf(found[index]); });

    std::vector<bool> taken(truth.size());
    const auto bestFor = [&](const Area& area, bool marked) {
        int best = -1;
        double toReach = overlap;
        for (int index = 0; index < std::ssize(truth); ++index) {
            const TrueBox& box = truth[index];
            if ((box.mark != TruthMark::None) != marked || (taken[index] && box.mark != TruthMark::Crowd))
                continue;
            if (const double reached = overlapWithTruth(area, box); reached >= toReach && reached > 0) {
                toReach = reached;
                best = index;
            }
        }
        return best;
    };

    PictureScore score{.detections = std::vector<ScoredDetection>(found.size())};
    for (const int index : order) {
        const Area area = Area::of(found[index].box);
        ScoredDetection& scored = score.detections[index];
        scored.score = rankOf(found[index]);
        if (scored.trueBox = bestFor(area, false); scored.trueBox >= 0) {
            scored.outcome = BoxOutcome::Hit;
            ++score.tally.hits;
        } else if (scored.trueBox = bestFor(area, true); scored.trueBox >= 0) {
            scored.outcome = BoxOutcome::Ignored;
            ++score.tally.ignored;
        } else {
            ++score.tally.falseAlarms;
            continue;
        }
        taken[scored.trueBox] = true;
    }
    for (std::size_t index = 0; index < truth.size(); ++index)
        score.trueBoxes.push_back(truth[index].mark != TruthMark::None ? BoxOutcome::Ignored
                                  : taken[index]                       ? BoxOutcome::Hit
                                                                       : BoxOutcome::Miss);
    score.tally.misses = std::ranges::count(score.trueBoxes, BoxOutcome::Miss);
    return score;
}

Tally totalOf(std::span<const PictureScore> pictures) {
    Tally total;
    for (const PictureScore& picture : pictures)
        total += picture.tally;
    return total;
}

double averagePrecision(std::span<const PictureScore> pictures) {
    constexpr int steps = 100;
    const std::vector<CurvePoint> points = pointsByDetection(pictures);
    double sum = 0;
    double best = 0;
    auto point = points.rbegin();
    for (int step = steps; step >= 0; --step) {
        // A product, as in NumPy's linspace: a quotient differs in the last bit, and would meet other points.
        for (; point != points.rend() && point->recall >= step * (1.0 / steps); ++point)
            best = std::max(best, point->precision);
        sum += best;
    }
    return sum / (steps + 1);
}

} // namespace framerace
