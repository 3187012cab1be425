#include "gui/explore/state/live_controller.h"

#include "gui/explore/state/hardware.h"
#include "gui/explore/state/setup_model.h"

#include <algorithm>

namespace framerace::ui {
namespace {

/// A new set-up cancels the last, so sending each move of a slider at once would never show a result.
/// This is how long the last one gets to answer.
constexpr double patienceMs = 120;

} // namespace

LiveController::LiveController(SetupModel& model, const Hardware& hardware)
    : m_model(model), m_hardware(hardware), m_lastOpened(model.job()), m_session([this] {
          QMetaObject::invokeMethod(this, &LiveController::takeUpdate, Qt::QueuedConnection);
      }) {
    m_holdBack.setSingleShot(true);
    connect(&m_holdBack, &QTimer::timeout, this, &LiveController::send);
    connect(&model, &SetupModel::changed, this, &LiveController::schedule);
    connect(&hardware, &Hardware::changed, this, &LiveController::schedule);
    m_holdBack.start(0); // The first set-up waits until the panels listen.
}

void LiveController::open(const std::string& input) {
    if (input == m_model.job().input && input == m_sent.job.input) {
        m_session.reopen();
        m_source = {};
        Q_EMIT statusChanged();
    }
    m_model.setInput(input);
}

void LiveController::runAgain() {
    send();
}

void LiveController::cancel() {
    m_session.cancel();
}

void LiveController::startRecording(const std::string& path) {
    m_session.startRecording(path, m_model.look().overlay);
    m_session.setPlaying(true);
    m_recording = {.active = true, .path = path};
    Q_EMIT recordingChanged();
}

void LiveController::setSuspended(bool suspended) {
    m_suspended = suspended;
    m_session.setSuspended(suspended);
}

void LiveController::schedule() {
    if (toLiveSetup(m_model.setup(), m_hardware.state(), !m_hardware.openCl().devices.empty()) == m_sent) {
        m_holdBack.stop();
    } else {
        const double left = m_busy ? patienceMs - millisecondsBetween(m_sentAt, Clock::now()) : 0;
        m_holdBack.start(static_cast<int>(std::max(left, 0.0)));
    }
    Q_EMIT statusChanged();
}

void LiveController::send() {
    m_holdBack.stop();
    LiveSetup next = toLiveSetup(m_model.setup(), m_hardware.state(), !m_hardware.openCl().devices.empty());
    if (next.job.input != m_sent.job.input || next.job.reading != m_sent.job.reading) {
        m_session.stopRecording();
        m_source = {};
        m_inputOpened = false;
    }
    m_sent = std::move(next);
    m_sentAt = Clock::now();
    m_busy = true;
    m_cancelled = false;
    m_percentDone.reset();
    Q_EMIT setupSent(); // Listeners clear what they hold, which must not include the new run's output.
    m_session.configure(m_sent);
    Q_EMIT statusChanged();
}

void LiveController::takeUpdate() {
    const LiveUpdate update = m_session.take();
    m_source = update.source;
    if (std::exchange(m_recording, update.recording).active != update.recording.active)
        Q_EMIT recordingChanged();
    m_busy = update.busy;
    m_cancelled = update.cancelled;
    m_percentDone = update.percentDone;
    m_error = update.error;
    display(update);
    if (!update.timedRuns.empty())
        Q_EMIT runsTimed(update.timedRuns);
    followSource();
    if (!m_busy && m_holdBack.isActive())
        send();
    else
        Q_EMIT statusChanged();
}

void LiveController::display(const LiveUpdate& update) {
    if (!update.scene && !update.bareFrame)
        return;
    const Frame& frame = update.scene ? update.scene->result.input.frame : *update.bareFrame;
    const bool fresh = std::exchange(m_lastCapture, frame.captured) != frame.captured;
    const bool streamed = fresh && m_source.playing;
    // Several runs in one update come from a stream too, even if it has ended meanwhile.
    if (const auto runs = std::ranges::count(update.timedRuns, false, &TimedRun::rival);
        streamed || (fresh && runs > 1))
        m_streamed += runs;
    if (update.scene && std::holds_alternative<Detections>(update.scene->result.output))
        m_detector = m_sent.job.algorithm;
    const auto [own, other] = sideNames(m_sent);
    Q_EMIT frameReady(std::make_shared<DisplayFrame>(DisplayFrame{.frame = frame,
                                                                  .scene = update.scene,
                                                                  .input = m_sent.job.input,
                                                                  .algorithm = m_sent.job.algorithm,
                                                                  .params = m_sent.job.params,
                                                                  .ownName = QString::fromStdString(own),
                                                                  .otherName = QString::fromStdString(other),
                                                                  .serial = m_streamed,
                                                                  .streamed = streamed,
                                                                  .framing = m_sent.job.framing}));
}

void LiveController::followSource() {
    if (m_source.state == SourceState::Ready) {
        m_lastOpened = m_sent.job;
        if (!std::exchange(m_inputOpened, true))
            Q_EMIT inputOpened(QString::fromStdString(m_sent.job.input));
    }
    const bool refused = m_source.state == SourceState::Failed && m_sent.job.input != m_lastOpened.input;
    if (!refused || m_model.job().input != m_sent.job.input)
        return;
    if (Reading reading = m_sent.job.reading; !reading.recursive && m_source.message.mentions("recursive")) {
        reading.recursive = true; // All the pictures are in sub-folders.
        return m_model.setReading(reading);
    }
    const QString message = QString::fromStdString(withLabels(m_source.message, nullptr));
    m_model.takeDataSets(m_lastOpened.algorithm->input == InputKind::Table);
    m_model.setInput(m_lastOpened.input, m_lastOpened.framing);
    m_model.setReading(m_lastOpened.reading);
    Q_EMIT inputRefused(message);
}

} // namespace framerace::ui
