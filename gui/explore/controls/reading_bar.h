#pragma once

#include "engine/model/frame.h"
#include "engine/model/reading.h"

#include <QWidget>

class QCheckBox;
class QLineEdit;

namespace framerace::ui {

class LiveController;
class SetupModel;
class StatusLabel;

/// Says what was left out of the input or changed in it, beside the controls for how it is read. Each control
/// shows only where it matters, and the whole bar hides for an ordinary picture.
class ReadingBar : public QWidget {
public:
    ReadingBar(SetupModel& model, const LiveController& live);

    /// Takes the notes of the frame on show.
    void showFrame(const Frame& frame);

private:
    void edit(const std::function<void(Reading&)>& change);
    void applyRange();
    void sync();

    SetupModel& m_model;
    const LiveController& m_live;
    std::vector<Message> m_frameNotes;
    Message m_rangeFault; ///< Why the range that was typed is not used.
    StatusLabel* m_notes;
    QCheckBox* m_recursive;
    QLineEdit* m_range;
    QWidget* m_rangeField;
};

} // namespace framerace::ui
