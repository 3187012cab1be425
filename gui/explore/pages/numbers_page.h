#pragma once

#include "gui/explore/pages/result_stack.h"
#include "gui/task.h"

class QLabel;

namespace framerace::ui {

class ArrayChart;

/// An array beside what was made of it.
class NumbersPage : public ResultPage {
public:
    NumbersPage();

    void setFrame(const DisplayFramePtr& display) override;

private:
    void showDifference(const std::shared_ptr<const Scene>& scene);

    QLabel* m_value;
    QLabel* m_about;
    ArrayChart* m_input;
    ArrayChart* m_result;
    ArrayChart* m_difference;
    Task m_differ;
};

} // namespace framerace::ui
