#include "gui/explore/time_bars.h"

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

std::array<Phase, 3> phasesOf(const Standing& standing) {
    const QColor colour(backendColour(standing.backend));
    const PhaseTimes times = standing.times.value_or(PhaseTimes());
    const QColor pale = QColor::fromHslF(colour.hslHueF(), 0.5F, 0.68F);
    return {{{"upload", times.upload, pale},
             {"compute", times.compute, colour},
             {"download", times.download, colour.darker(150)}}};
}

bool showsPhases(const Standing& standing) {
    return hasPhases(standing.kind) && standing.times && standing.times->compute > 0;
}

/// The phases share `bar` by their times.
void drawSegments(QPainter& painter, const Standing& standing, QRectF bar) {
    const PhaseTimes& times = *standing.times;
    const double unit = bar.width() / (times.upload + times.compute + times.download);
    for (const Phase& phase : phasesOf(standing)) {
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

void TimeBars::setStandings(const std::vector<Standing>& standings) {
    m_standings = standings;
    int total = 0;
    QString tip = "Time per frame from host memory to host memory: the median of the latest runs.";
    for (const Standing& standing : m_standings) {
        total += heightOf(standing);
        tip +=
            '\n' + qs(standing.backend) + ": " +
            (standing.problem.empty() ? QString("%1 run(s)").arg(standing.current ? standing.laps.size() : 0)
                                      : qs(standing.problem));
    }
    setFixedHeight(std::max(total - rowGap, 0));
    setToolTip(wrappedTip(tip));
    update();
}

int TimeBars::heightOf(const Standing& standing) const {
    const int line = fontMetrics().height();
    return line + gap + barHeight + rowGap + (hasPhases(standing.kind) ? 2 * line + gap : 0);
}

void TimeBars::paintEvent(QPaintEvent*) {
    double longest = 0;
    for (const Standing& standing : m_standings)
        longest = std::max(longest, standing.times ? standing.times->endToEnd : 0);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    int top = 0;
    for (const Standing& standing : m_standings) {
        painter.setOpacity(standing.current ? 1 : outdatedOpacity);
        drawStanding(painter, standing, top, longest);
        top += heightOf(standing);
    }
}

void TimeBars::drawStanding(QPainter& painter, const Standing& standing, int top, double longest) const {
    const QRect line(0, top, width(), fontMetrics().height());
    painter.setFont(scaledFont(font(), 1, standing.own));
    painter.setPen(palette().text().color());
    painter.drawText(line, Qt::AlignLeft, qs(standing.name()));
    if (standing.times) {
        painter.drawText(line, Qt::AlignRight, durationText(standing.times->endToEnd));
    } else {
        painter.setPen(palette().placeholderText().color());
        painter.drawText(line, Qt::AlignRight, standing.problem.empty() ? "…" : "cannot run this");
    }

    QRectF bar(0, line.bottom() + 1 + gap, width(), barHeight);
    painter.setPen(Qt::NoPen);
    painter.setBrush(withAlpha(palette().mid().color(), 0.5));
    painter.drawRoundedRect(bar, 2, 2);
    if (!standing.times || longest <= 0)
        return;
    bar.setWidth(std::max(width() * standing.times->endToEnd / longest, 2.0));
    if (showsPhases(standing)) {
        drawSegments(painter, standing, bar);
        drawPhases(painter, standing, bar);
    } else {
        painter.setBrush(QColor(backendColour(standing.backend)));
        painter.drawRoundedRect(bar, 2, 2);
    }
}

/// In figures too, since a GPU's bar is often only a few pixels long.
void TimeBars::drawPhases(QPainter& painter, const Standing& standing, const QRectF& bar) const {
    constexpr double key = 7;
    const int line = fontMetrics().height();
    QRectF cell(0, bar.bottom() + gap, width() / 3.0, line);
    painter.setFont(scaledFont(font(), 0.9));
    for (const Phase& phase : phasesOf(standing)) {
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
