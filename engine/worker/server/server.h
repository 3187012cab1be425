#pragma once

// The worker process: `framerace --worker`.

#include "engine/worker/link/values.h"

namespace framerace::worker {

/// What a handler is given. Each request has a thread of its own.
struct Request {
    const Json& body;
    std::stop_token stop; ///< Triggered when the client no longer waits.
    /// Sends an event before the answer. Any thread may call it.
    std::function<void(Json)> tell;
    /// The job that Errand::packJob() has put into the body.
    std::function<Job()> job;
    /// Its algorithm alone, also for a body that has only the keys "sources" and "job": {"algorithm"}.
    std::function<AlgorithmPtr()> algorithm;
    bool isolated = false; ///< This process may run a user's code.
};

/// Returns the answer. What it throws is thrown again in the client.
using Handler = std::function<Json(const Request&)>;

/// What the layers above add to a worker.
struct Services {
    const Catalog& catalog;
    /// Makes a user's algorithm from a folder with its Algorithm::sources. May be unset.
    std::function<Algorithm(const std::string& id, const std::string& folder, bool isolated)> open;
    std::map<std::string, Handler> handlers; ///< By the kind of request.
};

/// Answers requests on the standard streams, and ends the process when the client has gone. Whatever the
/// process prints from now on goes to standard error.
[[noreturn]] void serve(Services services, bool isolated);

/// The value of LD_LIBRARY_PATH for other programs than ours, such as compilers. An installed worker's own
/// begins with the libraries that it has brought along.
std::string libraryPathForTools();

} // namespace framerace::worker
