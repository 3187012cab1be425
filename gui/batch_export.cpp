#include "gui/batch_export.h"

#include "engine/support/text.h"
#include "gui/icons.h"
#include "gui/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QMessageBox>
#include <QProgressBar>
#include <QPushButton>
#include <QToolButton>

#include <cmath>

namespace framerace::ui {
namespace {

constexpr double progressIntervalMs = 50;
/// The pace of a shorter time says little.
constexpr double shortestPaceMs = 500;

} // namespace

struct BatchExport::Outcome {
    Tone tone = Tone::Bad;
    QString message;
    bool overwritingHelps = false;
};

QString timeLeftText(double seconds) {
    const auto whole = std::max(1LL, std::llround(seconds));
    if (whole < 90)
        return QString("about %1 s left").arg(whole);
    const auto minutes = (whole + 30) / 60;
    return minutes < 90 ? QString("about %1 min left").arg(minutes)
                        : QString("about %1 h left").arg(seconds / 3600, 0, 'f', 1);
}

BatchExport::BatchExport() : m_count(secondaryLabel()), m_progress(new QProgressBar) {
    QAction* cancel =
        makeAction(this, "cancelExport", "Cancel the export", {Qt::Key_Escape}, symbol("close"));
    connect(cancel, &QAction::triggered, this, [this] { m_cancel.request_stop(); });
    m_count->setObjectName("exportCount");
    m_progress->setObjectName("exportProgress");
    m_progress->setTextVisible(false);
    m_progress->setFixedSize(90, 6);
    setLayout(row({m_count, m_progress, toolButton(cancel)}));
    hide();
}

BatchExport::~BatchExport() {
    m_cancel.request_stop();
}

void BatchExport::start(const Request& request) {
    m_cancel = {};
    m_firstReport.reset();
    showProgress(0, 0);
    show();
    m_background.run(
        [this, request, cancel = m_cancel.get_token()](std::stop_token) { return run(request, cancel); },
        [this, request](const Outcome& outcome) { finish(request, outcome); },
        [this, request](const QString& message) { finish(request, {.message = message}); });
}

BatchExport::Outcome BatchExport::run(Request request, const std::stop_token& cancel) {
    const Algorithm* algorithm = request.job.algorithm.get();
    const bool eachFrame = request.path.endsWith('/');
    std::int64_t written = 0;
    Clock::time_point reported;
    const auto progress = [&](std::int64_t done, std::int64_t total) {
        written = done;
        if (millisecondsBetween(reported, Clock::now()) < progressIntervalMs)
            return;
        reported = Clock::now();
        QMetaObject::invokeMethod(this, [this, done, total] { showProgress(done, total); });
    };
    std::vector<Message> notes;
    request.options.note = [&](const Message& note) { notes.push_back(note); };
    try {
        const std::vector<std::string> skipped = exportAll(request.job, request.path.toStdString(),
                                                           request.style, progress, cancel, request.options);
        QString report = (eachFrame ? "Saved the pictures in " : "Saved ") + request.path;
        if (!skipped.empty())
            report += qs(" without " + counted(std::ssize(skipped), "unreadable file", "unreadable files") +
                         ". The first: " + skipped.front());
        if (!notes.empty())
            report += "\nNote: " + qs(withLabels(notes.front(), algorithm));
        if (notes.size() > 1)
            report += qs(" (and " + counted(std::ssize(notes) - 1, "more note", "more notes") + ")");
        return {skipped.empty() ? Tone::Good : Tone::Bad, report};
    } catch (const Cancelled&) {
        return {Tone::Neutral, eachFrame && written > 0 ? "Export cancelled; the finished pictures were kept"
                                                        : "Export cancelled; nothing was written"};
    } catch (const ParamError& error) {
        const bool helps = error.message().mentions("overwrite");
        return {Tone::Bad,
                qs(withLabels(error.message(), algorithm, helps ? Remedies::AsButtons : Remedies::InText)),
                helps};
    }
}

void BatchExport::showProgress(qint64 done, qint64 total) {
    m_progress->setRange(0, static_cast<int>(total));
    m_progress->setValue(static_cast<int>(done));
    QString text = total > 0  ? QString("%L1 of %L2").arg(done).arg(total)
                   : done > 0 ? QString("%L1 frames").arg(done)
                              : "Exporting";
    if (m_firstReport) {
        const auto [since, doneThen] = *m_firstReport;
        const double spent = millisecondsBetween(since, Clock::now());
        if (spent >= shortestPaceMs && done > doneThen && total > done)
            text += ", " + timeLeftText(spent / 1000 * static_cast<double>(total - done) /
                                        static_cast<double>(done - doneThen));
    } else if (done > 0) {
        m_firstReport = {Clock::now(), done};
    }
    m_count->setText(text);
}

void BatchExport::finish(const Request& request, const Outcome& outcome) {
    hide();
    Q_EMIT finished(outcome.tone, outcome.message);
    if (outcome.overwritingHelps)
        offerToOverwrite(request, outcome.message);
}

void BatchExport::offerToOverwrite(Request request, const QString& reason) {
    auto* question = new QMessageBox(QMessageBox::NoIcon, "Replace files?",
                                     reason + "\n\nOverwrite it, and every other such file?",
                                     QMessageBox::Cancel, window());
    question->setTextFormat(Qt::PlainText);
    question->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* overwrite = question->addButton("Overwrite", QMessageBox::DestructiveRole);
    overwrite->setObjectName("overwrite");
    question->setDefaultButton(QMessageBox::Cancel);
    request.options.overwrite = true;
    connect(overwrite, &QPushButton::clicked, this, [this, request] { start(request); });
    question->open();
}

} // namespace framerace::ui
