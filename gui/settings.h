#pragma once

#include "gui/background.h"

#include <QVariantMap>

namespace framerace::ui {

/// What the window remembers between launches. Read once, before it shows; written in the background.
class Settings {
public:
    Settings();

    QVariant value(const QString& key, const QVariant& fallback = {}) const;
    void setValue(const QString& key, const QVariant& value);
    void setValues(const QVariantMap& values);

    /// The files of one list, the latest first.
    QStringList recent(const QString& list) const;
    void addRecent(const QString& list, const QString& file);
    void clearRecent(const QString& list);

private:
    QVariantMap m_values;
    Background m_writer;
};

} // namespace framerace::ui
