#include "gui/explore/controls/reading_bar.h"

#include "gui/explore/state/live_controller.h"
#include "gui/explore/state/setup_model.h"
#include "gui/notice.h"
#include "gui/widgets.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLineEdit>

namespace framerace::ui {
namespace {

/// The label is the one by which messages refer to the setting.
QWidget* labelledField(const std::string& setting, QWidget* control) {
    const QString label = qs(labelOf({setting}, nullptr));
    control->setAccessibleName(label);
    auto* field = new QWidget;
    field->setLayout(row({new QLabel(label), control}));
    return field;
}

} // namespace

ReadingBar::ReadingBar(SetupModel& model, const LiveController& live)
    : m_model(model),
      m_live(live),
      m_notes(new StatusLabel),
      m_recursive(new QCheckBox(qs(labelOf({"recursive"}, nullptr)))),
      m_range(new QLineEdit),
      m_rangeField(labelledField("range", m_range)) {
    setObjectName("readingBar");
    m_notes->setObjectName("readingNotes");
    m_notes->setFont(scaledFont(font(), 0.92));
    m_recursive->setObjectName("recursive");
    m_range->setObjectName("range");
    m_range->setPlaceholderText("automatic");
    m_range->setToolTip(wrappedTip("The values that become black and white, such as 0..4095. Leave it empty "
                                   "to have them found from the picture."));
    m_range->setFixedWidth(fontMetrics().horizontalAdvance("-32768..65535") + 20);

    QBoxLayout* bar = row({m_notes, nullptr, m_recursive, m_rangeField}, panelMargin);
    bar->setStretch(0, 100);
    bar->setStretch(1, 1);
    bar->setContentsMargins(panelMargin, 6, panelMargin, 6);
    setLayout(bar);

    connect(m_recursive, &QCheckBox::clicked, this,
            [this](bool on) { edit([on](Reading& reading) { reading.recursive = on; }); });
    connect(m_range, &QLineEdit::editingFinished, this, &ReadingBar::applyRange);
    connect(&live, &LiveController::statusChanged, this, &ReadingBar::sync);
    hide();
}

void ReadingBar::showFrame(const Frame& frame) {
    m_frameNotes = frame.notes;
    sync();
}

void ReadingBar::edit(const std::function<void(Reading&)>& change) {
    Reading reading = m_model.job().reading;
    change(reading);
    m_model.setReading(reading);
}

void ReadingBar::applyRange() {
    const std::string text = m_range->text().trimmed().toStdString();
    m_rangeFault = {};
    try {
        const std::optional<SampleRange> range =
            text.empty() ? std::nullopt : std::optional(parseRange(text));
        edit([&range](Reading& reading) { reading.range = range; });
        m_range->clearFocus();
    } catch (const InputError& error) {
        m_rangeFault = explain(error);
    }
    sync();
}

void ReadingBar::sync() {
    const SourceStatus& source = m_live.source();
    if (source.state == SourceState::Opening)
        return;
    const Reading& reading = m_model.job().reading;
    std::vector<Message> notes = source.info.notes;
    notes.insert(notes.end(), m_frameNotes.begin(), m_frameNotes.end());
    const auto mentioned = [&notes](const std::string& setting) {
        return std::ranges::any_of(notes, [&](const Message& note) { return note.mentions(setting); });
    };
    const bool folder = source.info.kind == SourceKind::Folder;
    const bool offersRecursive = folder && (reading.recursive || mentioned("recursive"));
    const bool offersRange = reading.range || mentioned("range");

    if (!m_range->hasFocus()) {
        m_range->setText(reading.range ? qs(toText(*reading.range)) : QString());
        m_rangeFault = {};
    }
    QStringList lines;
    for (Message note : m_rangeFault.empty() ? notes : std::vector{m_rangeFault}) {
        note.remedies.clear(); // Their controls stand beside the note.
        lines += capitalised(qs(withLabels(note, nullptr)));
    }
    lines.removeDuplicates();
    m_notes->setStatus(m_rangeFault.empty() ? Tone::Neutral : Tone::Bad, lines.join('\n'));
    m_notes->setVisible(!lines.isEmpty());
    m_recursive->setChecked(reading.recursive);
    m_recursive->setVisible(offersRecursive);
    m_rangeField->setVisible(offersRange);
    setVisible(m_model.hasPicture() && (!lines.isEmpty() || offersRecursive || offersRange));
}

} // namespace framerace::ui
