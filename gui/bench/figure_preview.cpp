#include "gui/bench/figure_preview.h"

#include "engine/bench/wording.h"
#include "gui/widgets.h"
#include "kernels/core/error.h"

#include <QPainter>

namespace framerace::ui {

FigurePreview::FigurePreview() {
    setObjectName("preview");
    setAccessibleName("Preview of the figure");
    setMinimumSize(360, 240);
}

void FigurePreview::setFigure(const bench::PanelSet& contents, const bench::FigureSpec& spec) {
    try {
        m_sheet.emplace(contents, spec);
    } catch (const InputError& error) {
        return setProblem(error.what());
    }
    const QSizeF size = m_sheet->centimetres();
    setAccessibleDescription(
        QString("%1 × %2 cm, with type of %3 points. %4")
            .arg(QString::number(size.width(), 'f', 1), QString::number(size.height(), 'f', 1),
                 qs(bench::formatShort(m_sheet->points())), qs(join(m_sheet->notes(), " "))));
    m_drawnFor = {};
    update();
}

void FigurePreview::setProblem(const QString& problem) {
    m_sheet.reset();
    setAccessibleDescription(capitalised(problem) + '.');
    update();
}

void FigurePreview::paintEvent(QPaintEvent*) {
    constexpr int centred = Qt::AlignCenter | Qt::TextWordWrap;
    constexpr double mostPixelsPerCm = 75; // About twice the size on paper.
    QPainter painter(this);
    QRect room = rect().marginsRemoved({panelMargin, panelMargin, panelMargin, 4});
    if (!m_sheet)
        return painter.drawText(room, centred, accessibleDescription());
    const int footer = fontMetrics().boundingRect(room, centred, accessibleDescription()).height() + 8;
    painter.setPen(palette().placeholderText().color());
    painter.drawText(room.adjusted(0, room.height() - footer, 0, 0), centred, accessibleDescription());
    room.setHeight(room.height() - footer);

    const QSize pixels =
        room.size().boundedTo((m_sheet->centimetres() * mostPixelsPerCm).toSize()) * devicePixelRatioF();
    if (std::exchange(m_drawnFor, pixels) != pixels) {
        m_picture = m_sheet->preview(pixels);
        m_picture.setDevicePixelRatio(devicePixelRatioF());
    }
    QRect paper({}, m_picture.deviceIndependentSize().toSize());
    paper.moveCenter(room.center());
    painter.drawImage(paper.topLeft(), m_picture);
    painter.setPen(palette().mid().color());
    painter.drawRect(paper.adjusted(-1, -1, 0, 0));
}

} // namespace framerace::ui
