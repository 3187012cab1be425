#pragma once

#include <QWidget>

class QLabel;
class QProgressBar;

namespace framerace::ui {

class LiveController;

/// The progress of a set-up that takes long, such as training, and the button that cancels it.
class WorkBar : public QWidget {
public:
    explicit WorkBar(LiveController& live);

    /// `waiting` is true once the user has been kept waiting; until then the bar is hidden.
    void sync(bool waiting);

private:
    LiveController& m_live;
    QLabel* m_share;
    QProgressBar* m_progress;
};

} // namespace framerace::ui
