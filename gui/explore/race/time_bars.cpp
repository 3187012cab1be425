#include "gui/explore/race/time_bars.h"

#include "engine/support/text.h"
#include "gui/theme.h"
#include "gui/widgets.h"

#include <QPainter>

#include <array>

namespace framerace::ui {
namespace {

constexpr int barHeight = 8;
constexpr int gap = 4;
constexpr int rowGap = 9;
constexpr double outdatedOpacity = 0.45;

struct Phase {
    QString name;
    double milliseconds;
    QColor colour;
};

std::array<Phase, 3> phasesOf(const BackendTimes& entry) {
    const QColor colour(entry.colour);
    const PhaseTimes times = entry.times.value_or(PhaseTimes());
    const QColor pale = QColor::fromHslF(colour.hslHueF(), 0.5F, 0.68F);
    return {{{"upload", times.upload, pale},
             {"compute", times.compute, colour},
             {"download", times.download, colour.darker(150)}}};
}

bool showsPhases(const BackendTimes& entry) {
    return hasPhases(entry.kind) && entry.times && entry.times->compute > 0;
}

/// The time that fills the width. A reference does not count if it would hide how the others compare.
double fullScaleOf(const std::vector<BackendTimes>& entries) {
    constexpr double mostSlower = 4;
    double reference = 0;
    double others = 0;
    for (const BackendTimes& entry : entries) {
        double& longest = entry.kind == BackendKind::Reference ? reference : others;
        longest = std::max(longest, entry.times ? entry.times->endToEnd : 0);
    }
    const auto compared = std::ranges::count_if(entries, [](const BackendTimes& entry) {
        return entry.times && entry.kind != BackendKind::Reference;
    });
    return compared > 1 && reference > mostSlower * others ? 1.25 * others : std::max(reference, others);
}

/// Cuts a bar that runs off the scale, with the two slashes of a broken axis.
void drawBreak(QPainter& painter, const QRectF& bar, const QColor& background) {
    painter.setOpacity(1);
    painter.setPen(QPen(background, 2));
    for (const double x : {bar.right() - 20, bar.right() - 14})
        painter.drawLine(QPointF(x - 2, bar.bottom() + 1), QPointF(x + 2, bar.top() - 1));
}

/// The phases share `bar` by their times.
void drawSegments(QPainter& painter, const BackendTimes& entry, QRectF bar) {
    const PhaseTimes& times = *entry.times;
    const double unit = bar.width() / (times.upload + times.compute + times.download);
    for (const Phase& phase : phasesOf(entry)) {
        bar.setWidth(phase.milliseconds * unit);
        painter.setBrush(phase.colour);
        painter.drawRoundedRect(bar.adjusted(0, 0, bar.width() > 3 ? -1 : 0, 0), 2, 2);
        bar.moveLeft(bar.right());
    }
}

} // namespace

TimeBars::TimeBars() {
    setObjectName("timeBars");
    setAccessibleName("Time per frame of each back end");
}

void TimeBars::setStandings(const std::vector<BackendTimes>& entries) {
    m_entries = entries;
    int total = 0;
    QString tip = "Time per frame from host memory to host memory: the median of the latest runs.";
    for (const BackendTimes& entry : m_entries) {
        total += heightOf(entry);
        tip += '\n' + qs(entry.backend) + ": " +
               (entry.problem.empty()
                    ? qs(counted(entry.current ? std::ssize(entry.timedRuns) : 0, "run", "runs"))
                    : qs(entry.problem));
    }
    setFixedHeight(std::max(total - rowGap, 0));
    setToolTip(wrappedTip(tip));
    update();
}

int TimeBars::heightOf(const BackendTimes& entry) const {
    const int line = fontMetrics().height();
    return line + gap + barHeight + rowGap + (hasPhases(entry.kind) ? 2 * line + gap : 0);
}

void TimeBars::paintEvent(QPaintEvent*) {
    const double fullScale = fullScaleOf(m_entries);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    int top = 0;
    for (const BackendTimes& entry : m_entries) {
        painter.setOpacity((entry.current && !entry.cold) || entry.waitsForPause ? 1 : outdatedOpacity);
        drawStanding(painter, entry, top, fullScale);
        top += heightOf(entry);
    }
}

void TimeBars::drawStanding(QPainter& painter, const BackendTimes& entry, int top, double fullScale) const {
    const QRect line(0, top, width(), fontMetrics().height());
    painter.setFont(scaledFont(font(), 1, entry.own));
    painter.setPen(palette().text().color());
    painter.drawText(line, Qt::AlignLeft, qs(entry.name()));
    if (entry.times) {
        painter.drawText(line, Qt::AlignRight, durationText(entry.times->endToEnd));
    } else {
        painter.setPen(toneColour(entry.isWrong() ? Tone::Bad : Tone::Neutral, palette()));
        painter.drawText(line, Qt::AlignRight,
                         entry.waitsForPause     ? "races when paused"
                         : entry.problem.empty() ? "…"
                         : entry.isWrong()       ? "wrong answer"
                                                 : "cannot run this");
    }

    QRectF bar(0, line.bottom() + 1 + gap, width(), barHeight);
    painter.setPen(Qt::NoPen);
    painter.setBrush(withAlpha(palette().mid().color(), 0.5));
    painter.drawRoundedRect(bar, 2, 2);
    if (!entry.times || fullScale <= 0)
        return;
    bar.setWidth(std::max(width() * std::min(entry.times->endToEnd / fullScale, 1.0), 2.0));
    if (showsPhases(entry)) {
        drawSegments(painter, entry, bar);
        drawPhases(painter, entry, bar);
    } else {
        painter.setBrush(QColor(entry.colour));
        painter.drawRoundedRect(bar, 2, 2);
    }
    if (entry.times->endToEnd > fullScale)
        drawBreak(painter, bar, palette().window().color());
}

/// In figures too, since a GPU's bar is often only a few pixels long.
void TimeBars::drawPhases(QPainter& painter, const BackendTimes& entry, const QRectF& bar) const {
    constexpr double key = 7;
    const int line = fontMetrics().height();
    QRectF cell(0, bar.bottom() + gap, width() / 3.0, line);
    painter.setFont(scaledFont(font(), 0.9));
    for (const Phase& phase : phasesOf(entry)) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(phase.colour);
        painter.drawRoundedRect(QRectF(cell.left(), cell.center().y() - key / 2, key, key), 2, 2);
        const QRectF words = cell.adjusted(key + gap, 0, 0, 0);
        painter.setPen(palette().placeholderText().color());
        painter.drawText(words, Qt::AlignVCenter, phase.name);
        painter.setPen(palette().text().color());
        painter.drawText(words.translated(0, line), Qt::AlignVCenter, durationText(phase.milliseconds));
        cell.translate(cell.width(), 0);
    }
}

} // namespace framerace::ui
