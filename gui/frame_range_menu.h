#pragma once

#include "engine/run/selection.h"

#include <QMenu>

namespace framerace::ui {

class Viewer;

/// Lets the user begin or end exports at the frame on show. Another input starts with all its frames.
class FrameRangeMenu : public QMenu {
    Q_OBJECT
public:
    /// `owner` gets the actions, whose shortcuts work while it is visible.
    FrameRangeMenu(QWidget* owner, const Viewer& viewer);

    const FrameRange& range() const { return m_range; }
    /// False for a still picture or a camera.
    void setOffered(bool offered, bool folder);

Q_SIGNALS:
    /// The user has changed the range, which the title now states.
    void chosen(const QString& title);

private:
    void setRange(const FrameRange& range);

    FrameRange m_range;
    bool m_folder = false;
    std::string m_input; ///< That the range is for.
};

} // namespace framerace::ui
