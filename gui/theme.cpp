#include "gui/theme.h"

#include "gui/flat_style.h"

#include <QApplication>
#include <QToolTip>

namespace framerace::ui {
namespace {

struct Shades {
    QRgb panel, field, stripe, button, canvas, border, text, secondary, disabled, accent;
};

constexpr Shades light{0xF6F7F9, 0xFFFFFF, 0xF1F3F6, 0xFFFFFF, 0xE2E5EA,
                       0xD3D8E0, 0x1B2029, 0x5F6878, 0xA3AAB6, 0x2468D8};
constexpr Shades dark{0x1C1F26, 0x15171D, 0x20242C, 0x2A2F39, 0x0F1115,
                      0x353B47, 0xE4E7ED, 0x969FAF, 0x5C6472, 0x3F86F0};

QPalette makePalette(const Shades& shades) {
    QPalette palette{QColor(shades.button), QColor(shades.panel)};
    const auto set = [&palette](QRgb colour, std::initializer_list<QPalette::ColorRole> roles) {
        for (const QPalette::ColorRole role : roles)
            palette.setColor(role, QColor(colour));
    };
    set(shades.panel, {QPalette::Window});
    set(shades.field, {QPalette::Base});
    set(shades.stripe, {QPalette::AlternateBase});
    set(shades.button, {QPalette::Button, QPalette::ToolTipBase, QPalette::Light});
    set(shades.canvas, {QPalette::Dark});
    set(shades.border, {QPalette::Mid, QPalette::Midlight});
    set(shades.text, {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText});
    set(shades.secondary, {QPalette::PlaceholderText});
    set(shades.accent, {QPalette::Highlight, QPalette::Link});
    set(0xFFFFFF, {QPalette::HighlightedText});
    for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                                           QPalette::PlaceholderText, QPalette::Highlight})
        palette.setColor(QPalette::Disabled, role, QColor(shades.disabled));
    return palette;
}

bool isDark(const QPalette& palette) {
    return palette.window().color().lightnessF() < 0.5;
}

} // namespace

void applyTheme(Theme theme) {
    if (dynamic_cast<FlatStyle*>(QApplication::style()) == nullptr)
        QApplication::setStyle(new FlatStyle);
    const QPalette palette = makePalette(theme == Theme::Dark ? dark : light);
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
}

Theme currentTheme() {
    return isDark(QApplication::palette()) ? Theme::Dark : Theme::Light;
}

QColor toneColour(Tone tone, const QPalette& palette) {
    if (tone == Tone::Good)
        return {isDark(palette) ? 0x45D19AU : 0x0B7D52U};
    if (tone == Tone::Bad)
        return {isDark(palette) ? 0xFF7B72U : 0xC5352BU};
    return palette.placeholderText().color();
}

QColor withAlpha(QColor colour, double alpha) {
    colour.setAlphaF(static_cast<float>(alpha));
    return colour;
}

} // namespace framerace::ui
