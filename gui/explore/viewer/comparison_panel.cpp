#include "gui/explore/viewer/comparison_panel.h"

#include "gui/notice.h"
#include "gui/widgets.h"

#include <QBoxLayout>

namespace framerace::ui {

ComparisonPanel::ComparisonPanel() : m_verdict(new StatusLabel) {
    m_verdict->setObjectName("comparison");
    QBoxLayout* all = column({heading("Comparison")}, 8);
    for (std::size_t side = 0; side < m_names.size(); ++side) {
        m_names[side] = new ElidedLabel;
        m_results[side] = new QLabel;
        m_results[side]->setObjectName(side == 0 ? "sideA" : "sideB");
        m_results[side]->setTextFormat(Qt::PlainText);
        m_results[side]->setWordWrap(true);
        m_results[side]->setToolTip(wrappedTip("The result, and the time of this one run"));
        all->addLayout(column({m_names[side], m_results[side]}, 1));
    }
    all->addWidget(m_verdict);
    all->addSpacing(4);
    all->addWidget(divider());
    setLayout(all);
    hide();
}

void ComparisonPanel::showSides(const Rendering& rendering) {
    const DisplayFrame& display = *rendering.request.display;
    setVisible(display.scene && display.scene->comparison);
    if (!display.scene || !display.scene->comparison)
        return;
    const Scene& scene = *display.scene;
    m_names[0]->setText("A: " + display.ownName);
    m_names[1]->setText("B: " + display.otherName);
    for (QLabel* name : m_names)
        name->setToolTip(wrappedTip(name->text()));
    m_results[0]->setText(rendering.summary + " in " + durationText(scene.result.times.endToEnd));
    m_results[1]->setText(rendering.otherSummary + " in " + durationText(scene.comparison->times.endToEnd));

    const bool shouldAgree = scene.comparison->backend != scene.result.backend;
    if (scene.agreement.identical())
        m_verdict->setStatus(Tone::Good, display.algorithm->isExact() ? "A and B are identical"
                                                                      : "A and B are within the tolerance");
    else if (const auto& boxes = rendering.boxDifference; boxes && !shouldAgree)
        m_verdict->setStatus(Tone::Neutral, QString("%L1 in both, %L2 only in A, %L3 only in B")
                                                .arg(boxes->both.size())
                                                .arg(boxes->onlyOwn.size())
                                                .arg(boxes->onlyOther.size()));
    else
        m_verdict->setStatus(shouldAgree ? Tone::Bad : Tone::Neutral,
                             capitalised(shouldAgree
                                             ? qs(scene.agreement.detail)
                                             : qs(scene.agreement.detail).section(", the first", 0, 0)));
}

} // namespace framerace::ui
