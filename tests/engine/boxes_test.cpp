// What is done with a detector's boxes: following, merging, scoring a whole input, and keeping up.

#include "engine/live/live_steadier.h"
#include "engine/live/truth_scorer.h"
#include "engine/media/image_file.h"
#include "engine/run/export.h"
#include "engine/run/keep_up.h"
#include "engine/run/open_input.h"
#include "engine/support/files.h"
#include "engine/support/json.h"
#include "engine/support/text.h"
#include "tests/support/catalog.h"
#include "tests/support/support.h"

#include <QTemporaryDir>
#include <fmt/format.h>

#include <filesystem>

using namespace framerace;
using namespace std::string_literals;

namespace {

/// Feeds a tracker at 10 frames/s.
class Film {
public:
    explicit Film(bool acrossLabels = false) : m_tracker(acrossLabels) {}

    /// The numbers on show, with "?" after a bridged one.
    std::string next(std::vector<Detection> items) {
        ++index;
        last = m_tracker.follow({std::move(items), {"a", "b"}},
                                {.index = index, .seconds = static_cast<double>(index) / 10}, {640, 480});
        std::vector<std::string> numbers;
        for (const Track& track : last.tracks.value())
            numbers.push_back(std::to_string(track.id) + (track.bridged ? "?" : ""));
        return join(numbers, " ");
    }

    std::int64_t index = -1;
    Detections last;

private:
    Tracker m_tracker;
};

Detection at(int x, int label = 0, int neighbours = 5) {
    return {{x, 100, 60, 60}, neighbours, 1, label};
}

/// Frames with the astronaut's face, but for the one at index 3.
Job faceJob(const QTemporaryDir& folder) {
    const Image photo = readImage("sample:astronaut").picture();
    Image blank({200, 200}, 3);
    std::fill_n(blank.data(), blank.bytes(), 128);
    for (int index = 0; index < 5; ++index)
        writeImage(index == 3 ? blank.view() : photo.view().crop({130, 20, 200, 200}),
                   folder.filePath(QString("%1.png").arg(index)).toStdString());
    Job job = test::jobOf("cascade");
    job.input = folder.path().toStdString();
    job.backend = "cpu";
    return job;
}

InputTruth truthOf(const Job& job, const std::string& path) {
    InputTruth truth{.input = job.input,
                     .pictures = std::make_shared<std::vector<PictureName>>(listFrames(job.input, {}))};
    for (const auto& entry : loadTruth(path, *truth.pictures).pictures)
        truth.entries.push_back(entry ? std::make_shared<TruthEntry>(*entry) : nullptr);
    return truth;
}

} // namespace

class BoxesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theClosestBoxesArePairedFirst() {
        const std::vector a{at(0), at(20), at(300)};
        const std::vector b{at(21, 1), at(400)};
        QCOMPARE(pairByOverlap(a, b, 0.3), (std::vector{-1, 0, -1}));
        QCOMPARE(pairByOverlap(a, b, 0.3, true), (std::vector{-1, -1, -1}));
        QCOMPARE(pairByOverlap(a, a, 1), (std::vector{0, 1, 2}));
        QCOMPARE(pairByOverlap(std::vector{at(100)}, std::vector<Detection>{{{-20, 100, 180, 60}}}, 0.3),
                 std::vector{0});
    }

    void boxesOfDifferentModelsAreMerged() {
        const Detection eye{{110, 110, 20, 20}, 30, 1, 2};
        const Detections merged =
            mergeAcrossLabels({{at(100), at(300), at(310), at(115, 1, 9), eye}, {"front", "profile", "eye"}});
        QCOMPARE(merged.items, (std::vector{at(115, 1, 14), at(300), at(310), eye}));
    }

    void anObjectKeepsItsNumberAcrossAGap() {
        Film film;
        for (int step = 0; step < 20; ++step) {
            const int jitter = step % 2 == 0 ? 5 : -5;
            QCOMPARE(film.next({{{10 * step + jitter, 100, 60 + jitter, 60}}}), "1"s);
        }
        QVERIFY(std::abs(film.last.items[0].box.x - 190) <= 3 &&
                std::abs(film.last.items[0].box.width - 60) <= 1);
        for (int step = 20; step < 26; ++step)
            QCOMPARE(film.next({}), "1?"s);
        QVERIFY(std::abs(film.last.items[0].box.x - 250) <= 8);
        QCOMPARE(film.next({at(260)}), "1"s);
        for (int step = 0; step < 7; ++step)
            QCOMPARE(film.next({}), "1?"s);
        QCOMPARE(film.next({}), ""s);
    }

    void aFlickerNeverShows() {
        Film film;
        QCOMPARE(film.next({}), ""s);
        for (int step = 0; step < 20; ++step)
            QCOMPARE(film.next(step % 4 == 0 ? std::vector{at(50)} : std::vector<Detection>()), ""s);
        QCOMPARE(film.next({at(50)}) + film.next({at(50)}), ""s);
        QCOMPARE(film.next({at(50)}), "1"s);
        film.index = 3; // A step back.
        QCOMPARE(film.next({at(50)}), "2"s);
    }

    void objectsThatCrossKeepTheirNumbers() {
        Film film;
        for (int step = 0; step < 30; ++step)
            QCOMPARE(film.next({at(400 - 12 * step), at(45 + 12 * step)}), "1 2"s);
        QVERIFY(film.last.items[0].box.x < film.last.items[1].box.x);
    }

    void aFaceThatTurnsIsOneObjectOnlyIfMerged() {
        for (const bool merge : {false, true}) {
            Film film(merge);
            film.next({at(50, 0)});
            QCOMPARE(film.next({at(52, 1)}), merge ? "1"s : "1?"s);
        }
    }

    void aLiveFrameThatIsRunAgainCountsOnce() {
        LiveSetup setup{test::jobOf("cascade")};
        setup.job.steadying.track = true;
        LiveSteadier steadier;
        const auto shown = [&](std::uint64_t serial, std::vector<Detection> items) {
            Scene scene{.result = {.input = {.frame = {.index = static_cast<std::int64_t>(serial)},
                                             .region = {0, 0, 640, 480}},
                                   .output = Detections{std::move(items), {"a"}}}};
            const bool current =
                steadier.apply({.setup = std::make_shared<LiveSetup>(setup), .frameSerial = serial}, scene);
            return current ? std::ssize(std::get<Detections>(scene.result.output).items) : -1;
        };
        QCOMPARE(shown(1, {}), 0);
        for (int again = 0; again < 5; ++again)
            QCOMPARE(shown(2, {at(50)}), 0);
        QCOMPARE(shown(1, {at(50)}), -1);
        setup.job.params.set("min-neighbors", 1);
        QCOMPARE(shown(2, {at(50)}), 1);
    }

    void numbersGoIntoTheFiles() {
        const QTemporaryDir folder;
        const QTemporaryDir results;
        Job job = faceJob(folder);
        job.params.set("cascade",
                       std::vector{"haarcascade_frontalface_default"s, "haarcascade_frontalface_alt2"s});
        const auto exported = [&](const char* name) {
            const std::string path = results.filePath(name).toStdString();
            exportAll(job, path, {}, {}, {});
            return split(readFile(path), '\n');
        };
        QCOMPARE(exported("plain.csv").size(), 1 + 9 + 1U);
        job.steadying = {.track = true, .merge = true};
        const auto rows = exported("steady.csv");
        QCOMPARE(rows.size(), 1 + 5 + 1U);
        QVERIFY(rows[0].ends_with(",score,id,bridged") && rows[4].ends_with(",1,1") &&
                rows[5].ends_with(",1,0"));
        const Json box = parseJson(exported("steady.jsonl").at(3))["boxes"].at(0);
        QVERIFY(box["id"] == 1 && box["bridged"] == true);
        QCOMPARE(readTruth(results.filePath("steady.csv").toStdString()).entries.size(), 5U);

        job.framing.maxSide = 100;
        QVERIFY(jobFromJson(toJson(job), test::catalog()) == job);
        QVERIFY(toCommandLine(job).ends_with("--max-side 100 --backend cpu --merge --track"));
        job.algorithm = test::jobOf("canny").algorithm;
        job.params = job.algorithm->defaults();
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { exported("edges.csv"); }), "canny finds no boxes");
    }

    void theWorkingSizeKeepsTheShapeAndNeverEnlarges() {
        const Framing framing{.maxSide = 640};
        QCOMPARE(framing.sizeFor({1920, 1080}), (Size{640, 360}));
        QCOMPARE(framing.sizeFor({3, 7000}), (Size{1, 640}));
        QCOMPARE(framing.sizeFor({320, 200}), (Size{320, 200}));
        Job job = test::jobOf("canny");
        job.framing.size = Size{200, 200};
        const Frame frame = readFirstFrame("sample:astronaut");
        const Mask expected{makeInput(frame, job).pixels};
        job.framing = {.maxSide = 200};
        QVERIFY(compareOutputs(Mask{makeStreamInput(frame, job).pixels}, expected).identical());
    }

    void slowSettingsGetRemedies() {
        Job job = test::jobOf("cascade");
        QVERIFY(adviceToKeepUp(job, {1920, 1080}, 35, 30).empty());
        QCOMPARE(
            withFlags(adviceToKeepUp(job, {1920, 1080}, 200, 30)),
            "these settings manage 5.0 of the camera's 30 frames/s; --min-size 120x120 passes over smaller "
            "objects, --max-side 480 works on a smaller picture"s);
        job.params.set("max-size", Size{100, 100});
        QCOMPARE(adviceToKeepUp(job, {1920, 1080}, 200, 30).remedies.size(), 1U);
        QCOMPARE(adviceToKeepUp(job, {240, 180}, 9000, 30).remedies.size(), 0U);
    }

    void aFolderIsScoredAndDecodedOnce() {
        const QTemporaryDir folder;
        Job job = faceJob(folder);
        const std::string labels = folder.filePath("labels/").toStdString();
        std::filesystem::create_directory(labels);
        for (const char* name : {"0.txt", "1.txt", "3.txt"})
            writeFileAtomically(labels + name, "0 0.47 0.47 0.48 0.48\n");
        writeFileAtomically(folder.filePath("1.png").toStdString(), "damaged");
        const InputTruth truth = truthOf(job, labels);
        TruthScorer scorer;
        for (const Framing& framing :
             {Framing{.mirror = true, .maxSide = 150}, Framing{.region = Box{30, 20, 160, 170}}}) {
            job.framing = framing;
            const InputScore score = scorer.score(job, truth);
            QCOMPARE(score.tally, (Tally{1, 1, 2, 0}));
            QCOMPARE(score.pictures, 4);
            QVERIFY(score.mistakes[1].frame == 3 && score.mistakes[1].outcome == BoxOutcome::Miss);
            VERIFY_CONTAINS(score.notes.at(0).c_str(), "1.png");
        }
        writeFileAtomically(folder.filePath("0.png").toStdString(), "damaged");
        job.params.set("min-neighbors", 500);
        QCOMPARE(scorer.score(job, truth).tally, (Tally{0, 2, 0, 0}));
        const TruthEntry saved = scorer.entriesToSave(truth, labels + "saved.xml").at(0);
        QCOMPARE(saved.picture, "../0.png"s);
        QCOMPARE(saved.boxes.at(0).area.width, 96);

        std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, scorer.score(job, truth, stop.get_token()));
    }
};

QTEST_GUILESS_MAIN(BoxesTest)
#include "boxes_test.moc"
