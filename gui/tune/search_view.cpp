#include "gui/tune/search_view.h"

#include "engine/bench/wording.h"
#include "engine/tune/summary.h"
#include "gui/charts/chart_view.h"
#include "gui/notice.h"
#include "gui/tab_parts.h"
#include "gui/widgets.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QScrollBar>
#include <QStackedWidget>
#include <QTableView>

namespace framerace::ui {

/// Everything that is shown. It is worked out off the window's thread, as a search may hold thousands of
/// points.
struct SearchView::Presentation {
    ResultsPtr results;
    std::vector<const tune::Point*> rows;
    int chosenRow = -1;
    std::vector<bench::Figure> figures;
    bench::Table table;
    std::string verdict;
    std::string warnings;

    Presentation(ResultsPtr shown, const std::vector<tune::Chart>& charts,
                 const std::optional<tune::Setting>& chosen)
        : results(std::move(shown)),
          rows(results->ranking()),
          table(tableOf(*results)),
          verdict(verdictOf(*results)),
          warnings(join(warningsOf(*results), " ")) {
        const auto row =
            std::ranges::find_if(rows, [&](const tune::Point* point) { return point->setting == chosen; });
        chosenRow = row == rows.end() ? -1 : static_cast<int>(row - rows.begin());
        // The notes are aligned to the left, and would touch the numbers before them.
        table.columns.back().title.insert(0, "\u2003");
        for (bench::Table::Row& each : table.rows)
            each.cells.back().insert(0, "\u2003");
        for (const tune::Chart chart : charts)
            figures.push_back(figureOf(*results, chart, row == rows.end() ? nullptr : *row));
    }
};

SearchView::SearchView(QWidget* welcome, QWidget* action)
    : m_pages(new QStackedWidget),
      m_title(new ElidedLabel),
      m_verdict(verdictLabel()),
      m_warnings(secondaryLabel({}, true)),
      m_notes(new StatusLabel),
      m_table(resultsTable()) {
    m_verdict->setObjectName("searchVerdict");
    m_warnings->setObjectName("searchWarnings");
    m_notes->setObjectName("searchNotes");
    QBoxLayout* head = row({}, panelMargin);
    head->addLayout(column({m_title, m_verdict, m_warnings, m_notes}, 4), 1);
    head->addWidget(action, 0, Qt::AlignTop);
    head->setContentsMargins(panelMargin, panelMargin - 4, panelMargin, 10);

    constexpr int rowsMeasured = 50;
    m_table->setObjectName("settings");
    m_table->setModel(&m_model);
    m_table->setSelectionMode(QAbstractItemView::SingleSelection);
    m_table->horizontalHeader()->setResizeContentsPrecision(rowsMeasured);
    for (const auto signal : {&QTableView::clicked, &QTableView::activated})
        connect(m_table, signal, this,
                [this](const QModelIndex& index) { choose(*m_shown->rows[index.row()]); });

    auto* inset = new QWidget;
    inset->setLayout(column({m_table}));
    inset->layout()->setContentsMargins(panelMargin - 4, 2, 0, 0);
    inset->setBackgroundRole(QPalette::Base);
    inset->setAutoFillBackground(true);
    auto* panes = new QWidget;
    panes->setLayout(row({makePane(0), makePane(1)}, 0));
    m_pages->addWidget(welcome);
    m_pages->addWidget(resultsPage(head, panes, inset));
    setLayout(column({m_pages}));
}

QWidget* SearchView::makePane(std::size_t index) {
    Pane& pane = m_panes[index];
    pane = {comboBox(QString("searchKind%1").arg(index + 1), 18), new charts::ChartView};
    pane.kind->setAccessibleName("Chart");
    pane.chart->setObjectName(QString("searchChart%1").arg(index + 1));
    pane.chart->setMinimumWidth(260);
    pane.chart->clicked = [this](int item) { choose(m_shown->results->points[item]); };
    connect(pane.kind, &QComboBox::currentIndexChanged, this, &SearchView::present);

    QBoxLayout* choice = row({pane.kind, nullptr});
    choice->setContentsMargins(panelMargin, 8, panelMargin, 0);
    QBoxLayout* layout = column({}, 0);
    layout->addLayout(choice);
    layout->addWidget(pane.chart, 1);
    auto* widget = new QWidget;
    widget->setLayout(layout);
    widget->setBackgroundRole(QPalette::Base);
    widget->setAutoFillBackground(true);
    return widget;
}

void SearchView::setResults(tune::Results results) {
    const bool same = m_results && m_results->job.algorithm == results.job.algorithm &&
                      m_results->job.input == results.job.input &&
                      m_results->search.axes == results.search.axes;
    m_results = std::make_shared<const tune::Results>(std::move(results));
    for (std::size_t index = 0; !same && index < m_panes.size(); ++index) {
        QComboBox* kind = m_panes[index].kind;
        const QSignalBlocker quiet(kind);
        kind->clear();
        for (const tune::Chart chart : chartsOf(*m_results))
            addChoice(kind, infoOf(chart).title, infoOf(chart).id);
        kind->setCurrentIndex(static_cast<int>(index));
        m_chosen.reset();
    }
    present();
}

std::vector<tune::Chart> SearchView::charts() const {
    const std::vector<tune::Chart> offered = chartsOf(*m_results);
    return {offered.at(m_panes[0].kind->currentIndex()), offered.at(m_panes[1].kind->currentIndex())};
}

void SearchView::choose(const tune::Point& point) {
    m_chosen = point.setting;
    present();
    Q_EMIT pointChosen(m_shown->results->jobOf(point), qs(describeSetting(*m_shown->results, point.setting)));
}

void SearchView::present() {
    m_outdated = std::exchange(m_presenting, true);
    if (m_outdated)
        return;
    const auto next = [this] {
        m_presenting = false;
        if (m_outdated)
            present();
    };
    m_presenter.run(
        [results = m_results, charts = charts(), chosen = m_chosen](const std::stop_token&) {
            return std::make_shared<const Presentation>(results, charts, chosen);
        },
        [this, next](const std::shared_ptr<const Presentation>& presentation) {
            display(presentation);
            next();
        },
        [this, next](const QString& message) {
            m_verdict->setText(message);
            next();
        });
}

void SearchView::display(const std::shared_ptr<const Presentation>& presentation) {
    m_presenter.discard(std::exchange(m_shown, presentation));
    const tune::Results& results = *m_shown->results;
    const QString caption = results.points.empty() ? "" : qs(captionOf(results));
    m_title->setText(qs(titleOf(results)) + (caption.isEmpty() ? "" : " · " + caption));
    m_title->setToolTip(wrappedTip(caption));
    m_verdict->setText(qs(m_shown->verdict));
    m_warnings->setText(qs(m_shown->warnings));
    m_warnings->setVisible(!m_shown->warnings.empty());

    // The tool tip has what does not fit, but no more than a screen can hold.
    constexpr int notesShown = 2;
    constexpr int notesInTip = 30;
    QStringList notes;
    for (const auto* list : {&results.failures, &results.notes})
        std::ranges::transform(*list, std::back_inserter(notes), qs);
    const QString more =
        notes.size() > notesShown ? QString(" (and %1 more)").arg(notes.size() - notesShown) : "";
    m_notes->setStatus(results.failures.empty() ? Tone::Neutral : Tone::Bad,
                       capitalised(notes.mid(0, notesShown).join("; ")) + more);
    m_notes->setToolTip(wrappedTip(notes.mid(0, notesInTip).join('\n')));
    m_notes->setVisible(!notes.isEmpty());

    m_pages->setCurrentIndex(1);
    for (std::size_t index = 0; index < m_panes.size(); ++index)
        m_panes[index].chart->setFigure(m_shown->figures[index]);
    const int scrolled = m_table->verticalScrollBar()->value();
    m_model.setTable(m_shown->table);
    constexpr int padding = 10;
    for (int index = 0; index + 1 < m_model.columnCount(); ++index) {
        m_table->resizeColumnToContents(index);
        m_table->setColumnWidth(index, m_table->columnWidth(index) + padding);
    }
    if (m_shown->chosenRow >= 0)
        m_table->selectRow(m_shown->chosenRow);
    else
        m_table->verticalScrollBar()->setValue(scrolled);
}

} // namespace framerace::ui
