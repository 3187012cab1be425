#pragma once

#include <QProxyStyle>

namespace framerace::ui {

/// Fusion's layout with flat, rounded controls. It draws only shapes in the palette's colours, so it follows
/// the theme and is sharp at any scale, which a style sheet with its bitmaps would not be.
class FlatStyle : public QProxyStyle {
public:
    FlatStyle();

    using QProxyStyle::polish;
    void polish(QWidget* widget) override;
    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override;
    void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override;
    void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                            const QWidget* widget) const override;
    QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                           const QWidget* widget) const override;
    QRect subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                         const QWidget* widget) const override;
    QRect subElementRect(SubElement element, const QStyleOption* option,
                         const QWidget* widget) const override;
    int pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const override;
    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* extra) const override;

protected:
    /// A digit replaces the word that a spin box shows for its lowest value, such as "Nothing". Qt would put
    /// it into that word, and then refuse it.
    bool eventFilter(QObject* watched, QEvent* event) override;
};

} // namespace framerace::ui
