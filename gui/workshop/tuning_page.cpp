#include "gui/workshop/tuning_page.h"

#include "gui/charts/figure_drawing.h"
#include "gui/explore/state/live_controller.h"
#include "gui/explore/state/setup_model.h"
#include "gui/notice.h"
#include "gui/widgets.h"
#include "gui/workshop/workshop_model.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QPainter>
#include <QPushButton>
#include <QStyledItemDelegate>
#include <QTableWidget>

namespace framerace::ui {
namespace {

using custom::Combination;
using custom::Outcome;

/// Marks the selection with a frame, which leaves the cell's colour to be seen.
class HeatCells : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const QColor heat = index.data(Qt::BackgroundRole).value<QColor>();
        const QRectF cell = QRectF(option.rect).adjusted(1.5, 1.5, -1.5, -1.5);
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(option.state & QStyle::State_Selected ? QPen(option.palette.text(), 2)
                        : heat.isValid()                      ? QPen(Qt::NoPen)
                                                              : QPen(option.palette.mid(), 1));
        painter->setBrush(heat.isValid() ? QBrush(heat) : QBrush());
        painter->drawRoundedRect(cell, 4, 4);
        painter->setPen(!heat.isValid()           ? option.palette.placeholderText().color()
                        : qGray(heat.rgb()) > 125 ? Qt::black
                                                  : Qt::white);
        painter->setFont(scaledFont(option.font, 1, index.data(Qt::UserRole).toBool()));
        painter->drawText(cell, Qt::AlignCenter | Qt::TextWordWrap, index.data().toString());
        painter->restore();
    }
};

QString cellText(const custom::Trial& trial) {
    switch (trial.outcome) {
    case Outcome::Pending:
        return {};
    case Outcome::Timed:
        return trial.milliseconds < 0.1 ? QString::number(1000 * trial.milliseconds, 'f', 1) + " µs"
                                        : durationText(trial.milliseconds);
    case Outcome::DoesNotCompile:
        return "does not compile";
    case Outcome::CannotRun:
        return "cannot run";
    case Outcome::Wrong:
        return "wrong answer";
    }
    return {};
}

} // namespace

TuningPage::TuningPage(WorkshopModel& model)
    : m_model(model),
      m_contender(comboBox("tunedContender", 10)),
      m_start(pushButton("startTuning", {})),
      m_adopt(pushButton("adoptTuning", "Adopt",
                         "Use these values, and make them the defaults in algorithm.json")),
      m_status(new StatusLabel),
      m_map(new QTableWidget) {
    m_contender->setAccessibleName("Contender to tune");
    m_status->setObjectName("tuningStatus");
    m_map->setObjectName("heatMap");
    m_map->setItemDelegate(new HeatCells(m_map));
    m_map->setShowGrid(false);
    m_map->setFrameShape(QFrame::NoFrame);
    m_map->setCornerButtonEnabled(false);
    m_map->setEditTriggers(QAbstractItemView::NoEditTriggers);
    m_map->setSelectionMode(QAbstractItemView::SingleSelection);
    for (QHeaderView* header : {m_map->horizontalHeader(), m_map->verticalHeader()}) {
        header->setSectionResizeMode(QHeaderView::Stretch);
        header->setHighlightSections(false);
        header->setSectionsClickable(false);
    }
    m_map->horizontalHeader()->setMinimumSectionSize(fontMetrics().horizontalAdvance("★ 8888.8 ms") + 8);
    m_map->verticalHeader()->setMinimumSectionSize(2 * fontMetrics().height() + 4);
    QBoxLayout* bar = row({m_contender, m_start, m_status, m_adopt}, 8);
    bar->setStretch(2, 1);
    QBoxLayout* all = column({m_map, nullptr}, 8);
    all->insertLayout(0, bar);
    all->setStretchFactor(m_map, 1000);
    all->setContentsMargins(panelMargin, 10, panelMargin, 10);
    setLayout(all);

    model.watchMeasuring(m_task);
    connect(m_contender, &QComboBox::activated, this, &TuningPage::plan);
    connect(m_start, &QPushButton::clicked, this, &TuningPage::start);
    connect(m_adopt, &QPushButton::clicked, this, &TuningPage::adopt);
    connect(m_map, &QTableWidget::itemSelectionChanged, this, &TuningPage::sync);
    connect(&m_task, &Task::failed, this,
            [this](const QString& message) { m_problem = "Tuning has stopped: " + message; });
    connect(&model, &WorkshopModel::measuringChanged, this, &TuningPage::sync);
    connect(&model.live(), &LiveController::statusChanged, this, [this] {
        if (isVisible())
            listContenders();
    });
}

void TuningPage::showEvent(QShowEvent*) {
    listContenders();
}

Job TuningPage::chosenJob() const {
    Job job = m_model.setup().job();
    job.backend = m_contender->currentData().toString().toStdString();
    return job;
}

void TuningPage::listContenders() {
    const AlgorithmPtr& algorithm = m_model.setup().job().algorithm;
    if (m_model.folder() != algorithm->id)
        return;
    if (m_listed == algorithm)
        return sync();
    // The map outlasts a change of the manifest alone, which is what adopting makes.
    const bool sameCode =
        m_listed && m_listed->id == algorithm->id && m_begun &&
        custom::changedFiles(m_listed->sources, algorithm->sources) == std::vector{custom::manifestName};
    m_listed = algorithm;
    const QString before = m_contender->currentData().toString();
    m_contender->clear();
    int best = -1;
    for (const BackendSpec& backend : algorithm->backends) {
        if (backend.kind == BackendKind::Reference)
            continue;
        Job job = m_model.setup().job();
        job.backend = backend.id;
        addChoice(m_contender, qs(custom::fileOfBackend(*algorithm, backend.id)), qs(backend.id));
        const int merit = 4 * m_model.canRun(backend) + 8 * !custom::macrosOf(job).empty() +
                          2 * (qs(backend.id) == before) + (backend.id == m_model.live().sent().job.backend);
        if (merit > best)
            m_contender->setCurrentIndex(m_contender->count() - 1);
        best = std::max(best, merit);
    }
    if (sameCode && m_contender->findData(before) >= 0) {
        m_contender->setCurrentIndex(m_contender->findData(before));
        sync();
    } else {
        plan();
    }
}

void TuningPage::plan() {
    m_task.cancel();
    m_search.reset();
    m_begun = false;
    m_problem.clear();
    try {
        if (m_contender->count() == 0)
            throw InputError("There is only the reference. Add a contender to tune.");
        m_search = custom::planSearch(chosenJob());
    } catch (const InputError& error) {
        m_problem = explained(error, &m_model.setup().algorithm());
    }
    layOut();
}

void TuningPage::start() {
    if (m_task.running())
        return m_task.cancel();
    plan();
    if (!m_search || !m_model.input())
        return;
    m_begun = true;
    const auto work = [this, search = *m_search, input = m_model.input()](const std::stop_token& stop) {
        Clock::time_point shown;
        const auto progressed = [&](const custom::MacroSearch& sofar) {
            if (millisecondsBetween(shown, Clock::now()) < 100)
                return;
            shown = Clock::now();
            m_task.report(stop, [this, sofar] {
                m_search = sofar;
                colour();
            });
        };
        return custom::runSearch(search, input(stop), progressed, stop);
    };
    m_task.start(work, [this](const custom::MacroSearch& search) {
        m_search = search;
        if (const Combination* best = m_search->best()) {
            const int index = static_cast<int>(best - m_search->combinations.data());
            m_map->setCurrentCell(index / m_map->columnCount(), index % m_map->columnCount());
        }
        colour();
    });
}

/// The first macro goes across, and the combinations of the others go down.
void TuningPage::layOut() {
    const QSignalBlocker quiet(m_map);
    m_map->clear();
    m_map->setVisible(m_search.has_value());
    if (!m_search)
        return sync();
    const custom::Macro& across = m_search->macros.front();
    QStringList columns;
    for (const std::string& value : across.values)
        columns += qs(across.name + ' ' + value);
    QStringList rows;
    for (std::size_t index = 0; index < m_search->combinations.size(); index += across.values.size()) {
        QStringList parts;
        for (std::size_t macro = 1; macro < m_search->macros.size(); ++macro)
            parts += qs(m_search->macros[macro].name + ' ' + m_search->combinations[index].values[macro]);
        rows += parts.join(", ") + "  ";
    }
    m_map->setColumnCount(static_cast<int>(columns.size()));
    m_map->setRowCount(static_cast<int>(rows.size()));
    m_map->setHorizontalHeaderLabels(columns);
    m_map->setVerticalHeaderLabels(rows);
    m_map->verticalHeader()->setVisible(m_search->macros.size() > 1);
    m_map->setMaximumHeight(m_map->horizontalHeader()->sizeHint().height() +
                            4 * fontMetrics().height() * m_map->rowCount());
    for (int index = 0; index < std::ssize(m_search->combinations); ++index)
        m_map->setItem(index / m_map->columnCount(), index % m_map->columnCount(), new QTableWidgetItem);
    colour();
}

void TuningPage::colour() {
    if (!m_search)
        return;
    const Combination* best = m_search->best();
    // The scale spans a factor of 1.5 at least, so that noise does not look like a finding.
    double widest = 1.5;
    for (const Combination& one : m_search->combinations)
        if (one.trial.outcome == Outcome::Timed)
            widest = std::max(widest, one.trial.milliseconds / best->trial.milliseconds);
    for (int index = 0; const Combination& one : m_search->combinations) {
        QTableWidgetItem* item = m_map->item(index / m_map->columnCount(), index % m_map->columnCount());
        item->setText((&one == best ? "★ " : "") + cellText(one.trial));
        item->setData(Qt::UserRole, &one == best);
        item->setToolTip(wrappedTip(describe(one)));
        if (one.trial.outcome == Outcome::Timed)
            item->setData(Qt::BackgroundRole,
                          charts::heatColour(1 - std::log(one.trial.milliseconds / best->trial.milliseconds) /
                                                     std::log(widest)));
        ++index;
    }
    sync();
}

const Combination* TuningPage::selected() const {
    if (!m_search || m_map->selectedItems().isEmpty())
        return nullptr;
    const QTableWidgetItem* item = m_map->selectedItems().first();
    return &m_search->combinations.at(item->row() * m_map->columnCount() + item->column());
}

QString TuningPage::describe(const Combination& combination) const {
    const QString values = qs(m_search->describe(combination));
    const custom::Trial& trial = combination.trial;
    if (trial.outcome == Outcome::Pending)
        return values + " has not been tried.";
    if (trial.outcome != Outcome::Timed)
        return values + ", " + cellText(trial) + ": " + qs(trial.reason);
    const Combination& before = m_search->combinations.at(m_search->current);
    QString text = values + (&combination == m_search->best() ? " is the fastest, with " : " takes ") +
                   cellText(trial) + '.';
    if (&before != &combination && before.trial.outcome == Outcome::Timed)
        text += QString(" That is %1× the speed of ")
                    .arg(before.trial.milliseconds / trial.milliseconds, 0, 'f', 2) +
                qs(m_search->describe(before)) + '.';
    return text;
}

void TuningPage::sync() {
    const Job job = chosenJob();
    const BackendSpec* backend = job.algorithm->findBackend(job.backend);
    const bool runs = backend != nullptr && m_model.canRun(*backend);
    const Combination* chosen = selected();
    const bool timed = chosen && chosen->trial.outcome == Outcome::Timed;
    m_contender->setEnabled(!m_task.running() && m_contender->count() > 0);
    m_start->setText(m_task.running() ? "Stop" : "Tune");
    m_start->setEnabled(m_task.running() || (m_search && runs && m_model.input() && !m_model.measuring()));
    bool adopted = true;
    for (std::size_t index = 0; timed && index < m_search->macros.size(); ++index) {
        const ParamSpec* spec = job.algorithm->findParam(m_search->macros[index].name);
        const ParamValue value = chosen->values[index];
        adopted = adopted && (!spec || (spec->defaultValue == value && job.params.at(spec->id) == value));
    }
    m_adopt->setEnabled(!adopted && !m_task.running());
    m_adopt->setText(timed && adopted ? "In use" : "Adopt");
    m_adopt->setVisible(m_begun);

    if (!m_search || !m_problem.isEmpty())
        return m_status->setStatus(m_search ? Tone::Bad : Tone::Neutral, m_problem);
    const qsizetype total = std::ssize(m_search->combinations);
    const qsizetype left = std::ranges::count(m_search->combinations, Outcome::Pending,
                                              [](const Combination& one) { return one.trial.outcome; });
    if (m_task.running() && m_search->compiled < total)
        m_status->setStatus(Tone::Neutral, QString("Compiled %1 of %2…").arg(m_search->compiled).arg(total));
    else if (m_task.running())
        m_status->setStatus(Tone::Neutral,
                            QString("Checked and timed %1 of %2…").arg(total - left).arg(total));
    else if (m_begun && chosen)
        m_status->setStatus(chosen == m_search->best() && left == 0              ? Tone::Good
                            : timed || chosen->trial.outcome == Outcome::Pending ? Tone::Neutral
                                                                                 : Tone::Bad,
                            describe(*chosen));
    else if (m_begun)
        m_status->setStatus(Tone::Neutral,
                            left > 0 ? QString("Stopped after %1 of %2.").arg(total - left).arg(total)
                                     : "None gave the right answer. Choose one to see why.");
    else
        m_status->setStatus(
            Tone::Neutral,
            runs ? QString("Compiles, checks and times %1 combinations on the present input.").arg(total)
                 : "This contender needs a GPU.");
}

void TuningPage::adopt() {
    const Combination* chosen = selected();
    if (!chosen || !m_model.files().contains(custom::manifestName))
        return;
    std::map<std::string, std::string> values;
    for (std::size_t index = 0; index < m_search->macros.size(); ++index)
        values[m_search->macros[index].name] = chosen->values[index];
    try {
        m_model.write(
            {{custom::manifestName, custom::withDefaults(m_model.files().at(custom::manifestName), values)}});
        Setup setup = m_model.setup().setup();
        for (const auto& [name, value] : values)
            if (setup.job.algorithm->findParam(name))
                setup.job.params.set(name, value);
        setup.job.backend = chosenJob().backend;
        m_model.setup().load(setup);
    } catch (const InputError& error) {
        Q_EMIT m_model.failed(error.what());
    }
}

} // namespace framerace::ui
