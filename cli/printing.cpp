#include "cli/command.h"
#include "engine/run/runner.h"
#include "engine/support/clock.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <mutex>

namespace framerace::cli {

void report(const std::string& message) {
    std::fputs(("framerace: " + message + "\n").c_str(), stderr);
}

void print(const std::string& text) {
    if (std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0)
        return;
    if (errno == EPIPE)
        throw PipeClosed();
    throw InputError("standard output cannot be written: " + std::generic_category().message(errno));
}

void reportNotes(const Data& data, const Job& job) {
    for (const Message& note : data->notes)
        report(withFlags(note));
    if (const Message advice = job.algorithm->advise ? job.algorithm->advise(data, job.params) : Message();
        !advice.empty())
        report("hint: " + withFlags(advice));
}

std::string describePlace(const Result& result) {
    return result.host.empty() ? result.backend
                               : fmt::format("{} at {}, and {:.0f} ms on the link", result.backend,
                                             result.host, result.link.milliseconds);
}

std::function<void(double)> progressPrinter() {
    struct State {
        std::mutex mutex;
        Clock::time_point last = Clock::now();
        int percent = -1; ///< The last one shown of the present work.
    };
    return [state = std::make_shared<State>()](double share) {
        constexpr double pauseMs = 500;
        const std::lock_guard lock(state->mutex);
        const int percent = static_cast<int>(100 * share);
        const bool due = percent == 100 ? state->percent >= 0
                                        : percent != state->percent &&
                                              millisecondsBetween(state->last, Clock::now()) >= pauseMs;
        if (!due)
            return;
        report(fmt::format("training: {} %", percent));
        state->last = Clock::now();
        state->percent = percent == 100 ? -1 : percent;
    };
}

} // namespace framerace::cli
