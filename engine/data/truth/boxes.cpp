// Choosing true boxes by label, and placing them on a picture.

#include "engine/data/truth.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace framerace {

namespace {

Area rescaled(const Area& area, Size from, Size to) {
    if (from == to)
        return area;
    const double across = 1.0 * to.width / from.width;
    const double down = 1.0 * to.height / from.height;
    return {area.x * across, area.y * down, area.width * across, area.height * down};
}

bool sameShape(Size a, Size b) {
    constexpr double rounding = 0.02;
    return a.area() > 0 && std::abs(1.0 * a.width * b.height / (1.0 * a.height * b.width) - 1) < rounding;
}

Size scaledSize(Size decoded, const Framing& framing) {
    return framing.size && framing.fit == Fit::Tile ? decoded : framing.sizeFor(decoded);
}

bool holdsCentre(const Box& region, const Area& area) {
    const double x = area.x + area.width / 2 - region.x;
    const double y = area.y + area.height / 2 - region.y;
    return x >= 0 && y >= 0 && x <= region.width && y <= region.height;
}

std::string someOf(std::vector<std::string> labels) {
    constexpr std::size_t most = 12;
    const bool cut = labels.size() > most;
    labels.resize(std::min(labels.size(), most));
    return join(labels, ", ") + (cut ? " and more" : "");
}

} // namespace

std::vector<TrueBox> TruthEntry::boxesOn(Size decoded) const {
    const Size from = relative ? Size{1, 1} : sameShape(size, decoded) ? size : decoded;
    std::vector<TrueBox> placed = boxes;
    for (TrueBox& box : placed)
        box.area = rescaled(box.area, from, decoded);
    return placed;
}

std::string TruthEntry::misfit(Size decoded) const {
    const std::string start = file.empty() ? "" : fmt::format("{}, line {}: ", file, line);
    if (size.area() > 0 && size != decoded)
        return fmt::format("{}the boxes are for a picture of {}x{}, and {} is {}x{}; they were {}", start,
                           size.width, size.height, picture, decoded.width, decoded.height,
                           sameShape(size, decoded) ? "scaled to it" : "taken as they are");
    for (const TrueBox& box : boxesOn(decoded))
        if (box.area.x >= decoded.width || box.area.y >= decoded.height || box.area.x + box.area.width < 0 ||
            box.area.y + box.area.height < 0)
            return fmt::format("{}a box lies outside {}, which is {}x{}", start, picture, decoded.width,
                               decoded.height);
    return {};
}

std::vector<std::string> labelsOf(const Truth& truth) {
    std::set<std::string> labels;
    for (const TruthEntry& entry : truth.entries)
        for (const TrueBox& box : entry.boxes)
            labels.insert(box.label);
    labels.erase("");
    return {labels.begin(), labels.end()};
}

bool countsFor(const TrueBox& box, const std::string& label) {
    return label.empty() || box.label == label || (box.label.empty() && box.mark != TruthMark::None);
}

void keepLabel(Truth& truth, const std::string& label) {
    if (label.empty())
        return;
    if (const auto labels = labelsOf(truth); !std::ranges::binary_search(labels, label))
        throw InputError(fmt::format("{}: no box has the label '{}'; {}", truth.path, label,
                                     labels.empty() ? "they have no labels" : "there are " + someOf(labels)));
    for (TruthEntry& entry : truth.entries)
        std::erase_if(entry.boxes, [&](const TrueBox& box) { return !countsFor(box, label); });
}

MatchedTruth loadTruth(const std::string& path, const std::vector<PictureName>& pictures,
                       const std::string& label, const std::stop_token& stop) {
    Truth truth = readTruth(path, stop);
    keepLabel(truth, label);
    if (const auto labels = labelsOf(truth); labels.size() > 1)
        truth.notes.push_back(fmt::format("{}: the boxes of all {} labels count as objects to find: {}", path,
                                          labels.size(), someOf(labels)));
    return matchTruth(truth, pictures);
}

std::vector<TrueBox> framedBoxes(std::vector<TrueBox> boxes, Size decoded, const Framing& framing) {
    for (TrueBox& box : boxes) {
        if (framing.mirror)
            box.area.x = decoded.width - box.area.x - box.area.width;
        box.area = rescaled(box.area, decoded, scaledSize(decoded, framing));
        const bool cutOff = framing.size && framing.fit == Fit::Tile &&
                            !holdsCentre({0, 0, framing.size->width, framing.size->height}, box.area);
        if (box.mark == TruthMark::None &&
            (cutOff || (framing.region && !holdsCentre(*framing.region, box.area))))
            box.mark = TruthMark::Ignore;
    }
    return boxes;
}

Area unframed(Area area, Size decoded, const Framing& framing) {
    area = rescaled(area, scaledSize(decoded, framing), decoded);
    if (framing.mirror)
        area.x = decoded.width - area.x - area.width;
    return area;
}

} // namespace framerace
