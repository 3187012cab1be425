#pragma once

#include "gui/charts/live_charts.h"

namespace framerace::ui {

/// The number of objects over the last half minute of a video or a camera.
class CountChart : public LiveChart {
public:
    CountChart();

    /// `followed` is given while boxes are followed. A step back in time removes what came after.
    void add(double seconds, int found, std::optional<int> followed);
    void clear();
    int pointCount() const;

private:
    void prepare() override;

    double m_latest = 0;
};

} // namespace framerace::ui
