#pragma once

#include "engine/worker/client/session.h"
#include "engine/worker/client/worker.h"

namespace framerace::worker {

/// One piece of work for a worker. It takes files there, and turns the names that they have there back into
/// the user's. Members throw InputError for a file that cannot be read, UnavailableError and Cancelled.
class Errand {
public:
    Errand(Worker& worker, std::stop_token stop);

    Session& session() { return *m_session; }

    // These return what the worker calls the thing.

    /// A name that starts with remotePrefix is there already. Any other that is no file, such as that of a
    /// sample, is left as it is.
    std::string placeFile(const std::string& name);
    /// The same for an input, which may also be a folder of pictures.
    std::string placeInput(const std::string& input, const Reading& reading);
    std::string placeBytes(const std::string& name, std::shared_ptr<const std::string> bytes);
    /// The same as placeFile() for a value of a file parameter, which is checked here first.
    std::string placeValue(const ParamSpec& spec, const std::string& value);
    /// The job with the files of its parameters placed, and with no host.
    Job placeParams(Job job);

    /// A job from placeParams() as Request::job() reads it. A user's algorithm goes along.
    Json packJob(const Job& placed);

    /// Sends a request and waits for its answer; see Connection::Call.
    Json call(const std::string& kind, Json body, const std::function<void(const Json&)>& hear = {});

    /// A text of the worker's, with the user's names for the files in it.
    std::string inOurWords(std::string text) const;
    Message inOurWords(Message message) const;
    /// What the worker calls a name that has been placed; any other stays as it is.
    std::string inTheirWords(const std::string& name) const;

    /// The bytes so far, and the time since the errand began.
    LinkCost cost() const;

private:
    std::string remember(const std::string& ours, std::string theirs);

    std::shared_ptr<Session> m_session;
    std::stop_token m_stop;
    AlgorithmPtr m_algorithm;
    std::map<std::string, std::string> m_names; ///< Theirs by ours.
    LinkCost m_cost;
    Clock::time_point m_began = Clock::now();
};

} // namespace framerace::worker
