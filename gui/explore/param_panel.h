#pragma once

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

    /// Unfolds the parameters whose flags an error message names.
    void reveal(const std::string& message);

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
    void sync();

    SetupModel& m_model;
    Settings& m_settings;
    QComboBox* m_algorithm;
    QLabel* m_summary;
    QAction* m_resetAll = nullptr;
    QBoxLayout* m_layout;
    std::map<std::string, QWidget*> m_forms; ///< By algorithm; made on first use and then kept.
    std::map<std::string, std::vector<Fold>> m_folds;
    std::string m_revealedFor;
};

} // namespace framerace::ui
