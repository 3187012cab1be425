// Frames go from the player to a lane, which makes the scene, and scenes go on to the race. Each hand-over is
// a mailbox in which the newest wins, so nothing queues up behind a slow step.

#include "engine/live/live_session.h"

#include "engine/live/live_race.h"
#include "engine/live/live_steadier.h"
#include "engine/live/player.h"
#include "engine/live/recorder.h"

#include "engine/model/host.h"
#include "engine/run/open_input.h"

#include <atomic>

namespace framerace {

namespace {

/// A thread that works through a mailbox.
template <typename Item>
class Worker {
public:
    Worker(const FrameRunner& runner, std::function<void(SceneMaker&, const Item&)> work)
        : m_thread([this, runner, work = std::move(work)](const std::stop_token& stop) {
              SceneMaker maker(runner);
              while (const auto item = m_mailbox.pop(stop))
                  work(maker, *item);
          }) {}

    std::optional<Item> post(Item item) { return m_mailbox.replace(std::move(item)); }

private:
    Channel<Item> m_mailbox;
    std::jthread m_thread;
};

/// A job that is not valid counts as not, and reports its fault when it runs.
bool runsOnSeveralGpus(const Job& job) {
    try {
        return job.resources.gpus.size() > 1 && backendOf(job, true).kind == BackendKind::Gpu;
    } catch (const InputError&) {
        return false;
    }
}

/// With so many frames under way, a stream need not wait for the round trip to a server.
constexpr std::size_t framesOnTheLink = 3;

/// Bounds the memory if nobody takes updates.
constexpr std::size_t maxTimedRuns = 4096;

} // namespace

class LiveSession::Core {
public:
    Core(std::function<void()> notify, SourceOpener opener, FrameRunner runner)
        : m_notify(std::move(notify)),
          m_runner(std::move(runner)),
          m_rivals(sessionForRace()),
          m_race(m_runner, [this](SceneMaker& maker, const RaceTask& task) { race(maker, task); }),
          m_player(opener ? std::move(opener) : std::bind_front(&Core::openSource, this),
                   [this](Player::Event event) { receive(std::move(event)); }) {}

    ~Core() {
        m_notified = true; // Silences what the threads still report as they end.
        const std::scoped_lock lock(m_mutex);
        m_suspended = true;
        m_work.request_stop();
    }

    Player& player() { return m_player; }

    std::uint64_t configure(const LiveSetup& setup) {
        const Change change(*this);
        const bool sameInput = m_setup && m_setup->job.input == setup.job.input &&
                               m_setup->job.reading == setup.job.reading &&
                               (m_setup->job.host == setup.job.host || !isRemoteName(setup.job.input));
        m_setup = std::make_shared<const LiveSetup>(setup);
        ++m_jobId;
        m_update.cancelled = false;
        if (sameInput && m_update.source.state != SourceState::Failed)
            restart();
        else
            openInput();
        return m_jobId;
    }

    void reopen() {
        const Change change(*this);
        if (m_setup)
            openInput();
    }

    void cancel() {
        const Change change(*this);
        m_update.cancelled = true;
        m_update.error = {};
        restart();
        m_update.bareFrame = m_frame;
    }

    void setSuspended(bool suspended) {
        const Change change(*this);
        m_player.setSuspended(suspended);
        if (std::exchange(m_suspended, suspended) != suspended)
            restart();
    }

    LiveUpdate take() {
        const std::scoped_lock lock(m_mutex);
        m_notified = false;
        LiveUpdate update = m_update;
        if (!m_recorders.empty())
            update.recording = m_recorders.back()->status();
        forgetResults();
        return update;
    }

    void startRecording(const std::string& path, const OverlayStyle& style) {
        stopRecording();
        const Change change(*this);
        std::erase_if(m_recorders, [](const auto& recorder) { return !recorder->status().active; });
        WriterOptions options{
            .style = style, .several = true, .fps = m_update.source.info.fps, .realTime = true};
        if (m_setup)
            options.inputs = filesOf(m_setup->job);
        m_recorders.push_back(std::make_shared<Recorder>(path, options, [this] { notify(); }));
    }

    void stopRecording() {
        const std::scoped_lock lock(m_mutex);
        if (!m_recorders.empty())
            m_recorders.back()->finish();
    }

private:
    /// Holds the lock, and tells the listener afterwards.
    class Change {
    public:
        explicit Change(Core& core) : m_core(core) { m_core.m_mutex.lock(); }
        ~Change() {
            m_core.m_mutex.unlock();
            m_core.notify();
        }
        Change(const Change&) = delete;
        Change& operator=(const Change&) = delete;

    private:
        Core& m_core;
    };

    void notify() {
        if (!m_notified.exchange(true) && m_notify)
            m_notify();
    }

    // These need the lock.

    void forgetResults() {
        m_update.scene.reset();
        m_update.bareFrame.reset();
        m_update.timedRuns.clear();
    }

    void openInput() {
        m_frame.reset();
        m_update.source = {};
        m_update.cancelled = false;
        m_update.error = {};
        restart();
        m_player.open(m_setup->job.input, m_setup->job.reading, ++m_opening);
    }

    void restart() {
        std::exchange(m_work, {}).request_stop();
        m_streamedRace.reset();
        forgetResults();
        const SourceState state = m_update.source.state;
        m_update.percentDone.reset();
        m_update.busy = m_setup && !m_suspended && !m_update.cancelled &&
                        (m_frame || state == SourceState::Opening || state == SourceState::Ready);
        dispatch();
    }

    void dispatch() {
        if (!m_frame || m_suspended || m_update.cancelled)
            return;
        FrameTask task{m_setup,  m_jobId,       m_work.get_token(),
                       *m_frame, m_frameSerial, m_update.source.playing};
        const Job& job = m_setup->job;
        const std::size_t gpus = task.streaming && runsOnSeveralGpus(job) ? job.resources.gpus.size() : 1;
        const std::size_t lane = m_frameSerial % (task.streaming && job.host ? framesOnTheLink * gpus : gpus);
        if (gpus > 1)
            task.gpu = job.resources.gpus[lane % gpus];
        while (m_lanes.size() <= lane)
            m_lanes.push_back(std::make_unique<Worker<FrameTask>>(
                m_runner, [this](SceneMaker& maker, const FrameTask& next) { work(maker, next); }));
        const auto overtaken = m_lanes[lane]->post(std::move(task));
        if (overtaken && overtaken->streaming && !overtaken->stop.stop_requested())
            ++m_update.source.dropped;
    }

    /// False if the task is outdated, or a lane has already shown a later frame.
    bool admit(const FrameTask& task) {
        if (task.stop.stop_requested())
            return false;
        if (task.frameSerial < m_shownSerial) {
            ++m_update.source.dropped;
            return false;
        }
        m_shownSerial = task.frameSerial;
        m_update.busy = false;
        return true;
    }

    void addTimedRun(TimedRun timed) {
        if (m_update.timedRuns.size() < maxTimedRuns)
            m_update.timedRuns.push_back(std::move(timed));
    }

    /// A back end that was wrong on one frame of a stream gets no times for the rest.
    std::string problemOf(const Result& result, const FrameTask& task) {
        if (!task.streaming || m_wrongInJob != task.jobId)
            m_whyWrong.clear();
        m_wrongInJob = task.jobId;
        if (m_whyWrong.empty() && !result.flaw.empty())
            m_whyWrong = describeWrong(result.flaw);
        return m_whyWrong;
    }

    /// The frame at which a stream has stopped is raced as a still picture.
    void raceIfPaused() {
        if (m_update.source.playing || !m_streamedRace || m_streamedRace->task.frameSerial != m_frameSerial)
            return;
        m_streamedRace->task.streaming = false;
        m_race.post(*std::exchange(m_streamedRace, {}));
    }

    void startRace(const FrameTask& task, const std::shared_ptr<const Scene>& scene) {
        const double fps = m_update.source.info.fps;
        const RaceTask race{task, scene, fps > 0 ? 1000 / fps : 0};
        m_race.post(race);
        m_streamedRace = task.streaming ? std::optional(race) : std::nullopt;
        raceIfPaused();
    }

    // These run on the other threads.

    std::unique_ptr<Source> openSource(const std::string& input, const Reading& reading,
                                       std::stop_token stop) {
        SourceOptions options{.reading = reading, .memory = HostMemory::Pinned, .stop = std::move(stop)};
        {
            const std::scoped_lock lock(m_mutex);
            options.host = m_setup->job.host;
        }
        return framerace::openInput(input, options);
    }

    void receive(Player::Event event) {
        const Change change(*this);
        if (event.opening != m_opening)
            return;
        event.status.dropped = m_update.source.dropped + event.passedOver;
        m_update.source = std::move(event.status);
        if (event.frame) {
            m_frame = std::move(event.frame);
            ++m_frameSerial;
            dispatch();
        } else if (!m_frame && !m_update.source.message.empty()) {
            m_update.busy = false;
        }
        raceIfPaused();
    }

    void work(SceneMaker& maker, const FrameTask& task) {
        try {
            throwIfStopped(task.stop);
            const auto progress = [this, stop = task.stop](double share) { report(share, stop); };
            Scene scene = maker.makeScene(task, progress);
            if (m_steadier.apply(task, scene)) {
                show(task, std::make_shared<const Scene>(std::move(scene)));
            } else if (!task.stop.stop_requested()) {
                const std::scoped_lock lock(m_mutex);
                ++m_update.source.dropped;
            }
        } catch (const std::exception& error) {
            const Change change(*this);
            if (admit(task)) {
                m_update.error = explain(error);
                m_update.scene.reset();
                m_update.bareFrame = task.frame;
            }
        }
    }

    void report(double share, const std::stop_token& stop) {
        const int percent = static_cast<int>(share * 100);
        {
            const std::scoped_lock lock(m_mutex);
            if (stop.stop_requested() || std::exchange(m_update.percentDone, percent) == percent)
                return;
        }
        notify();
    }

    void show(const FrameTask& task, const std::shared_ptr<const Scene>& scene) {
        std::shared_ptr<Recorder> recorder;
        {
            const Change change(*this);
            if (!admit(task))
                return;
            m_update.error = {};
            m_update.bareFrame.reset();
            m_update.scene = scene;
            addTimedRun({.backend = scene->result.backend,
                         .times = scene->result.times,
                         .problem = problemOf(scene->result, task),
                         .onGpu = scene->result.onGpu,
                         .cold = !task.streaming && !task.setup->rivals.empty(),
                         .link = task.setup->job.host ? std::optional(scene->result.link) : std::nullopt});
            if (!task.setup->rivals.empty())
                startRace(task, scene);
            if (!m_recorders.empty())
                recorder = m_recorders.back();
        }
        if (recorder)
            recorder->add(scene);
    }

    LiveRace::Session sessionForRace() {
        const auto report = [this](const FrameTask& task, std::vector<TimedRun> runs) {
            const Change change(*this);
            if (task.stop.stop_requested())
                return;
            for (TimedRun& timed : runs) {
                const bool own = timed.backend == task.setup->job.backend;
                if (own && !timed.problem.empty() && !timed.agreement.identical())
                    m_whyWrong = timed.problem;
                addTimedRun(std::move(timed));
            }
        };
        const auto hasNewerFrame = [this](const FrameTask& task) {
            const std::scoped_lock lock(m_mutex);
            return task.frameSerial != m_frameSerial;
        };
        const auto droppedFrames = [this] {
            const std::scoped_lock lock(m_mutex);
            return m_update.source.dropped;
        };
        return {report, hasNewerFrame, droppedFrames};
    }

    void race(SceneMaker& maker, const RaceTask& task) {
        try {
            m_rivals.run(maker, task);
        } catch (const Cancelled&) {
            return;
        }
    }

    std::function<void()> m_notify;
    FrameRunner m_runner;
    std::atomic<bool> m_notified = false;
    LiveSteadier m_steadier;

    std::mutex m_mutex;
    std::shared_ptr<const LiveSetup> m_setup;
    std::uint64_t m_jobId = 0;
    std::uint64_t m_opening = 0;
    std::stop_source m_work; ///< Stops what was begun for the current set-up.
    bool m_suspended = false;
    std::optional<Frame> m_frame;
    std::uint64_t m_frameSerial = 0;
    std::uint64_t m_shownSerial = 0;
    std::optional<RaceTask> m_streamedRace; ///< Of the last frame shown, if that was part of a stream.
    LiveUpdate m_update;
    std::string m_whyWrong; ///< Of the job's own back end, if that is a user's.
    std::uint64_t m_wrongInJob = 0;

    // Threads are joined from the last to the first, each before those that it feeds.
    std::vector<std::shared_ptr<Recorder>>
        m_recorders;   ///< The last is current; the others may still be finishing.
    LiveRace m_rivals; ///< Used only by the thread of `m_race`.
    Worker<RaceTask> m_race;
    std::vector<std::unique_ptr<Worker<FrameTask>>> m_lanes;
    Player m_player;
};

LiveSession::LiveSession(std::function<void()> notify, SourceOpener opener, FrameRunner runner)
    : m_core(std::make_unique<Core>(std::move(notify), std::move(opener), std::move(runner))) {}

LiveSession::~LiveSession() = default;

std::uint64_t LiveSession::configure(const LiveSetup& setup) {
    return m_core->configure(setup);
}

void LiveSession::reopen() {
    m_core->reopen();
}

void LiveSession::cancel() {
    m_core->cancel();
}

LiveUpdate LiveSession::take() {
    return m_core->take();
}

void LiveSession::setPlaying(bool playing) {
    m_core->player().setPlaying(playing);
}

void LiveSession::setLooping(bool looping) {
    m_core->player().setLooping(looping);
}

void LiveSession::seek(std::int64_t frame) {
    m_core->player().seek(frame);
}

void LiveSession::step(int frames) {
    m_core->player().step(frames);
}

void LiveSession::setSuspended(bool suspended) {
    m_core->setSuspended(suspended);
}

void LiveSession::startRecording(const std::string& path, const OverlayStyle& style) {
    m_core->startRecording(path, style);
}

void LiveSession::stopRecording() {
    m_core->stopRecording();
}

} // namespace framerace
