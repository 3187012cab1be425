#include "engine/run/steady.h"

#include "engine/data/scoring.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace framerace {

namespace {

/// A frontal and a profile face overlap by more than this, and an eye and its face by much less.
constexpr double sameObjectOverlap = 0.3;
/// Between where an object is expected and where it is found.
constexpr double followedOverlap = 0.25;
constexpr int findsToShow = 3;
constexpr double bridgedSeconds = 0.75;
/// However slowly the frames come, this many misses in a row are bridged.
constexpr int fewestBridged = 2;
/// An object that is missed more often than found is given up, so that a rare false alarm is not made to
/// last.
constexpr int mostCredit = 45;
constexpr double longestLeapSeconds = 3;

// The shares of an error that go into the estimates.
constexpr double placeGain = 0.5;
constexpr double speedGain = 0.15;
constexpr double sizeGain = 0.25;

} // namespace

std::vector<int> pairByOverlap(std::span<const Detection> a, std::span<const Detection> b, double least,
                               bool sameLabel) {
    const auto leftEdge = [&](int index) { return 1.0 * b[index].box.x; };
    std::vector<int> free(b.size());
    std::iota(free.begin(), free.end(), 0);
    std::ranges::stable_sort(free, {}, leftEdge);
    std::vector<int> partners(a.size(), -1);
    std::vector<bool> taken(b.size());
    // In rounds, since raw candidates have too many pairs to list and sort.
    for (const double round : {1.0, 0.75, 0.5, 0.0}) {
        const double needed = std::max(round, least);
        for (std::size_t index = 0; index < a.size(); ++index) {
            const Box& box = a[index].box;
            double best = 0;
            // A box that begins further away cannot overlap enough.
            const double reach = box.width * (1 / needed - 1);
            for (auto other = std::ranges::lower_bound(free, box.x - reach, {}, leftEdge);
                 (partners[index] < 0 || best > 0) && other != free.end() &&
                 leftEdge(*other) <= box.x + box.width * (1 - needed);
                 ++other) {
                if (taken[*other] || (sameLabel && b[*other].label != a[index].label))
                    continue;
                if (const double overlap = overlapOf(box, b[*other].box);
                    overlap >= needed && overlap > best) {
                    best = overlap;
                    partners[index] = *other;
                }
            }
            if (best > 0)
                taken[partners[index]] = true;
        }
        std::erase_if(free, [&](int index) { return taken[index]; });
    }
    return partners;
}

Detections mergeAcrossLabels(const Detections& found) {
    Detections merged{.labels = found.labels};
    std::vector<int> totals; // The neighbours of all that went into each box.
    for (int label = 0; label < std::ssize(found.labels); ++label) {
        std::vector<Detection> own;
        std::ranges::copy_if(found.items, std::back_inserter(own),
                             [&](const Detection& item) { return item.label == label; });
        const std::vector<int> partners = pairByOverlap(own, merged.items, sameObjectOverlap);
        for (std::size_t index = 0; index < own.size(); ++index) {
            if (const int partner = partners[index]; partner < 0) {
                merged.items.push_back(own[index]);
                totals.push_back(own[index].neighbours);
            } else {
                totals[partner] += own[index].neighbours;
                if (own[index].neighbours > merged.items[partner].neighbours)
                    merged.items[partner] = own[index];
            }
        }
    }
    for (std::size_t index = 0; index < totals.size(); ++index)
        merged.items[index].neighbours = totals[index];
    return merged;
}

Detection Tracker::Object::expectedAt(double seconds) const {
    const auto whole = [](double value) { return static_cast<int>(std::lround(value)); };
    Detection expected = last;
    expected.box = {whole(x + speedX * (seconds - foundAt) - width / 2),
                    whole(y + speedY * (seconds - foundAt) - height / 2), whole(width), whole(height)};
    return expected;
}

/// An alpha-beta filter for the centre, and a running mean for the size.
void Tracker::Object::correct(const Detection& found, double seconds) {
    constexpr double shortestStep = 1e-3;
    const double step = std::max(seconds - foundAt, shortestStep);
    ++finds;
    // The first finds count as in a fitted line, so that a quick object is not left behind.
    const double place = std::max(placeGain, 2.0 * (2 * finds - 1) / (finds * (finds + 1.0)));
    const double speed = std::max(speedGain, 3.0 / (finds * (finds + 1.0)));
    const auto follow = [&](double& centre, double& pace, double seen) {
        const double error = seen - (centre + pace * step);
        centre += pace * step + place * error;
        pace += speed * error / step;
    };
    follow(x, speedX, found.box.x + found.box.width / 2.0);
    follow(y, speedY, found.box.y + found.box.height / 2.0);
    width = std::lerp(width, found.box.width, std::max(sizeGain, 1.0 / finds));
    height = std::lerp(height, found.box.height, std::max(sizeGain, 1.0 / finds));
    last = found;
    foundAt = seconds;
    misses = 0;
    credit = std::min(credit + 1, mostCredit);
}

Detections Tracker::follow(const Detections& found, const Frame& frame, Size region) {
    const double now = frame.seconds;
    const bool afresh = region != m_region || frame.index <= m_index || now < m_seconds ||
                        now > m_seconds + longestLeapSeconds;
    m_region = region;
    m_index = frame.index;
    m_seconds = now;
    if (afresh)
        m_objects.clear();

    std::vector<Detection> expected;
    expected.reserve(m_objects.size());
    for (const Object& object : m_objects)
        expected.push_back(object.expectedAt(now));
    const std::vector<int> partners = pairByOverlap(expected, found.items, followedOverlap, !m_acrossLabels);
    std::vector<bool> known(found.items.size());
    for (std::size_t index = 0; index < m_objects.size(); ++index) {
        if (const int partner = partners[index]; partner >= 0) {
            m_objects[index].correct(found.items[partner], now);
            known[partner] = true;
        } else {
            ++m_objects[index].misses;
            --m_objects[index].credit;
        }
    }
    for (std::size_t index = 0; index < found.items.size(); ++index)
        if (const Box& box = found.items[index].box; !known[index])
            m_objects.push_back({.last = found.items[index],
                                 .x = box.x + box.width / 2.0,
                                 .y = box.y + box.height / 2.0,
                                 .width = 1.0 * box.width,
                                 .height = 1.0 * box.height,
                                 .foundAt = now});
    std::erase_if(m_objects, [&](const Object& object) {
        const Box box = object.expectedAt(now).box;
        const bool left = box.x + box.width / 2 < 0 || box.x + box.width / 2 > region.width ||
                          box.y + box.height / 2 < 0 || box.y + box.height / 2 > region.height;
        const bool overdue = object.misses > fewestBridged && now - object.foundAt > bridgedSeconds;
        return object.credit < 0 || overdue || (object.misses > 0 && left);
    });

    Detections followed{.labels = found.labels};
    std::vector<Track>& tracks = followed.tracks.emplace();
    for (Object& object : m_objects) {
        if (object.id == 0 && (afresh || object.finds >= findsToShow))
            object.id = ++m_lastId;
        if (object.id == 0)
            continue;
        Detection item = object.expectedAt(now);
        // Inside the picture, as every detected box is, so that it can be cut out.
        item.box.x = std::max(0, std::min(item.box.x, region.width - item.box.width));
        item.box.y = std::max(0, std::min(item.box.y, region.height - item.box.height));
        followed.items.push_back(item);
        tracks.push_back({object.id, object.misses > 0});
    }
    return followed;
}

void Steadier::apply(Result& result) {
    const auto* found = std::get_if<Detections>(&result.output);
    if (found == nullptr || m_steadying == Steadying())
        return;
    Detections steady = m_steadying.merge ? mergeAcrossLabels(*found) : *found;
    if (m_steadying.track)
        steady = m_tracker.follow(steady, result.input.frame, result.input.region.size());
    result.unsteadied = std::exchange(result.output, std::move(steady));
}

} // namespace framerace
