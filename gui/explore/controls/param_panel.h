#pragma once

#include "engine/model/algorithm.h"

#include <QWidget>

#include <map>

class QBoxLayout;
class QComboBox;
class QLabel;

namespace framerace::ui {

class SetupModel;
class Settings;

/// The choice of algorithm, and a form made from its ParamSpecs with undo, redo and reset.
class ParamPanel : public QWidget {
public:
    ParamPanel(SetupModel& model, Settings& settings);

    /// Unfolds the parameters that a message refers to.
    void reveal(const Message& message);

private:
    struct Fold {
        QString title;
        QWidget* body;
        QAction* toggle;

        void setOpen(bool open) const;
    };

    QLayout* makeHistoryRow();
    QWidget* makeForm();
    Fold makeFold(const QString& title, QWidget* form);
    void listAlgorithms();
    void choose(int index);
    void sync();

    SetupModel& m_model;
    Settings& m_settings;
    std::vector<AlgorithmPtr> m_listed;
    QComboBox* m_algorithm;
    QLabel* m_summary;
    QAction* m_resetAll = nullptr;
    QBoxLayout* m_layout;
    std::map<AlgorithmPtr, QWidget*> m_forms; ///< Made on first use and then kept.
    std::map<AlgorithmPtr, std::vector<Fold>> m_folds;
    Message m_revealedFor;
};

} // namespace framerace::ui
