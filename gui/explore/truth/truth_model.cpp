#include "gui/explore/truth/truth_model.h"

#include "engine/support/files.h"
#include "engine/support/text.h"
#include "gui/explore/state/live_controller.h"
#include "gui/explore/state/setup_model.h"
#include "gui/widgets.h"

#include <QDateTime>
#include <QDir>
#include <QFileInfo>
#include <QStandardPaths>
#include <QTimer>
#include <QUndoStack>

#include <cstdio>

namespace framerace::ui {

namespace {

constexpr int slowReadingMs = 500;

/// None if the file's own boxes go without one.
std::string usualLabelOf(const Truth& truth, const std::vector<std::string>& labels) {
    for (const TruthEntry& entry : truth.entries)
        for (const TrueBox& box : entry.boxes)
            if (box.label.empty() && box.mark == TruthMark::None)
                return {};
    return labels.size() == 1 ? labels.front() : "object";
}

/// The entries of other pictures, as a file at `path` takes them.
std::vector<TruthEntry> othersToSave(std::vector<TruthEntry> entries, const QString& path) {
    std::map<std::string, int> frames;
    for (const TruthEntry& entry : entries)
        ++frames[entry.picture];
    const std::string extension = extensionOf(path.toStdString());
    for (TruthEntry& entry : entries) {
        // `run` numbers the pictures of a folder too. Several frames of one file must stay apart.
        if (extension != "csv" && frames[entry.picture] == 1)
            entry.frame.reset();
        const QString picture = QFileInfo(qs(entry.file)).absoluteDir().filePath(qs(entry.picture));
        if (extension != "json" && !entry.picture.starts_with('/') && QFileInfo::exists(picture))
            entry.picture = QFileInfo(path).absoluteDir().relativeFilePath(picture).toStdString();
    }
    return entries;
}

} // namespace

struct TruthModel::Loaded {
    std::shared_ptr<const InputTruth> truth;
    std::shared_ptr<const std::vector<TruthEntry>> unused;
    std::vector<std::string> labels;
    std::string usualLabel = "object";
    std::vector<std::string> notes;
};

/// A step in the history that the parameters use too.
class TruthModel::Edit : public QUndoCommand {
public:
    Edit(TruthModel& model, std::int64_t frame, Entry entry)
        : m_model(model),
          m_pictures(model.m_truth->pictures),
          m_frame(frame),
          m_entry(std::move(entry)),
          m_edits(++model.m_lastEdit) {}

    void undo() override {
        swap();
        showPicture();
    }
    void redo() override {
        swap();
        if (std::exchange(m_made, true))
            showPicture();
    }

private:
    void swap() {
        if (!m_model.m_truth || m_model.m_truth->pictures != m_pictures.lock())
            return setObsolete(true); // Those true boxes have been closed.
        std::swap(m_edits, m_model.m_edits);
        m_model.change([this](InputTruth& truth) { std::swap(m_entry, truth.entries.at(m_frame)); });
    }

    /// No box may come or go out of sight.
    void showPicture() const {
        if (isObsolete() || !m_model.applies() || m_model.m_truth->entries.size() == 1)
            return;
        m_model.m_live.session().setPlaying(false);
        m_model.m_live.session().seek(m_frame);
    }

    TruthModel& m_model;
    std::weak_ptr<const std::vector<PictureName>> m_pictures;
    std::int64_t m_frame;
    Entry m_entry;
    int m_edits;
    bool m_made = false;
};

TruthModel::TruthModel(SetupModel& model, LiveController& live) : m_model(model), m_live(live) {
    connect(&live, &LiveController::inputOpened, this, &TruthModel::followInput);
    connect(&live, &LiveController::statusChanged, this, &TruthModel::followJob);
    connect(this, &TruthModel::changed, this, &TruthModel::followJob);
}

TruthModel::~TruthModel() {
    m_stopReading.request_stop();
    m_stopScoring.request_stop();
}

bool TruthModel::applies() const {
    return m_truth && m_truth->belongsTo(m_model.job());
}

std::string TruthModel::labelForNew() const {
    if (!m_truth->label.empty())
        return m_truth->label;
    return m_usualLabel;
}

std::vector<std::string> TruthModel::notes() const {
    std::vector<std::string> notes = m_notes;
    if (m_truth && !m_path.isEmpty()) {
        const auto& entries = m_truth->entries;
        if (const auto first = std::ranges::find(entries, nullptr); first != entries.end()) {
            const auto& [picture, frame] = m_truth->pictures->at(first - entries.begin());
            notes.push_back(counted(std::count(first, entries.end(), nullptr),
                                    "picture has no entry and is not scored",
                                    "pictures have no entry and are not scored") +
                            ", such as " + (frame ? "frame " + std::to_string(*frame) + " of " : "") +
                            QFileInfo(qs(picture)).fileName().toStdString());
        }
    }
    if (m_score)
        notes.insert(notes.end(), m_score->notes.begin(), m_score->notes.end());
    if (!m_scoreFault.empty())
        notes.push_back(m_scoreFault);
    return notes;
}

void TruthModel::load(const QString& path, const std::string& label, double overlap) {
    read(path, label, overlap, [this](const QString& message) { Q_EMIT announced(Tone::Bad, message); });
}

void TruthModel::startEmpty() {
    load({});
}

void TruthModel::read(const QString& path, const std::string& label, double overlap,
                      const Background::Failure& failed) {
    if (!m_model.hasPicture() ||
        (m_live.source().info.kind == SourceKind::Camera && m_live.sent().job.input == m_model.job().input))
        return failed("True boxes need a picture, a folder or a video. Open that first.");
    stopReading();
    m_reading = true;
    const std::stop_token stop = m_stopReading.get_token();
    const auto work = [=, job = m_model.job()](std::stop_token) {
        InputTruth truth{.input = job.input, .reading = job.reading, .overlap = overlap};
        truth.pictures = std::make_shared<std::vector<PictureName>>(listFrames(job.input, job.reading, stop));
        truth.entries.resize(truth.pictures->size());
        Loaded loaded;
        MatchedTruth matched;
        if (!path.isEmpty()) {
            const Truth file = readTruth(path.toStdString(), stop);
            matched = matchTruth(file, *truth.pictures);
            loaded.labels = labelsOf(file);
            loaded.usualLabel = usualLabelOf(file, loaded.labels);
            if (std::ranges::any_of(matched.pictures, std::logical_not()))
                matched.notes.pop_back(); // notes() counts the unlabelled pictures, as they get fewer.
        }
        for (std::size_t frame = 0; frame < matched.pictures.size(); ++frame)
            if (std::optional<TruthEntry>& entry = matched.pictures[frame])
                truth.entries[frame] = std::make_shared<TruthEntry>(std::move(*entry));
        if (std::ranges::count(loaded.labels, label) > 0)
            truth.label = label;
        for (const std::string& note : matched.notes) // The panel names the file once.
            loaded.notes.push_back(capitalised(qs(note).remove(path + ": ")).toStdString());
        loaded.unused = std::make_shared<std::vector<TruthEntry>>(std::move(matched.unused));
        loaded.truth = std::make_shared<InputTruth>(std::move(truth));
        return loaded;
    };
    const auto slow = std::make_shared<bool>();
    QTimer::singleShot(slowReadingMs, this, [this, path, stop, slow] {
        if (*slow = !stop.stop_requested() && !path.isEmpty(); *slow)
            Q_EMIT announced(Tone::Neutral, "Reading " + path + "…");
    });
    m_reader.run(
        work,
        [this, path, stop, slow, edits = m_edits](const Loaded& loaded) {
            if (stop.stop_requested())
                return;
            stopReading();
            if (*slow)
                Q_EMIT announced(Tone::Good, "Read " + path);
            if (edits == m_edits || !unsaved())
                return adopt(loaded, path);
            Q_EMIT announced(Tone::Bad,
                             path + " was not loaded, because the true boxes were edited meanwhile");
        },
        [this, stop, failed](const QString& message) {
            if (stop.stop_requested())
                return;
            stopReading();
            failed(message);
        });
}

void TruthModel::adopt(const Loaded& loaded, const QString& path) {
    stopScoring();
    m_worker.discard(std::exchange(m_truth, loaded.truth));
    m_worker.discard(std::exchange(m_unused, loaded.unused));
    m_labels = loaded.labels;
    m_usualLabel = loaded.usualLabel;
    m_notes = loaded.notes;
    m_path = path;
    m_ownsFile = false;
    m_edits = m_savedEdits = ++m_lastEdit;
    m_score.reset();
    m_scoreFault.clear();
    Q_EMIT changed();
    if (m_truth && path.isEmpty())
        Q_EMIT started();
}

void TruthModel::close() {
    stopReading();
    adopt({}, {});
    m_worker.post([this] { m_scorer.forget(); });
}

void TruthModel::change(const std::function<void(InputTruth&)>& edit) {
    auto next = std::make_shared<InputTruth>(*m_truth);
    edit(*next);
    m_truth = std::move(next);
    Q_EMIT changed();
}

void TruthModel::setLabel(const std::string& label) {
    change([&](InputTruth& truth) { truth.label = label; });
}

void TruthModel::setOverlap(double overlap) {
    change([&](InputTruth& truth) { truth.overlap = overlap; });
}

void TruthModel::setBoxes(std::int64_t frame, std::vector<TrueBox> boxes) {
    for (const TrueBox& box : boxes)
        if (!box.label.empty() && !std::ranges::binary_search(m_labels, box.label))
            m_labels.insert(std::ranges::lower_bound(m_labels, box.label), box.label);
    const std::string& picture = m_truth->pictures->at(frame).path;
    const TruthEntry entry{.picture = picture, .boxes = std::move(boxes)};
    m_model.history()->push(new Edit(*this, frame, std::make_shared<TruthEntry>(entry)));
}

std::function<QString()> TruthModel::saving(const QString& path) {
    stopScoring(); // It would keep the file waiting.
    return [this, path, truth = m_truth, unused = m_unused, inputs = filesOf(m_model.job())] {
        const std::string file = path.toStdString();
        checkOutputPath(file, inputs);
        std::vector<TruthEntry> entries = m_scorer.entriesToSave(*truth, file);
        std::ranges::move(othersToSave(*unused, path), std::back_inserter(entries));
        // YOLO's shares cannot be turned into pixels without the picture.
        const auto leftOut = static_cast<std::int64_t>(
            std::erase_if(entries, [](const TruthEntry& entry) { return entry.relative; }));
        writeTruth(entries, file);
        return "Saved " + path +
               (leftOut == 0 ? QString()
                             : ", without " + qs(counted(leftOut, "YOLO file", "YOLO files")) +
                                   " of other or unreadable pictures");
    };
}

void TruthModel::save(const QString& path, const std::function<void()>& done) {
    m_worker.run([work = saving(path)](std::stop_token) { return work(); },
                 [this, path, done, edits = m_edits, pictures = m_truth->pictures](const QString& report) {
                     Q_EMIT announced(Tone::Good, report);
                     if (!m_truth || m_truth->pictures != pictures)
                         return;
                     m_path = path;
                     m_ownsFile = true;
                     m_savedEdits = edits;
                     Q_EMIT changed();
                     if (done && !unsaved())
                         done();
                 },
                 [this](const QString& message) { Q_EMIT announced(Tone::Bad, message); });
    followJob();
}

void TruthModel::rescue() {
    if (!unsaved())
        return;
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation));
    folder.mkpath(".");
    m_path = folder.filePath(QDateTime::currentDateTime().toString("'true-boxes-'yyyyMMdd-HHmmss'.csv'"));
    m_savedEdits = m_edits;
    m_worker.post([work = saving(m_path)] {
        try {
            std::fprintf(stderr, "framerace: the true boxes had unsaved changes. %s\n", qPrintable(work()));
        } catch (const std::exception& error) {
            std::fprintf(stderr, "framerace: the changes to the true boxes are lost: %s\n", error.what());
        }
    });
}

/// The same file often serves the next input too, such as one picture of the folder.
void TruthModel::followInput() {
    if (m_truth && !applies() && !unsaved()) {
        const QString path = m_path;
        const auto last = m_truth;
        adopt({}, {});
        m_worker.post([this] { m_scorer.forget(); });
        if (!path.isEmpty() && !m_reading)
            read(path, last->label, last->overlap, [](const QString&) {});
    }
    Q_EMIT changed();
}

void TruthModel::stopReading() {
    std::exchange(m_stopReading, {}).request_stop();
    m_reading = false;
}

void TruthModel::stopScoring() {
    std::exchange(m_stopScoring, {}).request_stop();
    m_scoredTruth.reset();
}

void TruthModel::followJob() {
    if (applies() && m_model.job().steadying.track) // Each picture is scored by itself.
        return m_model.setSteadying({.merge = m_model.job().steadying.merge});
    const Job& job = m_live.sent().job;
    const bool current = m_scoredTruth == m_truth && job == m_scoredJob && job.params == m_model.job().params;
    if (!m_truth || (current && applies() && !(m_scoring && m_live.suspended())))
        return;
    stopScoring();
    // The picture on show goes first, and tells whether the job can run at all.
    const bool waits = m_live.busy() || m_live.suspended();
    const bool runs =
        applies() && (waits || (m_live.findsBoxes() && m_live.error().empty() && !m_live.cancelled()));
    const bool hadScore = m_score.has_value();
    if (!runs)
        m_score.reset();
    if (std::exchange(m_scoring, runs) != runs || hadScore != m_score.has_value())
        Q_EMIT scoreChanged();
    if (!runs || waits)
        return;

    m_scoredJob = job;
    m_scoredTruth = m_truth;
    const std::stop_token outdated = m_stopScoring.get_token();
    const auto finish = [this, outdated](const InputScore* score, const QString& fault) {
        if (outdated.stop_requested())
            return;
        m_score.reset();
        if (score)
            m_score = *score;
        m_scoreFault = fault.toStdString();
        m_scoring = false;
        Q_EMIT scoreChanged();
    };
    m_worker.run([this, job, truth = m_truth,
                  outdated](std::stop_token) { return m_scorer.score(job, *truth, outdated); },
                 [finish](const InputScore& score) { finish(&score, {}); },
                 [finish](const QString& fault) { finish(nullptr, fault); });
}

} // namespace framerace::ui
