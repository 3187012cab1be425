// `framerace tune` on the real program.

#include "engine/support/json.h"
#include "tests/support/program.h"
#include "tests/tune/searches.h"

#include <QProcess>

#include <csignal>

using namespace framerace;

class TuneCliTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;
    QProcess m_process;
    QString m_out;
    QString m_err;

    void start(const QString& line) {
        m_process.setWorkingDirectory(m_folder.path());
        m_process.start(FRAMERACE_PROGRAM, QProcess::splitCommand(line));
    }

    int finish() {
        const int status = test::statusOf(m_process);
        m_out = m_process.readAllStandardOutput();
        m_err = m_process.readAllStandardError();
        return status;
    }

    int run(const QString& line) {
        start(line);
        return finish();
    }

    std::vector<Json> lines() const {
        std::vector<Json> parsed;
        for (const QString& line : m_out.split('\n', Qt::SkipEmptyParts))
            parsed.push_back(parseJson(line.toStdString()));
        return parsed;
    }

    QString read(const QString& name) const {
        return QString::fromStdString(readFile(m_folder.filePath(name).toStdString()));
    }

private Q_SLOTS:
    void initTestCase() {
        test::writeFaces(m_folder.filePath("faces"));
        std::string rows = "x,y,label\n";
        for (int row = 0; row < 60; ++row)
            rows += fmt::format("{},{},{}\n", row % 3 + row * 7 % 13 / 9.0, row * 5 % 11,
                                std::array{"<b>a&b", "=1+1", "50%_c"}[row % 3]);
        writeFileAtomically(m_folder.filePath("rows.csv").toStdString(), rows);
    }

    void printsALineForEachSettingOfADetector() {
        QCOMPARE(run("tune cascade faces --truth faces/faces.txt --overlap 0.5 --sweep min-neighbors=500,4 "
                     "--sweep scale-factor=1.2 --json -o faces.json"),
                 0);
        const std::vector<Json> points = lines();
        QCOMPARE(points.size(), 2U);
        QVERIFY(points[0]["axes"] == Json({{"min-neighbors", 500}, {"scale-factor", 1.2}}));
        QVERIFY(points[0]["best"] == false && points[0]["misses"] == 4 && points[0]["recall"] == 0);
        QVERIFY(points[1]["best"] == true && points[1]["hits"] == 4 && points[1]["false_alarms"] == 0);
        QVERIFY(points[1]["precision"] == 1 && points[1]["time_ms"] > 0);
        VERIFY_CONTAINS(m_err, "optimistic");

        QCOMPARE(run("tune faces.json --min-fps 1e9"), 0);
        VERIFY_CONTAINS(m_out, "No setting stays within");
        QCOMPARE(run("tune faces.json --scale-factor 2"), 2);
    }

    void fitsADetectorsTableOnAPage() {
        QCOMPARE(run("tune cascade faces --truth faces/faces.txt --sweep scale-factor=1.2 --sweep "
                     "min-neighbors=4,500 --sweep max-side=0 --chart faces.tex"),
                 0);
        QCOMPARE(read("faces.tex").count("\\caption"), 1);
        VERIFY_CONTAINS(read("faces.tex"),
                        "Settings. The best setting is scale-factor 1.2, min-neighbors 4, max-side full");
        VERIFY_CONTAINS(read("faces.tex"), "optimistic");
        VERIFY_CONTAINS(read("faces.tex"), "Longest side & Precision & Recall & F1 & Time (ms) & Note");
    }

    void writesBesideItsInputsButNotOverThem() {
        const QString search = "tune cascade faces --truth faces --sweep scale-factor=1.5 ";
        QCOMPARE(run(search + "-o faces/search.json --chart faces/table.csv"), 0);
        QCOMPARE(run(search + "-o faces/search.json --chart faces/table.csv --resume"), 0);
        for (const char* output : {"--save-best faces/face1.bmp", "-o ./faces/faces.txt"}) {
            QCOMPARE(run(search + output), 2);
            VERIFY_CONTAINS(m_err, "is also an input");
        }
    }

    void scoresASingleSettingAndSendsItsFileToTune() {
        QCOMPARE(run("tune knn rows.csv --k 3 -o single.json"), 0);
        VERIFY_CONTAINS(m_out, "Nothing is swept. The given setting has accuracy");
        QCOMPARE(run("chart single.json -o single.png"), 2);
        VERIFY_CONTAINS(m_err, "framerace tune FILE --chart");
    }

    void refusesAnUnknownFontBeforeTheSearch() {
        QCOMPARE(run("tune knn rows.csv --font Nope --chart font.png -o font.json"), 2);
        VERIFY_CONTAINS(m_err, "Nope");
        QVERIFY(!QFile::exists(m_folder.filePath("font.json")));
    }

    void trainsTheBestWithItsWeights() {
        QCOMPARE(run("tune svm rows.csv --folds 3 --scale standard --weight 50%_c=100 --weight <b>a&b=2 "
                     "--sweep gamma=1e-9,1 --json --save-best best.model"),
                 0);
        const std::vector<Json> points = lines();
        QVERIFY(points.at(0)["classes"][0]["label"] == "50%_c" && points[0]["classes"][0]["recall"] == 1);
        QVERIFY(points[0]["correct"] == 20 && points.at(1)["accuracy"] > 0.5 && points[1]["best"] == true);
        QCOMPARE(
            run("train svm rows.csv --scale standard --weight 50%_c=100,<b>a&b=2 --gamma 1 -o own.model"), 0);
        QCOMPARE(read("best.model"), read("own.model"));
    }

    void writesChartsTablesAndReports() {
        QCOMPARE(run("tune svm rows.csv --scale standard --sweep cost=1,8 --sweep gamma=0.5,2 -o grid.json "
                     "--chart "
                     "a.png --chart a.pdf --chart a.csv --chart a.md --chart a.tex --chart a.html"),
                 0);
        VERIFY_CONTAINS(m_out, "The best setting is cost");
        QVERIFY(QImage(m_folder.filePath("a.png")).width() > 1000);
        QVERIFY(read("a.pdf").startsWith("%PDF"));
        QCOMPARE(read("a.csv").count('\n'), 5);
        VERIFY_CONTAINS(read("a.md"), "&lt;b\\>a&amp;b");
        VERIFY_CONTAINS(read("a.tex"), "50\\%\\_c");
        VERIFY_CONTAINS(read("a.html"), "<td>&lt;b&gt;a&amp;b</td>");
        QCOMPARE(read("a.html").count("<svg"), 4);
        QCOMPARE(run("tune grid.json --kind classes --chart b.svg"), 0);
        VERIFY_CONTAINS(read("b.svg"), "Recall");
    }

    void goesOnAfterAnInterruption() {
        const QString search =
            "tune svm sample:digits --scale 0..1 --backend cpu --threads 1 --references 600 "
            "--sweep cost=1..128:x2 --sweep gamma=0.01..1:x2 --json";
        start(search + " -o part.json");
        QTRY_VERIFY_WITH_TIMEOUT(QFile::exists(m_folder.filePath("part.json")), 60'000);
        ::kill(static_cast<pid_t>(m_process.processId()), SIGINT);
        const int status = finish();
        QVERIFY(status == 0 || (status == 130 && m_err.contains("add --resume to go on")));
        const Json first = parseJson(read("part.json").toStdString())["points"][0];
        QCOMPARE(run(search + " -o part.json --resume"), 0);
        QCOMPARE(lines().size(), 56U);
        QVERIFY(lines()[0]["time_ms"] == first["time_ms"]);
        QCOMPARE(run(search + " -o part.json --resume --seed 2"), 2);
        VERIFY_CONTAINS(m_err, "holds another search");
    }

    void refuses_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("message");
        const auto add = [](const char* line, const char* message) {
            QTest::newRow(line) << line << message;
        };
        add("canny faces", "can be tuned, not 'canny'");
        add("svm", "input is required");
        add("cascade faces", "--truth");
        add("cascade faces --truth faces/faces.txt --folds 3", "folds are for classifiers");
        add("cascade faces --truth faces/faces.txt --overlap 0", "overlap must be");
        add("cascade faces --truth faces/faces.txt -o faces/faces.txt", "faces.txt");
        add("cascade faces --truth faces/faces.txt --kind classes --chart x.png", "precision-recall");
        add("knn rows.csv --truth faces/faces.txt", "for detectors");
        add("knn rows.csv --folds 1", "folds must be from 2");
        add("knn rows.csv --hold-out nan", "held-out share must be");
        add("knn rows.csv --best-by f1", "it has accuracy, balanced-accuracy");
        add("knn rows.csv --resume", "needs the result file");
        add("knn rows.csv --chart x.doc", "x.doc");
        add("knn rows.csv --save-best x.json -o ./x.json", "two outputs");
        add("knn rows.csv --path nearest", "needs k = 1");
        add("knn faces/face0.bmp", "needs a data set");
        add("svm rows.csv --weight dog=2", "dog");
        add("svm rows.csv --model rows.csv", "--model does not go with a search");
    }
    void refuses() {
        QFETCH(QString, line);
        QFETCH(QString, message);
        QCOMPARE(run("tune " + line), 2);
        VERIFY_CONTAINS(m_err, message);
    }
};

QTEST_GUILESS_MAIN(TuneCliTest)
#include "tune_cli_test.moc"
