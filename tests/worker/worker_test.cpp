// Jobs on a worker, which is started through --via on this machine.

#include "engine/bench/sweep.h"
#include "engine/bench/verdict.h"
#include "engine/data/model_file.h"
#include "engine/media/image_file.h"
#include "engine/run/batch.h"
#include "engine/run/open_input.h"
#include "engine/run/report.h"
#include "engine/tune/run.h"
#include "engine/worker/client/errand.h"
#include "engine/worker/link/digest.h"
#include "engine/worker/link/values.h"
#include "tests/engine/emulated_cameras.h"
#include "tests/engine/watcher.h"
#include "tests/support/catalog.h"
#include "tests/worker/server.h"

#include <QProcess>
#include <QStandardPaths>
#include <fmt/format.h>

#include <atomic>
#include <filesystem>
#include <future>

using namespace framerace;
using worker::LinkLost;
using worker::Worker;
namespace fs = std::filesystem;

namespace {

Job here(Job job) {
    job.host.reset();
    job.backend = "cpu";
    return job;
}

Result runOnce(const Job& job, const std::stop_token& stop = {}) {
    return Runner().run(job, makeInput(readFirstFrame(job), job), Timing::Phases, stop);
}

std::vector<Result> runAll(const Job& job, bool pictures = false, QStringList* skipped = nullptr) {
    std::vector<Result> results;
    Batch(job, {pictures})
        .run({job.input},
             {.frames = {.result = [&](const Result& result) { results.push_back(result); },
                         .skipped = [&](const std::string& why) { *skipped += why.c_str(); }}},
             {});
    return results;
}

bool agree(const std::vector<Result>& a, const std::vector<Result>& b) {
    return !a.empty() && std::ranges::equal(a, b, [](const Result& one, const Result& other) {
        return compareOutputs(one.output, other.output).identical() &&
               one.input.frame.index == other.input.frame.index;
    });
}

} // namespace

class WorkerTest : public QObject {
    Q_OBJECT
    std::optional<test::PretendServer> m_server;
    std::optional<QTemporaryDir> m_own;
    std::shared_ptr<Worker> m_worker;

    std::string own(const std::string& name) const { return m_own->filePath(name.c_str()).toStdString(); }

    Job jobThere(const std::string& id, const std::string& input = {}) const {
        Job job = test::jobOf(id);
        job.host = m_worker;
        job.input = input.empty() ? job.input : input;
        return job;
    }

    /// Pictures of the astronaut's face, each cut a little differently.
    static void makeAlbum(const std::string& folder, int count) {
        const Image astronaut = readImage("sample:astronaut").picture();
        fs::create_directories(folder);
        for (int index = 0; index < count; ++index)
            writeImage(astronaut.view().crop({100 + index, 0, 260, 240}),
                       fmt::format("{}/{}.jpg", folder, index));
    }

private Q_SLOTS:
    void init() {
        m_server.emplace();
        m_own.emplace();
        m_worker = Worker::on(m_server->route());
        m_worker->connect();
    }

    void everyAlgorithmGivesTheSameAnswerThere() {
        QCOMPARE(m_worker->devices().cuda.devices.size(), cuda::platform().devices.size());
        QVERIFY(cuda::available() || !test::gpuRequired());
        for (const AlgorithmPtr& algorithm : test::catalog().all()) {
            Job job = jobThere(algorithm->id);
            if (algorithm->input == InputKind::Picture)
                job.framing = {.mirror = true, .size = Size{301, 203}, .region = Box{5, 3, 280, 190}};
            const Result result = runOnce(job);
            const Agreement agreement = algorithm->compare(runOnce(here(job)).output, result.output);
            QVERIFY2(agreement.identical(), (algorithm->id + ": " + agreement.detail).c_str());
            QCOMPARE(result.backend, cuda::available() ? "cuda" : "cpu");
            QCOMPARE(result.host, QSysInfo::machineHostName().toStdString());
            QVERIFY(result.times.endToEnd > 0);
            VERIFY_CONTAINS(toJsonLine(result).c_str(), "\"host\":");
        }
    }

    void aSliderSendsOnlyParameters() {
        constexpr std::size_t parametersOnly = 1500;
        std::mt19937 random(1);
        writeImage(test::randomPicture({640, 480}, 3, random).view(), own("noise.bmp"));
        fs::copy(test::installedFile("cascades/haarcascade_eye.xml"), own("my eyes.xml"));
        fs::copy(test::installedFile("samples/digits.csv"), own("digits.csv"));
        Job eyes = jobThere("cascade", own("noise.bmp"));
        eyes.params.set("cascade", std::vector{own("my eyes.xml")});
        for (auto [job, param] :
             {std::pair(eyes, "min-neighbors"), std::pair(jobThere("knn", own("digits.csv")), "k")}) {
            QVERIFY(runOnce(job).link.sentBytes > 20 * parametersOnly);
            job.params.set(param, 1);
            const Result again = runOnce(job);
            QVERIFY(again.link.sentBytes < parametersOnly);
            QVERIFY(compareOutputs(again.output, runOnce(here(job)).output).identical());
        }
        // The next worker finds the file in the cache, also under another name.
        m_worker->disconnect();
        m_worker->connect();
        fs::rename(own("digits.csv"), own("renamed.csv"));
        QVERIFY(runOnce(jobThere("knn", own("renamed.csv"))).link.sentBytes < parametersOnly);

        fs::copy(test::installedFile("cascades/haarcascade_frontalface_default.xml"), own("my eyes.xml"),
                 fs::copy_options::overwrite_existing);
        eyes.input = "sample:astronaut";
        QVERIFY(compareOutputs(runOnce(eyes).output, runOnce(here(eyes)).output).identical());
    }

    void aPhotoGoesAsItsFileUnlessThatGivesOtherPixels() {
        makeAlbum(own("album"), 2);
        const Job job = jobThere("canny", own("album/0.jpg"));
        QVERIFY(runOnce(job).link.sentBytes < fs::file_size(job.input) + 1500);

        const Job other = jobThere("canny", own("album/1.jpg"));
        const Input before = makeInput(readFirstFrame(other), other);
        fs::copy(job.input, other.input, fs::copy_options::overwrite_existing);
        QVERIFY(compareOutputs(Runner().run(other, before).output, Runner().run(here(other), before).output)
                    .identical());
    }

    void aFolderKeepsItsOrder() {
        makeAlbum(own("album"), 20);
        const Job job = jobThere("cascade", own("album"));
        QVERIFY(agree(runAll(job), runAll(here(job))));
    }

#ifdef FRAMERACE_VIDEOS
    void aVideoGoesAsItsFile() {
        const Job job = jobThere("canny", FRAMERACE_VIDEOS "groups.mp4");
        QVERIFY(agree(runAll(job), runAll(here(job))));
        Job mirrored = job;
        mirrored.framing.mirror = true;
        QTRY_VERIFY(!fs::is_empty(m_server->path("cache/framerace/worker/folders")));
        const std::vector<Result> results = runAll(mirrored);
        QVERIFY(agree(results, runAll(here(mirrored))));
        QVERIFY(results.back().link.sentBytes < 1000);
    }

    void aVideoPlaysWhileItIsStillOnItsWay() {
        if (QStandardPaths::findExecutable("ffmpeg").isEmpty())
            QSKIP("needs ffmpeg");
        const QString command =
            "-v error -f lavfi -i testsrc2=s=320x240:d=20,noise=alls=30:allf=t -g 10 -q:v 2 -c:v mpeg4 ";
        QCOMPARE(QProcess::execute("ffmpeg", QProcess::splitCommand(command + own("long.mp4").c_str())), 0);
        QVERIFY(fs::file_size(own("long.mp4")) > 20'000'000);
        m_worker = Worker::on({.via = shellLine({SLOW_LINK, "0", "10"}) + ' ' + m_server->route().via});
        m_worker->connect();
        const Job job = jobThere("canny", own("long.mp4"));
        const auto source = openInput(job.input);
        const auto sentForNextFrame = [&]() -> std::optional<std::size_t> {
            const Input input = makeStreamInput(source->read({}).value(), job);
            const Result result = Runner().run(job, input);
            const bool right =
                compareOutputs(result.output, Runner().run(here(job), input).output).identical();
            return right ? std::optional(result.link.sentBytes) : std::nullopt;
        };
        QVERIFY(sentForNextFrame() > 10'000U);
        QTRY_VERIFY_WITH_TIMEOUT(sentForNextFrame().value() < 1000, 60'000);
        QVERIFY(
            !fs::exists(m_server->path("cache/framerace/worker/files/" + worker::digestOfFile(job.input))));
        // The part that has not arrived gives the right answer too.
        source->seek(400, {});
        QVERIFY(sentForNextFrame().has_value());
    }

    void aCameraSendsItsCompressedFrames() {
        const test::EmulatedCameras cameras;
        cameras.set(0, "camera");
        const Job job = jobThere("canny", "camera:0");
        const Frame frame = readFirstFrame(job);
        QVERIFY(frame.compressed);
        const Input input = makeStreamInput(frame, job);
        const Result result = Runner().run(job, input);
        QVERIFY(result.link.sentBytes < frame.compressed->bytes.size() + 1000);
        QVERIFY(compareOutputs(result.output, Runner().run(here(job), input).output).identical());
    }

    void aVideoOnTheServerStaysThere() {
        fs::copy(FRAMERACE_VIDEOS "groups.mp4", m_server->path("film.mp4"));
        const std::vector<Result> results = runAll(jobThere("canny", "remote:film.mp4"));
        QVERIFY(agree(results, runAll(here(jobThere("canny", m_server->path("film.mp4"))))));
        QVERIFY(results.back().input.frame.withheld);
    }
#endif

    void filesOnTheServerAreNotCopied() {
        makeAlbum(m_server->path("album"), 20);
        writeFileAtomically(m_server->path("album/5b.jpg"), "not a picture");
        fs::copy(test::installedFile("cascades/haarcascade_eye.xml"), m_server->path("eyes.xml"));
        Job job = jobThere("cascade", "remote:album/");
        job.framing = {.mirror = true, .maxSide = 250};
        job.params.set("cascade", std::vector<std::string>{"remote:eyes.xml"});
        Job local = here(job);
        local.input = m_server->path("album");
        local.params.set("cascade", std::vector{m_server->path("eyes.xml")});
        QStringList skipped;
        const std::vector<Result> expected = runAll(local, true, &skipped);
        for (const bool pictures : {false, true}) {
            const std::vector<Result> results = runAll(job, pictures, &skipped);
            QVERIFY(agree(results, expected));
            QCOMPARE(results[1].input.frame.name, "remote:album/1.jpg");
            VERIFY_CONTAINS(skipped.last(), "remote:album/5b.jpg: ");
            QCOMPARE(worker::digestOf(results[1].input.frame.picture()) ==
                         worker::digestOf(expected[1].input.frame.picture()),
                     pictures);
        }
        QVERIFY(!fs::exists(m_server->path("cache/framerace/worker/files")));
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { runOnce(jobThere("canny", "remote:absent.png")); }),
                        "remote:absent.png: ");
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { runOnce(here(job)); }), "see --on");
    }

    void aModelIsTrainedOnTheServersDataSet() {
        fs::copy(test::installedFile("samples/digits.csv"), m_server->path("digits.csv"));
        const auto modelOf = [](Job job) {
            job.backend = "cpu";
            const Result result = Runner().run(job, makeTrainingInput(readFirstFrame(job), job));
            return formatModelFile(*std::get<Labels>(result.output).trained());
        };
        QCOMPARE(modelOf(jobThere("svm-train", "remote:digits.csv")), modelOf(here(jobThere("svm-train"))));
    }

    void aModelLabelsQueriesOfOtherClasses() {
        const Job training = jobThere("svm-train", generatedInput);
        const Result trained = Runner().run(training, makeTrainingInput(readFirstFrame(training), training));
        writeFileAtomically(own("a.model"), formatModelFile(*std::get<Labels>(trained.output).trained()));
        fs::copy(own("a.model"), m_server->path("b.model"));
        writeFileAtomically(own("queries.svm"), "1 1:0.5 2:0.1\n77 3:0.9\n");
        Job job = jobThere("svm", own("queries.svm"));
        job.params.set("model", own("a.model"));
        const Output expected = runOnce(here(job)).output;
        QVERIFY(compareOutputs(runOnce(job).output, expected).identical());
        job.params.set("model", std::string("remote:b.model"));
        QVERIFY(compareOutputs(runOnce(job).output, expected).identical());
    }

    void largeRowsStayOnTheServer() {
        std::string table;
        for (int row = 0; row < 4400; ++row) {
            for (int column = 0; column < 1000; ++column)
                table += (row * 7 + column) % 11 < 5 ? "1," : "2,";
            table += row % 11 < 5 ? "yes\n" : "no\n";
        }
        writeFileAtomically(m_server->path("large.csv"), table);
        Job job = jobThere("knn", "remote:large.csv");
        job.params.set("test-share", 0.005);
        const Result result = runOnce(job);
        QVERIFY(result.input.data.problem().withheld);
        Job local = here(job);
        local.input = m_server->path("large.csv");
        const Result expected = runOnce(local);
        const auto fields = [](const Result& each) { return parseJson(toJsonLine(each)); };
        for (const char* key : {"labels", "lines", "neighbors", "accuracy", "features", "training_rows"})
            QVERIFY(fields(result).at(key) == fields(expected).at(key));
    }

    void errorsNameTheUsersFiles() {
        writeFileAtomically(own("broken.xml"), "<opencv_storage>");
        Job job = jobThere("cascade");
        job.params.set("cascade", std::vector{own("broken.xml")});
        QCOMPARE(test::thrownBy<InputError>([&] { runOnce(job); }),
                 test::thrownBy<InputError>([&] { runOnce(here(job)); }));
        // A file of that name on the server is not taken in its place.
        fs::copy(test::installedFile("cascades/haarcascade_eye.xml"), m_server->path("only-there.xml"));
        job.params.set("cascade", std::vector<std::string>{"only-there.xml"});
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { runOnce(job); }), "only-there.xml");
        job = jobThere("canny");
        job.resources.gpus = {99};
        VERIFY_CONTAINS(test::thrownBy<UnavailableError>([&] { runOnce(job); }),
                        "on " + QSysInfo::machineHostName());
    }

    void whatTheServerLacksIsSaidOfTheServer() {
        worker::Errand errand(*m_worker, {});
        VERIFY_CONTAINS(test::thrownBy<UnavailableError>([&] { errand.call("coffee", {}); }),
                        "on the server, ");
    }

    void cancelledWorkMakesWayForTheNext() {
        Job job = jobThere("svm-train", generatedInput);
        job.backend = "serial";
        job.params.set("references", 200'000);
        std::stop_source stop;
        const std::jthread canceller([&] {
            std::this_thread::sleep_for(std::chrono::milliseconds(300));
            stop.request_stop();
        });
        QVERIFY_THROWS_EXCEPTION(Cancelled, runOnce(job, stop.get_token()));
        job.params.set("references", 100);
        QCOMPARE(runOnce(job).backend, "serial");
    }

    void aDeadOrSilentWorkerIsReported() {
        for (const auto& [signal, cause] :
             {std::pair(SIGKILL, "is lost"), std::pair(SIGSTOP, "stopped answering")}) {
            std::promise<std::string> lost;
            m_worker =
                Worker::on(m_server->route(), {.lost = [&](const std::string& why) { lost.set_value(why); }});
            m_worker->connect();
            m_server->signal(signal);
            VERIFY_CONTAINS(test::thrownBy<LinkLost>([&] { runOnce(jobThere("canny")); }), cause);
            VERIFY_CONTAINS(lost.get_future().get().c_str(), cause);
            QVERIFY(!m_worker->connected());
            m_server->signal(SIGCONT);
            QTRY_VERIFY(!test::isRunning(m_server->processId()));
            m_worker->connect();
            QVERIFY(runOnce(jobThere("canny")).times.endToEnd > 0);
            m_worker.reset();
            QTRY_VERIFY(!test::isRunning(m_server->processId()));
        }
    }

    void aWrongWorkerIsExplained() {
        const auto refusal = [](const std::string& script) {
            return test::thrownBy<UnavailableError>([&] {
                Worker::on({.via = shellLine({"sh", "-c", script})})->connect();
            });
        };
        VERIFY_CONTAINS(refusal("echo @framerace ready 0123; cat"), "another version");
        VERIFY_CONTAINS(refusal("echo @framerace machine Darwin arm64; cat"),
                        "is Darwin arm64, and this program is built for Linux");
        VERIFY_CONTAINS(refusal("printf '@framerace machine Linux\\r\\n'; cat"), "terminal");
        VERIFY_CONTAINS(
            refusal("echo @framerace ready " + worker::buildId() + "; echo 'Have a nice day'; cat"),
            "other text between");
        VERIFY_CONTAINS(refusal("echo 'srun: error: Invalid partition' >&2"), "Invalid partition");
        VERIFY_CONTAINS(test::thrownBy<InputError>([] { Worker::on({"-oProxyCommand=x"}); }),
                        "as ssh takes it");
    }

    void cancellingEndsAStarterThatWaits() {
        const std::string noted = own("pid");
        std::stop_source stop;
        const auto host = Worker::on(
            {.via = shellLine({"sh", "-c", "echo $$ >\"$0\"; echo queued >&2; exec sleep 100", noted})},
            {.activity = [&](const std::string& text) {
                if (text == "queued")
                    stop.request_stop();
            }});
        QVERIFY_THROWS_EXCEPTION(Cancelled, host->connect(stop.get_token()));
        QTRY_VERIFY(!test::isRunning(std::stoi(readFile(noted))));
    }

    void aNoticeOfSshWaitsForNoAnswer() {
        bool asked = false;
        const auto host =
            Worker::on({.via = R"(SSH_ASKPASS_PROMPT=none "$SSH_ASKPASS" 'Touch the key'; false)"},
                       {.ask = [&](const std::string&, std::stop_token) {
                           asked = true;
                           return std::optional<std::string>("");
                       }});
        VERIFY_CONTAINS(test::thrownBy<UnavailableError>([&] { host->connect(); }), "Touch the key");
        QVERIFY(!asked);
    }

    void aTildeIsTheServersHome() {
        makeAlbum(m_server->path("home"), 2);
        m_worker = Worker::on(
            {.via = shellLine({"env", "HOME=" + m_server->path("home")}) + ' ' + m_server->route().via});
        m_worker->connect();
        QCOMPARE(runAll(jobThere("canny", "remote:~")).size(), 2U);
        QCOMPARE(runOnce(jobThere("canny", "remote:~/1.jpg")).input.frame.name, "remote:~/1.jpg");
    }

    void aCacheThatCannotBeWrittenIsExplained() {
        writeFileAtomically(m_server->path("cache"), "a file in the folder's place");
        makeAlbum(own("album"), 1);
        VERIFY_CONTAINS(
            test::thrownBy<UnavailableError>([&] { runOnce(jobThere("canny", own("album/0.jpg"))); }),
            "0.jpg cannot be sent to");
    }

    void theLiveViewRacesTheServerAndThisComputer() {
        LiveSession session({});
        test::Watcher watcher{session};
        Job job = jobThere("canny");
        job.backend = cuda::available() ? "cuda" : "cpu";
        QVERIFY(watcher.untilJob(session.configure({.job = job, .rivals = {"opencv", homeRival}})));
        const auto raced = [&](const std::string& rival) {
            return std::ranges::any_of(watcher.timedRuns, [&](const TimedRun& timed) {
                return timed.backend == rival && !timed.cold && timed.times.endToEnd > 0;
            });
        };
        QVERIFY(watcher.until([&] { return raced("opencv") && raced(homeRival); }));
        for (const TimedRun& timed : watcher.timedRuns) {
            QVERIFY(timed.agreement.identical() && timed.problem.empty());
            QCOMPARE(timed.link.has_value(), !timed.rival);
        }
    }

    void aSweepGoesOnAfterItsWorkerHasDied() {
        makeAlbum(own("album"), 3);
        for (const char* name : {"eye", "smile"})
            fs::copy(test::installedFile(fmt::format("cascades/haarcascade_{}.xml", name)),
                     own(name + std::string(".xml")));
        const bench::Plan plan{.axes = {{"cascade", {own("eye.xml"), own("smile.xml")}}},
                               .backends = {"cpu"},
                               .quick = true,
                               .timeCap = 0.2};
        bench::Results results = bench::planResults(jobThere("cascade", own("album")), plan);
        std::optional<double> firstSample;
        bench::runSweep(results, {.grown = [&](const bench::Results& grown) {
                            if (firstSample)
                                return;
                            firstSample = grown.points.at(0).endToEnd.samples().at(0);
                            m_server->signal(SIGKILL);
                        }});
        QVERIFY(results.complete() && std::ranges::all_of(results.points, &bench::Point::counts));
        QCOMPARE(results.points.at(0).endToEnd.samples().at(0), *firstSample);
        QCOMPARE(results.points.at(1).setting, bench::Setting{own("smile.xml")});
        QCOMPARE(results.timedFrames.size(), 3U);
        QVERIFY(results.fileDigests.contains(own("eye.xml")));
        VERIFY_CONTAINS(captionOf(results).c_str(), "on " + QSysInfo::machineHostName() + ": ");

        // The file says where it was measured, but holds nothing that would reach that host again.
        bench::saveResults(results, own("run.json"));
        const bench::Results loaded = bench::loadResults(own("run.json"), test::catalog());
        QCOMPARE(loaded.machine.host, m_worker->name());
        QVERIFY(!loaded.job.host);
        QVERIFY(!QString(readFile(own("run.json")).c_str()).contains("worker/folders"));
    }

    void aWholeJobIsRacedThere() {
        makeAlbum(own("album"), 4);
        bench::Results results =
            bench::planResults(jobThere("canny", own("album")),
                               {.backends = {"cpu"}, .quick = true, .timeCap = 0.2, .wholeJob = true});
        bench::runSweep(results);
        QVERIFY(results.points.at(0).counts());
        QCOMPARE(results.points.at(0).wholeJob->frames, 4);
    }

    void aSearchFindsTheSameThere() {
        makeAlbum(own("album"), 4);
        writeFileAtomically(own("truth.txt"),
                            "album/0.jpg 1 75 65 100 100\nalbum/2.jpg 1 0 0 30 30\nalbum/3.jpg 0\n");
        const tune::Search boxes{.axes = {{"min-neighbors", {"1", "30"}}}, .truth = own("truth.txt")};
        const tune::Search rows{.axes = {{"k", {"1", "9"}}}, .goal = {tune::Measure::Accuracy}, .folds = 2};
        for (const auto& [job, search] :
             {std::pair(jobThere("cascade", own("album")), boxes), std::pair(jobThere("knn"), rows)}) {
            tune::Results there = tune::planResults(job, search);
            tune::Results expected = tune::planResults(here(job), search);
            tune::runSearch(there);
            tune::runSearch(expected);
            QVERIFY(there.complete() && std::ranges::equal(there.points, expected.points, {},
                                                           &tune::Point::score, &tune::Point::score));
            QCOMPARE(there.notes, expected.notes);
            QCOMPARE(there.host, m_worker->name());
        }
    }
};

QTEST_GUILESS_MAIN(WorkerTest)
#include "worker_test.moc"
