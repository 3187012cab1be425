#include "gui/explore/controls/boxes_menu.h"

#include "gui/explore/state/live_controller.h"
#include "gui/explore/state/setup_model.h"
#include "gui/explore/truth/truth_files.h"
#include "gui/explore/truth/truth_model.h"
#include "gui/widgets.h"

namespace framerace::ui {

BoxesMenu::BoxesMenu(SetupModel& model, LiveController& live, TruthModel& truth, TruthFiles& files,
                     QAction* edit, QWidget* keys)
    : QMenu("Boxes", keys) {
    QAction* track = makeAction(keys, "track", "Follow from frame to frame", {Qt::Key_T});
    QAction* merge = makeAction(keys, "merge", "Merge the boxes of several cascades");
    QAction* file = makeAction(keys, "loadTruth", "Load true boxes…", {QKeySequence("Ctrl+B")});
    QAction* folder = makeAction(keys, "loadTruthFolder", "Load a folder of true boxes…");
    QAction* saveAs = makeAction(keys, "saveTruthAs", "Save true boxes as…");
    track->setToolTip(
        wrappedTip("Numbers each object, smooths its box and bridges short gaps. It needs a video, a "
                   "camera or a folder of frames, and is off while there are true boxes."));
    merge->setToolTip(wrappedTip("Makes one box of those that different cascades found on the same object."));
    file->setToolTip(
        wrappedTip("COCO JSON, dlib XML, OpenCV's annotation text, or a CSV file of Framerace."));
    folder->setToolTip(wrappedTip("Pascal VOC XML or YOLO text, with a file for each picture."));
    setToolTipsVisible(true);
    addActions({track, merge});
    addSeparator();
    addActions({file, folder, edit, saveAs});

    for (QAction* action : {track, merge}) {
        action->setCheckable(true);
        connect(action, &QAction::triggered, this, [&model, track, merge] {
            model.setSteadying({track->isChecked(), merge->isChecked()});
        });
    }
    connect(file, &QAction::triggered, &files, &TruthFiles::chooseFile);
    connect(folder, &QAction::triggered, &files, &TruthFiles::chooseFolder);
    connect(saveAs, &QAction::triggered, this, [&files] { files.saveAs(); });
    const auto sync = [=, &model, &live, &truth] {
        const Steadying& steadying = model.job().steadying;
        const SourceKind kind = live.source().info.kind;
        track->setChecked(steadying.track);
        track->setEnabled(steadying.track ||
                          (live.findsBoxes() && kind != SourceKind::Still && !truth.applies()));
        merge->setChecked(steadying.merge);
        merge->setEnabled(live.findsBoxes());
        for (QAction* action : {file, folder})
            action->setEnabled(live.findsBoxes() && kind != SourceKind::Camera);
        saveAs->setEnabled(truth.truth() != nullptr);
    };
    connect(&live, &LiveController::statusChanged, this, sync);
    connect(&truth, &TruthModel::changed, this, sync);
}

} // namespace framerace::ui
