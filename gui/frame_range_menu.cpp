#include "gui/frame_range_menu.h"

#include "gui/explore/viewer/viewer.h"
#include "gui/widgets.h"

namespace framerace::ui {

FrameRangeMenu::FrameRangeMenu(QWidget* owner, const Viewer& viewer) : QMenu(owner) {
    QAction* first = makeAction(owner, "rangeFirst", "Begin exports at this frame", {Qt::Key_I});
    QAction* last = makeAction(owner, "rangeLast", "End exports at this frame", {Qt::Key_O});
    QAction* all = makeAction(owner, "rangeAll", "Export all frames");
    addActions({first, last, all});
    connect(first, &QAction::triggered, this, [this, &viewer] {
        const std::int64_t here = viewer.shown()->frame.index;
        setRange({.first = here, .last = m_range.last < here ? FrameRange::endless : m_range.last});
    });
    connect(last, &QAction::triggered, this, [this, &viewer] {
        const std::int64_t here = viewer.shown()->frame.index;
        setRange({.first = m_range.first > here ? 0 : m_range.first, .last = here});
    });
    connect(all, &QAction::triggered, this, [this] { setRange({}); });
    for (const QAction* action : actions())
        connect(action, &QAction::triggered, this, [this] { Q_EMIT chosen(title()); });
    connect(&viewer, &Viewer::shownChanged, this, [this, &viewer] {
        if (std::exchange(m_input, viewer.shown()->input) != viewer.shown()->input)
            setRange({});
    });
    setRange({});
}

void FrameRangeMenu::setOffered(bool offered, bool folder) {
    if (std::exchange(m_folder, folder) != folder)
        setRange(m_range);
    menuAction()->setVisible(offered);
    for (QAction* action : actions())
        action->setEnabled(offered);
}

void FrameRangeMenu::setRange(const FrameRange& range) {
    m_range = range;
    const int from = m_folder ? 1 : 0; // As the transport bar counts.
    const QString last = range.last == FrameRange::endless ? "the end" : QString::number(range.last + from);
    setTitle((m_folder ? "Pictures to export: " : "Frames to export: ") +
             (range == FrameRange() ? "all" : QString::number(range.first + from) + " to " + last));
}

} // namespace framerace::ui
