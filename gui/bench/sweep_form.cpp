#include "gui/bench/sweep_form.h"

#include "engine/bench/analysis.h"
#include "engine/bench/wording.h"
#include "engine/model/colours.h"
#include "gui/icons.h"
#include "gui/tab_parts.h"
#include "gui/widgets.h"
#include "kernels/core/error.h"
#include "kernels/core/thread_pool.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QPlainTextEdit>
#include <QSpinBox>
#include <QtMath>

#include <cmath>

namespace framerace::ui {
namespace {

constexpr int sectionGap = 10;
constexpr int valueLines = 3;

/// Some eight values over the range of the parameter's slider.
QString spreadOver(const ParamSpec& spec) {
    constexpr double intervals = 8;
    const double end = spec.sliderMax > 0 ? spec.sliderMax : spec.max;
    QStringList values;
    if (spec.logarithmic && spec.type() == ParamType::Real) {
        constexpr int decades = 6;
        const int last = qFloor(std::log10(end));
        for (int power = last - decades; power <= last; ++power)
            if (std::pow(10, power) >= spec.min)
                values += QString::number(std::pow(10, power), 'f', std::max(-power, 0));
        return values.join(", ");
    }
    if (spec.logarithmic) {
        const double first = std::max(spec.min, 1.0);
        const int doublings = std::max(1, qCeil(std::log2(end / first) / intervals));
        for (int power = qCeil(std::log2(first)); std::exp2(power) <= end; power += doublings)
            values += QString::number(std::exp2(power), 'g', 12);
        return values.join(", ");
    }
    const double step = spec.step * std::max(1.0, std::round((end - spec.min) / intervals / spec.step));
    // The very start of a fractional range, such as a scale factor of 1.001, would take hours.
    const double start = spec.min == std::floor(spec.min) ? spec.min : std::get<double>(spec.defaultValue);
    return QString("%1..%2:%3").arg(start).arg(end).arg(step);
}

QString suggestedValues(const std::string& axis, const Job& job) {
    if (axis.empty())
        return {};
    if (axis == bench::sizeAxis)
        return "160x120, 320x240, 640x480, 1280x720, 1920x1080";
    if (axis == bench::gpusAxis)
        return QString("1..%1").arg(std::max<std::size_t>(2, job.resources.gpus.size()));
    if (axis == bench::threadsAxis) {
        QString counts;
        const int threads = job.host ? job.host->devices().threads : availableThreads();
        for (int count = 1; count < threads; count *= 2)
            counts += QString("%1, ").arg(count);
        return counts + QString::number(threads);
    }
    const ParamSpec& spec = job.algorithm->param(axis);
    switch (spec.type()) {
    case ParamType::Flag:
        return "false, true";
    case ParamType::Choice:
        return qs(join(spec.choices, ", "));
    case ParamType::Integer:
    case ParamType::Real:
        return spreadOver(spec);
    default:
        return qs(toText(job.params.at(axis)));
    }
}

/// The amount of work, which decides whether a GPU pays. None for a data set, whose size is the file's.
bench::Axis usualAxis(const Job& job) {
    const Algorithm& algorithm = *job.algorithm;
    const bool generated = job.input == generatedInput && algorithm.generatedSweep;
    if (!generated && algorithm.input == InputKind::Table)
        return {};
    bench::Axis axis = generated
                           ? bench::Axis{algorithm.generatedSweep->param, algorithm.generatedSweep->values}
                           : bench::Axis{bench::sizeAxis};
    if (axis.values.empty())
        axis.values = {suggestedValues(axis.name, job).toStdString()};
    return axis;
}

/// One of the program's own samples is nobody's job.
bool hasFramesToRead(const Job& job) {
    return job.algorithm->input != InputKind::Table && job.input != generatedInput &&
           !isSampleName(job.input);
}

/// A field that wraps a list of values.
QPlainTextEdit* valuesField() {
    auto* field = new QPlainTextEdit;
    field->setTabChangesFocus(true);
    field->setToolTip("Values with commas between them. 3..15:4 stands for 3, 7, 11, 15.");
    const double margin = field->document()->documentMargin() + field->frameWidth() + 1;
    field->setFixedHeight(qCeil(valueLines * field->fontMetrics().lineSpacing() + 2 * margin));
    return field;
}

std::string valuesIn(const QPlainTextEdit* field) {
    return field->toPlainText().replace('\n', ',').toStdString();
}

std::string chosenAxis(const QComboBox* box) {
    return box->currentData().toString().toStdString();
}

} // namespace

SweepForm::SweepForm(const Job& first)
    : m_algorithm(new QLabel), m_work(secondaryLabel({}, true)), m_backends(new QWidget) {
    m_algorithm->setFont(scaledFont(font(), 1.1, true));
    m_work->setObjectName("work");
    m_work->setToolTip("The algorithm, its parameters, the input and the GPUs are chosen in Explore.");
    m_backends->setLayout(new QGridLayout);
    m_backends->layout()->setContentsMargins({});

    QBoxLayout* layout = column({m_algorithm, m_work});
    const auto section = [&](const QString& title) {
        layout->addSpacing(sectionGap);
        layout->addWidget(heading(title));
    };
    m_scope =
        makeSwitch("scope", "Time the call alone", "Time the whole job",
                   "The call is timed on a few frames that are decoded beforehand. The whole job reads, "
                   "decodes and computes every frame of a folder or video.");
    m_scope->setAccessibleName("What is timed");
    // A whole job is wanted at the input's own size, and takes long at each setting.
    connect(m_scope, &QComboBox::currentIndexChanged, this, [this] {
        if (m_filling || chosenAxis(m_axes[0].name) != (racesWholeJob() ? usualAxis(m_job).name : ""))
            return;
        m_filling = true;
        showAxis(m_axes[0], racesWholeJob() ? bench::Axis() : usualAxis(m_job));
        m_filling = false;
        refresh();
    });
    layout->addWidget(m_scope);
    section("Sweep");
    addAxisRow(*layout, 0);
    addAxisRow(*layout, 1);
    m_fit =
        makeSwitch("fit", "Resize the input", "Tile the input",
                   "Tiling repeats the picture, which keeps the detail per pixel the same at every size.");
    layout->addWidget(m_fit);
    section("Back ends");
    layout->addWidget(m_backends);
    section("Method");
    layout->addLayout(makeMethodRows());
    layout->addStretch(1);
    layout->setContentsMargins(panelMargin, panelMargin, panelMargin, panelMargin);
    setLayout(layout);

    setSweep(first, {.axes = {usualAxis(first)}});
}

void SweepForm::addAxisRow(QBoxLayout& layout, std::size_t index) {
    AxisRow& row = m_axes[index];
    row = {comboBox(QString("axis%1").arg(index + 1)), valuesField()};
    row.name->setAccessibleName(index == 0 ? "First axis" : "Second axis");
    row.values->setObjectName(QString("values%1").arg(index + 1));
    row.values->setAccessibleName(row.name->accessibleName() + "'s values");
    connect(row.name, &QComboBox::currentIndexChanged, this, [this, &row] {
        if (m_filling)
            return;
        row.values->setPlainText(suggestedValues(chosenAxis(row.name), m_job));
        refresh();
    });
    connect(row.values, &QPlainTextEdit::textChanged, this, &SweepForm::refresh);
    layout.addWidget(row.name);
    layout.addWidget(row.values);
}

QComboBox* SweepForm::makeSwitch(const QString& name, const QString& off, const QString& on,
                                 const QString& tip) {
    QComboBox* box = comboBox(name);
    box->addItems({off, on});
    box->setToolTip(wrappedTip(tip));
    connect(box, &QComboBox::currentIndexChanged, this, &SweepForm::refresh);
    return box;
}

QFormLayout* SweepForm::makeMethodRows() {
    m_call = makeSwitch("call", "Steady state", "First call",
                        "A first call also loads and allocates, but does not create the GPU's context.");
    m_memory = makeSwitch("memory", "Pinned", "Pageable",
                          "A GPU copies fastest from pinned memory; ordinary allocations are pageable.");
    m_cache = makeSwitch("cache", "Warm", "Flushed",
                         "Flushing empties the caches of CPU and GPU before each sample.");
    m_statistic = makeSwitch("statistic", "Median", "Mean", "The median is not moved by a few slow samples.");

    m_samples = new QSpinBox;
    m_samples->setObjectName("samples");
    m_samples->setRange(0, bench::maxFixedSamples);
    m_samples->setSpecialValueText("As many as fit");
    m_samples->setToolTip("Up to 12 in each of 12 rounds, or exactly this many in all.");
    m_timeCap = new QDoubleSpinBox;
    m_timeCap->setObjectName("timeCap");
    m_timeCap->setRange(0, bench::maxTimeCap);
    m_timeCap->setSuffix(" s");
    m_timeCap->setSpecialValueText("Default");
    m_timeCap->setToolTip("For each back end at each setting: 10 s by default, or 2 s in quick mode.");
    m_quick = new QCheckBox("Quick mode");
    m_quick->setObjectName("quick");
    m_quick->setToolTip("Fewer rounds and no energy readings. Charts and tables say so.");
    connect(m_samples, &QSpinBox::valueChanged, this, &SweepForm::refresh);
    connect(m_timeCap, &QDoubleSpinBox::valueChanged, this, &SweepForm::refresh);
    connect(m_quick, &QCheckBox::toggled, this, &SweepForm::refresh);

    m_frames = new QSpinBox;
    m_frames->setObjectName("frames");
    m_frames->setRange(0, 9'999'999);
    m_frames->setSingleStep(100);
    m_frames->setSpecialValueText("All");
    m_frames->setToolTip("The job takes only this many frames from the start of the input.");
    connect(m_frames, &QSpinBox::valueChanged, this, &SweepForm::refresh);

    m_timedFrames = makeSwitch(
        "timedFrames", "A spread of five", "The one on show",
        "Frames differ in how long they take, so a sample is the mean of five from all over the input.");

    auto* rows = m_method = new QFormLayout;
    rows->addRow(m_quick);
    rows->addRow("Frames", m_frames);
    rows->addRow("Frames", m_timedFrames);
    rows->addRow("Calls", m_call);
    rows->addRow("Host memory", m_memory);
    rows->addRow("Caches", m_cache);
    rows->addRow("Statistic", m_statistic);
    rows->addRow("Samples", m_samples);
    rows->addRow("Time cap", m_timeCap);
    return rows;
}

void SweepForm::listBackends(const std::vector<std::string>& chosen) {
    qDeleteAll(m_backends->findChildren<QCheckBox*>());
    int place = 0;
    for (const BackendSpec& spec : m_job.algorithm->backends) {
        auto* box = new QCheckBox(qs(spec.id));
        box->setObjectName(qs(spec.id));
        box->setIcon(swatch(backendColour(*m_job.algorithm, spec.id)));
        box->setChecked(chosen.empty() || bench::contains(chosen, spec.id));
        connect(box, &QCheckBox::toggled, this, &SweepForm::refresh);
        static_cast<QGridLayout*>(m_backends->layout())->addWidget(box, place / 2, place % 2);
        ++place;
    }
}

void SweepForm::showAxis(const AxisRow& row, const bench::Axis& axis) {
    row.name->clear();
    addChoice(row.name, &row == m_axes.data() ? "No sweep" : "No second axis", {});
    for (const std::string& name : bench::axisNames(*m_job.algorithm))
        addChoice(row.name, qs(bench::axisTitle(*m_job.algorithm, name)), qs(name));
    row.name->setCurrentIndex(std::max(0, row.name->findData(qs(axis.name))));
    row.values->setPlainText(qs(join(axis.values, ", ")));
}

void SweepForm::setJob(const Job& job) {
    m_filling = true;
    const bool sameAlgorithm = job.algorithm == m_job.algorithm;
    const bool wasUsual = chosenAxis(m_axes[0].name) == (racesWholeJob() ? "" : usualAxis(m_job).name);
    if (job.input != m_job.input) {
        m_frame.reset();
        m_timedFrames->setCurrentIndex(0);
    }
    m_job = job;
    m_given = {};
    if (job.framing.size)
        m_fit->setCurrentIndex(job.framing.fit == Fit::Tile);
    if (!sameAlgorithm) {
        for (const AxisRow& row : m_axes)
            showAxis(row, {chosenAxis(row.name), {valuesIn(row.values)}});
        listBackends({});
    }
    // An axis of the user's own choice stays for as long as the algorithm has it.
    const std::string first = chosenAxis(m_axes[0].name);
    const bench::Axis usual = racesWholeJob() ? bench::Axis() : usualAxis(job);
    if (first != usual.name && (wasUsual || (!sameAlgorithm && first.empty())))
        showAxis(m_axes[0], usual);
    m_filling = false;
    refresh();
}

void SweepForm::setSweep(const Job& job, const bench::Plan& plan) {
    m_filling = true;
    m_job = job;
    m_given = plan;
    for (std::size_t index = 0; index < m_axes.size(); ++index)
        showAxis(m_axes[index], index < plan.axes.size() ? plan.axes[index] : bench::Axis());
    listBackends(plan.backends);
    m_fit->setCurrentIndex(job.framing.fit == Fit::Tile);
    m_scope->setCurrentIndex(plan.wholeJob);
    m_frames->setValue(plan.frames);
    m_frame = plan.frame;
    m_timedFrames->setCurrentIndex(plan.frame.has_value());
    m_call->setCurrentIndex(plan.firstCall);
    m_memory->setCurrentIndex(plan.pageable);
    m_cache->setCurrentIndex(plan.flushCache);
    m_statistic->setCurrentIndex(plan.statistic == bench::Statistic::Mean);
    m_samples->setValue(plan.samples);
    m_timeCap->setValue(plan.timeCap);
    m_quick->setChecked(plan.quick);
    m_filling = false;
    refresh();
}

void SweepForm::setShownFrame(std::optional<int> frame) {
    m_frame = frame;
    refresh();
}

bool SweepForm::racesWholeJob() const {
    return m_scope->currentIndex() == 1 && hasFramesToRead(m_job);
}

void SweepForm::refresh() {
    if (m_filling)
        return;
    bool resizes = m_job.framing.size.has_value();
    for (const AxisRow& row : m_axes) {
        row.values->setVisible(row.name->currentIndex() > 0);
        resizes = resizes || chosenAxis(row.name) == bench::sizeAxis;
    }
    m_fit->setVisible(resizes);
    m_scope->setVisible(hasFramesToRead(m_job));
    m_method->setRowVisible(m_frames, racesWholeJob());
    m_method->setRowVisible(m_timedFrames, m_frame && !racesWholeJob());
    m_timedFrames->setItemText(1, QString("Only frame %1").arg(m_frame.value_or(0)));
    for (QComboBox* ofTheCall : {m_call, m_memory, m_cache})
        m_method->setRowVisible(ofTheCall, !racesWholeJob());

    m_algorithm->setText(qs(m_job.algorithm->title));
    m_work->setText(describeWork(m_job));
    Q_EMIT changed();
}

Job SweepForm::job() const {
    Job job = m_job;
    job.framing.fit = m_fit->currentIndex() == 1 ? Fit::Tile : Fit::Resize;
    return job;
}

bench::Plan SweepForm::plan() const {
    const Algorithm& algorithm = *m_job.algorithm;
    const bool whole = racesWholeJob();
    bench::Plan plan{.firstCall = !whole && m_call->currentIndex() == 1,
                     .pageable = !whole && m_memory->currentIndex() == 1,
                     .flushCache = !whole && m_cache->currentIndex() == 1,
                     .quick = m_quick->isChecked(),
                     .samples = m_samples->value(),
                     .timeCap = m_timeCap->value(),
                     .statistic =
                         m_statistic->currentIndex() == 1 ? bench::Statistic::Mean : bench::Statistic::Median,
                     .wholeJob = whole,
                     .frames = whole ? m_frames->value() : 0,
                     .frame = !whole && m_timedFrames->currentIndex() == 1 ? m_frame : std::nullopt};
    plan.chart = plan.usualChart();
    for (const AxisRow& row : m_axes)
        if (const std::string name = chosenAxis(row.name); !name.empty())
            plan.axes.push_back(bench::parseAxis(name + "=" + valuesIn(row.values), algorithm));
    for (const QCheckBox* box : m_backends->findChildren<QCheckBox*>())
        if (box->isChecked())
            plan.backends.push_back(box->objectName().toStdString());
    if (plan.backends.empty())
        throw InputError("choose at least one back end");
    if (plan.backends.size() == algorithm.backends.size() && m_given.backends.size() != plan.backends.size())
        plan.backends.clear();
    if (plan.axes == m_given.axes && plan.firstCall == m_given.firstCall && whole == m_given.wholeJob) {
        plan.title = m_given.title;
        plan.published = m_given.published;
        plan.chart = m_given.chart;
        plan.baseline = m_given.baseline;
    }
    return bench::checked(plan, algorithm);
}

} // namespace framerace::ui
