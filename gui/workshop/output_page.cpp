#include "gui/workshop/output_page.h"

#include "gui/explore/state/live_controller.h"
#include "gui/widgets.h"
#include "gui/workshop/code_editor.h"
#include "gui/workshop/workshop_model.h"

#include <QBoxLayout>

namespace framerace::ui {
namespace {

constexpr int mostPrintedLines = 1000;
constexpr std::size_t longestPrintedLine = 400;
constexpr int flushMs = 150;

} // namespace

QPlainTextEdit* printedText(const QString& name, const QString& placeholder) {
    auto* box = new QPlainTextEdit;
    box->setObjectName(name);
    box->setReadOnly(true);
    box->setFrameShape(QFrame::NoFrame);
    box->setFont(codeFont());
    box->setLineWrapMode(QPlainTextEdit::NoWrap);
    box->setPlaceholderText(placeholder);
    box->document()->setDocumentMargin(10);
    box->setMinimumHeight(40);
    return box;
}

OutputPage::OutputPage(WorkshopModel& model)
    : m_model(model),
      m_text(printedText("printed", "What your code prints appears here, also from printf in a kernel.")),
      m_note(secondaryLabel({}, true)),
      m_listener([inbox = m_inbox](const std::string& line) {
          const std::scoped_lock lock(inbox->mutex);
          if (++inbox->count <= mostPrintedLines)
              inbox->lines.push_back(
                  line.size() > longestPrintedLine ? line.substr(0, longestPrintedLine) + "…" : line);
      }) {
    m_note->setObjectName("printedNote");
    m_note->setContentsMargins(panelMargin, 5, panelMargin, 5);
    setLayout(column({m_text, m_note}, 0));
    connect(&m_flush, &QTimer::timeout, this, &OutputPage::flush);
    connect(&model, &WorkshopModel::folderChanged, this, &OutputPage::restart);
    connect(&model.live(), &LiveController::setupSent, this, &OutputPage::restart);
    restart();
}

void OutputPage::restart() {
    if (m_model.folder().empty())
        m_flush.stop();
    else if (!m_flush.isActive())
        m_flush.start(flushMs);
    {
        const std::scoped_lock lock(m_inbox->mutex);
        m_inbox->lines.clear();
        m_inbox->count = m_count = 0;
    }
    m_text->clear();
    m_note->hide();
    Q_EMIT linesChanged(0);
}

void OutputPage::flush() {
    std::unique_lock lock(m_inbox->mutex);
    if (std::exchange(m_count, m_inbox->count) == m_inbox->count)
        return;
    const std::deque<std::string> arrived = std::exchange(m_inbox->lines, {});
    lock.unlock();
    QStringList lines;
    for (const std::string& line : arrived)
        lines += qs(line);
    if (!lines.isEmpty())
        m_text->appendPlainText(lines.join('\n'));
    m_note->setText(
        (m_count > mostPrintedLines
             ? QString("These are the first %L1 of %L2 lines. ").arg(mostPrintedLines).arg(m_count)
             : QString()) +
        "Your code is called many times, to check it and to time it. Printing is part of its time.");
    m_note->show();
    Q_EMIT linesChanged(m_count);
}

} // namespace framerace::ui
