#pragma once

#include "gui/background.h"
#include "gui/theme.h"
#include "gui/tune/search_export.h"

class QAction;

namespace framerace::ui {

class SearchView;
class Settings;

/// The actions that write what a SearchView shows to files.
class SearchExporter : public QObject {
    Q_OBJECT
public:
    SearchExporter(SearchView& view, Settings& settings);

    /// They are enabled if there are results now.
    const QList<QAction*>& actions();

Q_SIGNALS:
    void announced(framerace::ui::Tone tone, const QString& text);

private:
    QAction* makeSizeMenu();
    void askForFile(const QString& filter);
    void draw(const std::shared_ptr<SearchExport>& file, const QString& path);
    void saveResults();
    /// `work` returns what to add to the news that the file is saved.
    void write(const QString& path, const std::function<std::string()>& work);

    SearchView& m_view;
    Settings& m_settings;
    bench::FigureSpec m_sheet;
    QList<QAction*> m_actions;
    Background m_writer;
};

} // namespace framerace::ui
