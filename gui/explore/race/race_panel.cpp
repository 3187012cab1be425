#include "gui/explore/race/race_panel.h"

#include "gui/charts/live_charts.h"
#include "gui/explore/race/time_bars.h"
#include "gui/explore/state/live_controller.h"
#include "gui/icons.h"
#include "gui/notice.h"
#include "gui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QPushButton>
#include <QToolButton>

namespace framerace::ui {
namespace {

QString agreementWords(const Job& job) {
    return job.algorithm->isExact() ? "Identical to " : "Within the tolerance of ";
}

/// Figures that change faster than this cannot be read.
constexpr int refreshMs = 100;

QString factorText(double factor) {
    return QString::number(factor, 'f', factor < 10 ? 1 : 0) + "×";
}

QString gainText(double factor) {
    if (factorText(std::max(factor, 1 / factor)) == factorText(1))
        return factorText(1) + " as fast";
    return factor >= 1 ? factorText(factor) + " faster" : factorText(1 / factor) + " slower";
}

/// Such as "Framerace's CPU code (cpu)".
QString inPlainWords(const std::string& backend, BackendKind kind, const Algorithm& algorithm) {
    if (kind == BackendKind::Peer)
        return "the " + qs(backend) + " library";
    if (kind == BackendKind::Reference)
        return "plain code on one thread (" + qs(backend) + ")";
    if (kind == BackendKind::OpenCl)
        return qs(backend);
    return (kind == BackendKind::Gpu ? "the GPU ("
            : algorithm.isUsers()    ? "your CPU code ("
                                     : "Framerace's CPU code (") +
           qs(backend) + ")";
}

QString headingFor(std::size_t runs) {
    if (runs > 2)
        return QString("Median of %1 runs").arg(runs);
    return runs == 2 ? "Fastest of 2 runs" : runs == 1 ? "A single run" : "Speed";
}

QLabel* addFigure(QBoxLayout* list, const QString& name, const QString& label, const QString& tip) {
    auto* figure = new QLabel;
    figure->setObjectName(name);
    QLabel* caption = secondaryLabel(label);
    caption->setToolTip(wrappedTip(tip));
    figure->setToolTip(caption->toolTip());
    list->addLayout(row({caption, nullptr, figure}));
    return figure;
}

} // namespace

RacePanel::RacePanel(LiveController& live, RollingChart& times, RollingChart& speedups)
    : m_live(live),
      m_times(times),
      m_speedups(speedups),
      m_heading(heading("Speed")),
      m_speedup(new QLabel),
      m_baseline(secondaryLabel({}, true)),
      m_bars(new TimeBars),
      m_agreement(new StatusLabel),
      m_where(pushButton("showWhere", "Show where", "Opens the difference view against the reference")),
      m_link(secondaryLabel({}, true)) {
    m_link->setObjectName("link");
    m_link->setFont(scaledFont(font(), 0.92));
    m_link->hide();
    m_speedup->setObjectName("speedup");
    m_speedup->setFont(scaledFont(font(), 2.1, true));
    m_baseline->setObjectName("baseline");
    m_baseline->setFont(scaledFont(font(), 0.92));
    m_baseline->setAlignment(Qt::AlignTop);
    m_baseline->setMinimumHeight(2 * m_baseline->fontMetrics().lineSpacing() + 2);
    m_agreement->setObjectName("agreement");
    QAction* again = makeAction(this, "runAgain", "Run again", {Qt::Key_F5}, symbol("again"));
    connect(again, &QAction::triggered, &live, &LiveController::runAgain);

    QBoxLayout* headline = column({m_speedup, m_baseline}, 2);
    headline->insertLayout(0, row({m_heading, nullptr, toolButton(again)}));
    QBoxLayout* all = column({m_bars, m_link, m_agreement, m_where, makeStreamFigures()}, 12);
    all->insertLayout(0, headline);
    setLayout(all);
    m_where->hide();
    connect(m_where, &QPushButton::clicked, this, [this] {
        if (const auto wrong = std::ranges::find_if(m_race.entries(), &BackendTimes::isWrong);
            wrong != m_race.entries().end())
            showDifference(std::string(wrong->backend));
    });

    m_refresh.setSingleShot(true);
    connect(&m_refresh, &QTimer::timeout, this, [this] {
        if (m_race.entries().empty())
            return;
        m_race.setPlaying(m_live.source().playing);
        m_bars->setStandings(m_race.entries());
        showSpeedup();
        showAgreement();
        showLink();
        showStream();
    });
    connect(&live, &LiveController::setupSent, this, &RacePanel::begin);
    connect(&live, &LiveController::runsTimed, this, &RacePanel::add);
    connect(&live, &LiveController::statusChanged, this, &RacePanel::refreshSoon);
}

QWidget* RacePanel::makeStreamFigures() {
    QBoxLayout* list = column({}, 5);
    list->addWidget(divider());
    list->addSpacing(6);
    m_rate =
        addFigure(list, "rate", "Frames/s", "Frames that reached the screen, and that the source delivered.");
    m_latency =
        addFigure(list, "latency", "Latency",
                  "From capture to the screen: the median and the 99th percentile of the last 300 frames.");
    m_dropped =
        addFigure(list, "dropped", "Dropped",
                  "Frames overtaken by a newer one before they reached the screen. An export drops none.");
    m_stream = new QWidget(this);
    m_stream->setLayout(list);
    m_stream->hide();
    return m_stream;
}

void RacePanel::begin() {
    const Job& job = m_live.sent().job;
    if (job.algorithm != m_job.algorithm || job.input != m_job.input || job.host != m_job.host) {
        m_times.clear();
        m_speedups.clear();
        m_runs = 0;
        m_warmSpeedup.reset();
    }
    if (job != m_job)
        m_meter.clear();
    if (!m_job.algorithm)
        m_refresh.start(0);
    m_job = job;
    m_race.begin(m_live.sent());
}

void RacePanel::add(const std::vector<TimedRun>& timedRuns) {
    for (const TimedRun& timed : timedRuns) {
        m_race.add(timed);
        if (!timed.problem.empty() || timed.waitsForPause)
            continue;
        m_runs += timed.rival ? 0 : 1;
        m_times.add(qs(timed.backend), QColor(backendColour(*m_job.algorithm, timed.backend)), m_runs,
                    timed.times.endToEnd);
    }
    if (const auto speedup = m_race.speedup(); speedup && speedup->current && speedup->warm) {
        m_warmSpeedup = speedup;
        m_speedups.add(qs(speedup->backend), QColor(backendColour(*m_job.algorithm, speedup->backend)),
                       m_runs, speedup->factor);
    }
}

void RacePanel::countFrame(const DisplayFrame& display) {
    const std::int64_t previous = std::exchange(m_lastShown, display.serial);
    if (std::exchange(m_shownInput, display.input) != display.input)
        m_unshown = 0;
    else
        m_unshown += std::max<std::int64_t>(display.serial - previous - 1, 0);
    if (display.streamed && display.scene)
        m_meter.frameShown(display.frame.captured, Clock::now());
}

void RacePanel::refreshSoon() {
    if (!m_refresh.isActive())
        m_refresh.start(refreshMs);
}

void RacePanel::showSpeedup() {
    const BackendTimes& own = m_race.entries().front();
    const std::optional<Speedup> latest = m_race.speedup();
    const bool waiting = std::ranges::any_of(m_race.entries(), &BackendTimes::waitsForPause);
    const bool settled = latest && latest->current && latest->warm;
    const std::optional<Speedup> speedup = settled || (latest && !waiting) ? m_warmSpeedup : std::nullopt;
    const bool current = speedup ? settled : own.current && !own.cold;
    m_heading->setText(headingFor(speedup ? speedup->runs : own.timedRuns.size()));
    const QString place = m_job.host ? "On " + qs(m_job.host->name()) + ", " : "";
    m_speedup->setForegroundRole(current ? QPalette::WindowText : QPalette::PlaceholderText);
    if (own.isWrong()) {
        m_heading->setText(headingFor(0));
        m_speedup->setForegroundRole(QPalette::WindowText);
        m_speedup->setText("Wrong");
        m_baseline->setText(qs(own.backend) + " gets no speedup until it agrees with the reference.");
    } else if (speedup) {
        m_speedup->setText(gainText(speedup->factor));
        m_baseline->setText(capitalised(
            place + QString("%1 against %2, %3.")
                        .arg(inPlainWords(speedup->backend, speedup->kind, *m_job.algorithm),
                             inPlainWords(speedup->baseline, speedup->baselineKind, *m_job.algorithm),
                             speedup->onGpu ? "the fastest on the CPU, with all copies included"
                                            : "its fastest rival on the CPU")));
    } else if (own.times) {
        m_speedup->setText(durationText(own.times->endToEnd));
        m_baseline->setText(
            "per run on " + qs(own.name()) + (m_job.host ? " at " + qs(m_job.host->name()) : "") +
            (m_live.sent().rivals.empty() ? ". Switch on the race for a speedup."
             : waiting            ? ". Pause for a speedup, since a rival would make the picture drop frames."
             : own.cold || latest ? ". The race is being timed…"
                                  : ""));
    } else {
        m_speedup->setText("–");
        m_baseline->clear();
    }
}

void RacePanel::showLink() {
    const std::optional<double> linkMs = m_race.linkMs();
    m_link->setVisible(linkMs.has_value());
    if (!linkMs)
        return;
    const BackendTimes& own = m_race.entries().front();
    const auto home = std::ranges::find(m_race.entries(), homeRival, &BackendTimes::backend);
    QString text = QString("The link adds %1, which is in none of these times.").arg(durationText(*linkMs));
    if (home != m_race.entries().end() && home->times && own.times && own.times->endToEnd > 0) {
        const auto against = [&](double milliseconds) {
            return gainText(home->times->endToEnd / milliseconds);
        };
        text += QString(" Against this computer, %1 on %2 is %3, or %4 with the link.")
                    .arg(qs(own.name()), qs(m_job.host->name()), against(own.times->endToEnd),
                         against(own.times->endToEnd + *linkMs));
    }
    m_link->setText(text);
}

void RacePanel::showAgreement() {
    m_agreement->setVisible(!m_live.sent().rivals.empty());
    m_where->setVisible(std::ranges::any_of(m_race.entries(), &BackendTimes::isWrong));
    if (m_live.sent().job.algorithm->isUsers())
        return showVerdictOfReference();
    QStringList agreeing;
    bool waiting = false;
    for (const BackendTimes& rival : m_race.entries()) {
        if (rival.own)
            continue;
        waiting = waiting || (!rival.current && !rival.waitsForPause);
        if (!rival.current || !rival.problem.empty())
            continue;
        if (!rival.agreement.identical())
            return m_agreement->setStatus(Tone::Bad,
                                          qs(rival.backend + " differs: " + rival.agreement.detail));
        agreeing += qs(rival.backend);
    }
    if (!agreeing.isEmpty())
        m_agreement->setStatus(Tone::Good, agreementWords(m_live.sent().job) + agreeing.join(", "));
    else
        m_agreement->setStatus(Tone::Neutral, waiting && m_live.error().empty()
                                                  ? "Comparing results…"
                                                  : "No rival has raced this result");
}

/// A user's back ends are each held to the reference, and not to the one that makes the picture.
void RacePanel::showVerdictOfReference() {
    QStringList agreeing;
    QStringList faults;
    for (const BackendTimes& entry : m_race.entries()) {
        if (entry.isWrong())
            faults += qs(entry.backend + " is wrong: " + entry.agreement.detail);
        else if (entry.current && !entry.problem.empty())
            faults += qs(entry.problem.starts_with(entry.backend) ? entry.problem
                                                                  : entry.backend + ": " + entry.problem);
        else if (entry.current && !entry.cold && entry.times && entry.kind != BackendKind::Reference)
            agreeing += qs(entry.backend);
    }
    if (!faults.isEmpty()) {
        m_agreement->setStatus(Tone::Bad, faults.join('\n'));
        m_agreement->show();
    } else if (!agreeing.isEmpty()) {
        m_agreement->setStatus(Tone::Good,
                               agreementWords(m_live.sent().job) + "the reference: " + agreeing.join(", "));
    } else {
        m_agreement->setStatus(Tone::Neutral, m_live.error().empty() ? "Checking against the reference…"
                                                                     : "There is no answer to check");
    }
}

void RacePanel::showStream() {
    const SourceStatus& source = m_live.source();
    m_stream->setVisible(source.info.kind != SourceKind::Still);
    const auto figures = m_meter.figures(Clock::now());
    // The two rates are taken over slightly different spans, so ours can seem to pass the source's.
    const double sourceRate = std::max(source.measuredFps, figures ? figures->framesPerSecond : 0);
    m_rate->setText(
        figures && source.playing
            ? QString("%1 of %2").arg(figures->framesPerSecond, 0, 'f', 1).arg(sourceRate, 0, 'f', 1)
            : "–");
    m_latency->setText(figures ? durationText(figures->medianLatencyMs) + ", p99 " +
                                     durationText(figures->p99LatencyMs)
                               : "–");
    m_dropped->setText(QString("%L1").arg(source.dropped + m_unshown));
}

} // namespace framerace::ui
