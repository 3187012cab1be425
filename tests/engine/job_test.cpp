#include "engine/model/preset.h"
#include "engine/run/runner.h"
#include "engine/support/files.h"
#include "engine/support/json.h"
#include "engine/support/text.h"
#include "kernels/core/portable.h"
#include "tests/support/catalog.h"
#include "tests/support/support.h"

#include <QDir>
#include <QTemporaryDir>

using namespace framerace;
using test::thrownBy;

namespace {

Job elaborateJob() {
    Job job = test::jobOf("canny");
    job.params.set("filter-size", 35);
    job.params.set("sigma", 0.1);
    job.input = "it's a photo.png";
    job.framing = {.mirror = true, .size = Size{640, 480}, .fit = Fit::Tile, .region = Box{1, 2, 30, 40}};
    job.backend = "cuda";
    job.resources = {3, {0, 0}};
    job.reading = {true, SampleRange{-1.5, 4095}, Decoder::Cpu};
    return job;
}

Image row(std::vector<std::uint8_t> values, int channels = 1) {
    return Image::copyOf(
        {values.data(), static_cast<int>(values.size()) / channels, 1, channels, values.size()});
}

} // namespace

class JobTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;

    std::string path(const QString& name) const { return m_folder.filePath(name).toStdString(); }

private Q_SLOTS:
    void parametersAreParsedStrictly() {
        const std::string id = "canny";
        const Algorithm& canny = test::algorithmOf(id);
        QCOMPARE(canny.param("sigma").parse("+1.5"), ParamValue(1.5));
        for (const char* text : {"4", "257", "-1", "3.0", "3 ", "", "99999999999"})
            VERIFY_CONTAINS(thrownBy<InputError>([&] { canny.param("filter-size").parse(text); }),
                            "filter-size must be an odd whole number from 1 to 255");
        for (const char* text : {"nan", "inf", "1,5"})
            VERIFY_CONTAINS(thrownBy<InputError>([&] { canny.param("sigma").parse(text); }),
                            "sigma must be a number");
        QCOMPARE(parseSize("640×480", "size"), (Size{640, 480}));
        VERIFY_CONTAINS(thrownBy<InputError>([] { parseGpuSet("0,,1"); }), "device numbers");
    }

    void aCatalogGrowsAndAJobKeepsItsAlgorithm() {
        Catalog catalog;
        Algorithm own = test::algorithmOf("equalize");
        own.id = "own";
        const Job job = defaultJob(catalog.add(own));
        QCOMPARE(jobFromJson(toJson(job), catalog), job);
        VERIFY_CONTAINS(thrownBy<InputError>([&] { jobFromJson(toJson(job), test::catalog()); }),
                        "there is no algorithm 'own'");

        own.title = "Changed";
        catalog.add(own);
        QCOMPARE(catalog.ids(), std::vector<std::string>{"own"});
        QCOMPARE(catalog.get("own")->title, "Changed");
        QCOMPARE(job.algorithm->title, "Histogram equalisation");
    }

    void autoChoosesByTheKindOfBackEndAndNotItsName() {
        Job job =
            defaultJob(std::make_shared<Algorithm>(Algorithm{.backends = {{"plain", BackendKind::Reference},
                                                                          {"threads", BackendKind::Cpu},
                                                                          {"tiled", BackendKind::Gpu}}}));
        QCOMPARE(backendOf(job, false).id, "threads");
        QCOMPARE(backendOf(job, true).id, "tiled");
        job.backend = "plain";
        QCOMPARE(backendOf(job, true).id, "plain");
    }

    void aJobBecomesACommandLine() {
        QCOMPARE(toCommandLine(test::jobOf("canny")), "framerace run canny sample:astronaut");
        QCOMPARE(toCommandLine(elaborateJob()),
                 "framerace run canny 'it'\\''s a photo.png' --filter-size 35 --sigma 0.1 --recursive "
                 "--range=-1.5..4095 --decode cpu --mirror --size 640x480 "
                 "--fit tile --region 1,2,30,40 --backend cuda --gpus 0,0 --threads 3");
    }

    void aPresetKeepsEverything() {
        const Preset saved{.name = "Größe", .job = elaborateJob(), .view = {{"opacity", 0.5}}};
        savePreset(saved, path("a.json"));
        const Preset loaded = loadPreset(path("a.json"), test::catalog());
        QCOMPARE(loaded.job, saved.job);
        QCOMPARE(loaded.name, saved.name);
        QVERIFY(loaded.view == saved.view && loaded.bench.is_null());
    }

    void aPresetFindsFilesBesideIt() {
        writeFileAtomically(path("near.png"), "");
        writeFileAtomically(
            path("b.json"),
            "\xEF\xBB\xBF{\"format\": 1,\r\n\"job\": {\"algorithm\": \"canny\", \"input\": \"near.png\"}}");
        QCOMPARE(loadPreset(path("b.json"), test::catalog()).job.input, path("near.png"));
    }

    void aPresetMayBeWrittenByHandOrByAScript() {
        writeFileAtomically(path("c.json"), R"({"format": 1.0, // Why.
            "job": {"algorithm": "knn", "params": {"k": 3.0, "references": 1e3, "train": null}}})");
        const Params params = loadPreset(path("c.json"), test::catalog()).job.params;
        QCOMPARE(params.integer("k"), 3);
        QCOMPARE(params.integer("references"), 1000);
        QCOMPARE(params.text("train"), "");
    }

    void aBadPresetIsRefusedByName_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("cause");
        const QString job = R"({"format": 1, "job": {"algorithm": "canny", %1}})";
        QTest::newRow("syntax") << "{\n\"format\": 1,,"
                                << "line 2";
        QTest::newRow("nesting") << QString(100000, '[') << "nested";
        QTest::newRow("other file") << "[1]"
                                    << "not a Framerace file";
        QTest::newRow("newer") << R"({"format": 2})"
                               << "newer Framerace";
        QTest::newRow("key") << job.arg(R"("thread": 2)") << "unknown key 'thread'";
        QTest::newRow("parameter") << job.arg(R"("params": {"size": 3})") << "no parameter 'size'";
        QTest::newRow("value") << job.arg(R"("params": {"filter-size": 4})") << "odd whole number";
        QTest::newRow("fraction") << job.arg(R"("threads": 2.5)") << "'threads' cannot be 2.5";
        QTest::newRow("wrapping") << job.arg(R"("gpus": [18446744073709551615])") << "'gpus' cannot be";
        QTest::newRow("null") << job.arg(R"("params": {"low": null})") << "'low' cannot be null";
        QTest::newRow("twice") << job.arg(R"("params": {"low": 1, "low": 2})") << "\"low\" comes twice";
        QTest::newRow("huge") << job.arg(R"("size": "100000x100000")") << "size must be";
    }

    void aBadPresetIsRefusedByName() {
        QFETCH(QString, text);
        QFETCH(QString, cause);
        writeFileAtomically(path("bad.json"), text.toStdString());
        const QString message = thrownBy<InputError>([&] { loadPreset(path("bad.json"), test::catalog()); });
        VERIFY_CONTAINS(message, "bad.json: ");
        VERIFY_CONTAINS(message, cause);
    }

    void framingMirrorsThenTilesThenCuts() {
        Job job = test::jobOf("canny");
        job.framing = {.mirror = true, .size = Size{7, 2}, .fit = Fit::Tile, .region = Box{2, 1, 100, 100}};
        const Frame frame{.content = row({1, 2, 3})};
        const Input input = makeInput(frame, job);
        QCOMPARE(input.region, (Box{2, 1, 5, 1}));
        QCOMPARE(std::vector(input.view().data, input.view().data + 5),
                 (std::vector<std::uint8_t>{1, 3, 2, 1, 3}));
        job.framing.region = Box{7, 0, 1, 1};
        VERIFY_CONTAINS(thrownBy<InputError>([&] { makeInput(frame, job); }), "outside the picture");
    }

    void onlyStillsAreConvertedAhead() {
        const Job job = test::jobOf("canny");
        const Frame frame{.content = row({10, 100, 200}, 3)};
        QCOMPARE(makeInput(frame, job).pixels.data()[0], grayOf(10, 100, 200));
        QCOMPARE(makeInput(frame, job).frame.picture().channels(), 3);
        QCOMPARE(makeStreamInput(frame, job).pixels.data(), frame.picture().data());
    }

    void thereIsNoSilentFallback() {
        Job job = test::jobOf("canny");
        QCOMPARE(chooseBackend(job).id, cuda::available() ? "cuda" : "cpu");
        job.resources.gpus = {99};
        VERIFY_CONTAINS(thrownBy<UnavailableError>([&] { chooseBackend(job); }),
                        cuda::available() ? "there is no GPU 99" : "CUDA is off");
    }

    void comparisonsFindEveryDifference() {
        const Mask a{row({0, 255, 255, 0, 0, 0, 0, 255, 255, 0, 255})};
        const Mask b{row({0, 255, 0, 0, 0, 0, 0, 255, 255, 255, 255})};
        QCOMPARE(a.count(), 5);
        QCOMPARE(compareOutputs(a, b).detail, "2 pixels differ, the first at (2, 0)");
        const Detection one{{1, 2, 3, 4}, 5, 0.5};
        const Detection two{{1, 2, 3, 4}, 6, 0.5};
        QVERIFY(compareOutputs(Detections{{one, two}}, Detections{{two, one}}).identical());
        QCOMPARE(compareOutputs(Detections{{one, one}}, Detections{{one}}).differences, 1);
        QCOMPARE(compareOutputs(Detections{{one}}, Detections{{two}}).differences, 2);
    }

    void anUnfinishedFileLeavesTheOldOne() {
        writeFileAtomically(path("kept.txt"), "old");
        PendingFile(path("kept.txt")).append("new");
        QCOMPARE(readFile(path("kept.txt")), "old");
        QVERIFY(QDir(m_folder.path()).entryList({".framerace*"}, QDir::Files | QDir::Hidden).isEmpty());
        VERIFY_CONTAINS(thrownBy<InputError>([] { writeFileAtomically("/dev/full", "x"); }), "No space left");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { checkOutputPath(path("absent/x.png")); }), "No such file");
    }

    void twoWritersOfOneFileDoNotMix() {
        PendingFile first(path("both.txt"));
        PendingFile second(path("both.txt"));
        first.append("first");
        second.append("2nd");
        first.commit();
        QCOMPARE(readFile(path("both.txt")), "first");
        second.commit();
        QCOMPARE(readFile(path("both.txt")), "2nd");
    }

    void csvTextIsNeverAFormula() {
        QCOMPARE(csvText("plain.png"), "plain.png");
        QCOMPARE(csvText("=1+1"), "'=1+1");
        QCOMPARE(csvText("a,\"b\""), "\"a,\"\"b\"\"\"");
    }
};

QTEST_GUILESS_MAIN(JobTest)
#include "job_test.moc"
