// The whole-job race: real ones on a small folder, and the words and charts for made-up times of a GPU.

#include "engine/bench/documents.h"
#include "engine/bench/job_analysis.h"
#include "engine/media/image_file.h"
#include "engine/support/files.h"
#include "engine/support/json.h"
#include "tests/bench/fake_rig.h"
#include "tests/support/catalog.h"

#include <QDir>
#include <QTemporaryDir>

using namespace framerace;
using namespace framerace::bench;
using test::FakeRig;
using test::q;
using test::thrownBy;

namespace {

constexpr int pictureCount = 8;
constexpr int firstWidth = 40;

/// Sees each frame's width and mask, after the back end has made it.
using Tamper = std::function<void(int, Mask&)>;

class Tampered final : public Delegating<Backend> {
public:
    Tampered(std::unique_ptr<Backend> own, Tamper tamper)
        : m_own(std::move(own)), m_tamper(std::move(tamper)) {}

    void prepare(const Operand& operand, const Params& params, const Control& control) override {
        m_own->prepare(operand, params, control);
        delegateTo(m_own.get());
    }

    Output output() const override {
        Mask mask = std::get<Mask>(m_own->output());
        m_tamper(mask.pixels.width(), mask);
        return mask;
    }

private:
    std::unique_ptr<Backend> m_own;
    Tamper m_tamper;
};

AlgorithmPtr cannyWith(const std::string& backend, const Tamper& tamper) {
    Algorithm canny = test::algorithmOf("canny");
    for (BackendSpec& spec : canny.backends)
        if (spec.id == backend)
            spec.create = [create = spec.create, tamper](const Resources& resources) {
                return std::make_unique<Tampered>(create(resources), tamper);
            };
    return std::make_shared<const Algorithm>(canny);
}

Point madeUp(const std::string& backend, double frameMs, double startUpMs, const StageTimes& stages) {
    return {.backend = backend,
            .gpus = std::vector<int>(backend == "cuda" ? 1 : 0),
            .agrees = true,
            .checkedAgainst = "cpu",
            .endToEnd = Timings({frameMs, frameMs, frameMs}),
            .compute = Timings({stages.compute}),
            .wholeJob = WholeJob{.frames = 200, .megapixels = 12, .startUpMs = startUpMs, .stages = stages}};
}

/// Decoding takes 9.7 ms on the CPU and 2 ms on the GPU.
Results decodingBound() {
    Results results = FakeRig::planned({}, {.wholeJob = true});
    results.job.input = "photos";
    results.points = {
        madeUp("serial", 200, 0, {.decode = 9.7, .compute = 199}),
        madeUp("cpu", 10.5, 10, {.decode = 9.7, .compute = 1.8}),
        madeUp("cuda", 10, 610, {.decode = 9.7, .upload = 0.1, .compute = 0.1, .download = 0.1})};
    results.points.back().gpuDecoding = {
        .job = {.frames = 200, .decodesOnGpu = true, .stages = {.decode = 2, .compute = 0.1}},
        .endToEnd = Timings({2.1}),
        .changedFrames = 199,
        .difference = "a.jpg differs"};
    return results;
}

} // namespace

class BenchJobsTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;

    std::string path(const QString& name) const { return m_folder.filePath(name).toStdString(); }

    Results race(Plan plan, const AlgorithmPtr& algorithm = test::catalog().get("canny"),
                 const std::stop_token& stop = {}) const {
        Job job = defaultJob(algorithm);
        job.input = path("photos");
        plan.wholeJob = true;
        plan.samples = 2;
        plan.timeCap = plan.timeCap > 0 ? plan.timeCap : maxTimeCap;
        Results results = planResults(job, plan);
        FakeRig rig; // It only describes the machine; the back ends are real.
        rig.hasGpu = cuda::available();
        rig.run(results, {}, stop);
        return results;
    }

private Q_SLOTS:
    void initTestCase() {
        QVERIFY(QDir(m_folder.path()).mkdir("photos"));
        std::mt19937 random(1);
        for (int index = 0; index < pictureCount; ++index)
            writeImage(test::randomPicture({firstWidth + index, 32}, 3, random).view(),
                       path(QString("photos/p%1.jpg").arg(index)));
        writeFileAtomically(path("photos/broken.jpg"), "no picture");
    }

    void everyBackEndRunsEveryFrame() {
        const Results results = race({.backends = {"serial", "cpu", "opencv"}});
        QCOMPARE(results.points.size(), 3U);
        for (const Point& point : results.points) {
            QVERIFY2(point.counts(), (point.skipped + point.difference).c_str());
            QCOMPARE(point.checkedAgainst, "serial");
            QCOMPARE(point.endToEnd.count(), 2);
            QCOMPARE(point.wholeJob->frames, pictureCount);
            COMPARE_NEAR(point.wholeJob->megapixels, 43.5 * 32 / 1e6, 1e-12);
            const StageTimes& stages = point.wholeJob->stages;
            QVERIFY(stages.decode > 0 && stages.compute > 0 && stages.write > 0 && stages.upload == 0);
        }
        VERIFY_CONTAINS(q(captionOf(results)), "photos (8 frames)");
        VERIFY_CONTAINS(q(captionOf(results)), "1 file was left out");
        QCOMPARE(framesOf(race({.backends = {"cpu"}, .frames = 3})), 3);
    }

    void theGpuRacesWithBothDecoders() {
        REQUIRE_GPU();
        const Point point = race({.backends = {"cuda"}}).points.at(0);
        QVERIFY2(point.counts(), (point.skipped + point.difference).c_str());
        QCOMPARE(point.checkedAgainst, "cpu");
        QVERIFY(point.wholeJob->stages.upload > 0 && point.wholeJob->startUpMs > 0);
        QVERIFY(point.gpuDecoding);
        if (!point.gpuDecoding->skipped.empty())
            QSKIP(point.gpuDecoding->skipped.c_str());
        QCOMPARE(point.gpuDecoding->job.frames, pictureCount);
        QVERIFY(point.gpuDecoding->job.decodesOnGpu);
    }

    void oneWrongPixelInOneFrameIsFound() {
        const Results results =
            race({.backends = {"cpu", "opencv"}}, cannyWith("cpu", [](int width, Mask& mask) {
                     if (width == firstWidth + 6)
                         mask.pixels.row(31)[width - 1] ^= 255;
                 }));
        const Point& point = *results.find({}, "cpu");
        QVERIFY(point.measured() && !point.agrees);
        QCOMPARE(point.checkedAgainst, "opencv");
        QCOMPARE(point.difference, "1 frame differs; the first is frame 7"); // broken.jpg is frame 0.
        QVERIFY(!speedupOf(results, point).factor.known());
    }

    void aFailingBackEndIsSkippedAndCancellingEndsTheRace() {
        const Results results =
            race({.backends = {"cpu", "opencv"}}, cannyWith("opencv", [](int width, Mask&) {
                     if (width == firstWidth + 7)
                         throw UnavailableError("it broke down");
                 }));
        QCOMPARE(results.find({}, "opencv")->skipped, "it broke down");
        QVERIFY(results.find({}, "cpu")->counts());

        std::stop_source stop;
        const AlgorithmPtr stopping = cannyWith("cpu", [&](int, Mask&) { stop.request_stop(); });
        QVERIFY_THROWS_EXCEPTION(Cancelled, race({}, stopping, stop.get_token()));
    }

    void aSweepRacesTheJobAtEachSetting() {
        const Results results = race({.axes = {{"size", {"16x16", "64x64"}}}, .backends = {"cpu", "opencv"}});
        QCOMPARE(results.find({"64x64"}, "cpu")->size, (Size{64, 64}));
        QCOMPARE(figureOf({results}, {.kind = ChartKind::Throughput}).series.at(0).data.size(), 2U);
    }

    void whatCannotBeAWholeJobIsRefused() {
        const auto refusal = [](const char* algorithm, const Plan& plan) {
            return thrownBy<InputError>([&] { planResults(test::jobOf(algorithm), plan); });
        };
        VERIFY_CONTAINS(refusal("knn", {.wholeJob = true}), "needs pictures or a video");
        VERIFY_CONTAINS(refusal("canny", {.firstCall = true, .wholeJob = true}), "the call alone");
        VERIFY_CONTAINS(refusal("canny", {.frames = 5}), "whole-job race only");
    }

    void theVerdictNamesTheBottleneckAndWhatHelps() {
        Results results = decodingBound();
        QCOMPARE(
            q(verdictOf(results)),
            "The GPU computes 6.0× as fast as cpu, copies included, but decoding takes 97 % of this job, so "
            "it finishes 1.05× sooner; with --decode gpu, 5.0× sooner, but that changes the answer for 199 "
            "frames. Starting the GPU adds 0.6 s, more than it saves on this input.");
        QVERIFY(!q(headlineOf(results, Audience::Window)).contains("--"));

        results.points.back().gpuDecoding = {.skipped = "nvJPEG is absent"};
        VERIFY_CONTAINS(q(verdictOf(results)),
                        "Reading and decoding alone allow 103 frames/s, so more cores");
        QCOMPARE(gapsOf(results),
                 std::vector<std::string>{"decoding on the GPU was skipped: nvJPEG is absent"});

        results.points[1] = madeUp("cpu", 40, 10, {.decode = 9.7, .compute = 30});
        results.frameRate = 30;
        VERIFY_CONTAINS(q(verdictOf(results)),
                        "4.0× sooner. Starting the GPU adds 0.6 s, which is repaid after 20");
        VERIFY_CONTAINS(q(verdictOf(results)),
                        "At the video's 30 frames/s, cuda keeps up; serial and cpu do not.");

        results.points.pop_back();
        VERIFY_CONTAINS(q(verdictOf(results)), "25.0 frames/s on cpu, and computing takes 76 % of it");
        VERIFY_CONTAINS(q(verdictOf(results)), "No back end keeps up");
    }

    void aRaceOfTheCallSaysThatItLeavesOutDecoding() {
        Results results = FakeRig().measure({});
        VERIFY_CONTAINS(q(captionOf(results)), "decoding left out");
        results.job.input = "clip.mp4";
        results.frameRate = 30;
        VERIFY_CONTAINS(q(verdictOf(results)), "leaves out decoding; --whole-job counts it.");
        QVERIFY(!q(verdictOf(results)).contains("keep"));
        results.camera = true;
        VERIFY_CONTAINS(q(verdictOf(results)),
                        "the camera's 30 frames/s, cpu, opencv and cuda keep up; serial does");
        VERIFY_CONTAINS(q(whyNoOverlay(results, decodingBound())), "is a whole-job race");
    }

    void theChartAndTheTableShowEachStage() {
        const Results results = decodingBound();
        const Figure figure = figureOf({results}, {.kind = results.plan.usualChart()});
        QCOMPARE(figure.ticks.size(), 3U);
        QCOMPARE(figure.ticks[2].label, "cuda, GPU decoding");
        QCOMPARE(q(figure.totals[2].label), "476 frames/s");
        QCOMPARE(figure.series.at(0).name, "decode");
        QCOMPARE(figure.series[0].data[1].y.value, 9.7);
        VERIFY_CONTAINS(q(figure.caption), "Too long to draw: serial.");
        VERIFY_CONTAINS(q(figure.caption), "With GPU decoding the pixels differ");
        const QString paper = q(toMarkdown({results}, Detail::Brief, ""));
        VERIFY_CONTAINS(paper, "| 5.00 | 95.2 | 100 | 476 | 1.05 |");
        VERIFY_CONTAINS(paper, "With GPU decoding the pixels differ");
        VERIFY_CONTAINS(q(toText(tableOf(results, Detail::Brief))), "199 answers change");
    }

    void aFileKeepsAllOfIt() {
        Results results = decodingBound();
        results.frameRate = 25;
        saveResults(results, path("job.json"));
        const Results loaded = loadResults(path("job.json"), test::catalog());
        QCOMPARE(toMarkdown({loaded}, Detail::Full, ""), toMarkdown({results}, Detail::Full, ""));
        QCOMPARE(loaded.plan, results.plan);

        Json json = readJsonFile(path("job.json"));
        Json& job = json["points"][2]["whole_job"];
        QCOMPARE(job["frames"].get<int>(), 200);
        QCOMPARE(job["frames_per_second"].get<double>(), 100.0);
        QCOMPARE(job["start_up_ms"].get<double>(), 610.0);
        QCOMPARE(dumpJson(job["stages_ms"]),
                 R"({"read":0.0,"decode":9.7,"upload":0.1,"compute":0.1,"download":0.1,"write":0.0})");
        job["stages_ms"]["decode"] = -1;
        writeFileAtomically(path("job.json"), dumpJson(json));
        VERIFY_CONTAINS(thrownBy<InputError>([&] { loadResults(path("job.json"), test::catalog()); }),
                        "point 3: \"decode\"");
    }
};

QTEST_GUILESS_MAIN(BenchJobsTest)
#include "bench_jobs_test.moc"
