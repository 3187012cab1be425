#pragma once

// A sweep on a job's host. The worker does all of the measuring, and sends the results as they grow.

#include "engine/bench/sweep.h"
#include "engine/worker/client/errand.h"
#include "engine/worker/server/server.h"

namespace framerace::bench {

/// What runSweep() does for a job that has a host. It goes on by itself after a lost link.
void runOnHost(Results& results, const SweepObserver& observer, const std::stop_token& stop,
               std::vector<Frame> frames);

/// The worker's side, for requests of the kind "sweep".
Json serveSweep(const worker::Request& request);

/// The axes with the files among their values placed on the worker.
std::vector<Axis> placeAxes(std::vector<Axis> axes, const Algorithm& algorithm, worker::Errand& errand);

/// The same setting on other axes that have as many values.
Setting settingOn(const std::vector<Axis>& to, const std::vector<Axis>& from, Setting setting);

} // namespace framerace::bench
