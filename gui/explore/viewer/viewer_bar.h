#pragma once

#include "engine/model/algorithm.h"

#include <QWidget>

class QBoxLayout;
class QComboBox;
class QMenu;
class QToolButton;

namespace framerace::ui {

class Hardware;
class SetupModel;
class Viewer;

/// The strip above the picture: view, comparison, working size, region, mirror and zoom.
class ViewerBar : public QWidget {
public:
    ViewerBar(SetupModel& model, const Hardware& hardware, Viewer& viewer);

    /// Returns the button of the menu, which is put before the others.
    QToolButton* addMenu(QMenu* menu);

private:
    QLayout* makeComparisonTools();
    QLayout* makeFramingTools();
    QLayout* makeZoomTools();
    void fillSizes(QMenu* menu);
    void fillChoices();
    void sync();

    SetupModel& m_model;
    const Hardware& m_hardware;
    Viewer& m_viewer;
    AlgorithmPtr m_algorithm; ///< That the choices are filled for.
    QComboBox* m_view;
    QComboBox* m_compare;
    QWidget* m_pictureTools;
    QBoxLayout* m_menus = nullptr;
    QToolButton* m_size = nullptr;
    QAction* m_wipe = nullptr;
    QAction* m_difference = nullptr;
    QAction* m_region = nullptr;
    QAction* m_mirror = nullptr;
    bool m_drawingRegion = false;
};

} // namespace framerace::ui
