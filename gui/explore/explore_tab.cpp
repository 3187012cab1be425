#include "gui/explore/explore_tab.h"

#include "engine/core/catalog.h"
#include "gui/charts/live_charts.h"
#include "gui/explore/live_controller.h"
#include "gui/explore/overlay_panel.h"
#include "gui/explore/param_panel.h"
#include "gui/explore/race_panel.h"
#include "gui/explore/remedy_panel.h"
#include "gui/explore/run_panel.h"
#include "gui/explore/setup_model.h"
#include "gui/explore/stage.h"
#include "gui/explore/transport_bar.h"
#include "gui/explore/viewer.h"
#include "gui/explore/viewer_bar.h"
#include "gui/explore/work_bar.h"
#include "gui/notice.h"
#include "gui/settings.h"
#include "gui/widgets.h"

#include <QBoxLayout>
#include <QScrollArea>
#include <QSplitter>

namespace framerace::ui {
namespace {

constexpr int sidebarCharacters = 38;
constexpr int chartsHeight = 150;
constexpr int slowMs = 400;
const QString columnsKey = "layout/columns";
const QString rowsKey = "layout/rows";
const QString separator = "  ·  ";

QWidget* holding(QLayout* layout) {
    auto* widget = new QWidget;
    widget->setLayout(layout);
    return widget;
}

QWidget* padded(QLayout* layout) {
    layout->setContentsMargins(panelMargin, panelMargin - 2, panelMargin, panelMargin - 2);
    return holding(layout);
}

/// A side panel whose upper part scrolls and whose lower part stays in sight.
QWidget* sidebar(QWidget* upper, QWidget* lower) {
    auto* scroll = new QScrollArea;
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setWidgetResizable(true);
    scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scroll->setWidget(padded(column({upper, nullptr})));
    QWidget* foot = holding(column({divider(), padded(column({lower}))}, 0));
    foot->setObjectName("foot");
    QBoxLayout* parts = column({scroll, foot}, 0);
    parts->setStretch(0, 1);
    QWidget* panel = holding(parts);
    panel->setMinimumWidth(panel->fontMetrics().horizontalAdvance('8') * (sidebarCharacters - 3));
    return panel;
}

} // namespace

ExploreTab::ExploreTab(SetupModel& model, LiveController& live, const Hardware& hardware, Settings& settings)
    : m_model(model),
      m_live(live),
      m_stage(new Stage(model)),
      m_viewer(&m_stage->viewer()),
      m_params(new ParamPanel(model, settings)),
      m_remedies(new RemedyPanel(model)),
      m_work(new WorkBar(live)),
      m_notice(new Notice(m_stage, Qt::TopEdge)),
      m_transport(new TransportBar(live)),
      m_funnel(new FunnelChart),
      m_comparison(new StatusLabel),
      m_summary(new QLabel),
      m_source(new ElidedLabel),
      m_readOut(new ElidedLabel),
      m_columns(new QSplitter(Qt::Horizontal)),
      m_rows(new QSplitter(Qt::Vertical)),
      m_slow(new QTimer(this)) {
    m_notice->setObjectName("stateNotice");
    (new QVBoxLayout(m_viewer))->addWidget(m_remedies, 0, Qt::AlignCenter);
    m_columns->setObjectName("columns");
    auto* times = new RollingChart("Time per run, ms", RollingChart::Scale::Logarithmic);
    auto* speedups = new RollingChart("Speedup", RollingChart::Scale::Factor);
    m_race = new RacePanel(live, *times, *speedups);
    m_columns->addWidget(sidebar(m_params, new RunPanel(model, hardware)));
    m_columns->addWidget(makeStage(hardware, padded(row({times, speedups}, 2 * panelMargin))));
    QWidget* right = sidebar(makeResults(), new OverlayPanel(model));
    m_columns->addWidget(right);
    connect(&model, &SetupModel::changed, this, [this, overlay = right->findChild<QWidget*>("foot")] {
        overlay->setVisible(m_model.hasPicture());
    });
    m_columns->setStretchFactor(1, 1);
    m_columns->setCollapsible(1, false);
    const int side = fontMetrics().horizontalAdvance('8') * sidebarCharacters;
    m_columns->setSizes({side, 2 * side, side});
    m_columns->restoreState(settings.value(columnsKey).toByteArray());
    m_rows->restoreState(settings.value(rowsKey).toByteArray());
    QBoxLayout* all = column({m_columns, divider()}, 0);
    all->setStretch(0, 1);
    all->addLayout(makeStatusLine());
    setLayout(all);
    setFocusProxy(m_viewer);

    m_viewer->setLook(model.look());
    m_slow->setSingleShot(true);
    connect(m_slow, &QTimer::timeout, this, &ExploreTab::showStatus);
    connect(&model, &SetupModel::lookChanged, this, [this] {
        m_viewer->setLook(m_model.look());
        if (m_viewer->shown())
            showExhibit();
    });
    connect(&live, &LiveController::exhibited, m_viewer, &Viewer::setExhibit);
    connect(&live, &LiveController::setupSent, this, [this] { m_slow->start(slowMs); });
    connect(&live, &LiveController::statusChanged, this, &ExploreTab::showStatus);
    connect(m_viewer, &Viewer::shownChanged, this, &ExploreTab::showExhibit);
    connect(m_viewer, &Viewer::painted, this, [this] { m_race->countFrame(*m_viewer->shown()); });
    connect(m_viewer, &Viewer::readOutChanged, m_readOut, &QLabel::setText);
}

QVariantMap ExploreTab::layoutSettings() const {
    return {{columnsKey, m_columns->saveState()}, {rowsKey, m_rows->saveState()}};
}

QWidget* ExploreTab::makeStage(const Hardware& hardware, QWidget* charts) {
    QBoxLayout* parts = column({m_stage, m_transport}, 0);
    parts->insertLayout(0, row({new ViewerBar(m_model, hardware, *m_viewer), m_work}));
    parts->setStretch(1, 1);
    m_rows->addWidget(holding(parts));
    m_rows->addWidget(charts);
    m_rows->setStretchFactor(0, 1);
    m_rows->setCollapsible(0, false);
    m_rows->setSizes({2 * chartsHeight, chartsHeight});
    return m_rows;
}

QWidget* ExploreTab::makeResults() {
    m_comparison->setObjectName("comparison");
    m_funnelSection = holding(column({divider(), m_funnel}, 12));
    QWidget* results = holding(column({m_race, m_comparison, m_funnelSection}, 12));
    m_comparison->hide();
    m_funnelSection->hide();
    return results;
}

QLayout* ExploreTab::makeStatusLine() {
    m_summary->setObjectName("summary");
    m_source->setObjectName("source");
    m_readOut->setObjectName("readOut");
    m_readOut->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    QBoxLayout* line = row({m_source, m_summary, m_readOut}, 2 * panelMargin);
    line->setStretch(0, 1);
    line->setStretch(2, 1);
    line->setContentsMargins(panelMargin, 5, panelMargin, 6);
    return line;
}

void ExploreTab::showExhibit() {
    const Exhibit& exhibit = *m_viewer->shown();
    const Scene* scene = exhibit.scene.get();
    m_transport->showPosition(exhibit.frame);
    m_summary->setText(scene ? m_viewer->rendering().summary + " on " + qs(scene->result.backend)
                             : QString());

    const bool funnels = scene && scene->inspection && !scene->inspection->funnels.empty();
    m_funnelSection->setVisible(funnels);
    if (funnels)
        m_funnel->setFunnels(scene->inspection->funnels, m_model.look().overlay.colour);

    m_comparison->setVisible(scene && scene->comparison);
    if (scene && scene->comparison) {
        const bool same = scene->agreement.identical();
        const bool shouldAgree = scene->comparison->backend != scene->result.backend;
        m_comparison->setStatus(same          ? Tone::Good
                                : shouldAgree ? Tone::Bad
                                              : Tone::Neutral,
                                same ? (findAlgorithm(m_live.sent().job.algorithm).isExact()
                                            ? "A and B are identical"
                                            : "A and B are within the tolerance")
                                     : "A and B: " + qs(scene->agreement.detail));
    }
    showStatus();
}

void ExploreTab::showStatus() {
    const SourceStatus& source = m_live.source();
    const bool waiting = m_live.busy() && !m_slow->isActive();
    if (m_live.suspended())
        m_notice->setState(Tone::Neutral, "Paused while the benchmark measures");
    else if (source.state == SourceState::Reconnecting)
        m_notice->setState(Tone::Bad, qs(source.message) + "; waiting for it to come back");
    else if (!source.message.empty())
        m_notice->setState(Tone::Bad, qs(source.message));
    else if (!m_live.error().empty())
        m_notice->setState(Tone::Bad, qs(m_live.error()));
    else if (m_live.cancelled())
        m_notice->setState(Tone::Neutral, "Cancelled. Change a parameter, or press F5 to run again.");
    else if (waiting && m_model.hasPicture())
        m_notice->setState(Tone::Neutral, source.state == SourceState::Opening ? "Opening…" : "Working…");
    else
        m_notice->setState(Tone::Neutral, {});
    m_work->sync(waiting && !m_model.hasPicture());
    const std::string fault = m_live.busy() || m_model.hasPicture() ? "" : m_live.error();
    m_params->reveal(fault);
    m_remedies->offerFor(fault);

    QStringList parts{qs(source.info.name), qs(source.info.detail)};
    if (const ExhibitPtr exhibit = m_viewer->shown(); exhibit && exhibit->input == m_live.sent().job.input) {
        const Frame& frame = exhibit->frame;
        const QString extent = QString("%1×%2").arg(frame.picture.width()).arg(frame.picture.height());
        if (source.info.kind == SourceKind::Folder)
            parts += qs(frame.name).section('/', -1);
        if (frame.picture.empty())
            parts += exhibit->scene ? qs(exhibit->scene->result.input.describe()) : QString();
        else if (m_live.sent().job.framing.size)
            parts += "brought to " + extent;
        else if (!parts.at(1).contains(extent))
            parts += extent;
        parts += qs(frame.note);
    }
    parts.removeAll(QString());
    m_source->setText(parts.join(separator));
    m_source->setToolTip(wrappedTip(qs(m_live.sent().job.input) + '\n' + m_source->text()));
}

} // namespace framerace::ui
