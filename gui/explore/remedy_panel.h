#pragma once

#include <QWidget>

class QBoxLayout;

namespace framerace::ui {

class SetupModel;

/// A button for each setting that an error message suggests, such as
/// "--missing drop". Hidden if there is none.
class RemedyPanel : public QWidget {
public:
    explicit RemedyPanel(SetupModel& model);

    void offerFor(const std::string& message);

private:
    SetupModel& m_model;
    std::string m_message;
    QBoxLayout* m_buttons;
};

} // namespace framerace::ui
