#pragma once

#include "engine/run/remote.h"
#include "engine/worker/client/listener.h"

#include <condition_variable>
#include <mutex>

namespace framerace::worker {

struct Session;

/// The client's handle on a worker process, and on those that take its place. It is the host of a Job.
class Worker final : public Remote, public std::enable_shared_from_this<Worker> {
public:
    /// A worker on another machine, which connect() starts. Throws InputError for a wrong route.
    static std::shared_ptr<Worker> on(const Route& route, Listener listener = {});
    /// A worker on this machine that may run a user's code. It starts when it is needed, also after a crash.
    static std::shared_ptr<Worker> isolated();
    ~Worker() override;

    /// Starts a worker unless one is running. Throws UnavailableError with the cause, and Cancelled.
    void connect(const std::stop_token& stop = {});
    /// Ends the worker's process once the requests under way are over.
    void disconnect();
    bool connected() const;

    /// Runs `attempt` again whenever it loses the link to a server, once that is back. `attempt` must go on
    /// from where it was, and `progress` count how far that is. It gives up if it gets no further.
    void persist(const std::function<void()>& attempt, const std::function<double()>& progress,
                 const std::stop_token& stop);

    /// `hear` gets what all workers print, one piece at a time and on another thread, for as long as the
    /// returned object lives. While nobody listens, that goes to standard error.
    [[nodiscard]] static std::shared_ptr<void> listenToAll(std::function<void(std::string_view)> hear);

    /// The running worker, for an Errand. Throws LinkLost if there is none and none starts by itself.
    std::shared_ptr<Session> session(const std::stop_token& stop = {});

    const Route& route() const override { return m_route; }
    std::string name() const override;
    Devices devices() override;
    opencl::Platform openCl() override;
    std::string whyAbsent(BackendKind kind, const Resources& resources) override;
    Result run(const Job& job, Input input, Timing timing, const Control& control) override;
    PhaseTimes typicalTimes(const Job& job, const Input& input, Turn turn, std::stop_token stop) override;
    std::unique_ptr<Source> open(const std::string& input, const SourceOptions& options,
                                 std::optional<InputKind> kind) override;
    Data loadData(const Job& job, const Input& input, std::stop_token stop) override;

private:
    Worker(Route route, Listener listener);
    Result runOnce(const Job& job, Input input, Timing timing, const Control& control);
    void reconnect(const std::stop_token& stop);
    Json askOnce(const std::string& kind, const Json& body);

    const Route m_route;
    const Listener m_listener;

    mutable std::mutex m_mutex;
    std::condition_variable_any m_attempted;
    bool m_connecting = false;
    std::string m_machine;
    std::shared_ptr<Session> m_session;
};

/// The worker in which the job runs, or null.
inline Worker* workerOf(const Job& job) {
    return dynamic_cast<Worker*>(hostOf(job));
}

} // namespace framerace::worker
