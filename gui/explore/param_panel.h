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

private:
    QLayout* makeHistoryRow();
    QWidget* makeForm();
    QWidget* makeFold(QWidget* folded);
    void sync();

    SetupModel& m_model;
    Settings& m_settings;
    QComboBox* m_algorithm;
    QLabel* m_summary;
    QAction* m_resetAll = nullptr;
    QBoxLayout* m_layout;
    std::map<std::string, QWidget*> m_forms; ///< By algorithm; made on first use and then kept.
};

} // namespace framerace::ui
