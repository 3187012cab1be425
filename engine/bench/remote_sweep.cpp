#include "engine/bench/remote_sweep.h"

#include "engine/bench/job_input.h"
#include "engine/bench/wording.h"
#include "engine/media/camera_address.h"
#include "engine/media/cameras.h"
#include "engine/media/image_file.h"
#include "engine/media/pictures/folder.h"
#include "engine/media/png_encoder.h"
#include "engine/media/video_source.h"
#include "engine/support/files.h"
#include "engine/worker/link/digest.h"

#include <fmt/format.h>

#include <filesystem>

template <>
struct framerace::worker::Wire<framerace::bench::SweepProgress>
    : WireMembers<bench::SweepProgress, &bench::SweepProgress::setting, &bench::SweepProgress::index,
                  &bench::SweepProgress::settings, &bench::SweepProgress::round,
                  &bench::SweepProgress::rounds, &bench::SweepProgress::secondsLeft> {};

template <>
struct framerace::worker::Wire<framerace::bench::Crash>
    : WireMembers<bench::Crash, &bench::Crash::setting, &bench::Crash::backend, &bench::Crash::reason> {};

namespace framerace::bench {

namespace {

using worker::pack;
using worker::unpack;

/// True if the worker has to read the input itself, or is as well off that way. Of a video or a folder, a
/// sweep otherwise takes only a few frames.
bool goesWhole(const Results& results) {
    const std::string& input = results.job.input;
    std::error_code absent;
    if (isNetworkAddress(input) || parseCameraInput(input) || std::filesystem::is_fifo(input, absent))
        return false;
    return results.plan.wholeJob || isRemoteName(input) ||
           !(isVideoName(input) || std::filesystem::is_directory(input, absent));
}

/// One stretch of a sweep, on one connection.
class RemoteSweep {
public:
    RemoteSweep(Results& results, const SweepObserver& observer, const std::stop_token& stop)
        : m_results(results),
          m_observer(observer),
          m_worker(*worker::workerOf(results.job)),
          m_errand(m_worker, stop) {}

    /// Returns false if a user's code has ended the worker, and a fresh one should go on without it.
    bool run(const std::vector<Frame>& frames) {
        Results placed = m_results;
        placed.job = m_errand.placeParams(placed.job);
        if (frames.empty())
            placed.job.input = m_errand.placeInput(placed.job.input, placed.job.reading);
        placed.plan.axes = m_axes = placeAxes(placed.plan.axes, *placed.job.algorithm, m_errand);
        placed.plan.published = {};
        for (Point& point : placed.points)
            point.setting = settingOn(m_axes, m_results.plan.axes, point.setting);
        placed.fileDigests.clear();
        for (const auto& [name, digest] : m_results.fileDigests)
            placed.fileDigests[m_errand.inTheirWords(name)] = digest;
        placed.machine.host.clear();

        Json body = m_errand.packJob(placed.job);
        body.update({{"results", toJson(placed)},
                     {"window", m_results.audience == Audience::Window},
                     {"crashes", pack(m_results.crashes)},
                     {"frames", Json::array()}});
        for (const Frame& frame : frames)
            body["frames"].push_back(placeFrame(frame));
        try {
            adopt(m_errand.call("sweep", std::move(body), std::bind_front(&RemoteSweep::hear, this)));
        } catch (const worker::CodeCrashed& crash) {
            if (!noteCrash(crash))
                throw;
            return false;
        }
        return true;
    }

private:
    /// Takes the back end out of the race at the setting that was being measured. Returns false if it would
    /// crash again all the same.
    bool noteCrash(const worker::CodeCrashed& crash) {
        // A call that the live view has left behind is no fault of the sweep's, and will not come again.
        const Crash noted{crash.backend().empty() ? Setting() : m_setting.value_or(Setting()),
                          crash.backend(), crash.what()};
        if ((!m_setting && !noted.backend.empty()) || contains(m_results.crashes, noted))
            return false;
        m_results.crashes.push_back(noted);
        for (Point& point : m_results.points)
            if (point.setting == noted.setting && point.backend == noted.backend)
                point.skip(SkipCause::Failed, noted.reason);
        return true;
    }

    Json placeFrame(const Frame& frame) {
        const auto* table = std::get_if<DataFile>(&frame.content);
        const std::string path = table != nullptr
                                     ? m_errand.placeBytes(frame.name, table->bytes)
                                     : m_errand.placeBytes(fmt::format("frame {}.png", frame.index),
                                                           std::make_shared<const std::string>(
                                                               encodePng(frame.picture().onHost().view())));
        return {{"name", frame.name}, {"index", frame.index}, {"path", path}, {"table", table != nullptr}};
    }

    Setting ownSetting(const Setting& theirs) const { return settingOn(m_results.plan.axes, m_axes, theirs); }

    void hear(const Json& event) {
        if (event.contains("grown")) {
            adopt(event["grown"]);
            if (m_observer.grown)
                m_observer.grown(m_results);
        } else if (event.contains("working") && m_observer.working) {
            m_observer.working(unpack<std::string>(event, "working"));
        } else if (event.contains("progressed")) {
            auto progress = unpack<SweepProgress>(event, "progressed");
            m_setting = progress.setting = ownSetting(progress.setting);
            if (m_observer.progressed)
                m_observer.progressed(progress);
        }
    }

    /// Takes what was measured. The job and the plan stay our own, whatever the worker says of them.
    void adopt(const Json& json) {
        Results theirs = resultsFromJson(json, m_results.job.algorithm);
        worker::expect(theirs.plan.wholeJob == m_results.plan.wholeJob &&
                           theirs.plan.schedule().rounds == m_results.plan.schedule().rounds,
                       "the results are of another sweep");
        for (Point& point : theirs.points) {
            point.setting = ownSetting(point.setting);
            for (std::string* text : {&point.skipped, &point.difference, &point.data})
                *text = m_errand.inOurWords(*text);
        }
        for (std::string& warning : theirs.warnings)
            warning = m_errand.inOurWords(warning);
        for (const auto& [name, digest] : std::exchange(theirs.fileDigests, {}))
            theirs.fileDigests[m_errand.inOurWords(name)] = digest;
        theirs.machine.host = m_worker.name();
        theirs.machine.roundTripMs = theirs.machine.host.empty() ? 0 : m_errand.session().roundTripMs;
        theirs.job = m_results.job;
        theirs.plan = m_results.plan;
        theirs.figure = m_results.figure;
        theirs.name = m_results.name;
        theirs.crashes = m_results.crashes;
        theirs.fromFile = m_results.fromFile;
        theirs.audience = m_results.audience;
        m_results = std::move(theirs);
    }

    Results& m_results;
    const SweepObserver& m_observer;
    worker::Worker& m_worker;
    worker::Errand m_errand;
    std::vector<Axis> m_axes;         ///< As the worker has them.
    std::optional<Setting> m_setting; ///< The one that is being measured.
};

} // namespace

std::vector<Axis> placeAxes(std::vector<Axis> axes, const Algorithm& algorithm, worker::Errand& errand) {
    for (Axis& axis : axes)
        if (const ParamSpec* spec = algorithm.findParam(axis.name); spec != nullptr && spec->namesFiles())
            for (std::string& value : axis.values)
                value = errand.placeValue(*spec, value);
    return axes;
}

Setting settingOn(const std::vector<Axis>& to, const std::vector<Axis>& from, Setting setting) {
    worker::expect(setting.size() == from.size(), "a setting is not in the sweep");
    for (std::size_t axis = 0; axis < from.size(); ++axis) {
        const std::size_t place =
            std::ranges::find(from[axis].values, setting[axis]) - from[axis].values.begin();
        worker::expect(place < to[axis].values.size(), "a setting is not in the sweep");
        setting[axis] = to[axis].values[place];
    }
    return setting;
}

void runOnHost(Results& results, const SweepObserver& observer, const std::stop_token& stop,
               std::vector<Frame> frames) {
    if (frames.empty() && !goesWhole(results)) {
        Results probed = results;
        probed.job.reading.decoder = Decoder::Cpu;
        frames = probeInput(probed, stop);
        probed.job = results.job;
        results = std::move(probed);
    }
    const auto spentMs = [&] {
        double sum = 0;
        for (const Point& point : results.points)
            sum += 1 + point.spentMs;
        return sum;
    };
    const auto attempt = [&] {
        try {
            for (bool done = false; !done;)
                done = RemoteSweep(results, observer, stop).run(frames);
        } catch (const worker::LinkLost&) {
            // The command line has Listener::resuming for this.
            if (observer.working && results.audience == Audience::Window)
                observer.working("waiting for the link");
            throw;
        }
    };
    worker::workerOf(results.job)->persist(attempt, spentMs, stop);
}

Json serveSweep(const worker::Request& request) {
    Results results = resultsFromJson(worker::partOf(request.body, "results"), request.algorithm());
    results.audience = unpack<bool>(request.body, "window") ? Audience::Window : Audience::CommandLine;
    results.crashes = unpack<std::vector<Crash>>(request.body, "crashes");
    std::vector<Frame> frames;
    for (const Json& entry : worker::listOf(worker::partOf(request.body, "frames"))) {
        const auto path = unpack<std::string>(entry, "path");
        Frame& frame = frames.emplace_back(
            Frame{.index = unpack<std::int64_t>(entry, "index"), .name = unpack<std::string>(entry, "name")});
        if (unpack<bool>(entry, "table"))
            frame.content = DataFile{frame.name, std::make_shared<const std::string>(readFile(path))};
        else
            frame.content = readImage(path).content;
    }
    const SweepObserver observer{[&](const Results& grown) {
                                     request.tell({{"grown", toJson(grown)}});
                                 },
                                 [&](const std::string& step) {
                                     request.tell({{"working", step}});
                                 },
                                 [&](const SweepProgress& progress) {
                                     request.tell({{"progressed", pack(progress)}});
                                 }};
    runSweep(results, observer, request.stop, std::move(frames));
    return toJson(results);
}

} // namespace framerace::bench
