#include "gui/explore/controls/overlay_panel.h"

#include "gui/explore/state/setup_model.h"
#include "gui/icons.h"
#include "gui/widgets.h"

#include <QAction>
#include <QColorDialog>
#include <QGridLayout>
#include <QSlider>
#include <QToolButton>

namespace framerace::ui {
namespace {

constexpr int percentPerOne = 100;

QSlider* addPercentRow(QGridLayout* grid, const QString& name, const QString& label) {
    auto* slider = new QSlider(Qt::Horizontal);
    slider->setObjectName(name);
    slider->setAccessibleName(label);
    slider->setRange(0, percentPerOne);
    QLabel* figure = secondaryLabel("0%");
    figure->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    figure->setFixedWidth(figure->fontMetrics().horizontalAdvance("100%") + 2);
    QObject::connect(slider, &QSlider::valueChanged, figure,
                     [figure](int value) { figure->setText(QString::number(value) + '%'); });
    const int line = grid->rowCount();
    grid->addWidget(new QLabel(label), line, 0);
    grid->addWidget(slider, line, 1);
    grid->addWidget(figure, line, 2);
    return slider;
}

} // namespace

OverlayPanel::OverlayPanel(SetupModel& model) : m_model(model) {
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setSpacing(8);
    grid->addLayout(makeSwatches(), 0, 0, 1, -1);
    m_opacity = addPercentRow(grid, "opacity", "Opacity");
    m_dimming = addPercentRow(grid, "dimming", "Dim picture");
    // Not valueChanged: that would round a preset's value to whole percents.
    connect(m_opacity, &QSlider::actionTriggered, this, [this] {
        edit([this](Look& look) {
            look.overlay.opacity = m_opacity->sliderPosition() / double{percentPerOne};
        });
    });
    connect(m_dimming, &QSlider::actionTriggered, this, [this] {
        edit([this](Look& look) {
            (m_showsBoxes ? look.boxDimming : look.dimming) =
                m_dimming->sliderPosition() / double{percentPerOne};
        });
    });
    connect(&model, &SetupModel::lookChanged, this, &OverlayPanel::sync);
    sync();
}

void OverlayPanel::setShowsBoxes(bool boxes) {
    if (std::exchange(m_showsBoxes, boxes) != boxes)
        sync();
}

QLayout* OverlayPanel::makeSwatches() {
    const std::pair<const char*, Colour> colours[] = {{"Green", OverlayStyle().colour},
                                                      {"Yellow", 0xFFE14D},
                                                      {"Red", 0xFF4D4D},
                                                      {"Blue", 0x3D9BFF},
                                                      {"White", 0xFFFFFF}};
    QBoxLayout* line = row({heading("Overlay"), nullptr}, 0);
    for (const auto& entry : colours) {
        QAction* action = makeAction(this, entry.first, entry.first, {}, swatch(QColor(entry.second)));
        action->setData(entry.second);
        action->setCheckable(true);
        connect(action, &QAction::triggered, this, [this, colour = entry.second] {
            edit([colour](Look& look) { look.overlay.colour = colour; });
            sync();
        });
        m_swatches += action;
        line->addWidget(toolButton(action));
    }
    m_custom = makeAction(this, "customColour", "Another colour…");
    m_custom->setCheckable(true);
    connect(m_custom, &QAction::triggered, this, &OverlayPanel::pickColour);
    line->addWidget(toolButton(m_custom));
    return line;
}

void OverlayPanel::pickColour() {
    sync();
    auto* dialog = new QColorDialog(QColor(m_model.look().overlay.colour), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QColorDialog::colorSelected, this, [this](const QColor& colour) {
        edit([&colour](Look& look) { look.overlay.colour = colour.rgb() & RGB_MASK; });
    });
    dialog->open();
}

void OverlayPanel::edit(const std::function<void(Look&)>& change) {
    Look look = m_model.look();
    change(look);
    m_model.setLook(look);
}

void OverlayPanel::sync() {
    const Look& look = m_model.look();
    bool custom = true;
    for (QAction* action : std::as_const(m_swatches)) {
        action->setChecked(action->data().toUInt() == look.overlay.colour);
        custom = custom && !action->isChecked();
    }
    m_custom->setChecked(custom);
    m_custom->setIcon(custom ? swatch(QColor(look.overlay.colour)) : symbol("plus"));
    m_opacity->setValue(qRound(look.overlay.opacity * percentPerOne));
    m_dimming->setValue(qRound((m_showsBoxes ? look.boxDimming : look.dimming) * percentPerOne));
}

} // namespace framerace::ui
