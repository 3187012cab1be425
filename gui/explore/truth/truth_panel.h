#pragma once

#include "engine/live/truth_scorer.h"

#include <QTimer>
#include <QWidget>

class QComboBox;
class QDoubleSpinBox;
class QLabel;

namespace framerace::ui {

class BoxEditor;
class LiveController;
class StatusLabel;
class TruthFiles;
class TruthModel;
class Viewer;

/// The score of the whole input, the steps through its mistakes, and the tools for editing. It is hidden
/// while there are no true boxes.
class TruthPanel : public QWidget {
public:
    /// `keys` is the widget within which the shortcuts work.
    TruthPanel(TruthModel& truth, TruthFiles& files, LiveController& live, Viewer& viewer, QWidget* keys);

    /// Begins or ends editing, and starts with empty true boxes if there are none.
    QAction* editAction() const { return m_edit; }

private:
    QWidget* makeFigures();
    QLayout* makeRules();
    QWidget* makeEditTools(QWidget* keys);
    void setEditing(bool editing);
    void askForLabel();
    void step(int direction);
    void sync();
    void showScore();
    void showMistake();

    TruthModel& m_truth;
    LiveController& m_live;
    Viewer& m_viewer;
    BoxEditor* m_editor;
    std::optional<Mistake> m_mistake; ///< The one stepped to last. It may have been mended since.
    bool m_seeking = false;           ///< Its picture is on the way.
    std::int64_t m_labelled = 0;
    QTimer m_progress;

    QAction* m_edit;
    QAction* m_save;
    QAction* m_previous;
    QAction* m_next;
    QAction* m_keep = nullptr;
    QList<QAction*> m_onSelection;
    QLabel* m_file;
    QLabel* m_headline;
    QLabel* m_scope;
    QList<QLabel*> m_figures;
    QLabel* m_position;
    QComboBox* m_label;
    std::vector<std::string> m_listedLabels;
    QDoubleSpinBox* m_overlap;
    StatusLabel* m_notes;
    QWidget* m_editTools = nullptr;
    QWidget* m_scored = nullptr; ///< All that needs the true boxes' own input.
};

} // namespace framerace::ui
