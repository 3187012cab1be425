#include "gui/tune/search_form.h"

#include "engine/support/text.h"
#include "gui/widgets.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QSpinBox>

namespace framerace::ui {
namespace {

/// The stock files whose names are most like that of the chosen one, which mostly find the same objects.
std::vector<std::string> relativesOf(const std::string& chosen, const ParamSpec& spec) {
    const auto subjectOf = [](const std::string& name) { return qs(name).section('_', 1, 1); };
    std::vector<std::string> files{chosen};
    for (const std::string& stock : spec.files.stock ? spec.files.stock() : std::vector<std::string>())
        if (stock != chosen && subjectOf(stock) == subjectOf(chosen))
            files.push_back(stock);
    return files;
}

/// The value with half and twice its distance from the lowest that the parameter takes.
QString valuesAround(double value, const ParamSpec& spec) {
    const double low = std::max(0.0, std::floor(spec.min));
    const double distance = std::max(value - low, spec.step);
    QStringList values;
    for (const double near : {low + distance / 2, value, low + 2 * distance})
        values += QString::number(
            std::clamp(spec.type() == ParamType::Integer ? std::round(near) : near, spec.min, spec.max), 'g',
            10);
    values.removeDuplicates();
    return values.join(", ");
}

} // namespace

SearchForm::SearchForm()
    : m_axesLayout(column({}, 8)),
      m_rows(new QFormLayout),
      m_folds(new QSpinBox),
      m_holdOut(new QSpinBox),
      m_measure(comboBox("measure")),
      m_rate(new QDoubleSpinBox),
      m_timeLimit(new QDoubleSpinBox) {
    m_folds->setObjectName("folds");
    m_folds->setRange(2, tune::maxFolds);
    m_folds->setValue(tune::defaultFolds);
    m_folds->setToolTip(wrappedTip("Each fold is labelled by a classifier that has learnt from the others."));
    m_holdOut->setObjectName("holdOut");
    m_holdOut->setRange(0, qRound(100 * tune::maxHoldOut));
    m_holdOut->setSingleStep(5);
    m_holdOut->setSuffix(" %");
    m_holdOut->setSpecialValueText("Nothing");
    m_holdOut->setToolTip(wrappedTip(
        "This share has no say in choosing the best setting, so it gives that setting a fair score."));
    m_rate->setObjectName("minRate");
    m_rate->setRange(0, 1e6);
    m_rate->setDecimals(1);
    m_rate->setSingleStep(5);
    m_rate->setSuffix(" frames/s");
    m_rate->setSpecialValueText("Any speed");
    m_rate->setToolTip(wrappedTip("A slower setting cannot be the best. Decoding is not counted."));
    m_timeLimit->setObjectName("timeLimit");
    m_timeLimit->setRange(0, 1e8);
    m_timeLimit->setSingleStep(10);
    m_timeLimit->setSuffix(" ms a fold");
    m_timeLimit->setSpecialValueText("Any time");
    m_timeLimit->setToolTip(wrappedTip("A slower setting cannot be the best. Training is counted."));
    m_rows->addRow("Folds", m_folds);
    m_rows->addRow("Hold out", m_holdOut);
    m_rows->addRow("Best by", m_measure);
    m_rows->addRow("At least", m_rate);
    m_rows->addRow("At most", m_timeLimit);
    for (QSpinBox* box : {m_folds, m_holdOut})
        connect(box, &QSpinBox::valueChanged, this, &SearchForm::changed);
    connect(m_measure, &QComboBox::currentIndexChanged, this, &SearchForm::goalChanged);
    for (QDoubleSpinBox* box : {m_rate, m_timeLimit})
        connect(box, &QDoubleSpinBox::valueChanged, this, &SearchForm::goalChanged);

    constexpr int gap = 10;
    QBoxLayout* layout = column({heading("Search")});
    layout->addLayout(m_axesLayout);
    layout->addSpacing(gap);
    layout->addWidget(heading("Scoring"));
    layout->addLayout(m_rows);
    setLayout(layout);
}

void SearchForm::setJob(const Job& job) {
    const QSignalBlocker quiet(this);
    const bool same = m_job.algorithm == job.algorithm;
    const bool untouched = same && hasUsualAxes();
    m_job = job;
    // The usual axes depend on the parameters: a linear kernel has no gamma.
    if (!same || (untouched && !hasUsualAxes()))
        showUsualAxes();
    if (same)
        return;

    const bool detects = tune::isDetector(*job.algorithm);
    m_measure->clear();
    for (const tune::MeasureInfo& info : tune::measures)
        if (info.ofDetectors == detects)
            addChoice(m_measure, info.title, info.id, info.help);
    m_rate->setValue(0);
    m_timeLimit->setValue(0);
    m_rows->setRowVisible(m_folds, !detects);
    m_rows->setRowVisible(m_rate, detects);
    m_rows->setRowVisible(m_timeLimit, !detects);
}

bool SearchForm::hasUsualAxes() const {
    const auto shows = [](const AxisRow& row, const ParamSweep& sweep) {
        return row.name->currentData() == qs(sweep.param) &&
               row.values->text() == qs(join(sweep.values, ", "));
    };
    return std::ranges::equal(std::span(m_axes).first(m_axes.size() - 1),
                              m_job.algorithm->tuning->sweeps(m_job.params), shows);
}

void SearchForm::showUsualAxes() {
    removeAxisRows();
    for (const ParamSweep& sweep : m_job.algorithm->tuning->sweeps(m_job.params))
        addAxisRow(sweep.param);
    addAxisRow({});
}

void SearchForm::removeAxisRows() {
    for (const AxisRow& row : std::exchange(m_axes, {}))
        delete row.widget;
}

void SearchForm::addAxisRow(const std::string& name) {
    const AxisRow row{new QWidget, comboBox("axis"), new QLineEdit};
    m_axes.push_back(row);
    row.name->setAccessibleName("Axis");
    addChoice(row.name, {}, {});
    for (const std::string& offered : tune::axisNames(*m_job.algorithm))
        addChoice(row.name, qs(tune::axisLabel(*m_job.algorithm, offered)), qs(offered));
    row.name->setCurrentIndex(std::max(0, row.name->findData(qs(name))));
    row.values->setAccessibleName("Values");
    row.values->setToolTip("Values with commas between them.\n1..9:2 stands for 1, 3, 5, 7, 9.\n"
                           "2^-1..2^5:x4 stands for 0.5, 2, 8, 32.");
    row.widget->setLayout(column({row.name, row.values}, 3));
    m_axesLayout->addWidget(row.widget);
    showValues(row);
    connect(row.name, &QComboBox::currentIndexChanged, this, [this, row] { chooseAxis(row); });
    connect(row.values, &QLineEdit::textChanged, this, &SearchForm::changed);
}

void SearchForm::showValues(const AxisRow& row) {
    const QString name = row.name->currentData().toString();
    row.name->setItemText(0, name.isEmpty() ? "Add an axis…" : "Remove this axis");
    row.values->setObjectName("values:" + name);
    row.values->setText(name.isEmpty() ? "" : suggestedValues(name.toStdString()));
    row.values->setCursorPosition(0);
    row.values->setHidden(name.isEmpty());
}

void SearchForm::chooseAxis(const AxisRow& row) {
    if (row.name->currentIndex() == 0) {
        std::erase_if(m_axes, [&](const AxisRow& other) { return other.widget == row.widget; });
        row.widget->hide();
        row.widget->deleteLater();
    } else {
        showValues(row);
    }
    if (m_axes.empty() || m_axes.back().name->currentIndex() > 0)
        addAxisRow({});
    Q_EMIT changed();
}

QString SearchForm::suggestedValues(const std::string& name) const {
    const Algorithm& algorithm = *m_job.algorithm;
    for (const ParamSweep& sweep : algorithm.tuning->sweeps(m_job.params))
        if (sweep.param == name)
            return qs(join(sweep.values, ", "));
    const ParamSpec* spec = algorithm.findParam(name);
    if (spec == nullptr)
        return name == bench::sizeAxis ? "640x480, 1280x960" : "480, 720, 1080";
    const ParamValue& value = m_job.params.at(name);
    switch (spec->type()) {
    case ParamType::Flag:
        return "false, true";
    case ParamType::Choice:
        return qs(join(spec->choices, ", "));
    case ParamType::Size:
        return "0x0, 30x30, 60x60";
    case ParamType::Integer:
        return valuesAround(std::get<int>(value), *spec);
    case ParamType::Real:
        return valuesAround(std::get<double>(value), *spec);
    case ParamType::Files:
    case ParamType::File:
        return qs(join(relativesOf(split(toText(value), ',').front(), *spec), ", "));
    case ParamType::Text:
        break;
    }
    return qs(toText(value));
}

tune::Search SearchForm::search() const {
    tune::Search search{.holdOut = m_holdOut->value() / 100.0, .goal = goal()};
    if (!tune::isDetector(*m_job.algorithm))
        search.folds = m_folds->value();
    for (const AxisRow& row : m_axes)
        if (const QString name = row.name->currentData().toString(); !name.isEmpty())
            search.axes.push_back(
                tune::parseSweep((name + '=' + row.values->text()).toStdString(), *m_job.algorithm));
    return search;
}

tune::Goal SearchForm::goal() const {
    return {tune::parseMeasure(m_measure->currentData().toString().toStdString()),
            m_rate->value() > 0 ? 1000 / m_rate->value() : m_timeLimit->value()};
}

void SearchForm::setSearch(const tune::Search& search) {
    const QSignalBlocker quiet(this);
    removeAxisRows();
    for (const tune::Axis& axis : search.axes) {
        addAxisRow(axis.name);
        const auto spellsIt = [&](const ParamSweep& sweep) {
            return tune::parseSweep(sweep.param + '=' + join(sweep.values, ","), *m_job.algorithm) == axis;
        };
        // A usual axis keeps its short form, such as 2^-5..2^15:x4.
        if (std::ranges::none_of(m_job.algorithm->tuning->sweeps(m_job.params), spellsIt))
            m_axes.back().values->setText(qs(join(axis.values, ", ")));
        m_axes.back().values->setCursorPosition(0);
    }
    addAxisRow({});
    m_folds->setValue(search.folds);
    m_holdOut->setValue(qRound(100 * search.holdOut));
    m_measure->setCurrentIndex(m_measure->findData(infoOf(search.goal.measure).id));
    const bool detects = tune::isDetector(*m_job.algorithm);
    const double limit = search.goal.timeLimitMs;
    m_rate->setValue(detects && limit > 0 ? 1000 / limit : 0);
    m_timeLimit->setValue(detects ? 0 : limit);
}

} // namespace framerace::ui
