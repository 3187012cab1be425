#include "cli/host_flags.h"

#include "cli/command.h"
#include "engine/bench/remote_sweep.h"
#include "engine/custom/isolation.h"
#include "engine/tune/remote_search.h"

#include <CLI/CLI.hpp>

namespace framerace::cli {

namespace {

/// Says what goes on only once it has taken a while, and then every few seconds.
std::function<void(const std::string&)> activityPrinter() {
    struct State {
        std::mutex mutex;
        std::optional<Clock::time_point> last;
    };
    return [state = std::make_shared<State>()](const std::string& text) {
        constexpr double pauseMs = 2000;
        const std::scoped_lock lock(state->mutex);
        const bool due = state->last && millisecondsBetween(*state->last, Clock::now()) >= pauseMs;
        if (text.empty())
            return state->last.reset();
        if (due)
            report(text);
        if (due || !state->last)
            state->last = Clock::now();
    };
}

} // namespace

void HostFlags::addTo(CLI::App& command) {
    command.add_option("--on", m_on, "Do the work on this host, through ssh")
        ->type_name("HOST")
        ->group("Hardware");
    command.add_option("--via", m_via, "Start the worker with this command, such as 'srun --gres=gpu:1'")
        ->type_name("COMMAND")
        ->group("Hardware");
}

std::shared_ptr<Host> HostFlags::connect(const std::stop_token& stop) const {
    if (!m_on && !m_via)
        return nullptr;
    if (m_on == "")
        throw InputError("--on needs the name of a host");
    const auto host =
        worker::Worker::on({m_on.value_or(""), m_via.value_or("")},
                           {.activity = activityPrinter(), .resuming = [](const std::string& why) {
                                report(why + "; reconnecting to go on");
                            }});
    host->connect(stop);
    return host;
}

void serveAsWorker(const Catalog& catalog, bool isolated) {
    worker::Services services{.catalog = catalog,
                              .handlers = {{"sweep", bench::serveSweep},
                                           {"pictures", tune::servePictures},
                                           {"search", tune::serveSearch}}};
    custom::addServices(services, isolated);
    worker::serve(std::move(services), isolated);
}

} // namespace framerace::cli
