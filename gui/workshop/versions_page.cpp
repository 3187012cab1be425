#include "gui/workshop/versions_page.h"

#include "engine/custom/workshop/trial.h"
#include "engine/support/text.h"
#include "gui/explore/state/setup_model.h"
#include "gui/theme.h"
#include "gui/widgets.h"
#include "gui/workshop/output_page.h"
#include "gui/workshop/version_chart.h"
#include "gui/workshop/workshop_model.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDateTime>
#include <QPushButton>
#include <QSplitter>
#include <QSyntaxHighlighter>

namespace framerace::ui {
namespace {

constexpr int versionsRefreshMs = 100;
constexpr qsizetype longestDiff = 50'000;

class DiffColours : public QSyntaxHighlighter {
public:
    explicit DiffColours(QPlainTextEdit* box) : QSyntaxHighlighter(box->document()), m_box(box) {
        box->installEventFilter(this);
    }

private:
    void highlightBlock(const QString& line) override {
        const bool head = line.startsWith("+++") || line.startsWith("---") || line.startsWith("@@");
        if (head || !line.startsWith(' '))
            setFormat(0, static_cast<int>(line.size()),
                      toneColour(head                   ? Tone::Neutral
                                 : line.startsWith('+') ? Tone::Good
                                 : line.startsWith('-') ? Tone::Bad
                                                        : Tone::Neutral,
                                 m_box->palette()));
    }

    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() == QEvent::PaletteChange)
            rehighlight();
        return false;
    }

    QPlainTextEdit* m_box;
};

QString entryOf(const custom::Version& version, const custom::Version* previous) {
    const QDateTime saved = QDateTime::fromSecsSinceEpoch(version.savedAt);
    QStringList parts{QString("Version %1").arg(version.number),
                      saved.toString(saved.date() == QDate::currentDate() ? "HH:mm" : "d MMM, HH:mm")};
    if (previous)
        parts += qs(join(custom::changedFiles(*previous->sources, *version.sources), ", "));
    parts.removeAll(QString());
    return parts.join("  ·  ");
}

QString timesOf(const custom::Version& version, const std::string& setting) {
    QStringList parts;
    for (const auto& [backend, time] : version.timesAt(setting))
        parts += qs(backend) + (time.right ? ' ' + durationText(time.milliseconds) : QString(" is wrong"));
    return !version.compiles ? "It does not compile."
           : parts.isEmpty() ? "It has not been timed on this input and these parameters."
                             : parts.join("  ·  ");
}

} // namespace

VersionsPage::VersionsPage(WorkshopModel& model)
    : m_model(model),
      m_chart(new VersionChart),
      m_list(comboBox("versions", 12)),
      m_times(new ElidedLabel),
      m_changes(printedText("changes")),
      m_compare(
          pushButton("compareVersion", "Compare", "Show its picture beside that of the running version")),
      m_bringBack(pushButton("bringBack", "Bring back",
                             "Write its files into the folder. The present ones stay here as a version.")),
      m_timeAll(pushButton("timeVersions", {},
                           "Time the versions that have not run on this input and these parameters")) {
    m_list->setAccessibleName("Version");
    m_times->setObjectName("versionTimes");
    m_compare->setCheckable(true);
    new DiffColours(m_changes);
    m_chart->setContentsMargins(0, 0, 8, 0);
    auto* halves = new QSplitter;
    halves->addWidget(m_chart);
    halves->addWidget(m_changes);
    halves->setSizes({1000, 1000});
    QBoxLayout* bar = row({m_list, m_compare, m_bringBack, m_timeAll});
    bar->setStretch(0, 1);
    QBoxLayout* all = column({m_times, halves}, 8);
    all->insertLayout(0, bar);
    all->setStretchFactor(halves, 1);
    all->setContentsMargins(panelMargin, 10, panelMargin, 10);
    setLayout(all);

    model.watchMeasuring(m_timer);
    m_refresh.setSingleShot(true);
    const auto refreshSoon = [this] {
        if (!m_refresh.isActive() && isVisible())
            m_refresh.start(versionsRefreshMs);
    };
    m_chart->clicked = [this](int number) { select(number); };
    connect(m_list, &QComboBox::activated, this, [this] { select(m_list->currentData().toInt()); });
    connect(m_compare, &QPushButton::clicked, this, &VersionsPage::compare);
    connect(m_bringBack, &QPushButton::clicked, this, &VersionsPage::bringBack);
    connect(m_timeAll, &QPushButton::clicked, this, &VersionsPage::timeAll);
    connect(&m_refresh, &QTimer::timeout, this, &VersionsPage::refresh);
    connect(&model, &WorkshopModel::historyChanged, this, refreshSoon);
    connect(&model, &WorkshopModel::measuringChanged, this, refreshSoon);
    connect(&model.setup(), &SetupModel::changed, this, refreshSoon);
    connect(&model, &WorkshopModel::folderChanged, this, [this] {
        m_diffed = {};
        m_list->clear();
        select(0);
    });
    connect(&m_differ, &Task::failed, m_changes, &QPlainTextEdit::setPlainText);
    connect(&m_timer, &Task::failed, &model, &WorkshopModel::failed);
}

void VersionsPage::showEvent(QShowEvent*) {
    refresh();
}

void VersionsPage::select(int number) {
    m_selected = number == m_model.savedVersion() ? 0 : number;
    refresh();
}

void VersionsPage::refresh() {
    const custom::History& history = m_model.history();
    const std::vector<custom::Version>& versions = history.versions();
    if (!history.find(m_selected))
        m_selected = 0;
    const custom::Version* version = history.find(m_selected > 0 ? m_selected : m_model.savedVersion());
    m_chart->setVersions(m_model.setup().algorithm(), history, m_model.setting(),
                         version ? version->number : 0);
    setEnabled(version);
    if (!version)
        return;
    if (m_list->itemData(0).toInt() != versions.back().number) {
        m_list->clear();
        for (std::size_t index = versions.size(); index-- > 0;)
            addChoice(m_list, entryOf(versions[index], index > 0 ? &versions[index - 1] : nullptr),
                      QString::number(versions[index].number));
    }
    m_list->setCurrentIndex(m_list->findData(QString::number(version->number)));
    m_times->setText(timesOf(*version, m_model.setting()));
    const AlgorithmPtr& compared = m_model.setup().setup().comparedVersion;
    m_compare->setChecked(compared && compared->sources == *version->sources);
    m_compare->setEnabled(m_compare->isChecked() ||
                          (version->compiles && version->number != m_model.runningVersion()));
    m_bringBack->setEnabled(*version->sources != m_model.files());
    const bool untimed = std::ranges::any_of(versions, [this](const custom::Version& one) {
        return one.compiles && one.number != m_model.runningVersion() &&
               one.timesAt(m_model.setting()).empty();
    });
    m_timeAll->setText(m_timer.running() ? "Stop" : "Time the others");
    m_timeAll->setVisible(m_timer.running() || (untimed && m_model.scene() && !m_model.measuring()));
    showChanges();
}

/// An earlier version is held against the latest, and the latest against the one before it.
void VersionsPage::showChanges() {
    const int latest = m_model.savedVersion();
    const std::pair<int, int> sides(m_selected > 0 ? m_selected : latest - 1, latest);
    if (std::exchange(m_diffed, sides) == sides)
        return;
    const custom::Version* before = m_model.history().find(sides.first);
    if (!before) {
        m_differ.cancel();
        return m_changes->setPlainText("Each time you save,\nthe changes appear here.");
    }
    m_differ.start([from = before->sources, to = m_model.history().find(latest)->sources](
                       const std::stop_token& stop) { return qs(custom::diffOf(*from, *to, stop)); },
                   [this, sides](const QString& diff) {
                       m_changes->setPlainText(
                           QString("From version %1 to version %2\n").arg(sides.first).arg(sides.second) +
                           (diff.isEmpty() ? "The files are the same." : diff.left(longestDiff)) +
                           (diff.size() > longestDiff ? "\n(The rest is left out.)" : ""));
                   });
}

void VersionsPage::compare() {
    SetupModel& setup = m_model.setup();
    const custom::Version* version = m_model.history().find(m_list->currentData().toInt());
    try {
        if (!version || !m_compare->isChecked())
            return setup.compareWithBackend({});
        Algorithm earlier = custom::openSources(m_model.folder(), *version->sources);
        if (!custom::areComparable(earlier, setup.algorithm()))
            throw InputError("that version has another kind of input or output");
        earlier.title = "version " + std::to_string(version->number);
        setup.compareWithVersion(std::make_shared<Algorithm>(std::move(earlier)));
    } catch (const InputError& error) {
        m_compare->setChecked(false);
        Q_EMIT m_model.failed(QString("They cannot be compared: ") + error.what());
    }
}

void VersionsPage::bringBack() {
    const custom::Version* version = m_model.history().find(m_list->currentData().toInt());
    if (!version)
        return;
    custom::Sources files;
    std::vector<std::string> removed;
    for (const std::string& name : custom::changedFiles(m_model.files(), *version->sources)) {
        if (version->sources->contains(name))
            files[name] = version->sources->at(name);
        else
            removed.push_back(name);
    }
    m_model.write(files, removed, [this] { select(0); });
}

void VersionsPage::timeAll() {
    if (m_timer.running() || !m_model.scene())
        return m_timer.cancel();
    std::vector<custom::Version> untimed;
    for (const custom::Version& version : m_model.history().versions())
        if (version.compiles && version.timesAt(m_model.setting()).empty())
            untimed.insert(untimed.begin(), version);
    const auto work = [this, untimed, job = m_model.setup().job(), scene = m_model.scene(),
                       setting = m_model.setting()](const std::stop_token& stop) {
        QStringList skipped;
        for (const custom::Version& version : untimed) {
            const auto trials = custom::tryVersion(job, *version.sources, scene->result.input, stop);
            if (trials.empty())
                skipped += QString::number(version.number);
            m_timer.report(stop, [this, trials, setting, number = version.number] {
                for (const auto& [backend, trial] : trials)
                    m_model.setTime(number, setting, backend,
                                    {trial.milliseconds, trial.outcome == custom::Outcome::Timed});
            });
        }
        return skipped;
    };
    m_timer.start(work, [this](const QStringList& skipped) {
        if (!skipped.isEmpty())
            Q_EMIT m_model.failed("These versions cannot run on this input: " + skipped.join(", "));
    });
}

} // namespace framerace::ui
