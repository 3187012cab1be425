#pragma once

// Watching a user's code while it runs.

#include "engine/model/job.h"

namespace framerace::custom {

/// The program and arguments that call the job's back end once, on the first frame of its input, to be put
/// after compute-sanitizer, ncu or a debugger on this machine. The code then runs in that very process, with
/// buffers of the exact size and none of the checks' extra calls. It reads the algorithm's folder as it is
/// then.
std::vector<std::string> commandForTool(const Job& job);

/// Passes on each line that users' code prints, without its end, from any thread, for as long as it exists.
class PrintListener {
public:
    explicit PrintListener(std::function<void(const std::string& line)> heard);

private:
    std::shared_ptr<void> m_subscription;
};

} // namespace framerace::custom
