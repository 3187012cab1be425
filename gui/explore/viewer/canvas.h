#pragma once

#include "gui/explore/viewer/scene_renderer.h"

#include <QPainter>

namespace framerace::ui {

inline constexpr QRgb sharedColour = 0xC5CBD6;
inline constexpr QRgb onlyOwnColour = 0xFF5A36;
inline constexpr QRgb onlyOtherColour = 0x35B8FF;

QRgb outcomeColour(BoxOutcome outcome);
/// A colour for each value of a map.
QList<QRgb> paletteTable(Palette palette);

/// Draws the layers of one side onto a copy of the picture. Coordinates are device pixels.
class Canvas {
public:
    Canvas(QImage& target, const RenderRequest& request, std::stop_token stop);

    /// Dims the picture, and draws a map or a view's candidates on it. The boxes of `bright` are not dimmed.
    void drawBackdrop(const std::optional<ScalarMap>& map, const Inspection* inspection,
                      const Detections* bright);

    void drawMask(const Mask& mask);
    /// Without `colour`, each box has that of its label.
    void drawDetections(const Detections& found, std::optional<QRgb> colour);
    /// The true boxes are on the framed picture.
    Tally drawScored(const Detections& found, const std::vector<TrueBox>& truth, double overlap);

    void drawDifference(const BoxDifference& difference);
    /// Colours where either is the higher. With `showShared`, they are masks, and what both have is gray.
    void drawDifference(const Image& own, const Image& other, bool showShared);

private:
    enum class Line { Thin, Solid, Dashed };

    const OverlayStyle& overlay() const { return m_request.look.overlay; }
    double dimming() const;
    QRect place(const Area& area) const;
    void shade(const QRegion& area, double amount);
    void drawLayer(Image placed, const QList<QRgb>& table);
    /// A lone pixel is hard to find, so each of a few gets a circle.
    void circleIfFew(const Image& mask, QRgb colour);
    void drawBox(const QRect& rect, QRgb colour, Line line);
    void drawOutline(const QRect& rect, int weight, const QColor& colour);
    /// Writes the first of the texts that is no wider than `room`, if any is.
    void drawTag(const QRect& box, const QStringList& texts, int room, QRgb colour, bool below = false);

    QPainter m_painter;
    const RenderRequest& m_request;
    Placement m_placement; ///< Of the region of interest, to which outputs are relative.
    QRect m_region;
    std::stop_token m_stop;
};

} // namespace framerace::ui
