#pragma once

// The two sides of the worker in which users' code runs.

#include "engine/model/host.h"
#include "engine/worker/server/server.h"

namespace framerace::custom {

/// The worker of the algorithm with that id. All its versions share it, so that saving a file starts no
/// process.
std::shared_ptr<Host> isolationFor(const std::string& id);

/// Lets a worker open and compile users' algorithms, and if it is isolated, run them.
void addServices(worker::Services& services, bool isolated);

/// The worker's side of build().
Json serveBuild(const worker::Request& request);

} // namespace framerace::custom
