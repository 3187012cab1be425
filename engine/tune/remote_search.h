#pragma once

// A search on a job's host. The true boxes are read and matched where their files lie.

#include "engine/tune/run.h"
#include "engine/worker/server/server.h"

namespace framerace::tune {

/// What runSearch() does for a job that has a host. It goes on by itself after a lost link.
void searchOnHost(Results& results, const Observer& observer, const std::stop_token& stop);

/// The worker's side, for requests of the kinds "pictures" and "search".
Json servePictures(const worker::Request& request);
Json serveSearch(const worker::Request& request);

} // namespace framerace::tune
