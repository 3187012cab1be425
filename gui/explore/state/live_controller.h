#pragma once

#include "gui/explore/state/display_frame.h"

#include <QTimer>

namespace framerace::ui {

class Hardware;
class SetupModel;

/// Keeps a LiveSession in step with the model, and turns its updates into signals on the window's thread.
class LiveController : public QObject {
    Q_OBJECT
public:
    LiveController(SetupModel& model, const Hardware& hardware);

    /// For the transport. Set-ups go through the model.
    LiveSession& session() { return m_session; }

    /// The set-up that all signals belong to.
    const LiveSetup& sent() const { return m_sent; }
    const SourceStatus& source() const { return m_source; }
    const RecordingStatus& recording() const { return m_recording; }
    /// Why the set-up cannot run; empty if it can.
    const Message& error() const { return m_error; }
    /// True until the model's current set-up has given a scene or an error.
    bool busy() const { return m_busy || m_holdBack.isActive(); }
    std::optional<int> percentDone() const { return m_percentDone; }
    bool cancelled() const { return m_cancelled; }
    /// True once the current algorithm has shown that its results are boxes.
    bool findsBoxes() const { return m_detector && m_detector == m_sent.job.algorithm; }

    /// Opens an input, afresh if it is the current one.
    void open(const std::string& input);
    void runAgain();
    /// Gives up the current set-up's work, until it is changed or run again.
    void cancel();
    /// Leaves the machine to a benchmark.
    void setSuspended(bool suspended);
    bool suspended() const { return m_suspended; }
    /// Plays and records until stopped through the session, or until another input is opened.
    void startRecording(const std::string& path);

Q_SIGNALS:
    void setupSent();
    void statusChanged();
    /// A recording has begun, ended or failed.
    void recordingChanged();
    void frameReady(const framerace::ui::DisplayFramePtr& display);
    void runsTimed(const std::vector<framerace::TimedRun>& timedRuns);
    void inputOpened(const QString& input);
    /// The model has gone back to the last input that worked.
    void inputRefused(const QString& message);

private:
    void schedule();
    void send();
    void takeUpdate();
    void display(const LiveUpdate& update);
    void followSource();

    SetupModel& m_model;
    const Hardware& m_hardware;
    LiveSetup m_sent;
    Clock::time_point m_sentAt;
    QTimer m_holdBack;
    bool m_busy = false;
    bool m_suspended = false;
    bool m_cancelled = false;
    std::optional<int> m_percentDone;
    Message m_error;
    AlgorithmPtr m_detector; ///< The last one that gave boxes.
    SourceStatus m_source;
    RecordingStatus m_recording;
    Clock::time_point m_lastCapture;
    std::int64_t m_streamed = 0;
    bool m_inputOpened = false;
    Job m_lastOpened; ///< Only its algorithm, input, framing and reading count.
    LiveSession m_session;
};

} // namespace framerace::ui
