#include "gui/explore/pages/result_stack.h"

#include "engine/run/maps.h"
#include "engine/support/match.h"
#include "gui/explore/pages/labels_page.h"
#include "gui/explore/pages/numbers_page.h"
#include "gui/explore/viewer/viewer.h"

namespace framerace::ui {

ResultStack::ResultStack(SetupModel& model)
    : m_viewer(new Viewer), m_labels(new LabelsPage(model)), m_numbers(new NumbersPage) {
    addWidget(m_viewer);
    for (ResultPage* page : {m_labels, m_numbers})
        addWidget(page);
    connect(m_viewer, &Viewer::shownChanged, this, &ResultStack::follow);
}

bool ResultStack::upToDate() const {
    return m_viewer->upToDate() && m_labels->upToDate() && m_numbers->upToDate();
}

ResultPage* ResultStack::pageFor(const Output& output) const {
    ResultPage* const none = nullptr;
    return match(
        output, [&](const Labels&) { return m_labels; }, [&](const Numbers&) { return m_numbers; },
        [&](const Mask&) { return none; }, [&](const Detections&) { return none; },
        [&](const Picture&) { return none; });
}

void ResultStack::follow() {
    const DisplayFramePtr display = m_viewer->shown();
    QWidget* next = m_viewer;
    // An array that has nothing to do with the pixels, such as a histogram, cannot be drawn on them.
    const auto* numbers = display->scene ? std::get_if<Numbers>(&display->scene->result.output) : nullptr;
    const bool apart =
        !display->frame.hasPicture() || (numbers && numbers->shape().area() > 1 &&
                                         !covers(*numbers, display->scene->result.input.region.size()));
    for (ResultPage* page : {m_labels, m_numbers}) {
        if (display->scene && apart && page == pageFor(display->scene->result.output)) {
            page->setFrame(display);
            next = page;
        } else if (page == currentWidget()) {
            page->setFrame({});
        }
    }
    if (next == currentWidget())
        return;
    setCurrentWidget(next);
    next->lower(); // Notices float over it.
}

} // namespace framerace::ui
