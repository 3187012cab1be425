#pragma once

#include <QMenu>

namespace framerace::ui {

class LiveController;
class SetupModel;
class TruthFiles;
class TruthModel;

/// What can be done with a detector's boxes: following, merging, and holding them to true boxes.
class BoxesMenu : public QMenu {
public:
    /// `edit` is TruthPanel's action, and `keys` the widget within which the shortcuts work.
    BoxesMenu(SetupModel& model, LiveController& live, TruthModel& truth, TruthFiles& files, QAction* edit,
              QWidget* keys);
};

} // namespace framerace::ui
