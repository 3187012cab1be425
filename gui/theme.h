#pragma once

#include <QColor>

class QPalette;

namespace framerace::ui {

enum class Theme { Light, Dark };

/// Sets the application's style and palette. Everything that paints goes by these roles: Window for panels,
/// Base for fields, Dark behind the picture, Mid for borders, PlaceholderText for secondary text, and
/// Highlight for the accent.
void applyTheme(Theme theme);
Theme currentTheme();

enum class Tone { Neutral, Good, Bad };

/// A colour for text and symbols that is legible on the palette's panels.
QColor toneColour(Tone tone, const QPalette& palette);

QColor withAlpha(QColor colour, double alpha);

} // namespace framerace::ui
