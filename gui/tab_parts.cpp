#include "gui/tab_parts.h"

#include "engine/bench/wording.h"
#include "engine/model/host.h"
#include "engine/model/job.h"
#include "gui/widgets.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QHeaderView>
#include <QScrollArea>
#include <QSplitter>
#include <QTableView>
#include <fmt/ranges.h>

namespace framerace::ui {
namespace {

/// What differs from the defaults, such as "Filter size: 35 · Mirrored".
std::string describeChanges(const Job& job) {
    std::vector<std::string> parts;
    for (const ParamSpec& spec : job.algorithm->params)
        if (const ParamValue& value = job.params.at(spec.id); value != spec.defaultValue)
            parts.push_back(labelOf({spec.id, value}, job.algorithm.get()));
    const auto add = [&](bool wanted, const std::string& part) { parts.push_back(wanted ? part : ""); };
    const Framing& framing = job.framing;
    const Resources& resources = job.resources;
    add(framing.mirror, "Mirrored");
    add(framing.size.has_value(), "Size: " + toText(framing.size.value_or(Size())));
    add(framing.maxSide > 0 && !framing.size, fmt::format("Longest side: {}", framing.maxSide));
    add(framing.region.has_value(), "Region: " + toText(framing.region.value_or(Box()).size()));
    add(resources.gpus != Resources().gpus, fmt::format("GPUs: {}", fmt::join(resources.gpus, ", ")));
    add(resources.openClDevice != 0, fmt::format("OpenCL device: {}", resources.openClDevice));
    add(resources.threads != 0, fmt::format("Threads: {}", resources.threads));
    return bench::phrase(parts, " · ");
}

} // namespace

QWidget* sidePanel(QWidget* form, QBoxLayout* foot) {
    foot->setContentsMargins(panelMargin, 10, panelMargin, 10);
    QBoxLayout* layout = column({scrolling(form), divider()}, 0);
    layout->addLayout(foot);
    auto* panel = new QWidget;
    panel->setLayout(layout);
    return panel;
}

QLayout* sideBySide(QWidget* sidePanel, QWidget* results) {
    constexpr int sidePanelWidth = 300;
    sidePanel->setFixedWidth(sidePanelWidth);
    auto* rule = new QWidget;
    rule->setFixedWidth(1);
    rule->setBackgroundRole(QPalette::Mid);
    rule->setAutoFillBackground(true);
    return row({sidePanel, rule, results}, 0);
}

QWidget* welcomePage(const QString& question, const QString& text, std::initializer_list<QWidget*> buttons) {
    auto* title = new QLabel(question);
    title->setFont(scaledFont(title->font(), 1.6, true));
    QLabel* explanation = secondaryLabel(text);
    for (QLabel* label : {title, explanation})
        label->setAlignment(Qt::AlignCenter);
    QBoxLayout* centred = row(buttons);
    centred->insertStretch(0, 1);
    centred->addStretch(1);

    QBoxLayout* layout = column({nullptr, title, explanation}, 14);
    layout->addLayout(centred);
    layout->addStretch(1);
    auto* page = new QWidget;
    page->setLayout(layout);
    page->setBackgroundRole(QPalette::Base);
    page->setAutoFillBackground(true);
    return page;
}

QWidget* resultsPage(QLayout* head, QWidget* chart, QWidget* table) {
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(chart);
    splitter->addWidget(table);
    splitter->setCollapsible(0, false);
    splitter->setStretchFactor(0, 1);
    splitter->setSizes({1000, 170});
    QBoxLayout* body = column({divider()}, 0);
    body->insertLayout(0, head);
    body->addWidget(splitter, 1);
    auto* page = new QWidget;
    page->setLayout(body);
    return page;
}

QLabel* paragraphLabel() {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    return label;
}

QLabel* verdictLabel() {
    QLabel* label = paragraphLabel();
    label->setFont(scaledFont(label->font(), 1.2, true));
    return label;
}

QTableView* resultsTable() {
    auto* table = new QTableView;
    table->setFrameShape(QFrame::NoFrame);
    table->setShowGrid(false);
    table->setWordWrap(false);
    table->setAlternatingRowColors(true);
    table->setSelectionBehavior(QAbstractItemView::SelectRows);
    table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    table->setTabKeyNavigation(false);
    table->horizontalHeader()->setHighlightSections(false);
    table->horizontalHeader()->setStretchLastSection(true);
    table->verticalHeader()->hide();
    table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + 6);
    return table;
}

QString describeWork(const Job& job) {
    return qs(bench::phrase({QFileInfo(qs(job.input)).fileName().toStdString(), describeChanges(job),
                             job.host ? "Runs on " + job.host->name() : ""},
                            "\n"));
}

} // namespace framerace::ui
