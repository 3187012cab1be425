// `bench`, `chart`, `pool` and `compare`, on the real program and without a display.

#include "tests/support/program.h"
#include "tests/support/support.h"

#include <QDir>
#include <QImage>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>

using namespace framerace;

class BenchCliTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;
    QString m_out;
    QString m_err;

    void start(QProcess& process, const QString& arguments) const {
        process.setWorkingDirectory(m_folder.path());
        process.start(FRAMERACE_PROGRAM, QProcess::splitCommand(arguments));
    }

    int framerace(const QString& arguments) {
        QProcess process;
        start(process, arguments);
        const int status = test::statusOf(process);
        m_out = process.readAllStandardOutput();
        m_err = process.readAllStandardError();
        return status;
    }

    QByteArray read(const QString& name) const { return test::bytesOfFile(m_folder.filePath(name)); }

    QJsonValue json(const QString& name) const { return QJsonDocument::fromJson(read(name)).object(); }

    /// Copies sweep.json with steady samples of this length.
    void writeWithTimes(const QString& name, double milliseconds) const {
        QJsonObject results = json("sweep.json").toObject();
        QJsonArray points;
        for (const auto& entry : results["points"].toArray()) {
            QJsonObject point = entry.toObject();
            if (point.contains("end_to_end_ms"))
                point["end_to_end_ms"] =
                    QJsonObject{{"samples", QJsonArray{milliseconds, milliseconds, milliseconds}}};
            points.append(point);
        }
        results["points"] = points;
        results.remove("busy");
        results.remove("warnings");
        QFile file(m_folder.filePath(name));
        QVERIFY(file.open(QIODevice::WriteOnly) && file.write(QJsonDocument(results).toJson()) > 0);
    }

private Q_SLOTS:
    void initTestCase() {
        for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
            qunsetenv(name);
        QVERIFY(QFile::copy(test::installedFile("samples/camera.png").c_str(), m_folder.filePath("a b.png")));
        QCOMPARE(framerace("bench canny --sweep filter-size=3,9 --chart sweep.png \"a b.png\" --size 96x64 "
                           "--quick -o sweep.json --chart sweep.csv"),
                 0);
        VERIFY_CONTAINS(m_out, "Quick mode");
        VERIFY_CONTAINS(m_err, "2 of 2: filter size 9");
    }

    void benchWritesTheContractsFields() {
        const QJsonValue results = json("sweep.json");
        QCOMPARE(results["format"].toInt(), 3);
        QVERIFY(results["machine"]["threads"].toInt() > 0);
        QCOMPARE(results["job"]["input"].toString(), "a b.png");
        QCOMPARE(results["points"].toArray().size(), 8);
        for (const QJsonValue point : results["points"].toArray()) {
            QVERIFY(point["axes"]["filter-size"] == 3 || point["axes"]["filter-size"] == 9);
            if (point["backend"] == "cuda" && !cuda::available()) {
                VERIFY_CONTAINS(point["skipped"].toString(), cuda::platform().whyOff.c_str());
                continue;
            }
            QVERIFY(point["agrees"].toBool() && point["threads"].toInt() > 0);
            for (const char* key : {"end_to_end_ms", "compute_ms"})
                QVERIFY(point[key]["median"].toDouble() > 0 && !point[key]["samples"].toArray().isEmpty());
        }
        QCOMPARE(QImage(m_folder.filePath("sweep.png")).size(), QSize(1800, 1200));
    }

    void aSkippedPointNamesTheFlag() {
        QCOMPARE(
            framerace(
                "bench knn sample:digits --sweep references=100,99999 --backends cpu --quick -o rows.json"),
            0);
        VERIFY_CONTAINS(json("rows.json")["points"][1]["skipped"].toString(), "--references asks for");
    }

    void aWholeJobIsRacedSavedAndRepeated() {
        QVERIFY(QDir(m_folder.path()).mkdir("photos"));
        for (const char* name : {"photos/1.png", "photos/2.png", "photos/3.png"})
            QVERIFY(QImage(m_folder.filePath("a b.png")).scaled(64, 48).save(m_folder.filePath(name)));
        QCOMPARE(framerace("bench canny photos --whole-job --frames 2 --samples 1 --backends cpu,opencv "
                           "-o job.json --chart job.csv --chart job.html"),
                 0);
        VERIFY_CONTAINS(m_out, "Frames/s");
        VERIFY_CONTAINS(read("job.csv"), "decode,opencv,");
        VERIFY_CONTAINS(read("job.html"), "Canny edges as a whole job");
        QCOMPARE(json("job.json")["points"][0]["whole_job"]["frames"].toInt(), 2);
        QCOMPARE(framerace(json("job.json")["command"].toString().section(' ', 1) + " -o job2.json"), 0);
        QCOMPARE(json("job2.json")["bench"], json("job.json")["bench"]);
    }

    void theRecordedCommandRepeatsTheRun() {
        const QString command = json("sweep.json")["command"].toString();
        QCOMPARE(framerace(command.section(' ', 1).replace('\'', '"') + " -o again.json"), 0);
        QCOMPARE(json("again.json")["job"], json("sweep.json")["job"]);
        QCOMPARE(json("again.json")["bench"], json("sweep.json")["bench"]);
    }

    void aResultKeepsItsKindOfChartAndItsBaseline() {
        const QString sweep = "bench knn random --references 50 --queries 5 --sweep path=auto,batch --quick "
                              "--backends serial,cpu -o kept.json";
        QCOMPARE(framerace(sweep + " --kind time --baseline serial --chart asked.csv"), 0);
        QCOMPARE(json("kept.json")["bench"]["baseline"].toString(), "serial");
        QCOMPARE(framerace("chart kept.json -o again.csv -o again.md"), 0);
        QCOMPARE(read("again.csv"), read("asked.csv"));
        QVERIFY(read("again.md").startsWith("### Nearest neighbours by GPU path"));
        QCOMPARE(framerace(sweep + " --resume --chart resumed.csv"), 0);
        QCOMPARE(read("resumed.csv"), read("asked.csv"));
    }

    void aReportGivesTheMethodUnderItsFirstChartOnly() {
        QCOMPARE(framerace("chart sweep.json -o once.html"), 0);
        QVERIFY(read("once.html").count("<svg") >= 4);
        QCOMPARE(read("once.html").count(">Measured "), 1);
    }

    void aSweepThatMeasuredNothingDescribesNoMethod() {
        QCOMPARE(framerace("bench canny --backends opencv --gradient wide --quick"), 3);
        QVERIFY2(m_out.startsWith("Nothing could be measured"), qPrintable(m_out));
    }

    void chartWritesEveryFormat() {
        QCOMPARE(
            framerace("chart sweep.json -o c.png -o c.svg -o c.pdf -o c.csv -o c.html -o c.md -o c.tex -o "
                      "c.json --chart-size 1050x700 --dpi 300 --bare"),
            0);
        QCOMPARE(m_err, "");
        const QImage picture(m_folder.filePath("c.png"));
        QCOMPARE(picture.size(), QSize(1050, 700));
        QCOMPARE(qRound(picture.dotsPerMeterX() * 0.0254), 300);
        QVERIFY(read("c.svg").contains("Filter size</text>") && !read("c.svg").contains("<image"));
        QVERIFY(read("c.pdf").contains("/MediaBox [0 0 252") && !read("c.pdf").contains("/Subtype /Image"));
        QCOMPARE(read("c.csv"), read("sweep.csv"));
        QVERIFY(read("c.html").count("<svg") >= 4 && read("c.html").contains("framerace bench canny"));
        QVERIFY(read("c.md").contains("| Filter size | serial (ms) | cpu (ms) |") &&
                read("c.tex").contains("\\toprule"));
        QVERIFY(!json("c.json")["benchmarks"].toArray().isEmpty());
    }

    void aFigureIsEditedSavedAndDrawnFromANewerRun() {
        QCOMPARE(framerace("chart sweep.json --font-size 9 --width page --title Mine --panel 2 --kind time "
                           "--hide serial "
                           "--rename cpu=Ours --y-label Latency --y-range 0.001.. --save-figure figure.json"),
                 0);
        QCOMPARE(json("figure.json")["figure"]["font_size_pt"].toDouble(), 9);
        QCOMPARE(framerace("chart again.json --figure figure.json -o f.svg -o f.csv -o f.pdf"), 0);
        QCOMPARE(m_err, "");
        QVERIFY(read("f.svg").contains(">Ours<") && read("f.svg").contains(">Latency<") &&
                !read("f.svg").contains(">serial<"));
        VERIFY_CONTAINS(read("f.csv"), ",ms,(b) Time per frame\r\n");
        VERIFY_CONTAINS(read("f.pdf"), "/MediaBox [0 0 505");
        QCOMPARE(framerace("chart figure.json -o g.svg"), 0);
        VERIFY_CONTAINS(read("g.svg"), ">Ours<");
    }

    void runsArePooled() {
        QCOMPARE(framerace("pool sweep.json again.json -o pooled.json"), 0);
        VERIFY_CONTAINS(m_out, "from 2 pooled runs");
        QCOMPARE(json("pooled.json")["pooled_runs"].toInt(), 2);
    }

    void aCommandWorksForANameWithADash() {
        QVERIFY(QFile::copy(m_folder.filePath("a b.png"), m_folder.filePath("-dash.png")));
        QCOMPARE(framerace("bench canny --size 32x32 --samples 1 --title=-t -o dash.json -- -dash.png"), 0);
        QCOMPARE(framerace(json("dash.json")["command"].toString().section(' ', 1)), 0);
    }

    void compareExitsWithOneOnARegression() {
        writeWithTimes("fast.json", 1);
        writeWithTimes("slow.json", 2);
        QCOMPARE(framerace("compare fast.json fast.json"), 0);
        QCOMPARE(framerace("compare slow.json fast.json"), 0);
        VERIFY_CONTAINS(m_out, "-50.0 %");
        QCOMPARE(framerace("compare fast.json slow.json"), 1);
        VERIFY_CONTAINS(m_out, "SLOWER");
        QCOMPARE(framerace("compare fast.json slow.json --threshold 150"), 0);
        QCOMPARE(framerace("chart fast.json slow.json --kind time -o both.csv"), 0);
        QVERIFY(read("both.csv").contains("fast: cpu,") && read("both.csv").contains("slow: cpu,"));
    }

    void badUsageChangesNoFile() {
        const QByteArray before = read("sweep.json");
        const QList<std::pair<QString, QString>> cases{
            {"bench canny missing.png -o sweep.json", "missing.png"},
            {"bench cascade --cascade missing.xml", "missing.xml"},
            {"bench canny --sweep filter-size=3,4", "filter-size"},
            {"bench canny --backends cpu,abacus", "abacus"},
            {"bench canny --chart x.bmp", "x.bmp"},
            {"bench canny --chart nowhere/x.png", "nowhere"},
            {"bench canny \"a b.png\" --chart \"a b.png\"", "a b.png"},
            {"bench canny -o new.json --chart ./new.json", "new.json"},
            {"bench canny --chart sweep.json", "result file"},
            {"bench canny --time-cap -1", "time cap"},
            {"bench canny --resume", "-o FILE"},
            {"bench canny --resume -o sweep.json", "another benchmark"},
            {"chart sweep.json -o sweep.json", "sweep.json"},
            {"chart sweep.json -o x.png --kind pie", "speedup"},
            {"chart sweep.json -o x.png --kind heatmap", "two axes"},
            {"chart sweep.json -o x.png --chart-size 5x5", "200x150"},
            {"chart sweep.json -o x.png --hide abacus", "which has:"},
            {"chart sweep.json -o x.png --y-range 5..1", "must rise"},
            {"chart sweep.json -o x.png --width column --font-size 40", "no room"},
            {"chart sweep.json -o x.png --runs 2", "run 2"},
            {"chart sweep.json -o x.png --figure again.json", "holds no figure"},
            {"chart again.json --save-figure sweep.json", "other results"},
            {"pool sweep.json sweep.json", "in the pool already"},
            {"pool sweep.json again.json -o sweep.json", "sweep.json"},
            {"chart sweep.csv -o x.png", "sweep.csv"},
            {"compare sweep.json missing.json", "missing.json"}};
        for (const auto& [arguments, message] : cases) {
            QVERIFY2(framerace(arguments) == 2, qPrintable(arguments));
            VERIFY_CONTAINS(m_err, message);
        }
        QCOMPARE(read("sweep.json"), before);
        QVERIFY(read("x.png").isEmpty());
    }

    void aBackEndThatWasAskedForMustRun() {
        QCOMPARE(framerace("bench canny --size 32x32 --quick --gpus 63 -o absent.json"), 3);
        QVERIFY(json("absent.json")["points"][3]["skipped"].isString());
        QCOMPARE(framerace("bench canny --size 32x32 --quick --gradient wide --backends cpu,opencv"), 3);
    }

    void flagsChangeAPreset() {
        QCOMPARE(
            framerace("bench faces-first-call sample:camera --sweep size=64x64 --samples 2 --quick --backend "
                      "cpu -o preset.json --chart alone.csv"),
            0);
        const QJsonValue point = json("preset.json")["points"][0];
        QCOMPARE(point["prepare_ms"]["samples"].toArray().size(), 2);
        QCOMPARE(json("preset.json")["bench"]["statistic"].toString(), "mean");
        QVERIFY(read("alone.csv").contains(",ms\r\n"));
    }

    void aKilledSweepResumes() {
        const QString sweep =
            "bench canny --size 32x32 --sweep low=1..30 --backends cpu --quick --samples 30 -o long.json";
        QProcess process;
        start(process, sweep);
        QTRY_VERIFY_WITH_TIMEOUT(!read("long.json").isEmpty(), 60'000);
        process.kill();
        process.waitForFinished();
        const QJsonArray kept = json("long.json")["points"].toArray();
        QVERIFY(!kept.isEmpty());

        QCOMPARE(framerace(sweep + " --resume"), 0);
        const QJsonArray all = json("long.json")["points"].toArray();
        QCOMPARE(all.size(), 30);
        QCOMPARE(all[kept.size() - 1]["end_to_end_ms"]["samples"][0],
                 kept.last()["end_to_end_ms"]["samples"][0]);
        QCOMPARE(all[0]["end_to_end_ms"]["samples"].toArray().size(), 30);
        QVERIFY(json("long.json")["complete"].toBool());
    }
};

QTEST_GUILESS_MAIN(BenchCliTest)
#include "bench_cli_test.moc"
