#include "cli/host_flags.h"

#include "cli/command.h"
#include "engine/bench/remote_sweep.h"
#include "engine/custom/isolation.h"
#include "engine/tune/remote_search.h"

#include <CLI/CLI.hpp>
#include <termios.h>
#include <unistd.h>

namespace framerace::cli {

namespace {

bool terminalReadsSecret() {
    termios mode{};
    return ::tcgetattr(STDERR_FILENO, &mode) == 0 && (mode.c_lflag & ECHO) == 0;
}

/// Says what goes on once it has taken a while, and then every few seconds if there is news. It keeps its own
/// time, since a line such as that of a queued srun may be the last for hours.
class ActivityPrinter {
public:
    void hear(const std::string& text) {
        const std::scoped_lock lock(m_mutex);
        // The first line only says that it connects, and would land in the middle of ssh's prompts.
        m_news = std::exchange(m_hasBegun, true) ? text : "";
        m_changed.notify_all();
    }

private:
    void print(const std::stop_token& stop) {
        constexpr auto pause = std::chrono::seconds(2);
        std::unique_lock lock(m_mutex);
        while (m_changed.wait(lock, stop, [&] { return !m_news.empty(); }) && !stop.stop_requested()) {
            m_changed.wait_for(lock, stop, pause, [&] { return m_news.empty(); });
            if (!m_news.empty() && !stop.stop_requested() && !terminalReadsSecret())
                report(std::exchange(m_news, {}));
        }
    }

    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    bool m_hasBegun = false;
    std::string m_news;
    std::jthread m_thread{std::bind_front(&ActivityPrinter::print, this)};
};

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
    const auto host = worker::Worker::on(
        {m_on.value_or(""), m_via.value_or("")},
        {.activity = std::bind_front(&ActivityPrinter::hear, std::make_shared<ActivityPrinter>()),
         .resuming = [](const std::string& why) { report(why + "; reconnecting to go on"); }});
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
