#pragma once

#include "gui/background.h"
#include "gui/charts/export.h"
#include "gui/theme.h"

class QAction;

namespace framerace::ui {

class ResultsView;
class Settings;

/// The actions that write what a ResultsView shows to files.
class BenchExporter : public QObject {
    Q_OBJECT
public:
    BenchExporter(ResultsView& view, Settings& settings);

    const QList<QAction*>& actions() const { return m_actions; }
    /// Saves the runs with their figure, and says nothing unless that fails.
    void keepFigure(const QString& path);

Q_SIGNALS:
    void announced(framerace::ui::Tone tone, const QString& text);

private:
    void add(const QString& name, const QString& text, const std::function<void()>& chosen);
    void addSeparator();

    void askForFile(const QString& filter);
    void draw(const std::shared_ptr<charts::Export>& file, const QString& path);
    void saveResults();
    void write(const QString& path, const std::function<void()>& work, const QString& note = {});
    QString suggestedStem() const;

    ResultsView& m_view;
    Settings& m_settings;
    QList<QAction*> m_actions;
    Background m_writer;
};

} // namespace framerace::ui
