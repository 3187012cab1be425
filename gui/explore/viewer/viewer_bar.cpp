#include "gui/explore/viewer/viewer_bar.h"

#include "engine/run/keep_up.h"
#include "gui/explore/state/hardware.h"
#include "gui/explore/state/setup_model.h"
#include "gui/explore/viewer/viewer.h"
#include "gui/icons.h"
#include "gui/widgets.h"

#include <QAbstractItemView>
#include <QActionGroup>
#include <QBoxLayout>
#include <QComboBox>
#include <QMenu>
#include <QToolButton>

namespace framerace::ui {
namespace {

constexpr double zoomStep = 1.5;
const QString pinnedId = "(pinned)";
const QString versionId = "(version)";
const QString pinnedText = "vs pinned values";

} // namespace

ViewerBar::ViewerBar(SetupModel& model, const Hardware& hardware, Viewer& viewer)
    : m_model(model),
      m_hardware(hardware),
      m_viewer(viewer),
      m_view(comboBox("view")),
      m_compare(comboBox("compare")),
      m_pictureTools(new QWidget) {
    m_view->setToolTip("Look inside the algorithm (V)");
    connect(m_view, &QComboBox::activated, this,
            [this] { m_model.setView(m_view->currentData().toString().toStdString()); });
    connect(makeAction(this, "nextView", "Next view", {Qt::Key_V}), &QAction::triggered, this, [this] {
        m_model.setView(
            m_view->itemData((m_view->currentIndex() + 1) % m_view->count()).toString().toStdString());
    });
    for (QComboBox* box : {m_view, m_compare}) {
        box->setMaximumWidth(fontMetrics().horizontalAdvance(pinnedText) + 44);
        box->view()->setMinimumWidth(box->maximumWidth());
    }

    QBoxLayout* bar = row({}, 8);
    bar->setContentsMargins(10, 7, 10, 7);
    bar->addWidget(m_view, 100);
    bar->addWidget(m_compare, 100);
    QBoxLayout* tools = row({}, 8);
    tools->addLayout(makeComparisonTools());
    tools->addStretch(1);
    m_menus = row({}, 2);
    tools->addLayout(m_menus);
    tools->addLayout(makeFramingTools());
    tools->addLayout(makeZoomTools());
    m_pictureTools->setLayout(tools);
    bar->addWidget(m_pictureTools, 1);
    bar->addStretch();
    setLayout(bar);

    connect(&model, &SetupModel::changed, this, &ViewerBar::sync);
    connect(&model, &SetupModel::lookChanged, this, &ViewerBar::sync);
    connect(&hardware, &Hardware::changed, this, [this] {
        fillChoices();
        sync();
    });
    sync();
}

QToolButton* ViewerBar::addMenu(QMenu* menu) {
    QToolButton* button = menuButton(menu, {});
    button->setToolButtonStyle(Qt::ToolButtonTextOnly);
    m_menus->insertWidget(0, button);
    return button;
}

QLayout* ViewerBar::makeComparisonTools() {
    m_compare->setToolTip("Compare with another back end, or with parameters that you pin");
    connect(m_compare, &QComboBox::activated, this, [this] {
        const QString id = m_compare->currentData().toString();
        if (id == pinnedId)
            m_model.pinParams();
        else if (id != versionId)
            m_model.compareWithBackend(id.toStdString());
    });
    connect(makeAction(this, "pin", "Pin parameters to compare with", {Qt::Key_P}), &QAction::triggered,
            &m_model, &SetupModel::pinParams);
    m_wipe = makeAction(this, "wipe", "Split wipe", {Qt::Key_W}, symbol("wipe"));
    m_difference = makeAction(this, "difference", "Difference view", {Qt::Key_D}, symbol("difference"));
    for (QAction* action : {m_wipe, m_difference}) {
        action->setCheckable(true);
        connect(action, &QAction::triggered, this, [this, action] {
            Look look = m_model.look();
            look.compareMode = action == m_wipe ? CompareMode::Wipe : CompareMode::Difference;
            m_model.setLook(look);
            sync();
        });
    }
    return row({toolButton(m_wipe), toolButton(m_difference)}, 2);
}

QLayout* ViewerBar::makeFramingTools() {
    m_region = makeAction(this, "region", "Region of interest", {Qt::Key_R}, symbol("region"));
    m_region->setToolTip("Region of interest (R): drag on the picture; switch off for the whole picture");
    m_region->setCheckable(true);
    connect(m_region, &QAction::triggered, this, [this](bool on) {
        m_drawingRegion = on;
        m_model.setRegion({});
        sync();
    });
    connect(&m_viewer, &Viewer::regionDrawn, this, [this](const Box& region) {
        m_drawingRegion = false;
        m_model.setRegion(region);
        sync();
    });
    m_mirror = makeAction(this, "mirror", "Mirror", {Qt::Key_M}, symbol("mirror"));
    m_mirror->setCheckable(true);
    connect(m_mirror, &QAction::triggered, this, [this](bool on) {
        m_model.setMirror(on, m_viewer.shown() ? m_viewer.shown()->frame.picture().width() : 0);
    });
    auto* sizes = new QMenu(this);
    sizes->setObjectName("workingSize");
    new QActionGroup(sizes);
    connect(sizes, &QMenu::aboutToShow, this, [this, sizes] { fillSizes(sizes); });
    m_size = addMenu(sizes);
    m_size->setAccessibleName("Working size");
    m_size->setToolTip(
        wrappedTip("Working size: shrinks the picture before the algorithm sees it, which is quicker"));
    return row({toolButton(m_region), toolButton(m_mirror)}, 2);
}

QLayout* ViewerBar::makeZoomTools() {
    QAction* out =
        makeAction(this, "zoomOut", "Zoom out", {Qt::Key_Minus, QKeySequence::ZoomOut}, symbol("minus"));
    QAction* in = makeAction(this, "zoomIn", "Zoom in", {Qt::Key_Plus, Qt::Key_Equal, QKeySequence::ZoomIn},
                             symbol("plus"));
    QAction* actual = makeAction(this, "actualPixels", "Actual pixels", {Qt::Key_1});
    QAction* fit = makeAction(this, "fit", "Fit to window", {Qt::Key_F}, symbol("fit"));
    connect(out, &QAction::triggered, this, [this] { m_viewer.setZoom(m_viewer.zoom() / zoomStep); });
    connect(in, &QAction::triggered, this, [this] { m_viewer.setZoom(m_viewer.zoom() * zoomStep); });
    connect(actual, &QAction::triggered, this, [this] { m_viewer.setZoom(1); });
    connect(fit, &QAction::triggered, &m_viewer, &Viewer::fit);
    actual->setIconText("8888%");
    QToolButton* percent = toolButton(actual, Qt::ToolButtonTextOnly);
    percent->setMinimumWidth(percent->sizeHint().width());
    actual->setIconText("100%");
    connect(&m_viewer, &Viewer::zoomChanged, this, [this, actual] {
        const double value = 100 * m_viewer.zoom();
        actual->setIconText(QString::number(value, 'f', value < 10 ? 1 : 0) + '%');
    });
    return row({toolButton(out), percent, toolButton(in), toolButton(fit)}, 0);
}

void ViewerBar::fillSizes(QMenu* menu) {
    menu->clear();
    const DisplayFramePtr display = m_viewer.shown();
    if (!display)
        return;
    const Size decoded =
        display->scene ? display->scene->result.input.decoded : display->frame.picture().size();
    const Framing& framing = m_model.job().framing;
    auto* choices = menu->findChild<QActionGroup*>();
    const auto add = [&](int side, const QString& name) {
        const Size size = Framing{.maxSide = side}.sizeFor(decoded);
        QAction* action = menu->addAction(name + QString("\t%1×%2").arg(size.width).arg(size.height), this,
                                          [this, side, decoded] { m_model.setMaxSide(side, decoded); });
        action->setObjectName(QString("maxSide:%1").arg(side));
        choices->addAction(action)->setCheckable(true);
        action->setChecked(!framing.size && framing.maxSide == side);
    };
    add(0, "Full size");
    for (const int side : workingSides)
        if (side < std::max(decoded.width, decoded.height) || side == framing.maxSide)
            add(side, QString("Up to %1 px").arg(side));
}

void ViewerBar::fillChoices() {
    const Algorithm& algorithm = m_model.algorithm();
    m_algorithm = m_model.job().algorithm;
    m_view->clear();
    addChoice(m_view, "Result", {});
    for (const ViewSpec& view : algorithm.views)
        addChoice(m_view, qs(view.label), qs(view.id), qs(view.help));
    m_compare->clear();
    addChoice(m_compare, "No comparison", {});
    addChoice(m_compare, pinnedText, pinnedId,
              "Pins the parameters as they are now (P). Then change them to see what that does.");
    for (const BackendSpec& backend : algorithm.backends) {
        const QString why = qs(m_hardware.whyOff(backend.kind));
        const bool starting = backend.kind == BackendKind::Gpu && m_hardware.state() == GpuState::Starting;
        addChoice(m_compare, "vs " + qs(backend.id), qs(backend.id), why, why.isEmpty() && !starting);
    }
}

void ViewerBar::sync() {
    const Setup& setup = m_model.setup();
    if (m_algorithm != setup.job.algorithm)
        fillChoices();
    m_view->setCurrentIndex(m_view->findData(qs(setup.view)));
    m_compare->removeItem(m_compare->findData(versionId));
    if (setup.comparedVersion)
        addChoice(m_compare, "vs " + qs(setup.comparedVersion->title), versionId);
    m_compare->setCurrentIndex(m_compare->findData(setup.comparedVersion ? versionId
                                                   : setup.pinned        ? pinnedId
                                                                         : qs(setup.comparedBackend)));
    const bool picture = m_model.hasPicture();
    m_view->setVisible(picture && m_view->count() > 1);
    m_pictureTools->setVisible(picture);
    m_region->setEnabled(picture);
    m_mirror->setEnabled(picture);
    m_wipe->setEnabled(picture && setup.compares());
    m_difference->setEnabled(picture && setup.compares());
    m_wipe->setChecked(setup.compares() && m_model.look().compareMode == CompareMode::Wipe);
    m_difference->setChecked(setup.compares() && m_model.look().compareMode == CompareMode::Difference);
    m_region->setChecked(m_drawingRegion || setup.job.framing.region);
    const Framing& framing = setup.job.framing;
    m_size->setText(framing.size ? QString("%1×%2").arg(framing.size->width).arg(framing.size->height)
                    : framing.maxSide > 0 ? QString("%1 px").arg(framing.maxSide)
                                          : "Full size");
    m_mirror->setChecked(setup.job.framing.mirror);
    m_viewer.setDrawingRegion(m_drawingRegion);
}

} // namespace framerace::ui
