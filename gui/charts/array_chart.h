#pragma once

#include "gui/charts/live_charts.h"

#include <functional>

namespace framerace::ui {

/// The values of an array over their index, at evenly spaced places if there are many.
class ArrayChart : public LiveChart {
public:
    ArrayChart(const QString& title, const QColor& colour);

    void setValues(std::size_t count, const std::function<double(std::size_t)>& valueAt);
    /// The same for values that have been picked, by their indices.
    void setPoints(const std::vector<std::pair<std::size_t, double>>& points);

    /// What to say of the point under the pointer, given its index. May be unset.
    std::function<QString(std::size_t)> describe;

    static constexpr std::size_t mostPoints = 400;

private:
    void prepare() override;
};

} // namespace framerace::ui
