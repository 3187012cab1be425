#pragma once

#include "engine/model/host.h"
#include "engine/worker/client/child.h"
#include "engine/worker/client/listener.h"

#include <memory>

namespace framerace::worker {

/// Throws InputError unless the route's host can be given to ssh.
void check(const Route& route);

/// Starts a worker, and installs it first where that is needed. An empty route gives an isolated worker on
/// this machine. `print` gets what the worker prints. Throws UnavailableError with the cause, and Cancelled.
std::unique_ptr<Child> launch(const Route& route, const Listener& listener, const Child::Printer& print,
                              const std::stop_token& stop);

/// What a route is called before its worker has told its machine's name.
std::string describe(const Route& route);

} // namespace framerace::worker
