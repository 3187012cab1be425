#include "gui/bench/figure_form.h"

#include "engine/bench/wording.h"
#include "gui/bench/results_view.h"
#include "gui/charts/sheet.h"
#include "gui/icons.h"
#include "gui/widgets.h"

#include <QAction>
#include <QCheckBox>
#include <QFontComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QListWidget>
#include <QSpinBox>
#include <QToolButton>

namespace framerace::ui {
namespace {

using bench::ChartOptions;
using bench::FigureSpec;

/// What a figure has until the user chooses.
constexpr double usualWidthCm = 23.8;
constexpr double usualPoints = 9.75;

QDoubleSpinBox* numberBox(const QString& name, double least, double most, const QString& unit) {
    auto* box = new QDoubleSpinBox;
    box->setObjectName(name);
    box->setRange(least, most);
    box->setSingleStep(0.5);
    box->setSuffix(unit);
    box->setKeyboardTracking(false);
    return box;
}

QLineEdit* textField(const QString& name, const QString& placeholder = {}) {
    auto* field = new QLineEdit;
    field->setObjectName(name);
    field->setPlaceholderText(placeholder);
    return field;
}

/// Leaves the cursor alone while the user types.
void showText(QLineEdit* field, const std::string& text) {
    if (field->text() != qs(text))
        field->setText(qs(text));
}

void showValue(QDoubleSpinBox* box, double value) {
    if (box->value() != value)
        box->setValue(value);
}

/// Anything but a number leaves that end to the data.
std::optional<double> endIn(const QLineEdit* field) {
    return bench::finiteNumber(
        bench::trimmed(field->text().replace(QLocale().decimalPoint(), ".").toStdString()));
}

void showEnd(QLineEdit* field, const std::optional<double>& end) {
    if (!field->isModified())
        field->setText(end ? QString::number(*end, 'g', 12) : "");
}

/// A new panel shows another kind of chart than the last, since a copy would tell nothing.
ChartOptions panelAfter(const ChartOptions& last) {
    return {.kind =
                last.kind == bench::ChartKind::Time ? bench::ChartKind::Throughput : bench::ChartKind::Time,
            .baseline = last.baseline,
            .runs = last.runs};
}

} // namespace

FigureForm::FigureForm(ResultsView& view) : m_view(view) {
    auto* title = new QLabel("Figure");
    title->setFont(scaledFont(font(), 1.1, true));
    QBoxLayout* layout = column({title});
    layout->addLayout(makeSheetRows());
    layout->addSpacing(8);
    layout->addWidget(heading("Panel"));
    layout->addLayout(makePanelRows());
    layout->addSpacing(8);
    layout->addWidget(heading("Series (double-click to rename)"));
    layout->addWidget(makeSeriesList(), 1);
    layout->setContentsMargins(panelMargin, panelMargin, panelMargin, panelMargin);
    setLayout(layout);
    connect(&view, &ResultsView::presented, this, &FigureForm::fill);
    fill();
}

void FigureForm::edit(const std::function<void(FigureSpec&)>& change) {
    if (m_filling)
        return;
    FigureSpec spec = m_view.figure();
    change(spec);
    m_view.setFigure(spec);
}

void FigureForm::editPanel(const std::function<void(ChartOptions&)>& change) {
    edit([&](FigureSpec& spec) { change(spec.panels[m_view.panel()]); });
}

QFormLayout* FigureForm::makeSheetRows() {
    m_preset = comboBox("figurePreset");
    m_preset->addItem("Screen or report");
    for (const bench::FigurePreset& preset : bench::figurePresets)
        m_preset->addItem(preset.title);
    m_preset->setPlaceholderText("Your own size");
    connect(m_preset, &QComboBox::currentIndexChanged, this, [this](int index) {
        edit([index](FigureSpec& spec) {
            if (index > 0)
                bench::figurePresets[index - 1].applyTo(spec);
            else
                spec = {
                    .panels = spec.panels, .columns = spec.columns, .title = spec.title, .font = spec.font};
        });
    });

    m_width = numberBox("figureWidth", bench::shortestSideCm, bench::longestSideCm, " cm");
    m_height = numberBox("figureHeight", bench::shortestSideCm - 0.5, bench::longestSideCm, " cm");
    m_height->setSpecialValueText("As needed");
    m_points = numberBox("figurePoints", bench::smallestPoints, bench::largestPoints, " pt");
    for (QDoubleSpinBox* side : {m_width, m_height}) {
        side->setDecimals(1);
        connect(side, &QDoubleSpinBox::valueChanged, this, [this] {
            edit([this](FigureSpec& spec) {
                spec.pixels.reset();
                spec.widthCm = m_width->value();
                spec.heightCm = m_height->value() < bench::shortestSideCm ? std::nullopt
                                                                          : std::optional(m_height->value());
            });
        });
    }
    connect(m_points, &QDoubleSpinBox::valueChanged, this,
            [this](double points) { edit([points](FigureSpec& spec) { spec.points = points; }); });

    m_font = new QFontComboBox;
    m_font->setObjectName("figureFont");
    m_font->setFontFilters(QFontComboBox::ScalableFonts);
    m_font->setEditable(false);
    m_font->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    connect(m_font, &QComboBox::currentTextChanged, this, [this](const QString& family) {
        edit([&](FigureSpec& spec) { spec.font = family.toStdString(); });
    });
    m_dpi = new QSpinBox;
    m_dpi->setObjectName("figureDpi");
    m_dpi->setRange(bench::lowestDpi, bench::highestDpi);
    m_dpi->setSuffix(" DPI");
    m_dpi->setKeyboardTracking(false);
    connect(m_dpi, &QSpinBox::valueChanged, this,
            [this](int dpi) { edit([dpi](FigureSpec& spec) { spec.dpi = dpi; }); });

    m_title = textField("figureTitle", "That of the run");
    connect(m_title, &QLineEdit::textEdited, this, [this](const QString& text) {
        edit([&](FigureSpec& spec) { spec.title = text.toStdString(); });
    });
    const auto check = [this](const QString& name, const QString& text, bool FigureSpec::*shown) {
        auto* box = new QCheckBox(text);
        box->setObjectName(name);
        connect(box, &QCheckBox::toggled, this,
                [this, shown](bool on) { edit([&](FigureSpec& spec) { spec.*shown = on; }); });
        return box;
    };
    m_showsTitle = check("showsTitle", "Title", &FigureSpec::showsTitle);
    m_showsCaption = check("showsCaption", "Caption with the machine and method", &FigureSpec::showsCaption);

    auto* rows = new QFormLayout;
    rows->addRow("Made for", m_preset);
    rows->addRow("Width", m_width);
    rows->addRow("Height", m_height);
    rows->addRow("Font", m_font);
    rows->addRow("Font size", m_points);
    rows->addRow("PNG at", m_dpi);
    // This centres it beside its field.
    m_showsTitle->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    rows->addRow(m_showsTitle, m_title);
    rows->addRow(m_showsCaption);
    return rows;
}

QFormLayout* FigureForm::makePanelRows() {
    m_panel = comboBox("panel");
    m_panel->setAccessibleName("Panel");
    connect(m_panel, &QComboBox::currentIndexChanged, this, [this](int index) {
        if (!m_filling)
            m_view.setPanel(index);
    });
    m_addPanel = makeAction(this, "addPanel", "Add a panel", {}, symbol("plus"));
    connect(m_addPanel, &QAction::triggered, this, [this] {
        edit([](FigureSpec& spec) { spec.panels.push_back(panelAfter(spec.panels.back())); });
        m_view.setPanel(static_cast<int>(m_view.figure().panels.size()) - 1);
    });
    m_removePanel = makeAction(this, "removePanel", "Remove this panel", {}, symbol("minus"));
    connect(m_removePanel, &QAction::triggered, this, [this] {
        edit([this](FigureSpec& spec) { spec.panels.erase(spec.panels.begin() + m_view.panel()); });
    });
    m_columns = new QSpinBox;
    m_columns->setObjectName("columns");
    m_columns->setRange(0, bench::maxPanels);
    m_columns->setSpecialValueText("As many as fit");
    connect(m_columns, &QSpinBox::valueChanged, this,
            [this](int columns) { edit([columns](FigureSpec& spec) { spec.columns = columns; }); });
    m_runs = comboBox("panelRuns");
    m_runs->setPlaceholderText("Some of the runs");
    connect(m_runs, &QComboBox::currentIndexChanged, this, [this](int index) {
        editPanel([index](ChartOptions& panel) {
            panel.runs = index > 0 ? std::vector{index - 1} : std::vector<int>();
        });
    });
    m_panelTitle = textField("panelTitle");
    connect(m_panelTitle, &QLineEdit::textEdited, this, [this](const QString& text) {
        editPanel([&](ChartOptions& panel) { panel.title = text.toStdString(); });
    });

    auto* rows = m_panelRows = new QFormLayout;
    QBoxLayout* chooser = row({m_panel, toolButton(m_addPanel), toolButton(m_removePanel)}, 2);
    chooser->setStretch(0, 1);
    rows->addRow(chooser);
    rows->addRow("Columns", m_columns);
    rows->addRow("Shows", m_runs);
    rows->addRow("Heading", m_panelTitle);
    m_xAxis = addAxisRows(*rows, "x", &ChartOptions::x);
    m_yAxis = addAxisRows(*rows, "y", &ChartOptions::y);
    return rows;
}

FigureForm::AxisFields FigureForm::addAxisRows(QFormLayout& rows, const QString& name,
                                               bench::AxisEdit ChartOptions::*axis) {
    const AxisFields fields{textField(name + "Label"), textField(name + "Low", "From"),
                            textField(name + "High", "To")};
    connect(fields.label, &QLineEdit::textEdited, this, [this, axis](const QString& text) {
        editPanel([&](ChartOptions& panel) { (panel.*axis).label = text.toStdString(); });
    });
    for (QLineEdit* end : {fields.low, fields.high})
        connect(end, &QLineEdit::editingFinished, this, [this, axis, fields, end] {
            end->setModified(false);
            editPanel([&](ChartOptions& panel) {
                (panel.*axis).low = endIn(fields.low);
                (panel.*axis).high = endIn(fields.high);
            });
        });
    rows.addRow(name + " label", fields.label);
    rows.addRow(name + " range", row({fields.low, fields.high}));
    return fields;
}

QListWidget* FigureForm::makeSeriesList() {
    m_series = new QListWidget;
    m_series->setObjectName("series");
    m_series->setAccessibleName("Series");
    m_series->setMinimumHeight(4 * fontMetrics().lineSpacing() + 20);
    m_series->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    m_series->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(m_series, &QListWidget::itemChanged, this, [this](const QListWidgetItem* item) {
        editPanel([&](ChartOptions& panel) {
            const bench::SeriesChoice& choice = m_view.drawn().choices.at(m_series->row(item));
            const std::string name = item->text().toStdString();
            panel.series[choice.id] = {item->checkState() == Qt::Checked, name == choice.name ? "" : name};
        });
    });
    return m_series;
}

void FigureForm::fillSheet() {
    const FigureSpec& spec = m_view.figure();
    const auto* preset =
        std::ranges::find(bench::figurePresets, spec.widthCm,
                          [](const bench::FigurePreset& each) { return std::optional(each.widthCm); });
    m_preset->setCurrentIndex(preset != bench::figurePresets.end()
                                  ? static_cast<int>(preset - bench::figurePresets.begin()) + 1
                              : spec.widthCm || spec.pixels ? -1
                                                            : 0);
    showValue(m_width, spec.widthCm.value_or(usualWidthCm));
    showValue(m_height, spec.heightCm.value_or(m_height->minimum()));
    showValue(m_points, spec.points.value_or(usualPoints));
    m_font->setCurrentFont(spec.font.empty() ? QFont(QFontInfo(QFont()).family()) : QFont(qs(spec.font)));
    m_dpi->setValue(charts::dpiOf(spec));
    m_showsTitle->setChecked(spec.showsTitle);
    m_title->setEnabled(spec.showsTitle);
    showText(m_title, spec.title);
    m_showsCaption->setChecked(spec.showsCaption);
}

void FigureForm::fillSeries() {
    const ChartOptions& panel = m_view.figure().panels[m_view.panel()];
    const std::vector<bench::SeriesChoice>& choices = m_view.drawn().choices;
    while (m_series->count() > std::ssize(choices))
        delete m_series->item(m_series->count() - 1);
    for (int index = 0; index < std::ssize(choices); ++index) {
        QListWidgetItem* item =
            index < m_series->count() ? m_series->item(index) : new QListWidgetItem(m_series);
        const auto edited = panel.series.find(choices[index].id);
        const bool renamed = edited != panel.series.end() && !edited->second.name.empty();
        item->setFlags(item->flags() | Qt::ItemIsEditable | Qt::ItemIsUserCheckable);
        item->setText(qs(renamed ? edited->second.name : choices[index].name));
        item->setToolTip(wrappedTip(qs(choices[index].name)));
        item->setCheckState(choices[index].shown ? Qt::Checked : Qt::Unchecked);
    }
}

void FigureForm::fill() {
    m_filling = true;
    const FigureSpec& spec = m_view.figure();
    const ChartOptions& panel = spec.panels[m_view.panel()];
    const bench::Figure& drawn = m_view.drawn();
    fillSheet();

    m_panel->clear();
    for (const ChartOptions& each : spec.panels)
        m_panel->addItem(QString("(%1) %2")
                             .arg(QChar('a' + m_panel->count()))
                             .arg(bench::chartKinds[static_cast<std::size_t>(each.kind)].title));
    m_panel->setCurrentIndex(m_view.panel());
    m_addPanel->setEnabled(spec.panels.size() < bench::maxPanels);
    m_removePanel->setEnabled(spec.panels.size() > 1);
    m_columns->setValue(spec.columns);
    m_panelRows->setRowVisible(m_columns, spec.panels.size() > 1);
    m_runs->clear();
    m_runs->addItem("All runs");
    for (const bench::Results& run : m_view.runs())
        m_runs->addItem(qs(run.name));
    m_runs->setCurrentIndex(panel.runs.empty() ? 0 : panel.runs.size() == 1 ? panel.runs[0] + 1 : -1);
    m_panelRows->setRowVisible(m_runs, m_view.runs().size() > 1);
    showText(m_panelTitle, panel.title);

    const auto showAxis = [](const AxisFields& fields, const bench::AxisEdit& axis, const std::string& label,
                             bool numeric) {
        showText(fields.label, axis.label);
        fields.label->setPlaceholderText(axis.label.empty() ? qs(label) : "");
        showEnd(fields.low, axis.low);
        showEnd(fields.high, axis.high);
        for (QLineEdit* end : {fields.low, fields.high})
            end->setEnabled(numeric || axis.low || axis.high);
    };
    const bool bars = drawn.kind == bench::ChartKind::Phases;
    showAxis(m_xAxis, panel.x, bars ? drawn.yLabel : drawn.xLabel, bars || !drawn.categorical);
    showAxis(m_yAxis, panel.y, bars ? drawn.xLabel : drawn.yLabel, drawn.hasCurves());
    fillSeries();
    m_filling = false;
}

} // namespace framerace::ui
