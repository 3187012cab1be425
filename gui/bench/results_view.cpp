#include "gui/bench/results_view.h"

#include "engine/bench/baseline.h"
#include "engine/bench/verdict.h"
#include "engine/bench/wording.h"
#include "gui/bench/figure_preview.h"
#include "gui/charts/chart_view.h"
#include "gui/icons.h"
#include "gui/notice.h"
#include "gui/tab_parts.h"
#include "gui/widgets.h"
#include "kernels/core/error.h"

#include <QAction>
#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QPlainTextEdit>
#include <QStackedWidget>
#include <QTableView>
#include <QToolButton>

#include <numeric>

namespace framerace::ui {

/// Everything that is shown. It is worked out off the window's thread, as a sweep may hold thousands of
/// points.
struct ResultsView::Presentation {
    bench::FigureSpec spec;
    bench::Figure figure; ///< The panel that is being edited.
    bench::PanelSet panels;
    std::string problem; ///< Why the figure cannot be drawn.
    bench::Table table;
    std::string title;
    std::string verdict;
    std::string advice;
    std::string notes;
    std::string facts;

    Presentation(const Runs& runs, bench::FigureSpec chosen, int panel, bool edited)
        : spec(std::move(chosen)),
          title(bench::titleOf(runs[0])),
          verdict(bench::headlineOf(runs[0], bench::Audience::Window)),
          advice(bench::adviceOf(runs[0], bench::Audience::Window)) {
        const bench::Results& run = runs[0];
        if (!edited)
            spec.panels[0] = bench::usualChartOf(runs);
        const bench::ChartOptions& options = spec.panels[panel];
        table = bench::tableOf(run, bench::Detail::Full, options.baseline);
        try {
            panels = bench::panelsOf(runs, spec);
            figure = bench::figureOf(bench::runsOf(runs, options), options);
        } catch (const InputError& error) {
            problem = error.what();
            figure = {.kind = options.kind, .whyEmpty = bench::upperCaseStart(problem) + "."};
        }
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
      m_verdict(verdictLabel()),
      m_advice(paragraphLabel()),
      m_notes(new StatusLabel),
      m_chart(new charts::ChartView),
      m_preview(new FigurePreview),
      m_drawings(new QStackedWidget) {
    m_drawings->addWidget(m_chart);
    m_drawings->addWidget(m_preview);
    m_title->setObjectName("runTitle");
    m_verdict->setObjectName("verdict");
    m_advice->setObjectName("advice");
    m_notes->hide();
    m_chart->setObjectName("chart");

    QBoxLayout* head = column({m_title, m_verdict, m_advice, m_notes}, 4);
    head->addSpacing(4);
    head->addLayout(makeControls(menu));
    head->setContentsMargins(panelMargin, panelMargin - 4, panelMargin, 8);

    m_pages->addWidget(welcome);
    m_pages->addWidget(resultsPage(head, m_drawings, makeDetails()));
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

    m_overReference = new QCheckBox("Over one thread");
    m_overReference->setObjectName("overReference");
    m_overReference->setToolTip(wrappedTip(
        "Add the speedup over plain code on one thread. It is the larger figure, and the less fair one."));
    m_edit = makeAction(this, "editFigure", "Figure", {}, symbol("region"));
    m_edit->setCheckable(true);
    m_edit->setToolTip("Edit the figure for a paper or a slide");

    // The axes and the series of one kind of chart mean nothing to another.
    connect(m_kind, &QComboBox::currentIndexChanged, this, [this](int index) {
        editPanel([index](bench::ChartOptions& panel) {
            panel = {.kind = bench::chartKinds[index].kind,
                     .baseline = panel.baseline,
                     .logX = panel.logX,
                     .runs = panel.runs};
        });
    });
    connect(m_baseline, &QComboBox::currentIndexChanged, this, [this] {
        editPanel([this](bench::ChartOptions& panel) {
            panel.baseline = m_baseline->currentData().toString().toStdString();
        });
    });
    connect(m_run, &QComboBox::currentIndexChanged, this, &ResultsView::bringToFront);
    for (const auto& entry :
         {std::pair(m_logXBox, &bench::ChartOptions::logX), std::pair(m_logYBox, &bench::ChartOptions::logY)})
        connect(entry.first, &QCheckBox::clicked, this, [this, scale = entry.second](bool checked) {
            editPanel([&](bench::ChartOptions& panel) { panel.*scale = checked; });
        });
    connect(m_overReference, &QCheckBox::clicked, this, [this](bool checked) {
        editPanel([&](bench::ChartOptions& panel) {
            for (const bench::SeriesChoice& choice : drawn().choices)
                if (choice.optional)
                    panel.series[choice.id].shown = checked;
        });
    });
    connect(m_edit, &QAction::toggled, this, &ResultsView::present);
    return row({m_kind, m_baseline, m_logXBox, m_logYBox, m_overReference, nullptr, m_run,
                toolButton(m_edit, Qt::ToolButtonTextBesideIcon),
                toolButton(m_showFacts, Qt::ToolButtonTextBesideIcon), menuButton(menu, symbol("open"))},
               10);
}

QWidget* ResultsView::makeDetails() {
    m_table = resultsTable();
    m_table->setObjectName("points");
    m_table->setModel(&m_model);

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
    const auto experimentOf = [](const bench::Results& run) {
        std::vector<std::string> axes;
        std::ranges::transform(run.plan.axes, std::back_inserter(axes), &bench::Axis::name);
        return std::tuple(run.job.algorithm->id, axes, run.plan.wholeJob, run.plan.chart, run.plan.baseline);
    };
    if (runs.empty() || m_runs->empty() || experimentOf(runs[0]) != experimentOf(m_runs->front())) {
        m_figure.panels = {{}};
        m_figure.title.clear();
        m_edited = false;
    }
    m_runs = std::make_shared<Runs>(std::move(runs));
    fitFigureToRuns();
    present();
    Q_EMIT runsChanged();
}

void ResultsView::openRuns(Runs runs) {
    if (const std::optional<bench::FigureSpec>& saved = runs.at(0).figure) {
        m_figure = *saved;
        m_edited = true;
        m_runs = std::make_shared<Runs>(runs);
    } else {
        m_runs = std::make_shared<Runs>();
    }
    m_editUnreported = false;
    setRuns(std::move(runs));
}

void ResultsView::resetFigure() {
    m_figure = {};
    m_edited = false;
    m_editUnreported = true;
    fitFigureToRuns();
    present();
}

/// Drops what refers to runs that have gone, and gives the runs that cannot share a chart panels of their
/// own.
void ResultsView::fitFigureToRuns() {
    const Runs& all = *m_runs;
    std::vector<bench::ChartOptions>& panels = m_figure.panels;
    const auto isGone = [&](int run) { return run >= std::ssize(all); };
    std::erase_if(panels, [&](const bench::ChartOptions& panel) {
        return !panel.runs.empty() && std::ranges::all_of(panel.runs, isGone);
    });
    if (panels.empty())
        panels.emplace_back();
    std::vector<int> sharing;
    std::vector<int> apart;
    for (int run = 0; run < std::ssize(all); ++run)
        (bench::whyNoOverlay(all[0], all[run]).empty() ? sharing : apart).push_back(run);
    if (!apart.empty() && !std::exchange(m_edited, true))
        panels[0] = bench::usualChartOf({all[0]});
    for (bench::ChartOptions& panel : panels) {
        std::erase_if(panel.runs, isGone);
        if (panel.runs.empty() && !apart.empty())
            panel.runs = sharing;
    }
    for (const int run : apart) {
        const auto showsIt = [run](const bench::ChartOptions& panel) {
            return bench::contains(panel.runs, run);
        };
        if (std::ranges::none_of(panels, showsIt))
            panels.emplace_back(bench::usualChartOf({all[run]})).runs = {run};
    }
    m_panel = std::min(m_panel, static_cast<int>(panels.size()) - 1);
}

void ResultsView::setFigure(const bench::FigureSpec& figure) {
    if (figure == m_figure)
        return;
    m_figure = figure;
    m_edited = true;
    fitFigureToRuns();
    m_editUnreported = true;
    present();
}

void ResultsView::editPanel(const std::function<void(bench::ChartOptions&)>& change) {
    bench::FigureSpec figure = m_figure;
    change(figure.panels[m_panel]);
    setFigure(figure);
}

void ResultsView::setPanel(int panel) {
    m_panel = panel;
    present();
}

const bench::Figure& ResultsView::drawn() const {
    return m_chart->figure();
}

Runs ResultsView::runsToSave() const {
    Runs runs = *m_runs;
    for (bench::Results& run : runs)
        run.figure = m_edited && &run == runs.data() ? std::optional(m_figure) : std::nullopt;
    return runs;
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
    for (bench::ChartOptions& panel : m_figure.panels) {
        if (panel.runs.empty() &&
            !panel.series.empty()) { // Its edits go by the order of the runs, so it keeps that.
            panel.runs.resize(runs.size());
            std::iota(panel.runs.begin(), panel.runs.end(), 0);
        }
        for (int& run : panel.runs)
            run = run == index ? 0 : run + (run < index ? 1 : 0);
    }
    m_runs = std::make_shared<Runs>(runs); // The figure stays, even if this run is of another experiment.
    setRuns(std::move(runs));
}

void ResultsView::listChoices() {
    const bench::ChartOptions& panel = m_figure.panels[m_panel];
    const QSignalBlocker quietKinds(m_kind);
    m_kind->setCurrentIndex(static_cast<int>(panel.kind));

    const QSignalBlocker quietRuns(m_run);
    m_run->clear();
    for (const bench::Results& run : *m_runs)
        m_run->addItem(qs(run.name));
    m_run->setVisible(m_runs->size() > 1);

    const QSignalBlocker quietBaselines(m_baseline);
    m_baseline->clear();
    addChoice(m_baseline, "Over the fastest CPU", "");
    const bench::Results& run = m_runs->at(panel.runs.empty() ? 0 : panel.runs[0]);
    const auto offer = [&](const std::string& id) {
        if (m_baseline->findData(qs(id)) < 0 && !id.empty())
            addChoice(m_baseline, "Over " + qs(bench::describeBaseline(run, id)), qs(id));
    };
    offer(run.plan.baseline);
    for (const bench::Point& point : run.points)
        if (point.counts())
            offer(point.backend);
    if (m_baseline->findData(qs(panel.baseline)) < 0)
        addChoice(m_baseline, "Over " + qs(panel.baseline), qs(panel.baseline));
    m_baseline->setCurrentIndex(m_baseline->findData(qs(panel.baseline)));
}

void ResultsView::present() {
    if (m_runs->empty()) {
        ++m_presentations;
        m_pages->setCurrentIndex(0);
        return;
    }
    m_presenter.run(
        [runs = m_runs, spec = m_figure, panel = m_panel, edited = m_edited](std::stop_token) {
            return std::make_shared<Presentation>(*runs, spec, panel, edited);
        },
        [this, number = ++m_presentations](const std::shared_ptr<Presentation>& presentation) {
            if (number == m_presentations)
                display(*presentation);
        },
        [this](const QString& message) { m_verdict->setText(message); });
}

void ResultsView::display(const Presentation& presentation) {
    const bench::Figure& figure = presentation.figure;
    m_figure = presentation.spec;
    listChoices();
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
    const auto optional = std::ranges::find_if(figure.choices, &bench::SeriesChoice::optional);
    m_overReference->setVisible(optional != figure.choices.end());
    m_overReference->setChecked(optional != figure.choices.end() && optional->shown);
    m_chart->setFigure(figure);
    const bool previews = m_edit->isChecked() || m_figure.panels.size() > 1;
    if (!presentation.problem.empty())
        m_preview->setProblem(qs(presentation.problem));
    else if (previews)
        m_preview->setFigure(presentation.panels, m_figure);
    m_drawings->setCurrentIndex(previews);
    m_model.setTable(presentation.table, runs().empty() ? nullptr : runs().front().job.algorithm);
    fitColumns();
    if (m_facts->toPlainText() != qs(presentation.facts))
        m_facts->setPlainText(qs(presentation.facts));
    m_pages->setCurrentIndex(1);
    Q_EMIT presented();
    if (presentation.problem.empty() && std::exchange(m_editUnreported, false))
        Q_EMIT figureEdited();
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
