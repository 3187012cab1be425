#include "gui/explore/stage.h"

#include "gui/explore/labels_page.h"
#include "gui/explore/numbers_page.h"
#include "gui/explore/viewer.h"

#include <algorithm>

namespace framerace::ui {

Stage::Stage(SetupModel& model) : m_viewer(new Viewer), m_pages{new LabelsPage(model), new NumbersPage} {
    addWidget(m_viewer);
    for (ResultPage* page : m_pages)
        addWidget(page);
    connect(m_viewer, &Viewer::shownChanged, this, &Stage::follow);
}

bool Stage::upToDate() const {
    return m_viewer->upToDate() && std::ranges::all_of(m_pages, &ResultPage::upToDate);
}

void Stage::follow() {
    const ExhibitPtr exhibit = m_viewer->shown();
    QWidget* next = m_viewer;
    for (ResultPage* page : m_pages) {
        if (exhibit->scene && exhibit->frame.picture.empty() && page->shows(exhibit->scene->result.output)) {
            page->setExhibit(exhibit);
            next = page;
        } else if (page == currentWidget()) {
            page->setExhibit({});
        }
    }
    if (next == currentWidget())
        return;
    setCurrentWidget(next);
    next->lower(); // Notices float over it.
}

} // namespace framerace::ui
