#pragma once

#include "engine/custom/templates.h"
#include "gui/background.h"

#include <QDialog>

class QBoxLayout;
class QButtonGroup;
class QLineEdit;

namespace framerace::ui {

class Settings;
class StatusLabel;

/// Asks for a template and a place, and makes the folder. It deletes itself when it closes.
class NewKernelDialog : public QDialog {
    Q_OBJECT
public:
    NewKernelDialog(Settings& settings, QWidget* parent);

Q_SIGNALS:
    void created(const std::string& id);

private:
    void listTemplates(const std::vector<custom::Template>& templates);
    void suggestName();
    void createFolder();
    void complain(const QString& message);

    Settings& m_settings;
    std::vector<custom::Template> m_templates;
    QBoxLayout* m_list;
    QButtonGroup* m_choice;
    QLineEdit* m_name;
    QLineEdit* m_place;
    StatusLabel* m_problem;
    QPushButton* m_create;
    Background m_background;
};

} // namespace framerace::ui
