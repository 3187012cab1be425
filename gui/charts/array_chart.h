#pragma once

#include "gui/charts/live_charts.h"

#include <span>

namespace framerace::ui {

/// The values of an array over their index, at evenly spaced places if there are many.
class ArrayChart : public LiveChart {
public:
    ArrayChart(const QString& title, const QColor& colour);

    void setValues(std::span<const float> values);

private:
    void prepare() override;
};

} // namespace framerace::ui
