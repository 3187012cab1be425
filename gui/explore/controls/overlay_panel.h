#pragma once

#include <QWidget>

class QSlider;

namespace framerace::ui {

class SetupModel;
struct Look;

/// The overlay's colour and opacity, and the dimming of the picture.
class OverlayPanel : public QWidget {
public:
    explicit OverlayPanel(SetupModel& model);

    /// Boxes have a dimming of their own, which the slider then sets.
    void setShowsBoxes(bool boxes);

private:
    QLayout* makeSwatches();
    void pickColour();
    void edit(const std::function<void(Look&)>& change);
    void sync();

    SetupModel& m_model;
    QList<QAction*> m_swatches;
    QAction* m_custom = nullptr;
    QSlider* m_opacity;
    QSlider* m_dimming;
    bool m_showsBoxes = false;
};

} // namespace framerace::ui
