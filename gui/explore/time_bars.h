#pragma once

#include "gui/explore/race_model.h"

#include <QWidget>

namespace framerace::ui {

/// One bar for each back end, all on one linear scale. A GPU's upload, compute and download are set apart.
class TimeBars : public QWidget {
public:
    TimeBars();

    void setStandings(const std::vector<Standing>& standings);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    int heightOf(const Standing& standing) const;
    void drawStanding(QPainter& painter, const Standing& standing, int top, double longest) const;
    void drawPhases(QPainter& painter, const Standing& standing, const QRectF& bar) const;

    std::vector<Standing> m_standings;
};

} // namespace framerace::ui
