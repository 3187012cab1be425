#include "kernels/cascade/serial.h"

#include "kernels/cascade/sort.h"

#include <cmath>
#include <utility>

namespace framerace::cascade::serial {

namespace {

std::pair<int, int> corner(const Detection& detection) {
    return {detection.box.y, detection.box.x};
}

void sortByCorner(std::vector<Detection>& detections, const std::stop_token& stop) {
    const auto before = [](const Detection& a, const Detection& b) { return corner(a) < corner(b); };
    sortUnlessStopped(detections.begin(), detections.end(), before, stop);
}

/// The indices of the boxes whose top-left corner is in `area`, its edges included.
std::vector<std::size_t> withCornerIn(const std::vector<Detection>& sorted, const Box& area) {
    std::vector<std::size_t> found;
    for (int y = area.y; y <= area.y + area.height; ++y) {
        auto next = std::ranges::lower_bound(sorted, std::pair(y, area.x), {}, corner);
        for (; next != sorted.end() && corner(*next) <= std::pair(y, area.x + area.width); ++next)
            found.push_back(next - sorted.begin());
    }
    return found;
}

bool linked(const Box& a, const Box& b) {
    const int distance =
        std::max({std::abs(a.x - b.x), std::abs(a.y - b.y), std::abs(a.x + a.width - b.x - b.width),
                  std::abs(a.y + a.height - b.y - b.height)});
    return 10 * distance <= std::min(a.width, b.width) + std::min(a.height, b.height);
}

Detection average(const std::vector<Detection>& members) {
    const auto mean = [&](int Box::*field) {
        std::int64_t total = 0;
        for (const Detection& member : members)
            total += member.box.*field;
        const float share = 1.0F / static_cast<float>(members.size());
        return static_cast<int>(std::lrint(static_cast<float>(total) * share));
    };
    return {{mean(&Box::x), mean(&Box::y), mean(&Box::width), mean(&Box::height)},
            static_cast<int>(members.size()),
            std::ranges::max(members, {}, &Detection::score).score};
}

/// The average of each set of boxes that are connected by links.
std::vector<Detection> clusters(std::vector<Detection> candidates, const std::stop_token& stop) {
    sortByCorner(candidates, stop);
    std::vector<Detection> result;
    std::vector<bool> taken(candidates.size());
    for (std::size_t seed = 0; seed < candidates.size(); ++seed) {
        if (taken[seed])
            continue;
        taken[seed] = true;
        std::vector<Detection> members{candidates[seed]};
        for (std::size_t visited = 0; visited < members.size(); ++visited) {
            throwIfStopped(stop);
            const Box box = members[visited].box;
            const int reach = (box.width + box.height) / 10;
            const Box around{box.x - reach, box.y - reach, 2 * reach, 2 * reach};
            for (const std::size_t other : withCornerIn(candidates, around)) {
                if (!taken[other] && linked(box, candidates[other].box)) {
                    taken[other] = true;
                    members.push_back(candidates[other]);
                }
            }
        }
        result.push_back(average(members));
    }
    return result;
}

} // namespace

std::vector<Detection> group(std::vector<Detection> candidates, int minNeighbors,
                             const std::stop_token& stop) {
    std::vector<Detection> kept = clusters(std::move(candidates), stop);
    std::erase_if(kept, [&](const Detection& cluster) { return cluster.neighbours <= minNeighbors; });

    // A cluster inside a better supported one is a part of that object.
    sortByCorner(kept, stop);
    std::vector<bool> swallowed(kept.size());
    for (std::size_t outer = 0; outer < kept.size(); ++outer) {
        throwIfStopped(stop);
        const Box& box = kept[outer].box;
        const int dx = (box.width + 2) / 5;
        const int dy = (box.height + 2) / 5;
        const Box grown{box.x - dx, box.y - dy, box.width + 2 * dx, box.height + 2 * dy};
        for (const std::size_t inner : withCornerIn(kept, grown)) {
            const Detection& part = kept[inner];
            const bool inside = part.box.x + part.box.width <= grown.x + grown.width &&
                                part.box.y + part.box.height <= grown.y + grown.height;
            const bool weaker = kept[outer].neighbours > std::max(3, part.neighbours) || part.neighbours < 3;
            if (inner != outer && inside && weaker)
                swallowed[inner] = true;
        }
    }
    std::vector<Detection> objects;
    for (std::size_t index = 0; index < kept.size(); ++index)
        if (!swallowed[index])
            objects.push_back(kept[index]);
    return objects;
}

} // namespace framerace::cascade::serial
