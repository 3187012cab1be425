#pragma once

// File dialogs that return at once, so playback goes on behind them. Each starts in the folder last used.

#include <QStringList>

#include <functional>

class QWidget;

namespace framerace::ui {

class Settings;

using FileChosen = std::function<void(const QString& path)>;

void askToOpen(QWidget* parent, Settings& settings, const QString& title, const QStringList& filters,
               const FileChosen& chosen);
void askForFolder(QWidget* parent, Settings& settings, const QString& title, const FileChosen& chosen);
/// A name typed without an extension gets that of the chosen filter.
void askToSave(QWidget* parent, Settings& settings, const QString& title, const QStringList& filters,
               const QString& suggestedStem, const FileChosen& chosen);

/// The patterns of a filter: "*.xml" and "*.gz" for "Cascades (*.xml *.gz)".
QStringList patternsOf(const QString& filter);

} // namespace framerace::ui
