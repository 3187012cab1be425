#include "gui/explore/race/no_gpu_note.h"

#include "gui/explore/state/hardware.h"
#include "gui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QPushButton>

namespace framerace::ui {

NoGpuNote::NoGpuNote(const Hardware& hardware, QAction* showRecordedRun) {
    setObjectName("noGpu");
    QLabel* text =
        secondaryLabel("To race a GPU in another machine, choose that machine under “Run on”.", true);
    text->setFont(scaledFont(font(), 0.92));
    auto* title = new QLabel("No usable NVIDIA GPU was found.");
    auto* button = new QPushButton(showRecordedRun->text());
    connect(button, &QPushButton::clicked, showRecordedRun, &QAction::trigger);
    QBoxLayout* parts = column({divider()}, 4);
    parts->addSpacing(8);
    parts->addLayout(column({title, text}, 2));
    parts->addSpacing(2);
    parts->addWidget(button);
    setLayout(parts);
    hide();
    connect(&hardware, &Hardware::changed, this,
            [this, &hardware] { setVisible(hardware.state() == GpuState::Absent); });
}

} // namespace framerace::ui
