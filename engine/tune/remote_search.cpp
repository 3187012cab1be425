#include "engine/tune/remote_search.h"

#include "engine/bench/remote_sweep.h"
#include "engine/bench/wording.h"
#include "engine/media/pictures/folder.h"
#include "engine/run/open_input.h"
#include "engine/run/picture_names.h"
#include "engine/tune/session.h"

#include <filesystem>

namespace framerace::worker {

// clang-format off
template <> struct Wire<Area> : WireMembers<Area, &Area::x, &Area::y, &Area::width, &Area::height> {};
template <> struct Wire<TruthMark> : WireEnum<TruthMark::Crowd> {};
template <> struct Wire<TrueBox> : WireMembers<TrueBox, &TrueBox::area, &TrueBox::label, &TrueBox::mark> {};
template <> struct Wire<TruthEntry>
    : WireMembers<TruthEntry, &TruthEntry::picture, &TruthEntry::frame, &TruthEntry::file, &TruthEntry::line,
                  &TruthEntry::size, &TruthEntry::relative, &TruthEntry::boxes> {};
template <> struct Wire<MatchedTruth> : WireMembers<MatchedTruth, &MatchedTruth::pictures, &MatchedTruth::notes> {};
template <> struct Wire<PictureName> : WireMembers<PictureName, &PictureName::path, &PictureName::frame> {};
template <> struct Wire<tune::Progress>
    : WireMembers<tune::Progress, &tune::Progress::share, &tune::Progress::stepsDone, &tune::Progress::steps,
                  &tune::Progress::ofPictures, &tune::Progress::secondsLeft> {};
// clang-format on

} // namespace framerace::worker

namespace framerace::tune {

namespace {

/// One stretch of a search, on one connection.
class RemoteSearch {
public:
    RemoteSearch(Results& results, const Observer& observer, const std::stop_token& stop)
        : m_results(results),
          m_observer(observer),
          m_stop(stop),
          m_worker(*worker::workerOf(results.job)),
          m_errand(m_worker, stop) {}

    void run() {
        const Search& search = m_results.search;
        const bool truthIsHere = m_results.detects() && !isRemoteName(search.truth);
        if (truthIsHere)
            readTruth(search.truth, m_stop); // Its faults are found before the pictures are sent.
        Results placed = m_results;
        placed.job = m_errand.placeParams(placed.job);
        placed.job.input = m_errand.placeInput(placed.job.input, placed.job.reading);
        placed.search.axes = m_axes = bench::placeAxes(search.axes, *placed.job.algorithm, m_errand);
        if (isRemoteName(search.truth))
            placed.search.truth = m_errand.placeFile(search.truth);
        for (Point& point : placed.points)
            point.setting = bench::settingOn(m_axes, search.axes, point.setting);

        Json body = m_errand.packJob(placed.job);
        if (truthIsHere)
            body["truth"] = worker::pack(matchTruthTo(m_errand.call("pictures", body)));
        body.update({{"results", toJson(placed)}, {"window", m_observer.forWindow}});
        adopt(m_errand.call("search", std::move(body), std::bind_front(&RemoteSearch::hear, this)));
    }

private:
    MatchedTruth matchTruthTo(const Json& pictures) const {
        auto names = worker::unpack<std::vector<PictureName>>(pictures);
        for (PictureName& name : names)
            name.path = m_errand.inOurWords(name.path);
        MatchedTruth truth = loadTruth(m_results.search.truth, names, m_results.search.label, m_stop);
        // Only a folder's pictures are sent, so the worker cannot tell what else it holds.
        if (std::error_code absent; std::filesystem::is_directory(m_results.job.input, absent))
            for (const Message& note :
                 listPictures(m_results.job.input, m_results.job.reading.recursive).notes)
                truth.notes.push_back(m_observer.forWindow ? withLabels(note, nullptr) : withFlags(note));
        return truth;
    }

    void hear(const Json& event) {
        if (event.contains("grown")) {
            adopt(event["grown"]);
            if (m_observer.grown)
                m_observer.grown(m_results);
        } else if (m_observer.progressed) {
            m_observer.progressed(worker::unpack<Progress>(event, "progressed"));
        }
    }

    /// Takes what was found. The job and the search stay our own, whatever the worker says of them.
    void adopt(const Json& json) {
        Results theirs = resultsFromJson(json, m_results.job.algorithm);
        for (Point& point : theirs.points)
            point.setting = bench::settingOn(m_results.search.axes, m_axes, point.setting);
        for (std::vector<std::string>* texts : {&theirs.notes, &theirs.failures})
            for (std::string& text : *texts)
                text = m_errand.inOurWords(text);
        theirs.job = m_results.job;
        theirs.search = m_results.search;
        theirs.host = m_worker.name();
        m_results = std::move(theirs);
    }

    Results& m_results;
    const Observer& m_observer;
    const std::stop_token& m_stop;
    worker::Worker& m_worker;
    worker::Errand m_errand;
    std::vector<Axis> m_axes; ///< As the worker has them.
};

} // namespace

void searchOnHost(Results& results, const Observer& observer, const std::stop_token& stop) {
    worker::workerOf(results.job)
        ->persist([&] { RemoteSearch(results, observer, stop).run(); },
                  [&] { return static_cast<double>(results.stepsDone); }, stop);
}

Json servePictures(const worker::Request& request) {
    const Job job = request.job();
    const auto source =
        openInput(job.input, {.reading = {job.reading.recursive}, .stop = request.stop}, InputKind::Picture);
    return worker::pack(pictureNamesOf(filesToScore(job, source->info())));
}

Json serveSearch(const worker::Request& request) {
    Results results = resultsFromJson(worker::partOf(request.body, "results"), request.algorithm());
    const auto progressed = [&, last = Clock::time_point()](const Progress& progress) mutable {
        constexpr double pauseMs = 100;
        if (millisecondsBetween(last, Clock::now()) < pauseMs)
            return;
        last = Clock::now();
        request.tell({{"progressed", worker::pack(progress)}});
    };
    const Observer observer{progressed,
                            [&](const Results& grown) {
                                request.tell({{"grown", toJson(grown)}});
                            },
                            worker::unpack<bool>(request.body, "window")};
    Session session(results, observer, request.stop);
    session.truth = worker::unpack<std::optional<MatchedTruth>>(request.body.value("truth", Json()));
    session.run();
    return toJson(results);
}

} // namespace framerace::tune
