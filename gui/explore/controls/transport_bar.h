#pragma once

#include <QWidget>

class QLabel;
class QSlider;
class QSpinBox;

namespace framerace {
struct Frame;
}

namespace framerace::ui {

class LiveController;

/// Play, step, seek, loop and record. It shows only the controls that the source has, and hides for a still.
class TransportBar : public QWidget {
public:
    explicit TransportBar(LiveController& live);

    void setRecordAction(QAction* record);
    void showPosition(const Frame& frame);

private:
    void sync();

    LiveController& m_live;
    QAction* m_play;
    QAction* m_previous;
    QAction* m_next;
    QAction* m_loop;
    QSlider* m_slider;
    QSpinBox* m_frame;
    QLabel* m_time;
    QLabel* m_recorded;
    QWidget* m_seeking; ///< The controls that a camera has no use for.
    QLabel* m_feed;
    int m_firstNumber = 0; ///< A folder's pictures are counted from 1.
    bool m_playing = false;
};

} // namespace framerace::ui
