#pragma once

#include "gui/explore/race/race_model.h"

#include <QWidget>

namespace framerace::ui {

/// One bar for each back end, all on one linear scale. A GPU's upload, compute and download are set apart.
class TimeBars : public QWidget {
public:
    TimeBars();

    void setStandings(const std::vector<BackendTimes>& entries);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    int heightOf(const BackendTimes& entry) const;
    void drawStanding(QPainter& painter, const BackendTimes& entry, int top, double fullScale) const;
    void drawPhases(QPainter& painter, const BackendTimes& entry, const QRectF& bar) const;

    std::vector<BackendTimes> m_entries;
};

} // namespace framerace::ui
