#pragma once

// What Explore was doing when the window closed: the input, every algorithm's parameters, and the true boxes.

#include <QVariantMap>

namespace framerace::ui {

class KernelFolders;
class Settings;
class SetupModel;
class TruthModel;

/// As entries for Settings. A camera or a pipe is left out, so that none is opened unasked.
QVariantMap savedWork(const SetupModel& model, const TruthModel& truth);

/// Without `withInput`, only the parameters come back. Returns why the set-up could not be restored, or "".
QString restoreWork(const Settings& settings, SetupModel& model, TruthModel& truth, KernelFolders& kernels,
                    bool withInput);

} // namespace framerace::ui
