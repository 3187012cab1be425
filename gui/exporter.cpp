#include "gui/exporter.h"

#include "engine/data/confusion.h"
#include "engine/data/model_file.h"
#include "engine/media/image_file.h"
#include "engine/run/export.h"
#include "engine/run/python_copy.h"
#include "engine/support/files.h"
#include "gui/batch_export.h"
#include "gui/explore/pages/result_stack.h"
#include "gui/explore/state/live_controller.h"
#include "gui/explore/state/setup_model.h"
#include "gui/explore/viewer/viewer.h"
#include "gui/file_dialogs.h"
#include "gui/frame_range_menu.h"
#include "gui/icons.h"
#include "gui/widgets.h"

#include <QAction>
#include <QClipboard>
#include <QFileInfo>
#include <QGuiApplication>

namespace framerace::ui {
namespace {

const QStringList pictureFilters{"PNG (*.png)", "JPEG (*.jpg *.jpeg)"};
const QStringList videoFilters{"MP4 (*.mp4)", "Matroska (*.mkv)", "AVI (*.avi)", "QuickTime (*.mov)"};
const QStringList tableFilters{"CSV (*.csv)", "JSON Lines (*.jsonl)"};

} // namespace

Exporter::Exporter(QWidget* owner, SetupModel& model, LiveController& live, ResultStack& stack,
                   Settings& settings)
    : QObject(owner),
      m_owner(owner),
      m_model(model),
      m_live(live),
      m_stack(stack),
      m_viewer(stack.viewer()),
      m_settings(settings),
      m_snapshot(makeAction(owner, "saveSnapshot", "Save snapshot…", {QKeySequence("Ctrl+E")})),
      m_view(makeAction(owner, "saveView", "Save view as shown…")),
      m_mask(makeAction(owner, "saveMask", "Save mask…")),
      m_confusion(makeAction(owner, "saveConfusion", "Save confusion matrix…")),
      m_trained(makeAction(owner, "saveModel", "Save trained model…")),
      m_eachPicture(makeAction(owner, "exportPictures", "Export a picture for each frame…")),
      m_eachMask(makeAction(owner, "exportMasks", "Export a mask for each frame…")),
      m_video(makeAction(owner, "exportVideo", "Export annotated video…", {QKeySequence("Ctrl+Shift+E")})),
      m_table(makeAction(owner, "exportTable", "Export CSV or JSON Lines…")),
      m_record(makeAction(owner, "record", "Record…", {QKeySequence("Ctrl+R")}, symbol("record"))),
      m_range(new FrameRangeMenu(owner, m_viewer)),
      m_batch(new BatchExport) {
    QAction* copy = makeAction(owner, "copyCommand", "Copy as command line", {QKeySequence("Ctrl+Shift+C")});
    const auto separator = [this] {
        auto* action = new QAction(this);
        action->setSeparator(true);
        return action;
    };
    m_actions = {m_snapshot, m_view,  m_mask,  m_confusion,           m_trained, separator(), m_eachPicture,
                 m_eachMask, m_video, m_table, m_range->menuAction(), m_record,  separator(), copy};
    for (const PythonLibrary library : {PythonLibrary::Framerace, PythonLibrary::OpenCv}) {
        QAction* action = library == PythonLibrary::Framerace
                              ? makeAction(owner, "copyPython", "Copy as Python")
                              : makeAction(owner, "copyOpenCv", "Copy as Python with plain OpenCV");
        connect(action, &QAction::triggered, this, [this, library] { copyPython(library); });
        m_actions += action;
    }

    connect(m_snapshot, &QAction::triggered, this, &Exporter::saveSnapshot);
    connect(m_view, &QAction::triggered, this, &Exporter::saveView);
    connect(m_mask, &QAction::triggered, this, &Exporter::saveMask);
    connect(m_confusion, &QAction::triggered, this, &Exporter::saveConfusion);
    connect(m_trained, &QAction::triggered, this, &Exporter::saveModel);
    connect(m_video, &QAction::triggered, this,
            [this] { exportEveryFrame("Export annotated video", videoFilters); });
    connect(m_table, &QAction::triggered, this, [this] { exportEveryFrame("Export results", tableFilters); });
    connect(m_record, &QAction::triggered, this, &Exporter::toggleRecording);
    connect(m_eachPicture, &QAction::triggered, this,
            [this] { exportToFolder("Export pictures to a folder", false); });
    connect(m_eachMask, &QAction::triggered, this,
            [this] { exportToFolder("Export masks to a folder", true); });
    connect(copy, &QAction::triggered, this, &Exporter::copyCommand);
    connect(m_range, &FrameRangeMenu::chosen, this,
            [this](const QString& range) { Q_EMIT announced(Tone::Neutral, range); });
    connect(m_batch, &BatchExport::finished, this, &Exporter::sync);
    connect(m_batch, &BatchExport::finished, this, &Exporter::announced);
    connect(&live, &LiveController::statusChanged, this, &Exporter::sync);
    connect(&live, &LiveController::recordingChanged, this, &Exporter::followRecording);
    connect(&m_viewer, &Viewer::shownChanged, this, &Exporter::sync);
    sync();
}

void Exporter::copyCommand() {
    QString line = qs(toCommandLine(m_model.job()));
    if (const FrameRange& range = m_range->range(); range != FrameRange())
        line += QString(" --frames %1..").arg(range.first) +
                (range.last == FrameRange::endless ? "" : QString::number(range.last));
    QGuiApplication::clipboard()->setText(line);
    Q_EMIT announced(Tone::Good, "Copied: " + line);
}

void Exporter::copyPython(PythonLibrary library) {
    const Job& shown = m_live.sent().job;
    const bool useGpu = shown.algorithm && !shown.host && backendOf(shown, false).kind == BackendKind::Gpu;
    m_pictures.run(
        [job = m_model.job(), library, useGpu](std::stop_token stop) {
            return toPython(job, library, useGpu, stop);
        },
        [this](const PythonCopy& copy) {
            QGuiApplication::clipboard()->setText(qs(copy.code));
            QString report = "Copied as Python.";
            for (const std::string& note : copy.notes)
                report += ' ' + qs(note);
            Q_EMIT announced(copy.notes.empty() ? Tone::Good : Tone::Neutral, report);
        },
        [this](const QString& why) { Q_EMIT announced(Tone::Bad, "This job cannot be copied: " + why); });
}

QString Exporter::suggestedStem() const {
    return QFileInfo(qs(m_live.source().info.name)).completeBaseName().replace(':', '-') + '-' +
           qs(m_model.algorithm().shortId());
}

void Exporter::saveFile(const QString& title, const QString& suffix, const QStringList& filters,
                        const std::function<void(const std::string& path)>& write) {
    std::vector<std::string> inputs = filesOf(m_model.job());
    inputs.insert(inputs.end(), {m_viewer.shown()->input, m_viewer.shown()->frame.name});
    askToSave(m_owner->window(), m_settings, title, filters, suggestedStem() + suffix,
              [this, write, inputs](const QString& path) {
                  m_pictures.run(
                      [write, inputs, path](std::stop_token) {
                          checkOutputPath(path.toStdString(), inputs);
                          write(path.toStdString());
                          return "Saved " + path;
                      },
                      [this](const QString& report) { Q_EMIT announced(Tone::Good, report); },
                      [this](const QString& message) { Q_EMIT announced(Tone::Bad, message); });
              });
}

// These keep the frame that was showing when they were chosen, while a video plays on.

void Exporter::saveSnapshot() {
    saveFile("Save snapshot", {}, pictureFilters,
             [scene = m_viewer.shown()->scene, style = m_model.look().overlay](const std::string& path) {
                 writeImage(annotate(scene->result, style).view(), path);
             });
}

void Exporter::saveView() {
    saveFile("Save view as shown", "-view", pictureFilters,
             [view = m_stack.currentWidget()->grab().toImage()](const std::string& path) {
                 const QImage pixels = view.convertToFormat(QImage::Format_BGR888);
                 writeImage({pixels.constBits(), pixels.width(), pixels.height(), 3,
                             static_cast<std::size_t>(pixels.bytesPerLine())},
                            path);
             });
}

void Exporter::saveMask() {
    saveFile("Save mask", "-mask", {"PNG (*.png)", "PGM (*.pgm)"},
             [scene = m_viewer.shown()->scene](const std::string& path) {
                 writeImage(std::get<Mask>(scene->result.output).pixels.view(), path);
             });
}

void Exporter::saveConfusion() {
    saveFile("Save confusion matrix", "-confusion", {"CSV (*.csv)"},
             [scene = m_viewer.shown()->scene](const std::string& path) {
                 const Result& result = scene->result;
                 writeFileAtomically(
                     path, Confusion(result.input.data.problem(), std::get<Labels>(result.output)).toCsv());
             });
}

void Exporter::saveModel() {
    saveFile("Save trained model", {}, {"Model (*.model)"},
             [scene = m_viewer.shown()->scene](const std::string& path) {
                 writeFileAtomically(path,
                                     formatModelFile(*std::get<Labels>(scene->result.output).trained()));
             });
}

void Exporter::exportEveryFrame(const QString& title, const QStringList& filters) {
    askToSave(m_owner->window(), m_settings, title, filters, suggestedStem(),
              [this](const QString& path) { startExport(path); });
}

void Exporter::exportToFolder(const QString& title, bool bareMasks) {
    askForFolder(m_owner->window(), m_settings, title,
                 [this, bareMasks](const QString& folder) { startExport(folder + '/', bareMasks); });
}

void Exporter::startExport(const QString& path, bool bareMasks) {
    m_live.session().setPlaying(false); // It would slow the export, and the export would spoil its timings.
    m_batch->start(
        {m_model.job(), path, m_model.look().overlay, {.bareMasks = bareMasks, .frames = m_range->range()}});
    sync();
}

void Exporter::toggleRecording() {
    if (m_live.recording().active)
        return m_live.session().stopRecording();
    askToSave(m_owner->window(), m_settings, "Record", videoFilters + tableFilters,
              suggestedStem() + "-recording",
              [this](const QString& path) { m_live.startRecording(path.toStdString()); });
}

void Exporter::sync() {
    const Scene* scene = m_viewer.shown() ? m_viewer.shown()->scene.get() : nullptr;
    const SourceKind kind = m_live.source().info.kind;
    const bool canExport = scene && !m_batch->running() && kind != SourceKind::Camera;
    const Labels* labels = scene ? std::get_if<Labels>(&scene->result.output) : nullptr;
    const bool picture = m_viewer.shown() && m_viewer.shown()->frame.hasPicture();
    for (QAction* action : {m_snapshot, m_mask, m_video, m_record})
        action->setVisible(picture);
    m_confusion->setVisible(labels);
    m_confusion->setEnabled(labels && labels->known > 0);
    m_trained->setVisible(labels && labels->trained());
    m_snapshot->setEnabled(scene);
    m_view->setEnabled(scene);
    m_mask->setEnabled(scene && std::holds_alternative<Mask>(scene->result.output));
    const bool several = kind == SourceKind::Folder || kind == SourceKind::Video;
    const QString item = kind == SourceKind::Folder ? "photo" : "frame";
    m_eachPicture->setText("Export a picture for each " + item + "…");
    m_eachMask->setText("Export a mask for each " + item + "…");
    m_eachPicture->setVisible(several);
    m_eachMask->setVisible(several);
    m_eachPicture->setEnabled(canExport);
    m_eachMask->setEnabled(canExport && m_mask->isEnabled());
    m_range->setOffered(several && picture, kind == SourceKind::Folder);
    m_video->setEnabled(canExport && several);
    m_table->setEnabled(canExport);
    m_record->setEnabled(m_live.recording().active || (scene && kind != SourceKind::Still));
}

void Exporter::followRecording() {
    const RecordingStatus& recording = m_live.recording();
    m_record->setText(recording.active ? "Stop recording" : "Record…");
    m_record->setToolTip(m_record->text() + " (Ctrl+R)");
    m_record->setIcon(
        symbol("record", recording.active ? toneColour(Tone::Bad, m_owner->palette()) : QColor()));
    if (!recording.error.empty())
        Q_EMIT announced(Tone::Bad, qs(recording.error));
    else if (!recording.active)
        Q_EMIT announced(Tone::Good, "Saved " + qs(recording.path));
}

} // namespace framerace::ui
