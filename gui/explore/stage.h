#pragma once

#include "gui/explore/exhibit.h"

#include <QStackedWidget>

namespace framerace::ui {

class SetupModel;
class Viewer;

/// Shows one kind of result that has no picture to be drawn on.
class ResultPage : public QWidget {
public:
    virtual bool shows(const Output& output) const = 0;
    /// `exhibit` has a scene whose output it shows, or is null when the page is to let go of the last one.
    virtual void setExhibit(const ExhibitPtr& exhibit) = 0;
    /// False while it prepares the exhibit in the background.
    virtual bool upToDate() const { return true; }
};

/// The middle of the Explore tab: the viewer, or in its place the page for the kind of result. Every exhibit
/// passes through the viewer, so Viewer::shown() holds for the pages too.
class Stage : public QStackedWidget {
    Q_OBJECT
public:
    explicit Stage(SetupModel& model);

    Viewer& viewer() const { return *m_viewer; }
    bool upToDate() const;

private:
    void follow();

    Viewer* m_viewer;
    std::vector<ResultPage*> m_pages;
};

} // namespace framerace::ui
