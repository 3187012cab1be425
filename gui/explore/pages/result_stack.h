#pragma once

#include "gui/explore/state/display_frame.h"

#include <QStackedWidget>

namespace framerace::ui {

class SetupModel;
class Viewer;

/// Shows one kind of result that has no picture to be drawn on.
class ResultPage : public QWidget {
public:
    /// `display` has a scene whose output it shows, or is null when the page is to let go of the last one.
    virtual void setFrame(const DisplayFramePtr& display) = 0;
    /// False while it prepares the frame in the background.
    virtual bool upToDate() const { return true; }
};

/// The middle of the Explore tab: the viewer, or in its place the page for the kind of result. Every frame
/// passes through the viewer, so Viewer::shown() holds for the pages too.
class ResultStack : public QStackedWidget {
    Q_OBJECT
public:
    explicit ResultStack(SetupModel& model);

    Viewer& viewer() const { return *m_viewer; }
    bool upToDate() const;

private:
    /// Null for a kind of output that is drawn on the picture.
    ResultPage* pageFor(const Output& output) const;
    void follow();

    Viewer* m_viewer;
    ResultPage* m_labels;
    ResultPage* m_numbers;
};

} // namespace framerace::ui
