#pragma once

#include "engine/custom/tools.h"

#include <QPlainTextEdit>
#include <QTimer>

#include <deque>
#include <mutex>

class QLabel;

namespace framerace::ui {

class WorkshopModel;

/// A box for what a program printed.
QPlainTextEdit* printedText(const QString& name, const QString& placeholder = {});

/// What the user's code has printed since the set-up last changed.
class OutputPage : public QWidget {
    Q_OBJECT
public:
    explicit OutputPage(WorkshopModel& model);

Q_SIGNALS:
    void linesChanged(qint64 lines);

private:
    /// The listener's threads may outlast the page.
    struct Inbox {
        std::mutex mutex;
        std::deque<std::string> lines;
        qint64 count = 0;
    };

    void restart();
    void flush();

    WorkshopModel& m_model;
    QPlainTextEdit* m_text;
    QLabel* m_note;
    qint64 m_count = 0;
    QTimer m_flush;
    std::shared_ptr<Inbox> m_inbox = std::make_shared<Inbox>();
    custom::PrintListener m_listener;
};

} // namespace framerace::ui
