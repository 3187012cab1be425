#include "gui/settings.h"

#include <QSettings>

namespace framerace::ui {
namespace {

constexpr int recentLimit = 10;

QString recentKey(const QString& list) {
    return "recent/" + list;
}

} // namespace

Settings::Settings() {
    const QSettings stored;
    for (const QString& key : stored.allKeys())
        m_values.insert(key, stored.value(key));
}

QVariant Settings::value(const QString& key, const QVariant& fallback) const {
    return m_values.value(key, fallback);
}

void Settings::setValue(const QString& key, const QVariant& value) {
    setValues({{key, value}});
}

void Settings::setValues(const QVariantMap& values) {
    m_values.insert(values);
    m_writer.post([values] {
        QSettings stored;
        for (auto entry = values.begin(); entry != values.end(); ++entry)
            stored.setValue(entry.key(), entry.value());
    });
}

QStringList Settings::recent(const QString& list) const {
    return value(recentKey(list)).toStringList();
}

void Settings::addRecent(const QString& list, const QString& file) {
    QStringList files = recent(list);
    files.removeAll(file);
    files.prepend(file);
    setValue(recentKey(list), files.mid(0, recentLimit));
}

void Settings::clearRecent(const QString& list) {
    setValue(recentKey(list), QStringList());
}

} // namespace framerace::ui
