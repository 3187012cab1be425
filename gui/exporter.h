#pragma once

#include "gui/background.h"
#include "gui/theme.h"

#include <QWidget>

namespace framerace {
enum class PythonLibrary;
}

namespace framerace::ui {

class BatchExport;
class FrameRangeMenu;
class LiveController;
class SetupModel;
class Settings;
class ResultStack;
class Viewer;

/// Everything that the Explore tab writes.
class Exporter : public QObject {
    Q_OBJECT
public:
    /// `owner` gets the actions, whose shortcuts work while it is visible.
    Exporter(QWidget* owner, SetupModel& model, LiveController& live, ResultStack& stack, Settings& settings);

    /// For the Export menu, separators included.
    QList<QAction*> exportActions() const { return m_actions; }
    QAction* recordAction() const { return m_record; }
    /// The caller gives this widget its place.
    BatchExport& batch() const { return *m_batch; }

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
    void exportToFolder(const QString& title, bool bareMasks);
    void startExport(const QString& path, bool bareMasks = false);
    void copyCommand();
    void copyPython(PythonLibrary library);
    void toggleRecording();
    void followRecording();
    void sync();

    QWidget* m_owner;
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
    QAction* m_eachPicture;
    QAction* m_eachMask;
    QAction* m_video;
    QAction* m_table;
    QAction* m_record;
    FrameRangeMenu* m_range;
    BatchExport* m_batch;
    Background m_pictures;
};

} // namespace framerace::ui
