#pragma once

#include "gui/explore/pages/result_stack.h"

class QLabel;

namespace framerace::ui {

class ArrayChart;

/// An array beside what was made of it.
class NumbersPage : public ResultPage {
public:
    NumbersPage();

    void setFrame(const DisplayFramePtr& display) override;

private:
    QLabel* m_value;
    QLabel* m_about;
    ArrayChart* m_input;
    ArrayChart* m_result;
};

} // namespace framerace::ui
