#include "gui/flat_style.h"

#include "gui/theme.h"

#include <QAbstractSpinBox>
#include <QKeyEvent>
#include <QPainter>
#include <QStyleOption>

namespace framerace::ui {
namespace {

constexpr double cornerRadius = 5;
constexpr int controlHeight = 26;
constexpr int buttonPadding = 8;
constexpr int iconGap = 6;
constexpr int chevronWidth = 12;

/// Antialiases for as long as it lives, then restores the painter.
class Smooth {
public:
    explicit Smooth(QPainter* painter) : m_painter(painter) {
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
    }
    ~Smooth() { m_painter->restore(); }

private:
    QPainter* m_painter;
};

bool is(const QStyleOption* option, QStyle::State state) {
    return (option->state & state) == state;
}

bool hovered(const QStyleOption* option) {
    return is(option, QStyle::State_MouseOver | QStyle::State_Enabled);
}

bool focusedByKeyboard(const QStyleOption* option) {
    return is(option, QStyle::State_HasFocus | QStyle::State_KeyboardFocusChange);
}

/// The editor inside a spin box or combo box has no frame: its parent draws the field.
bool isFramed(const QStyleOption* option) {
    const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option);
    return frame && frame->lineWidth > 0;
}

void drawRounded(QPainter* painter, const QRectF& rect, const QColor& fill, const QColor& border = {},
                 double radius = cornerRadius) {
    const Smooth smooth(painter);
    const double inset = border.isValid() ? 0.5 : 0;
    painter->setPen(border.isValid() ? QPen(border) : QPen(Qt::NoPen));
    painter->setBrush(fill);
    painter->drawRoundedRect(rect.adjusted(inset, inset, -inset, -inset), radius, radius);
}

void drawStroke(QPainter* painter, const QPolygonF& points, const QColor& colour, double width) {
    const Smooth smooth(painter);
    painter->setPen(QPen(colour, width, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter->drawPolyline(points);
}

/// Points down for a positive `size`, up for a negative one.
void drawChevron(QPainter* painter, const QPointF& centre, double size, const QColor& colour) {
    const QPolygonF points({{-size, -size / 2}, {0, size / 2}, {size, -size / 2}});
    drawStroke(painter, points.translated(centre), colour, 1.3);
}

QColor borderColour(const QStyleOption* option, bool focused) {
    if (focused)
        return option->palette.highlight().color();
    return hovered(option) ? withAlpha(option->palette.placeholderText().color(), 0.7)
                           : option->palette.mid().color();
}

void drawField(QPainter* painter, const QStyleOption* option) {
    drawRounded(painter, option->rect, option->palette.base().color(),
                borderColour(option, is(option, QStyle::State_HasFocus)));
}

void drawButton(QPainter* painter, const QStyleOption* option) {
    const QPalette& palette = option->palette;
    const auto* push = qstyleoption_cast<const QStyleOptionButton*>(option);
    if (push && push->features.testFlag(QStyleOptionButton::DefaultButton)) {
        const QColor accent = palette.highlight().color();
        drawRounded(painter, option->rect, hovered(option) ? accent.lighter(110) : accent);
    } else if (!is(option, QStyle::State_AutoRaise)) {
        drawRounded(painter, option->rect, palette.button().color(), borderColour(option, false));
    }
    if (is(option, QStyle::State_On))
        drawRounded(painter, option->rect, withAlpha(palette.highlight().color(), 0.22));
    if (is(option, QStyle::State_Sunken) || hovered(option))
        drawRounded(painter, option->rect,
                    withAlpha(palette.text().color(), is(option, QStyle::State_Sunken) ? 0.14 : 0.07));
    if (focusedByKeyboard(option))
        drawRounded(painter, option->rect, Qt::transparent, palette.highlight().color());
}

void drawIndicator(QPainter* painter, const QStyleOption* option, bool round) {
    const QRectF rect = option->rect;
    const double radius = round ? rect.width() / 2 : 3.5;
    if (!is(option, QStyle::State_On)) {
        drawRounded(painter, rect, option->palette.base().color(),
                    withAlpha(option->palette.placeholderText().color(), hovered(option) ? 1 : 0.6), radius);
        return;
    }
    const QColor mark = option->palette.highlightedText().color();
    drawRounded(painter, rect, option->palette.highlight().color(), {}, radius);
    if (round)
        drawRounded(painter, QRectF(-3, -3, 6, 6).translated(rect.center()), mark, {}, 3);
    else
        drawStroke(painter, QPolygonF({{-3.3, 0.2}, {-1, 2.6}, {3.4, -2.5}}).translated(rect.center()), mark,
                   1.7);
}

bool showsText(const QStyleOptionToolButton* button) {
    return button->toolButtonStyle != Qt::ToolButtonIconOnly || button->icon.isNull();
}

bool showsIcon(const QStyleOptionToolButton* button) {
    return button->toolButtonStyle != Qt::ToolButtonTextOnly && !button->icon.isNull();
}

bool showsChevron(const QStyleOptionToolButton* button) {
    return showsText(button) && button->features.testFlag(QStyleOptionToolButton::HasMenu);
}

void drawToolButton(QPainter* painter, const QStyleOptionToolButton* button) {
    drawButton(painter, button);
    QRect rest =
        showsText(button) ? button->rect.adjusted(buttonPadding, 0, -buttonPadding, 0) : button->rect;
    if (showsChevron(button)) {
        drawChevron(painter, {rest.right() - 2.0, QRectF(rest).center().y()}, 3,
                    button->palette.placeholderText().color());
        rest.setRight(rest.right() - chevronWidth);
    }
    if (showsIcon(button)) {
        const QRect place = QStyle::alignedRect(
            Qt::LeftToRight, showsText(button) ? Qt::AlignLeft | Qt::AlignVCenter : Qt::AlignCenter,
            button->iconSize, rest);
        button->icon.paint(painter, place, Qt::AlignCenter,
                           is(button, QStyle::State_Enabled) ? QIcon::Normal : QIcon::Disabled,
                           is(button, QStyle::State_On) ? QIcon::On : QIcon::Off);
        rest.setLeft(place.right() + 1 + iconGap);
    }
    if (!showsText(button))
        return;
    const bool leading = showsIcon(button) || showsChevron(button);
    painter->setPen(button->palette.buttonText().color());
    painter->drawText(rest,
                      Qt::AlignVCenter | Qt::TextHideMnemonic | (leading ? Qt::AlignLeft : Qt::AlignHCenter),
                      button->fontMetrics.elidedText(button->text, Qt::ElideMiddle, rest.width() + 1,
                                                     Qt::TextHideMnemonic));
}

void drawSlider(QPainter* painter, const QStyleOptionSlider* slider, const QRectF& handle) {
    const QColor accent = slider->palette.highlight().color();
    QRectF groove(slider->rect.left() + 1, handle.center().y() - 2, slider->rect.width() - 2, 4);
    drawRounded(painter, groove, slider->palette.mid().color(), {}, 2);
    groove.setRight(handle.center().x());
    drawRounded(painter, groove, accent, {}, 2);
    const double radius = hovered(slider) || focusedByKeyboard(slider) ? 7 : 6;
    const QRectF knob = QRectF(-radius, -radius, 2 * radius, 2 * radius).translated(handle.center());
    drawRounded(painter, knob, accent, {}, radius);
    drawRounded(painter, knob.adjusted(2, 2, -2, -2),
                is(slider, QStyle::State_Enabled) ? QColor(Qt::white) : slider->palette.window().color(), {},
                radius - 2);
}

void drawProgress(QPainter* painter, const QStyleOptionProgressBar* bar) {
    QRectF filled = bar->rect;
    filled.setWidth(filled.width() * std::max(0, bar->progress - bar->minimum) /
                    (bar->maximum - bar->minimum));
    drawRounded(painter, filled, withAlpha(bar->palette.highlight().color(), bar->textVisible ? 0.5 : 1), {},
                3);
}

} // namespace

FlatStyle::FlatStyle() : QProxyStyle("Fusion") {}

void FlatStyle::polish(QWidget* widget) {
    QProxyStyle::polish(widget);
    if (qobject_cast<QAbstractSpinBox*>(widget) != nullptr)
        widget->installEventFilter(this);
}

bool FlatStyle::eventFilter(QObject* watched, QEvent* event) {
    auto* box = qobject_cast<QAbstractSpinBox*>(watched);
    if (box && event->type() == QEvent::KeyPress && box->text() == box->specialValueText()) {
        const QString typed = static_cast<QKeyEvent*>(event)->text();
        if (typed.size() == 1 && (typed[0].isDigit() || typed[0] == '.'))
            box->selectAll();
    }
    return QProxyStyle::eventFilter(watched, event);
}

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                              const QWidget* widget) const {
    switch (element) {
    case PE_PanelButtonCommand:
    case PE_PanelButtonTool:
        return drawButton(painter, option);
    case PE_IndicatorCheckBox:
    case PE_IndicatorRadioButton:
        return drawIndicator(painter, option, element == PE_IndicatorRadioButton);
    case PE_PanelLineEdit:
        if (isFramed(option))
            drawField(painter, option);
        return;
    case PE_PanelMenu:
        painter->fillRect(option->rect, option->palette.base());
        [[fallthrough]];
    case PE_Frame:
    case PE_FrameMenu:
        return drawRounded(painter, option->rect, Qt::transparent, option->palette.mid().color(), 0);
    case PE_FrameGroupBox:
        return drawRounded(painter, option->rect, Qt::transparent, option->palette.mid().color());
    default:
        QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
}

void FlatStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                            const QWidget* widget) const {
    const auto* bar = qstyleoption_cast<const QStyleOptionProgressBar*>(option);
    const auto* push = qstyleoption_cast<const QStyleOptionButton*>(option);
    const auto* item = qstyleoption_cast<const QStyleOptionMenuItem*>(option);
    if (element == CE_MenuItem && item && item->menuItemType == QStyleOptionMenuItem::Separator &&
        item->text.isEmpty()) {
        painter->fillRect(item->rect.x(), item->rect.center().y(), item->rect.width(), 1,
                          item->palette.mid());
    } else if (element == CE_Splitter) {
        painter->fillRect(option->rect, option->palette.mid());
    } else if (element == CE_HeaderSection || element == CE_HeaderEmptyArea) {
        painter->fillRect(option->rect, option->palette.window());
        painter->fillRect(option->rect.adjusted(0, option->rect.height() - 1, 0, 0), option->palette.mid());
    } else if (element == CE_ProgressBarGroove) {
        drawRounded(painter, option->rect, option->palette.mid().color(), {}, 3);
    } else if (element == CE_ProgressBarContents && bar && bar->maximum > bar->minimum) {
        drawProgress(painter, bar);
    } else if (element == CE_ProgressBarLabel && bar) {
        drawItemText(painter, bar->rect, Qt::AlignCenter, bar->palette, true, bar->text, QPalette::Text);
    } else if (element == CE_PushButtonLabel && push &&
               push->features.testFlag(QStyleOptionButton::DefaultButton)) {
        QStyleOptionButton onAccent = *push;
        onAccent.palette.setBrush(QPalette::ButtonText, push->palette.highlightedText());
        QProxyStyle::drawControl(element, &onAccent, painter, widget);
    } else {
        QProxyStyle::drawControl(element, option, painter, widget);
    }
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option,
                                   QPainter* painter, const QWidget* widget) const {
    const auto part = [&](SubControl which) {
        return QRectF(subControlRect(control, option, which, widget));
    };
    const QColor secondary = option->palette.placeholderText().color();
    const auto* slider = qstyleoption_cast<const QStyleOptionSlider*>(option);
    if (const auto* button = qstyleoption_cast<const QStyleOptionToolButton*>(option);
        button && button->arrowType == Qt::NoArrow) {
        drawToolButton(painter, button);
    } else if (const auto* combo = qstyleoption_cast<const QStyleOptionComboBox*>(option)) {
        if (combo->editable)
            drawField(painter, option);
        else
            drawRounded(painter, option->rect, option->palette.button().color(),
                        borderColour(option, focusedByKeyboard(option)));
        drawChevron(painter, {option->rect.right() - 10.0, QRectF(option->rect).center().y()}, 3, secondary);
    } else if (const auto* spin = qstyleoption_cast<const QStyleOptionSpinBox*>(option)) {
        drawField(painter, option);
        if (spin->buttonSymbols != QAbstractSpinBox::NoButtons) {
            drawChevron(painter, part(SC_SpinBoxUp).center() + QPointF(0, 1.5), -2.5, secondary);
            drawChevron(painter, part(SC_SpinBoxDown).center() - QPointF(0, 1.5), 2.5, secondary);
        }
    } else if (control == CC_Slider && slider && slider->orientation == Qt::Horizontal) {
        drawSlider(painter, slider, part(SC_SliderHandle));
    } else if (control == CC_ScrollBar) {
        painter->fillRect(option->rect, option->palette.window());
        drawRounded(painter, part(SC_ScrollBarSlider).adjusted(2, 2, -2, -2),
                    withAlpha(secondary, hovered(option) ? 0.7 : 0.4), {}, 3);
    } else {
        QProxyStyle::drawComplexControl(control, option, painter, widget);
    }
}

QSize FlatStyle::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                                  const QWidget* widget) const {
    const int height = std::max(controlHeight, option ? option->fontMetrics.height() + 8 : 0);
    if (const auto* button = qstyleoption_cast<const QStyleOptionToolButton*>(option)) {
        if (!showsText(button))
            return {height, height};
        return {2 * buttonPadding + button->fontMetrics.size(Qt::TextShowMnemonic, button->text).width() +
                    (showsIcon(button) ? button->iconSize.width() + iconGap : 0) +
                    (showsChevron(button) ? chevronWidth : 0),
                height};
    }
    QSize size = QProxyStyle::sizeFromContents(type, option, contents, widget);
    if (type == CT_PushButton || type == CT_ComboBox || type == CT_SpinBox || type == CT_LineEdit)
        size = {size.width() + (type == CT_PushButton ? 2 * buttonPadding : 4), height};
    if (type == CT_MenuItem)
        size += QSize(8, 3);
    if (type == CT_ItemViewItem)
        size.setHeight(std::max(size.height(), height - 2));
    return size;
}

QRect FlatStyle::subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                                const QWidget* widget) const {
    const QRect rect = QProxyStyle::subControlRect(control, option, part, widget);
    const bool text = (control == CC_ComboBox && part == SC_ComboBoxEditField) ||
                      (control == CC_SpinBox && part == SC_SpinBoxEditField);
    return text ? rect.adjusted(3, 0, 0, 0) : rect;
}

QRect FlatStyle::subElementRect(SubElement element, const QStyleOption* option, const QWidget* widget) const {
    const QRect rect = QProxyStyle::subElementRect(element, option, widget);
    return element == SE_LineEditContents && isFramed(option) ? rect.adjusted(4, 0, -4, 0) : rect;
}

int FlatStyle::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const {
    switch (metric) {
    case PM_ScrollBarExtent:
        return 10;
    case PM_SplitterWidth:
        return 1;
    case PM_MenuVMargin:
    case PM_ToolTipLabelFrameWidth:
        return 4;
    case PM_IndicatorWidth:
    case PM_IndicatorHeight:
    case PM_ButtonIconSize:
        return 16;
    case PM_CheckBoxLabelSpacing:
        return 8;
    default:
        return QProxyStyle::pixelMetric(metric, option, widget);
    }
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* extra) const {
    switch (hint) {
    case SH_Slider_AbsoluteSetButtons:
        return Qt::LeftButton;
    case SH_Menu_Scrollable:
        return 1;
    case SH_ComboBox_Popup:
    case SH_EtchDisabledText:
    case SH_UnderlineShortcut:
    case SH_DialogButtonBox_ButtonsHaveIcons:
        return 0;
    default:
        return QProxyStyle::styleHint(hint, option, widget, extra);
    }
}

} // namespace framerace::ui
