#pragma once

#include "gui/background.h"
#include "gui/theme.h"

#include <QWidget>

class QLabel;
class QProgressBar;

namespace framerace::ui {

class LiveController;
class SetupModel;
class Settings;
class ResultStack;
class Viewer;

/// Everything that the Explore tab writes. As a widget, it is the progress bar and Cancel button of a running
/// export, and hidden otherwise.
class Exporter : public QWidget {
    Q_OBJECT
public:
    /// `owner` gets the actions, whose shortcuts work while it is visible.
    Exporter(QWidget* owner, SetupModel& model, LiveController& live, ResultStack& stack, Settings& settings);
    ~Exporter() override;

    /// For the Export menu, separators included.
    QList<QAction*> exportActions() const { return m_actions; }
    QAction* recordAction() const { return m_record; }

    /// A name for a file that is made from the current input, without an extension.
    QString suggestedStem() const;

Q_SIGNALS:
    void announced(framerace::ui::Tone tone, const QString& message);

private:
    void saveFile(const QString& title, const QString& suffix, const QStringList& filters,
                  const std::function<void(const std::string& path)>& write);
    void saveSnapshot();
    void saveView();
    void saveMask();
    void saveConfusion();
    void saveModel();
    void exportEveryFrame(const QString& title, const QStringList& filters);
    void startExport(const QString& path);
    void showProgress(qint64 done, qint64 total);
    void finishExport(Tone tone, const QString& message);
    void toggleRecording();
    void followRecording();
    void sync();

    SetupModel& m_model;
    LiveController& m_live;
    ResultStack& m_stack;
    Viewer& m_viewer;
    Settings& m_settings;
    QList<QAction*> m_actions;
    QAction* m_snapshot;
    QAction* m_view;
    QAction* m_mask;
    QAction* m_confusion;
    QAction* m_trained;
    QAction* m_video;
    QAction* m_table;
    QAction* m_record;
    QLabel* m_count;
    QProgressBar* m_progress;
    std::stop_source m_cancel;
    Background m_pictures;
    Background m_frames; ///< Apart, so that a snapshot need not wait for a video.
};

} // namespace framerace::ui
