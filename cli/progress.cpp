#include "cli/command.h"
#include "engine/core/input.h"

#include <fmt/core.h>

#include <mutex>

namespace framerace::cli {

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
