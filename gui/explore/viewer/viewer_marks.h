#pragma once

// What the viewer draws over the picture, in the same colours under either theme.

#include "gui/explore/viewer/scene_renderer.h"

class QPainter;

namespace framerace::ui {

/// Along the bottom of `area`, in as many rows as it takes.
void drawLegend(QPainter& painter, const QRectF& area, const QList<LegendEntry>& legend);

/// The line of the wipe at `x`, its grip, and the names of the sides.
void drawWipe(QPainter& painter, const QRectF& area, double x, const DisplayFrame& display);

void drawRegionOutline(QPainter& painter, const QRectF& region);

/// The position, colour and results at one pixel of the picture.
QString describePixel(const DisplayFrame& display, const QPoint& pixel);

} // namespace framerace::ui
