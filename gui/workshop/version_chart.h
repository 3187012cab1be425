#pragma once

#include "engine/custom/workshop/history.h"
#include "gui/charts/live_charts.h"

#include <functional>

class QCPItemStraightLine;

namespace framerace::ui {

/// Each contender's time over the saved versions. A cross marks a wrong answer.
class VersionChart : public LiveChart {
public:
    VersionChart();

    /// Gets the number of the version that is clicked.
    std::function<void(int)> clicked;

    void setVersions(const Algorithm& algorithm, const custom::History& history, const std::string& setting,
                     int selected);
    /// Of the right answers.
    int pointCount() const;

private:
    void prepare() override;

    QCPItemStraightLine* m_cursor;
    int m_first = 1;
    int m_last = 1;
};

} // namespace framerace::ui
