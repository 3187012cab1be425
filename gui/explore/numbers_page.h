#pragma once

#include "gui/explore/stage.h"

class QLabel;

namespace framerace::ui {

class ArrayChart;

/// An array beside what was made of it.
class NumbersPage : public ResultPage {
public:
    NumbersPage();

    bool shows(const Output& output) const override { return std::holds_alternative<Numbers>(output); }
    void setExhibit(const ExhibitPtr& exhibit) override;

private:
    QLabel* m_value;
    QLabel* m_about;
    ArrayChart* m_input;
    ArrayChart* m_result;
};

} // namespace framerace::ui
