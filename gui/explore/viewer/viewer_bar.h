#pragma once

#include "engine/model/algorithm.h"

#include <QWidget>

class QComboBox;
class QToolButton;

namespace framerace::ui {

class Hardware;
class SetupModel;
class Viewer;

/// The strip above the picture: view, comparison, region, mirror and zoom.
class ViewerBar : public QWidget {
public:
    ViewerBar(SetupModel& model, const Hardware& hardware, Viewer& viewer);

private:
    QLayout* makeComparisonTools();
    QLayout* makeFramingTools();
    QLayout* makeZoomTools();
    void fillChoices();
    void sync();

    SetupModel& m_model;
    const Hardware& m_hardware;
    Viewer& m_viewer;
    AlgorithmPtr m_algorithm; ///< That the choices are filled for.
    QComboBox* m_view;
    QComboBox* m_compare;
    QWidget* m_pictureTools;
    QAction* m_wipe = nullptr;
    QAction* m_difference = nullptr;
    QAction* m_region = nullptr;
    QAction* m_mirror = nullptr;
    bool m_drawingRegion = false;
};

} // namespace framerace::ui
