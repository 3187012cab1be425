#pragma once

#include "engine/live/live_session.h"

#include <QWidget>

#include <deque>

class QPushButton;

namespace framerace::ui {

class LiveController;
class SetupModel;
class StatusLabel;

/// Appears when the job falls behind a camera, and offers settings that keep up.
class KeepUpBar : public QWidget {
public:
    KeepUpBar(SetupModel& model, LiveController& live);

private:
    void watch(const std::vector<TimedRun>& runs);
    void offer(const Message& advice);

    SetupModel& m_model;
    LiveController& m_live;
    StatusLabel* m_text;
    std::vector<QPushButton*> m_buttons;
    Message m_advice;
    std::deque<double> m_times; ///< The latest of the current set-up.
    Size m_working;
    Size m_decoded;
    std::string m_dismissedFor; ///< An input.
};

} // namespace framerace::ui
