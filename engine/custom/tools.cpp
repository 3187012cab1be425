#include "engine/custom/tools.h"

#include "engine/support/files.h"
#include "engine/support/text.h"
#include "engine/worker/client/worker.h"

namespace framerace::custom {

std::vector<std::string> commandForTool(const Job& job) {
    Job here = job;
    here.host.reset();
    std::vector<std::string> words{installedPath("bin/framerace"),
                                   "run",
                                   job.algorithm->id,
                                   asOperand(job.input),
                                   "--in-process",
                                   "--frames",
                                   "1"};
    std::ranges::move(toFlags(here), std::back_inserter(words));
    return words;
}

PrintListener::PrintListener(std::function<void(const std::string& line)> heard)
    : m_subscription(worker::Worker::listenToAll(
          [heard = std::move(heard), begun = std::string()](std::string_view text) mutable {
              std::vector<std::string> lines = split(begun + std::string(text), '\n');
              // A flood arrives in pieces that cut lines. Otherwise the code has just printed no end of line.
              constexpr std::size_t flood = 1024;
              constexpr std::size_t longestLine = 1 << 16;
              const bool goesOn =
                  lines.back().empty() || (text.size() >= flood && lines.back().size() < longestLine);
              begun = goesOn ? lines.back() : "";
              lines.resize(lines.size() - (goesOn ? 1 : 0));
              std::ranges::for_each(lines, heard);
          })) {}

} // namespace framerace::custom
