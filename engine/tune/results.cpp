#include "engine/tune/results.h"

namespace framerace::tune {

namespace {

/// `missWeight` is how many false alarms a miss counts as.
double fScore(const Tally& tally, double missWeight) {
    const double hits = (1 + missWeight) * static_cast<double>(tally.hits);
    const double mistakes =
        missWeight * static_cast<double>(tally.misses) + static_cast<double>(tally.falseAlarms);
    return hits > 0 ? hits / (hits + mistakes) : 0;
}

double meanRecall(const std::vector<ClassTally>& classes) {
    double sum = 0;
    double present = 0;
    for (const ClassTally& tally : classes) {
        sum += tally.recall();
        present += tally.rows > 0 ? 1 : 0;
    }
    return present > 0 ? sum / present : 0;
}

bool isInTime(const Results& results, const Point& point) {
    return results.search.goal.timeLimitMs == 0 || point.ms() <= results.search.goal.timeLimitMs;
}

/// Lower is better.
auto rankOf(const Results& results, const Point& point) {
    return std::tuple(!isInTime(results, point), -results.scoreOf(point),
                      -point.score.of(results.detects() ? Measure::F1 : Measure::Accuracy),
                      results.detects() ? point.ms() : 0, &point);
}

} // namespace

ClassTally Score::total() const {
    ClassTally sum;
    for (const ClassTally& tally : classes) {
        sum.rows += tally.rows;
        sum.correct += tally.correct;
    }
    return sum;
}

double Score::of(Measure measure) const {
    switch (measure) {
    case Measure::F1:
        return fScore(boxes, 1);
    case Measure::F2:
        return fScore(boxes, 4);
    case Measure::FHalf:
        return fScore(boxes, 0.25);
    case Measure::Precision:
        return boxes.precision();
    case Measure::Recall:
        return boxes.recall();
    case Measure::Accuracy:
        return total().recall();
    case Measure::BalancedAccuracy:
        return meanRecall(classes);
    }
    return 0;
}

const Point* Results::best() const {
    const auto found =
        std::ranges::min_element(points, {}, [&](const Point& point) { return rankOf(*this, point); });
    return found != points.end() && isInTime(*this, *found) ? &*found : nullptr;
}

std::vector<const Point*> Results::ranking() const {
    std::vector<decltype(rankOf(*this, points.front()))> ranks;
    ranks.reserve(points.size());
    for (const Point& point : points)
        ranks.push_back(rankOf(*this, point));
    std::ranges::sort(ranks);
    std::vector<const Point*> ranked;
    ranked.reserve(ranks.size());
    for (const auto& rank : ranks)
        ranked.push_back(std::get<const Point*>(rank));
    return ranked;
}

std::vector<const Point*> Results::tradeOffs() const {
    std::vector<const Point*> byTime = ranking();
    std::ranges::stable_sort(byTime, {}, &Point::ms);
    std::vector<const Point*> front;
    for (const Point* point : byTime)
        if (scoreOf(*point) > (front.empty() ? 0 : scoreOf(*front.back())))
            front.push_back(point);
    return front;
}

} // namespace framerace::tune
