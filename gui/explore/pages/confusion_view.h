#pragma once

#include "engine/data/confusion.h"

#include <QWidget>

namespace framerace::ui {

/// The confusion matrix, or bars of the labels given if the true ones are not known.
class ConfusionView : public QWidget {
    Q_OBJECT
public:
    /// Beyond this, cells would be smaller than a pixel or two.
    static constexpr int mostClasses = 64;

    ConfusionView();

    void setConfusion(std::shared_ptr<const Confusion> confusion);
    const Confusion* confusion() const { return m_confusion.get(); }
    /// Classes are counted by their place.
    QRectF cellRect(int truth, int given) const;

    struct Number {
        int truth = 0;
        int given = 0;
        QRectF place;
        QFont font;
        bool plated = false; ///< It does not fit its cell, and stands on a plate over the cells around it.
    };
    /// The counts that are written, the worst mistakes first.
    std::vector<Number> numbers() const;

Q_SIGNALS:
    /// A cell with queries in it was clicked. These are labels.
    void cellChosen(int truth, int given);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    int shownClasses() const;
    void place();
    /// The true class as y and the given one as x.
    std::optional<QPoint> cellAt(const QPointF& point) const;
    /// How strongly a cell is coloured, from 0 to 1.
    double strengthOf(int truth, int given) const;
    void drawNames(QPainter& painter) const;
    void drawCells(QPainter& painter) const;
    void drawBars(QPainter& painter) const;

    std::shared_ptr<const Confusion> m_confusion;
    QRectF m_grid;
    QSizeF m_cell;
};

} // namespace framerace::ui
