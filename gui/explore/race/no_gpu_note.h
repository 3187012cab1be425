#pragma once

#include <QWidget>

namespace framerace::ui {

class Hardware;

/// Shows itself if there is no GPU, and says what the user can do next.
class NoGpuNote : public QWidget {
public:
    /// Its button triggers `showRecordedRun`.
    NoGpuNote(const Hardware& hardware, QAction* showRecordedRun);
};

} // namespace framerace::ui
