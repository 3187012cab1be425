#include "gui/explore/explore_tab.h"

#include "gui/charts/count_chart.h"
#include "gui/explore/controls/boxes_menu.h"
#include "gui/explore/controls/keep_up_bar.h"
#include "gui/explore/controls/overlay_panel.h"
#include "gui/explore/controls/param_panel.h"
#include "gui/explore/controls/reading_bar.h"
#include "gui/explore/controls/remedy_panel.h"
#include "gui/explore/controls/run_panel.h"
#include "gui/explore/controls/thumbnail_strip.h"
#include "gui/explore/controls/transport_bar.h"
#include "gui/explore/controls/work_bar.h"
#include "gui/explore/pages/result_stack.h"
#include "gui/explore/race/no_gpu_note.h"
#include "gui/explore/race/race_panel.h"
#include "gui/explore/state/live_controller.h"
#include "gui/explore/state/setup_model.h"
#include "gui/explore/truth/truth_files.h"
#include "gui/explore/truth/truth_model.h"
#include "gui/explore/truth/truth_panel.h"
#include "gui/explore/viewer/comparison_panel.h"
#include "gui/explore/viewer/viewer.h"
#include "gui/explore/viewer/viewer_bar.h"
#include "gui/notice.h"
#include "gui/settings.h"
#include "gui/widgets.h"
#include "gui/workshop/workshop_model.h"
#include "gui/workshop/workshop_panel.h"

#include <QBoxLayout>
#include <QScrollArea>
#include <QSplitter>
#include <QToolButton>

namespace framerace::ui {
namespace {

constexpr int sidebarCharacters = 38;
constexpr int chartsHeight = 150;
constexpr int slowMs = 400;
const QString columnsKey = "layout/columns";
const QString rowsKey = "layout/rows";
const QString workshopRowsKey = "layout/workshop-rows";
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
    QScrollArea* scroll = scrolling(padded(column({upper, nullptr})));
    QWidget* foot = holding(column({divider(), padded(column({lower}))}, 0));
    foot->setObjectName("foot");
    QBoxLayout* parts = column({scroll, foot}, 0);
    parts->setStretch(0, 1);
    QWidget* panel = holding(parts);
    panel->setMinimumWidth(panel->fontMetrics().horizontalAdvance('8') * (sidebarCharacters - 3));
    return panel;
}

} // namespace

ExploreTab::ExploreTab(SetupModel& model, LiveController& live, TruthModel& truth, WorkshopModel& workshop,
                       const Hardware& hardware, HostModel& hosts, Settings& settings)
    : m_model(model),
      m_live(live),
      m_recordedRun(makeAction(this, "recordedRun", "See a recorded GPU run")),
      m_stack(new ResultStack(model)),
      m_viewer(&m_stack->viewer()),
      m_params(new ParamPanel(model, settings)),
      m_remedies(new RemedyPanel(model)),
      m_work(new WorkBar(live)),
      m_notice(new Notice(m_stack, Qt::TopEdge)),
      m_transport(new TransportBar(live)),
      m_thumbnails(new ThumbnailStrip(live)),
      m_reading(new ReadingBar(model, live)),
      m_funnel(new FunnelChart),
      m_comparison(new ComparisonPanel),
      m_counts(new CountChart),
      m_overlay(new OverlayPanel(model)),
      m_truthFiles(new TruthFiles(truth, settings, this)),
      m_truthPanel(new TruthPanel(truth, *m_truthFiles, live, *m_viewer, this)),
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
    m_charts = row({m_counts, times, speedups}, 2 * panelMargin);
    m_race = new RacePanel(live, *times, *speedups);
    m_race->showDifference = [&model](const std::string& backend) {
        Look look = model.look();
        look.compareMode = CompareMode::Difference;
        model.setLook(look);
        model.setBackend(backend);
        model.compareWithBackend(model.algorithm().findBackend(BackendKind::Reference)->id);
    };
    auto* run = new RunPanel(model, hardware, hosts);
    connect(&live, &LiveController::statusChanged, run, [run, &live] {
        if (const SourceStatus& source = live.source(); source.state != SourceState::Opening)
            run->setReadsManyFrames(source.info.kind == SourceKind::Folder ||
                                    source.info.kind == SourceKind::Video);
    });
    m_columns->addWidget(sidebar(m_params, run));
    m_columns->addWidget(makeCentre(truth, hardware, padded(m_charts)));
    QWidget* right = sidebar(makeResults(hardware), m_overlay);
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
    m_otherRows = settings.value(workshopRowsKey).toByteArray();
    QBoxLayout* all = column({m_columns, divider()}, 0);
    all->setStretch(0, 1);
    all->addLayout(makeStatusLine());
    setLayout(all);
    setFocusProxy(m_viewer);

    m_viewer->setLook(model.look());
    m_counts->hide();
    m_slow->setSingleShot(true);
    connect(m_slow, &QTimer::timeout, this, &ExploreTab::showStatus);
    connect(&model, &SetupModel::lookChanged, this, [this] {
        m_viewer->setLook(m_model.look());
        if (m_viewer->shown())
            showFrame();
    });
    connect(&workshop, &WorkshopModel::folderChanged, this,
            [this, &workshop, &settings] { showWorkshop(workshop, settings); });
    connect(&live, &LiveController::frameReady, m_viewer, &Viewer::setFrame);
    connect(&live, &LiveController::frameReady, this,
            [this](const DisplayFramePtr& display) { countObjects(*display); });
    connect(&truth, &TruthModel::changed, this, [this, &truth] { m_viewer->setTruth(truth.truth()); });
    connect(&live, &LiveController::setupSent, this, [this] { m_slow->start(slowMs); });
    connect(&live, &LiveController::statusChanged, this, &ExploreTab::showStatus);
    connect(m_viewer, &Viewer::shownChanged, this, &ExploreTab::showFrame);
    connect(m_viewer, &Viewer::painted, this, [this] { m_race->countFrame(*m_viewer->shown()); });
    connect(m_viewer, &Viewer::readOutChanged, m_readOut, &QLabel::setText);
}

QVariantMap ExploreTab::layoutSettings() const {
    const bool coding = m_rows->widget(1) == m_workshop;
    return {{columnsKey, m_columns->saveState()},
            {coding ? workshopRowsKey : rowsKey, m_rows->saveState()},
            {coding ? rowsKey : workshopRowsKey, m_otherRows}};
}

/// For a user's own algorithm the workshop takes the place of the charts, which become one of its pages.
void ExploreTab::showWorkshop(WorkshopModel& workshop, Settings& settings) {
    const bool coding = !workshop.folder().empty();
    if (coding == (m_rows->widget(1) == m_workshop))
        return;
    if (!m_workshop)
        m_workshop = new WorkshopPanel(workshop, settings);
    const QByteArray rows = std::exchange(m_otherRows, m_rows->saveState());
    QWidget* charts = m_charts->parentWidget();
    if (coding) {
        m_workshop->chartsPlace()->layout()->addWidget(charts);
        m_rows->addWidget(m_workshop);
    } else {
        m_workshop->setParent(this);
        m_rows->addWidget(charts);
    }
    m_workshop->setVisible(coding);
    charts->show();
    m_rows->setStretchFactor(1, coding ? 1 : 0);
    if (!m_rows->restoreState(rows))
        m_rows->setSizes({4500, 5500});
}

QWidget* ExploreTab::makeCentre(TruthModel& truth, const Hardware& hardware, QWidget* charts) {
    QBoxLayout* parts =
        column({m_stack, m_thumbnails, m_transport, new KeepUpBar(m_model, m_live), m_reading}, 0);
    auto* bar = new ViewerBar(m_model, hardware, *m_viewer);
    QWidget* boxes =
        bar->addMenu(new BoxesMenu(m_model, m_live, truth, *m_truthFiles, m_truthPanel->editAction(), this));
    boxes->setObjectName("boxes");
    boxes->setToolTip("Follow or merge the boxes, or score them against true boxes");
    boxes->hide();
    connect(&m_live, &LiveController::statusChanged, boxes,
            [this, boxes] { boxes->setVisible(m_live.findsBoxes()); });
    parts->insertLayout(0, row({bar, m_work}));
    parts->setStretch(1, 1);
    m_rows->addWidget(holding(parts));
    m_rows->addWidget(charts);
    m_rows->setStretchFactor(0, 1);
    m_rows->setCollapsible(0, false);
    m_rows->setSizes({2 * chartsHeight, chartsHeight});
    return m_rows;
}

QWidget* ExploreTab::makeResults(const Hardware& hardware) {
    m_funnelSection = holding(column({divider(), m_funnel}, 12));
    QWidget* results = holding(column(
        {m_truthPanel, m_comparison, m_race, m_funnelSection, new NoGpuNote(hardware, m_recordedRun)}, 12));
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

void ExploreTab::countObjects(const DisplayFrame& display) {
    const SourceKind kind = m_live.source().info.kind;
    const bool counts =
        m_live.findsBoxes() && (kind == SourceKind::Video || kind == SourceKind::Camera ||
                                (kind == SourceKind::Folder && m_live.sent().job.steadying.track));
    if (m_counts->isHidden() == counts) {
        m_counts->setVisible(counts);
        // Among three charts, that of the times needs more room for its legend.
        for (int chart = 0; chart < m_charts->count(); ++chart)
            m_charts->setStretch(chart, counts && chart == 1 ? 5 : 3);
    }
    if (const std::string input = counts ? display.input : ""; std::exchange(m_countedInput, input) != input)
        m_counts->clear();
    const auto* shown =
        counts && display.scene ? std::get_if<Detections>(&display.scene->result.output) : nullptr;
    if (!shown)
        return;
    const auto size = [](const Detections& found) { return static_cast<int>(found.items.size()); };
    if (shown->tracks)
        m_counts->add(display.frame.seconds,
                      size(std::get<Detections>(display.scene->result.backendOutput())), size(*shown));
    else
        m_counts->add(display.frame.seconds, size(*shown), {});
}

void ExploreTab::showFrame() {
    const DisplayFrame& display = *m_viewer->shown();
    const Scene* scene = display.scene.get();
    m_transport->showPosition(display.frame);
    m_thumbnails->showPosition(display.frame);
    m_reading->showFrame(display.frame);
    m_summary->setText(scene ? m_viewer->rendering().summary + " on " + qs(scene->result.backend)
                             : QString());

    const bool funnels = scene && scene->inspection && !scene->inspection->funnels.empty();
    m_funnelSection->setVisible(funnels);
    if (funnels)
        m_funnel->setFunnels(scene->inspection->funnels, m_model.look().overlay.colour);

    m_comparison->showSides(m_viewer->rendering());
    if (scene)
        m_overlay->setShowsBoxes(display.showsOnlyBoxes());
    showStatus();
}

void ExploreTab::showStatus() {
    const SourceStatus& source = m_live.source();
    const bool waiting = m_live.busy() && !m_slow->isActive();
    const bool offersButtons = !m_model.hasPicture(); // They would cover a picture.
    if (m_live.suspended())
        m_notice->setState(Tone::Neutral, "Paused while timings are taken");
    else if (source.state == SourceState::Reconnecting)
        m_notice->setState(Tone::Bad,
                           qs(withLabels(source.message, nullptr)) + "; waiting for it to come back");
    else if (!source.message.empty())
        m_notice->setState(Tone::Bad, qs(withLabels(source.message, nullptr)));
    else if (!m_live.error().empty())
        m_notice->setState(Tone::Bad, qs(withLabels(m_live.error(), m_live.sent().job.algorithm.get(),
                                                    offersButtons ? Remedies::AsButtons : Remedies::InText)));
    else if (m_live.cancelled())
        m_notice->setState(Tone::Neutral, "Cancelled. Change a parameter, or press F5 to run again.");
    else if (waiting && m_model.hasPicture())
        m_notice->setState(Tone::Neutral, source.state == SourceState::Opening ? "Opening…" : "Working…");
    else
        m_notice->setState(Tone::Neutral, {});
    // Until the set-up is sent, the picture's tools may still be there, and both together would widen the
    // window.
    m_work->sync(waiting && !m_model.hasPicture() && m_live.sent().job.input == m_model.job().input);
    const Message fault = m_live.busy() || !offersButtons ? Message() : m_live.error();
    m_params->reveal(fault);
    m_remedies->offerFor(fault);

    QStringList parts{qs(source.info.name), qs(source.info.detail)};
    if (const DisplayFramePtr display = m_viewer->shown();
        display && display->input == m_live.sent().job.input) {
        const Frame& frame = display->frame;
        const QString extent = QString("%1×%2").arg(frame.picture().width()).arg(frame.picture().height());
        if (source.info.kind == SourceKind::Folder)
            parts += qs(frame.name).section('/', -1);
        if (!frame.hasPicture())
            parts += display->scene ? qs(display->scene->result.input.describe()) : QString();
        else if (display->framing.size ||
                 (display->scene && display->scene->result.input.decoded != frame.picture().size()))
            parts += "brought to " + extent;
        else if (!parts.at(1).contains(extent))
            parts += extent;
    }
    parts.removeAll(QString());
    m_source->setText(parts.join(separator));
    m_source->setToolTip(wrappedTip(qs(m_live.sent().job.input) + '\n' + m_source->text()));
}

} // namespace framerace::ui
