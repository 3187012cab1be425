#pragma once

#include "gui/explore/viewer/scene_renderer.h"

#include <QWidget>

#include <array>

class QLabel;

namespace framerace::ui {

class StatusLabel;

/// The two sides of a comparison, each with its result and time, and how they differ.
class ComparisonPanel : public QWidget {
public:
    ComparisonPanel();

    /// Hides the panel if the frame has no side B.
    void showSides(const Rendering& rendering);

private:
    std::array<QLabel*, 2> m_names{};
    std::array<QLabel*, 2> m_results{};
    StatusLabel* m_verdict;
};

} // namespace framerace::ui
