#include "gui/workshop/slowness_page.h"

#include "engine/custom/project.h"
#include "engine/custom/workshop/slowness.h"
#include "gui/explore/state/live_controller.h"
#include "gui/explore/state/setup_model.h"
#include "gui/notice.h"
#include "gui/widgets.h"
#include "gui/workshop/output_page.h"
#include "gui/workshop/workshop_model.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QScrollArea>
#include <QTableWidget>

namespace framerace::ui {
namespace {

constexpr int slownessRefreshMs = 250;

const std::pair<const char*, const char*> slownessColumns[] = {
    {"Contender", ""},
    {"Computing", "The time of all its kernels, without copies"},
    {"Bandwidth",
     "The share of this time that the memory needs, at its measured speed, to read the input and write "
     "the output once. 100 % is the limit, unless they fit in the cache."},
    {"     Kernel", ""},
    {"Registers", "For each thread"},
    {"Shared", "Shared memory for each block, not counting what a launch asks for"},
    {"Spills", "The bytes that each thread stores and loads because its registers do not suffice"}};

QString bytesText(int bytes) {
    return bytes == 0 ? "none" : QString("%L1 B").arg(bytes);
}

/// Its times if they belong to the present set-up.
std::optional<PhaseTimes> timesIn(const RaceModel& race, const std::string& backend) {
    for (const BackendTimes& entry : race.entries())
        if (entry.backend == backend && entry.current)
            return entry.times;
    return {};
}

std::optional<double> shareOf(const WorkshopModel& model, const custom::FileBuild& file,
                              custom::MemorySpeeds speeds) {
    const std::optional<PhaseTimes> times = timesIn(model.race(), file.backend);
    const double speed = custom::isGpuFile(file.file) ? speeds.gpu : speeds.cpu;
    if (!times || !model.scene() || speed <= 0 || times->compute <= 0)
        return {};
    return custom::bandwidthShare(custom::leastBytes(model.scene()->result), times->compute, speed);
}

/// The chosen back end if it is one of the running version's on a GPU; else null.
const BackendSpec* gpuBackend(const Algorithm& algorithm, const std::string& id) {
    const BackendSpec* found = algorithm.findBackend(id);
    return found != nullptr && found->kind == BackendKind::Gpu ? found : nullptr;
}

} // namespace

SlownessPage::SlownessPage(WorkshopModel& model)
    : m_model(model),
      m_table(new QTableWidget(0, std::size(slownessColumns))),
      m_advice(new QLabel),
      m_close(pushButton("closeReport", {})),
      m_verdict(new StatusLabel),
      m_report(printedText("toolReport")) {
    m_table->setObjectName("resources");
    for (int index = 0; const auto& [title, tip] : slownessColumns) {
        auto* head = new QTableWidgetItem(title);
        head->setToolTip(wrappedTip(tip));
        head->setTextAlignment(Qt::AlignVCenter |
                               (index % 3 == 0 && index < 6 ? Qt::AlignLeft : Qt::AlignRight));
        m_table->setHorizontalHeaderItem(index++, head);
    }
    m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_table->horizontalHeader()->setSectionResizeMode(3, QHeaderView::Stretch);
    m_table->horizontalHeader()->setMinimumSectionSize(fontMetrics().horizontalAdvance("88,888 B") + 16);
    m_table->horizontalHeader()->setHighlightSections(false);
    m_table->verticalHeader()->hide();
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
    m_table->setShowGrid(false);
    m_table->setWordWrap(false);
    m_table->setFrameShape(QFrame::NoFrame);
    m_table->setEditTriggers(QAbstractItemView::NoEditTriggers);
    m_table->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_table->setSelectionMode(QAbstractItemView::SingleSelection);
    m_table->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_advice->setObjectName("advice");
    m_advice->setTextFormat(Qt::PlainText);
    m_advice->setWordWrap(true);
    m_advice->setMinimumWidth(1);
    m_verdict->setObjectName("toolVerdict");
    auto* figures = new QScrollArea;
    figures->setFrameShape(QFrame::NoFrame);
    figures->setWidgetResizable(true);
    figures->setWidget(new QWidget);
    figures->widget()->setLayout(column({m_table, m_advice, nullptr}, 10));
    figures->widget()->layout()->setContentsMargins(panelMargin, 10, panelMargin, 10);
    m_figures = figures;

    m_buttons = {{custom::Tool::Sanitizer, pushButton("runSanitizer", "Run compute-sanitizer")},
                 {custom::Tool::Profiler, pushButton("runProfiler", "Run Nsight Compute")}};
    QBoxLayout* foot = row({m_verdict, m_close});
    foot->setStretch(0, 1);
    for (const auto& [tool, button] : m_buttons) {
        foot->addWidget(button);
        connect(button, &QPushButton::clicked, this, [this, chosen = tool] { run(chosen); });
    }
    foot->setContentsMargins(panelMargin, 6, 8, 6);
    QBoxLayout* all = column({m_figures, m_report, divider()}, 0);
    all->addLayout(foot);
    setLayout(all);

    model.watchMeasuring(m_asker);
    model.watchMeasuring(m_tool);
    m_refresh.setSingleShot(true);
    const auto refreshSoon = [this] {
        if (!m_refresh.isActive() && isVisible())
            m_refresh.start(slownessRefreshMs);
    };
    const auto closeReport = [this] {
        m_tool.cancel();
        m_report->clear();
        refresh();
    };
    connect(&m_refresh, &QTimer::timeout, this, &SlownessPage::refresh);
    connect(&model, &WorkshopModel::buildChanged, this, refreshSoon);
    connect(&model, &WorkshopModel::measuringChanged, this, &SlownessPage::refresh);
    connect(&model, &WorkshopModel::folderChanged, this, closeReport);
    connect(&model, &WorkshopModel::folderChanged, this, [this] {
        if (!m_installed) // The question was cancelled.
            m_asked.reset();
    });
    connect(&model, &WorkshopModel::revised, this, closeReport);
    connect(&model.live(), &LiveController::statusChanged, this, refreshSoon);
    connect(m_close, &QPushButton::clicked, this, closeReport);
    connect(m_table, &QTableWidget::currentItemChanged, this, [this](const QTableWidgetItem* item) {
        if (item)
            m_backend = item->data(Qt::UserRole).toString().toStdString();
        showAdvice();
    });
    connect(&m_asker, &Task::failed, &model, &WorkshopModel::failed);
    connect(&m_tool, &Task::failed, &model, &WorkshopModel::failed);
}

void SlownessPage::showEvent(QShowEvent*) {
    refresh();
}

/// Waits for a moment when nothing else runs, since that would lower the speeds.
void SlownessPage::askTheMachine() {
    const Job& job = m_model.setup().job();
    const std::pair machine(job.host, job.resources.gpus);
    if (m_asked == machine || m_model.compiling() || m_model.measuring() || m_model.live().busy())
        return;
    m_asked = machine;
    m_speeds = {};
    m_installed.reset();
    m_asker.start(
        [job](const std::stop_token& stop) {
            return std::pair(custom::installedTools(job, stop), custom::measureMemory(job, stop));
        },
        [this](const auto& found) { std::tie(m_installed, m_speeds) = found; });
}

void SlownessPage::refresh() {
    if (!isVisible() || m_model.folder().empty())
        return;
    askTheMachine();
    std::vector<custom::FileBuild> files = m_model.builds();
    std::ranges::stable_partition(files,
                                  [](const custom::FileBuild& file) { return custom::isGpuFile(file.file); });
    if (std::ranges::count(files, m_backend, &custom::FileBuild::backend) == 0 && !files.empty())
        m_backend =
            std::ranges::count(files, m_model.live().sent().job.backend, &custom::FileBuild::backend) > 0
                ? m_model.live().sent().job.backend
                : files.front().backend;
    const QSignalBlocker quiet(m_table);
    const int chosen = m_table->currentRow();
    m_table->setRowCount(0);
    for (const custom::FileBuild& file : files) {
        const std::optional<PhaseTimes> times = timesIn(m_model.race(), file.backend);
        const std::optional<double> share = shareOf(m_model, file, m_speeds);
        const auto source = m_model.files().find(file.file);
        for (std::size_t index = 0; index < std::max<std::size_t>(file.kernels.size(), 1); ++index) {
            QStringList cells{qs(file.file), times ? durationText(times->compute) : "–",
                              share ? QString::number(100 * *share, 'f', *share < 0.1 ? 1 : 0) + " %" : "–"};
            if (index > 0)
                cells.fill({});
            if (index < file.kernels.size()) {
                const custom::KernelResources& kernel = file.kernels[index];
                const bool atLaunch = kernel.sharedBytes == 0 && source != m_model.files().end() &&
                                      custom::sizesSharedAtLaunch(kernel, source->second);
                cells += {"     " + qs(kernel.name), QString::number(kernel.registers),
                          atLaunch ? "at launch" : bytesText(kernel.sharedBytes),
                          bytesText(kernel.spillStoreBytes + kernel.spillLoadBytes)};
            }
            const int line = m_table->rowCount();
            m_table->insertRow(line);
            for (int place = 0; place < m_table->columnCount(); ++place) {
                auto* item = new QTableWidgetItem(cells.value(place));
                item->setData(Qt::UserRole, qs(file.backend));
                item->setToolTip(place == 3 ? wrappedTip(item->text().trimmed()) : QString());
                item->setTextAlignment(Qt::Alignment(m_table->horizontalHeaderItem(place)->textAlignment()));
                m_table->setItem(line, place, item);
            }
            if (file.backend == m_backend && (index == 0 || line == chosen))
                m_table->setCurrentCell(line, 0);
        }
    }
    m_table->setFixedHeight(m_table->horizontalHeader()->sizeHint().height() +
                            m_table->verticalHeader()->length() + 2);
    showAdvice();
}

void SlownessPage::showAdvice() {
    const auto file = std::ranges::find(m_model.builds(), m_backend, &custom::FileBuild::backend);
    QStringList sentences;
    if (file != m_model.builds().end()) {
        for (const std::string& sentence : custom::adviceOn(file->kernels, timesIn(m_model.race(), m_backend),
                                                            shareOf(m_model, *file, m_speeds)))
            sentences += qs(sentence);
        if (file->status != custom::BuildStatus::Built)
            sentences += qs(file->problem);
        else if (!file->kernels.empty() && sentences.isEmpty())
            sentences +=
                "Compiled for " + qs(file->architecture) + ", it spills nothing and has registers to spare.";
    }
    for (const BackendTimes& entry : m_model.race().entries())
        if (entry.backend == m_backend && entry.current && !entry.problem.empty())
            sentences += qs("It has no time, because " + entry.problem + '.');
    m_advice->setText(sentences.join('\n'));

    const BackendSpec* backend = gpuBackend(m_model.setup().algorithm(), m_backend);
    for (const auto& [tool, button] : m_buttons) {
        const QString why = !m_installed ? "Looking for it…"
                            : std::ranges::count(*m_installed, tool) == 0
                                ? qs(custom::nameOf(tool)) +
                                      " is not installed where the job runs. It comes with the CUDA Toolkit."
                            : !backend                  ? "Choose a .cu file in the table."
                            : !m_model.canRun(*backend) ? "There is no GPU."
                                                        : "";
        button->setEnabled(why.isEmpty() && !m_model.measuring() && m_model.input());
        button->setToolTip(
            wrappedTip(!why.isEmpty() ? why
                       : tool == custom::Tool::Sanitizer
                           ? "Looks for reads and writes out of bounds, and for races in shared memory"
                           : "Profiles each kernel of one call"));
    }
    const bool reporting = m_tool.running() || !m_report->document()->isEmpty();
    m_figures->setVisible(m_report->document()->isEmpty());
    m_report->setVisible(!m_report->document()->isEmpty());
    m_close->setVisible(reporting);
    m_close->setText(m_tool.running() ? "Stop" : "Close");
    if (reporting)
        return;
    QStringList speeds;
    for (const auto& [name, speed] : {std::pair("GPU", m_speeds.gpu), std::pair("CPU", m_speeds.cpu)})
        if (speed > 0)
            speeds += QString("%1 %L2 GB/s").arg(name).arg(speed, 0, 'f', 0);
    m_verdict->setStatus(Tone::Neutral,
                         speeds.isEmpty() ? "Measuring the memory…" : "Memory: " + speeds.join(", "));
}

void SlownessPage::run(custom::Tool tool) {
    Job job = m_model.setup().job();
    job.backend = m_backend;
    m_report->clear();
    m_verdict->setStatus(Tone::Neutral, qs(custom::nameOf(tool) + " is running " + m_backend) + "…");
    m_tool.start(
        [tool, job, input = m_model.input()](const std::stop_token& stop) {
            return custom::runTool(tool, job, input(stop), stop);
        },
        [this](const custom::ToolReport& report) {
            constexpr qsizetype longestReport = 200'000;
            const QString text = qs(report.text);
            m_report->setPlainText(text.left(longestReport) +
                                   (text.size() > longestReport ? "\n(The rest is left out.)" : "\n"));
            m_verdict->setStatus(report.clean ? Tone::Good : Tone::Bad, qs(report.summary));
        });
}

} // namespace framerace::ui
