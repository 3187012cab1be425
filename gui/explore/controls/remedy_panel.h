#pragma once

#include "engine/model/message.h"

#include <QWidget>

class QBoxLayout;

namespace framerace::ui {

class SetupModel;

/// A button for each remedy of a message that can be applied with a click. Hidden if there is none.
class RemedyPanel : public QWidget {
public:
    explicit RemedyPanel(SetupModel& model);

    void offerFor(const Message& message);

private:
    SetupModel& m_model;
    Message m_message;
    QBoxLayout* m_buttons;
};

} // namespace framerace::ui
