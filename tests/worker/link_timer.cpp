// Times the live view over a link, for docs/performance.md.
//   link_timer VIA PICTURE VIDEO
// VIA starts the worker, mostly through tools/slow_link.py.

#include "engine/support/host.h"
#include "engine/worker/client/worker.h"
#include "tests/engine/watcher.h"
#include "tests/support/catalog.h"

#include <fmt/format.h>

using namespace framerace;

namespace {

/// As the window has it.
LiveSetup setupFor(const std::shared_ptr<Host>& host, const std::string& algorithm,
                   const std::string& input) {
    Job job = test::jobOf(algorithm);
    job.host = host;
    job.input = input;
    job.backend = chooseBackend(job).id;
    return {.job = job, .rivals = {"cpu", "opencv", homeRival}};
}

void timeSlider(const std::shared_ptr<Host>& host, const std::string& picture) {
    LiveSession session({});
    test::Watcher watcher{session};
    LiveSetup setup = setupFor(host, "canny", picture);
    setup.job.framing.size = Size{1920, 1080};
    std::vector<double> times;
    for (int low = 20; low <= 50; ++low) {
        setup.job.params.set("low", 1.0 * low);
        const auto start = Clock::now();
        watcher.untilJob(session.configure(setup));
        times.push_back(millisecondsBetween(start, Clock::now()));
        std::this_thread::sleep_for(std::chrono::milliseconds(low % 3 * 60));
    }
    const double first = times.front();
    times.erase(times.begin());
    std::ranges::sort(times);
    const LinkCost& link = watcher.scene->result.link;
    fmt::print("slider on {}: first picture {:.0f} ms, then median {:.0f} ms and longest {:.0f} ms of {} "
               "moves; {} bytes out, {} back\n",
               setup.job.backend, first, times[times.size() / 2], times.back(), times.size(), link.sentBytes,
               link.receivedBytes);
}

void timeVideo(const std::shared_ptr<Host>& host, const std::string& algorithm, const std::string& video) {
    LiveSession session({});
    test::Watcher watcher{session};
    watcher.untilJob(session.configure(setupFor(host, algorithm, video)));
    fmt::print("{} on the video, frames in each second:", algorithm);
    for (int second = 0; second < 12; ++second) {
        const auto start = Clock::now();
        watcher.timedRuns.clear();
        watcher.until([&] { return millisecondsBetween(start, Clock::now()) >= 1000; });
        fmt::print(" {}", std::ranges::count(watcher.timedRuns, false, &TimedRun::rival));
    }
    fmt::print("; the last took {:.0f} ms on the link\n", watcher.scene->result.link.milliseconds);
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 4)
        throw InputError("usage: link_timer VIA PICTURE VIDEO");
    configureProcess();
    const auto host = worker::Worker::on({.via = argv[1]});
    host->connect();
    timeSlider(host, argv[2]);
    for (const char* algorithm : {"canny", "cascade"})
        timeVideo(host, algorithm, argv[3]);
} catch (const std::exception& error) {
    std::fputs((messageOf(error) + '\n').c_str(), stderr);
    return 1;
}
