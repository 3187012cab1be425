#pragma once

#include "engine/live/regions.h"
#include "engine/media/source.h"
#include "engine/model/colours.h"
#include "engine/run/runner.h"

namespace framerace {

/// The rival that stands for the tuned CPU code on this computer, while the job runs on a server.
inline const std::string homeRival = "this computer";

/// The job as one of its rivals runs it.
Job jobOfRival(Job job, const std::string& rival);

/// What the live view should show.
struct LiveSetup {
    Job job;
    /// Back ends that race the job on the same frames, on a thread of their own; see LiveRace. The job's own
    /// back end is ignored here.
    std::vector<std::string> rivals;
    /// Another back end or other parameters of the same algorithm, run on every frame shown. Its input and
    /// framing are ignored.
    std::optional<Job> comparison;
    std::string view;           ///< One of the algorithm's views, or empty.
    std::optional<Plane> plane; ///< Asks for a map of a classifier's regions.

    bool operator==(const LiveSetup&) const = default;
};

/// Everything drawn for one frame; all of it belongs to `result.input.frame`.
struct Scene {
    Result result;
    std::optional<Result> comparison;
    Agreement agreement; ///< Of the comparison with the result.
    std::optional<Inspection> inspection;
    std::optional<RegionMap> regions;
};

/// One timed run of one back end on one frame.
struct TimedRun {
    std::string backend;
    bool rival = false; ///< False for a run that made a scene.
    PhaseTimes times;
    Agreement agreement; ///< Of a rival with the job's own back end on that frame.
    std::string problem; ///< Why a rival could not run; then the times mean nothing.
    bool onGpu = false;
    bool cold = false; ///< It is among the first of its back end, and steadier times will follow.
    /// The rival does not fit between the frames of this stream. It has not run, and has no times.
    bool waitsForPause = false;
    std::optional<LinkCost> link; ///< Set for a run that made a scene on a server.
};

enum class SourceState { Opening, Ready, Reconnecting, Failed };

struct SourceStatus {
    SourceState state = SourceState::Opening;
    SourceInfo info;
    Message message; ///< Why it is reconnecting or has failed, or which file of a folder was skipped.
    bool playing = false;
    double measuredFps = 0;   ///< Frames delivered per second, lately.
    std::int64_t dropped = 0; ///< Frames that were overtaken before being taken, since the source was opened.
};

struct RecordingStatus {
    bool active = false; ///< Stays true after stopRecording() until the file is complete.
    std::int64_t frames = 0;
    std::string path;
    std::string error;
};

/// The newest state. Nothing in it belongs to an outdated set-up.
struct LiveUpdate {
    SourceStatus source;
    std::shared_ptr<const Scene> scene; ///< Null unless there is a new one.
    std::vector<TimedRun> timedRuns;    ///< Those since the last update.
    Message error;                      ///< Why the set-up cannot run; stays until it can.
    std::optional<Frame> bareFrame;     ///< A new frame that has no scene, after an error or cancel().
    bool busy = false;                  ///< The current set-up has given neither a scene nor an error yet.
    std::optional<int> percentDone;     ///< While busy, if the back end tells.
    bool cancelled = false;             ///< By cancel(), until the next set-up.
    RecordingStatus recording;
};

using SourceOpener = std::function<std::unique_ptr<Source>(const std::string& input, const Reading& reading,
                                                           std::stop_token stop)>;
using FrameRunner = std::function<Result(const Job&, const Input&, std::stop_token)>;

/// Plays a source through an algorithm on threads of its own, always working on the newest frame.
/// No member but the destructor blocks, and none throws: problems arrive in updates.
class LiveSession {
public:
    /// `notify` is called from any thread when an update is waiting, and then not again before take().
    /// `opener` and `runner`, if set, take the place of openInput() and of the back ends.
    explicit LiveSession(std::function<void()> notify, SourceOpener opener = {}, FrameRunner runner = {});
    /// Cancels all work, completes a recording and joins the threads.
    ~LiveSession();
    LiveSession(const LiveSession&) = delete;
    LiveSession& operator=(const LiveSession&) = delete;

    /// Cancels the work of the previous set-up. A changed input is opened, and plays if it is a video or a
    /// camera; otherwise the current frame is run again. Returns the id that its results carry.
    std::uint64_t configure(const LiveSetup& setup);
    /// Opens the current input afresh.
    void reopen();
    /// Gives up the work on the current set-up, until it is configured again.
    void cancel();

    LiveUpdate take();

    void setPlaying(bool playing);
    void setLooping(bool looping);
    void seek(std::int64_t frame);
    /// Pauses and moves by `frames` from the newest frame.
    void step(int frames);

    /// Stops all decoding and computing, so that a benchmark has the machine to itself.
    void setSuspended(bool suspended);

    /// Writes every scene from now on, as a ResultWriter does. A video keeps the feed's real time.
    void startRecording(const std::string& path, const OverlayStyle& style);
    void stopRecording();

private:
    class Core;
    std::unique_ptr<Core> m_core;
};

} // namespace framerace
