#include "gui/bench/results_view.h"

#include "engine/bench/baseline.h"
#include "engine/bench/verdict.h"
#include "engine/bench/wording.h"
#include "gui/charts/chart_view.h"
#include "gui/icons.h"
#include "gui/notice.h"
#include "gui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QSplitter>
#include <QStackedWidget>
#include <QTableView>
#include <QToolButton>

namespace framerace::ui {

/// Everything that is shown. It is worked out off the window's thread, as a sweep may hold thousands of
/// points.
struct ResultsView::Presentation {
    bench::Figure figure;
    bench::Table table;
    std::string title;
    std::string verdict;
    std::string advice;
    std::string notes;
    std::string facts;

    Presentation(const Runs& runs, const bench::ChartOptions& options)
        : figure(bench::figureOf(runs, options)),
          table(bench::tableOf(runs[0], bench::Detail::Full, options.baseline)),
          title(bench::titleOf(runs[0])),
          verdict(bench::headlineOf(runs[0], bench::Audience::Window)),
          advice(bench::adviceOf(runs[0], bench::Audience::Window)) {
        const bench::Results& run = runs[0];
        if (run.points.empty())
            return;
        if (run.fromFile)
            title += " · recorded earlier on " + run.machine.hardware();

        // The verdict already says why a GPU is absent, and the table gives every reason.
        const std::vector<std::string> gaps = bench::gapsOf(run);
        std::vector<std::string> alarms = run.warnings;
        if (std::ranges::any_of(run.points, [](const bench::Point& point) {
                return point.measured() ? !point.agrees : point.skipCause == bench::SkipCause::Failed;
            }))
            alarms.emplace_back("some points failed or disagree, see the table");
        notes = alarms.empty() ? "" : "Warning: " + join(alarms, "; ") + ".";

        for (const auto& [name, value] : bench::factsOf(run.machine))
            facts.append(name).append(": ").append(value).append("\n");
        facts += "\n" + bench::phrase({bench::captionOf(run), join(gaps, "\n"),
                                       "To repeat: " + bench::toCommandLine(run.job, run.plan)},
                                      "\n\n");
    }
};

ResultsView::ResultsView(QWidget* welcome, QMenu* menu)
    : m_pages(new QStackedWidget),
      m_title(new ElidedLabel),
      m_verdict(new QLabel),
      m_advice(new QLabel),
      m_notes(new StatusLabel),
      m_chart(new charts::ChartView) {
    m_title->setObjectName("runTitle");
    m_verdict->setObjectName("verdict");
    m_advice->setObjectName("advice");
    for (QLabel* label : {m_verdict, m_advice}) {
        label->setTextFormat(Qt::PlainText);
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
        label->setWordWrap(true);
        label->setMinimumWidth(1);
    }
    m_verdict->setFont(scaledFont(font(), 1.2, true));
    m_notes->hide();
    m_chart->setObjectName("chart");

    QBoxLayout* head = column({m_title, m_verdict, m_advice, m_notes}, 4);
    head->addSpacing(4);
    head->addLayout(makeControls(menu));
    head->setContentsMargins(panelMargin, panelMargin - 4, panelMargin, 8);

    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(m_chart);
    splitter->addWidget(makeDetails());
    splitter->setCollapsible(0, false);
    splitter->setStretchFactor(0, 1);
    splitter->setSizes({1000, 170});

    QBoxLayout* body = column({divider()}, 0);
    body->insertLayout(0, head);
    body->addWidget(splitter, 1);
    auto* results = new QWidget;
    results->setLayout(body);
    m_pages->addWidget(welcome);
    m_pages->addWidget(results);
    setLayout(column({m_pages}));
}

QLayout* ResultsView::makeControls(QMenu* menu) {
    m_kind = comboBox("chartKind", 12);
    m_kind->setAccessibleName("Chart");
    for (const bench::ChartKindInfo& info : bench::chartKinds)
        addChoice(m_kind, info.title, info.id);
    m_baseline = comboBox("baseline", 16);
    m_baseline->setToolTip("The baseline of the speedups");
    m_run = comboBox("run", 14);
    m_run->setToolTip("The run whose verdict and table are shown");
    m_logXBox = new QCheckBox("Log x");
    m_logXBox->setObjectName("logX");
    m_logYBox = new QCheckBox("Log y");
    m_logYBox->setObjectName("logY");
    m_showFacts = makeAction(this, "showFacts", "Machine", {}, symbol("info"));
    m_showFacts->setCheckable(true);
    m_showFacts->setToolTip("The machine, the method and the command, in place of the table");

    connect(m_kind, &QComboBox::currentIndexChanged, this, [this] {
        m_logY.reset();
        present();
    });
    connect(m_baseline, &QComboBox::currentIndexChanged, this, &ResultsView::present);
    connect(m_run, &QComboBox::currentIndexChanged, this, &ResultsView::bringToFront);
    for (const auto& entry : {std::pair(m_logXBox, &m_logX), std::pair(m_logYBox, &m_logY)})
        connect(entry.first, &QCheckBox::clicked, this, [this, choice = entry.second](bool checked) {
            *choice = checked;
            present();
        });
    return row({m_kind, m_baseline, m_logXBox, m_logYBox, nullptr, m_run,
                toolButton(m_showFacts, Qt::ToolButtonTextBesideIcon), menuButton(menu, symbol("open"))},
               10);
}

QWidget* ResultsView::makeDetails() {
    m_table = new QTableView;
    m_table->setObjectName("points");
    m_table->setModel(&m_model);
    m_table->setFrameShape(QFrame::NoFrame);
    m_table->setShowGrid(false);
    m_table->setWordWrap(false);
    m_table->setAlternatingRowColors(true);
    m_table->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_table->setTabKeyNavigation(false);
    m_table->horizontalHeader()->setHighlightSections(false);
    m_table->horizontalHeader()->setStretchLastSection(true);
    m_table->verticalHeader()->hide();
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);

    m_facts = new QPlainTextEdit;
    m_facts->setObjectName("facts");
    m_facts->setReadOnly(true);
    m_facts->setFrameShape(QFrame::NoFrame);

    auto* pages = new QStackedWidget;
    pages->addWidget(m_table);
    pages->addWidget(m_facts);
    pages->setContentsMargins(panelMargin - 4, 2, 0, 0);
    pages->setBackgroundRole(QPalette::Base);
    pages->setAutoFillBackground(true);
    connect(m_showFacts, &QAction::toggled, pages, &QStackedWidget::setCurrentIndex);
    return pages;
}

void ResultsView::setRuns(Runs runs) {
    const auto planOf = [](const Runs& of) { return of.empty() ? bench::Plan() : of[0].plan; };
    const bench::Plan before = planOf(*m_runs);
    const bench::Plan plan = planOf(runs);
    if (runs.empty() || m_runs->empty() || plan.axes != before.axes) {
        m_logX.reset();
        m_logY.reset();
    }
    m_runs = std::make_shared<Runs>(std::move(runs));
    if (const QSignalBlocker quiet(m_kind); plan.chart != before.chart)
        m_kind->setCurrentIndex(static_cast<int>(plan.chart));
    listChoices(plan.baseline != before.baseline ? qs(plan.baseline) : m_baseline->currentData().toString());
    present();
    Q_EMIT runsChanged();
}

void ResultsView::dropOverlays() {
    if (m_runs->size() > 1)
        setRuns({m_runs->front()});
}

void ResultsView::setMeasuring(bool measuring) {
    m_run->setEnabled(!measuring);
}

void ResultsView::bringToFront(int index) {
    Runs runs = *m_runs;
    std::rotate(runs.begin(), runs.begin() + index, runs.begin() + index + 1);
    setRuns(std::move(runs));
}

void ResultsView::listChoices(const QString& baseline) {
    const QSignalBlocker quietRuns(m_run);
    m_run->clear();
    for (const bench::Results& run : *m_runs)
        m_run->addItem(qs(run.name));
    m_run->setVisible(m_runs->size() > 1);

    const QSignalBlocker quietBaselines(m_baseline);
    m_baseline->clear();
    addChoice(m_baseline, "Over the fastest CPU", "");
    if (m_runs->empty())
        return;
    const bench::Results& run = m_runs->front();
    const auto offer = [&](const std::string& id) {
        if (m_baseline->findData(qs(id)) < 0 && !id.empty())
            addChoice(m_baseline, "Over " + qs(bench::describeBaseline(run, id)), qs(id));
    };
    offer(run.plan.baseline);
    for (const bench::Point& point : run.points)
        if (point.counts())
            offer(point.backend);
    m_baseline->setCurrentIndex(std::max(0, m_baseline->findData(baseline)));
}

bench::ChartOptions ResultsView::chartOptions() const {
    return {bench::chartKinds[m_kind->currentIndex()].kind,
            m_baseline->currentData().toString().toStdString(), m_logX, m_logY};
}

void ResultsView::present() {
    if (m_runs->empty()) {
        m_pages->setCurrentIndex(0);
        return;
    }
    m_presenter.run([runs = m_runs, options = chartOptions()](
                        std::stop_token) { return std::make_shared<Presentation>(*runs, options); },
                    [this, runs = m_runs](const std::shared_ptr<Presentation>& presentation) {
                        if (runs == m_runs)
                            display(*presentation);
                    },
                    [this](const QString& message) { m_verdict->setText(message); });
}

void ResultsView::display(const Presentation& presentation) {
    const bench::Figure& figure = presentation.figure;
    m_title->setText(qs(presentation.title));
    m_verdict->setText(qs(presentation.verdict));
    m_advice->setText(qs(presentation.advice));
    m_advice->setVisible(!presentation.advice.empty());
    m_notes->setStatus(Tone::Bad, qs(presentation.notes));
    m_notes->setVisible(!presentation.notes.empty());
    m_logXBox->setChecked(figure.logX);
    m_logXBox->setEnabled(!figure.series.empty() && !figure.categorical);
    m_logYBox->setChecked(figure.logY);
    m_logYBox->setEnabled(!figure.series.empty() && figure.hasCurves());
    m_chart->setFigure(figure);
    m_model.setTable(presentation.table);
    fitColumns();
    if (m_facts->toPlainText() != qs(presentation.facts))
        m_facts->setPlainText(qs(presentation.facts));
    m_pages->setCurrentIndex(1);
}

/// Measures only the longest cell of each column; the view would lay out them all.
void ResultsView::fitColumns() {
    constexpr int padding = 20;
    constexpr int widest = 520;
    const bench::Table& table = m_model.table();
    for (int index = 0; index < m_model.columnCount(); ++index) {
        const std::string* longest = &table.rows.front().cells[index];
        for (const bench::Table::Row& each : table.rows)
            if (each.cells[index].size() > longest->size())
                longest = &each.cells[index];
        const int icon = table.columns[index].title == bench::backendColumn ? padding : 0;
        const int width = std::max(fontMetrics().horizontalAdvance(qs(*longest)) + icon,
                                   fontMetrics().horizontalAdvance(qs(table.columns[index].title)));
        m_table->setColumnWidth(index, std::min(width + padding, widest));
    }
}

} // namespace framerace::ui
