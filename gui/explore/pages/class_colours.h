#pragma once

#include "engine/model/encoding.h"

#include <QColor>

namespace framerace::ui {

/// A class keeps one colour in all parts of the page. Gray for a label that is none of the classes.
inline QColor classColour(const Classes& classes, int label) {
    constexpr QRgb first[] = {0x4C8EDA, 0xF28E2B, 0x4FAE5B, 0xE15759, 0xA77BD6,
                              0x3FBFBF, 0xE8C63F, 0xF08FC0, 0xA9785B, 0x9BC53D};
    constexpr int goldenAngle = 137;
    const int index = classes.indexOf(label);
    if (index < 0)
        return {0x8A93A3U};
    if (index < std::ssize(first))
        return {first[index]};
    return QColor::fromHsl(index % 360 * goldenAngle % 360, 140, 110 + index % 3 * 30);
}

} // namespace framerace::ui
