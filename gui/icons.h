#pragma once

#include <QIcon>

namespace framerace::ui {

/// A shape of resources/icons/symbols.svg by its id. Without `colour` it follows the theme.
QIcon symbol(const QString& id, const QColor& colour = {});

/// A disc of one colour.
QIcon swatch(const QColor& colour);

QIcon applicationIcon();

} // namespace framerace::ui
