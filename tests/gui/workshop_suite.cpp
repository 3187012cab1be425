// The tools for making a user's own kernel faster: versions, resources, tuning and NVIDIA's programs.

#include "engine/custom/program_run.h"
#include "engine/custom/templates.h"
#include "engine/custom/workshop/host_tools.h"
#include "engine/custom/workshop/macro_search.h"
#include "engine/custom/workshop/slowness.h"
#include "engine/support/files.h"
#include "gui/workshop/version_chart.h"
#include "tests/gui/kernel_driver.h"
#include "tests/gui/suites.h"
#include "tests/worker/server.h"

#include <fmt/format.h>

#include <QComboBox>
#include <QElapsedTimer>
#include <QPlainTextEdit>
#include <QScopeGuard>
#include <QTableWidget>

namespace framerace::test {

class WorkshopSuite : public GuiSuite {
    Q_OBJECT

    static QString rowOf(const QTableWidget& table, const QString& file) {
        QStringList cells;
        for (const QTableWidgetItem* first : table.findItems(file, Qt::MatchExactly))
            for (int column = 0; column < table.columnCount(); ++column)
                cells += table.item(first->row(), column)->text().trimmed();
        return cells.join('|');
    }

    static void chooseRow(KernelDriver& app, const QString& file) {
        auto& table = app.find<QTableWidget>("resources");
        EVENTUALLY(!table.findItems(file, Qt::MatchExactly).isEmpty());
        table.setCurrentItem(table.findItems(file, Qt::MatchExactly).first());
    }

private Q_SLOTS:
    void versionsAreTimedComparedAndBroughtBack() {
        const QString folder = writeKernelFolder(*m_box);
        const custom::Sources first = custom::readSources(folder.toStdString());
        {
            KernelDriver app;
            QVERIFY(app.openKernel(folder));
            QVERIFY(app.timed(1, "fast"));
            m_box->write("my kernel/fast.cpp", kernelGiving("~in[i] + add + 5"));
            QVERIFY(app.shows(2));
            QVERIFY(app.timed(2, "fast"));
            QVERIFY(!app.workshop().history().find(2)->timesAt(app.workshop().setting()).at("fast").right);
            m_box->write("my kernel/extra.h", "#pragma once\n");
            QVERIFY(app.shows(3));
            app.window.close();
        }
        KernelDriver app;
        app.window.resume();
        QVERIFY(app.shows(3));
        app.trigger("showVersions");
        const auto& chart = static_cast<ui::VersionChart&>(app.find<QWidget>("versionChart"));
        EVENTUALLY(chart.pointCount() == 1);
        app.choose("versions", "1");
        EVENTUALLY_CONTAINS(app.find<QPlainTextEdit>("changes").toPlainText(),
                            "+        call.output<std::uint8_t>()[i] = ~in[i] + add + 5;");
        app.button("compareVersion").click();
        QVERIFY(app.settle());
        QCOMPARE(app.viewer().shown()->otherName, "fast in version 1");
        QCOMPARE(app.scene().agreement.differences, 512 * 512);

        app.window.model().setParam("add", 2); // Times at other parameters are not shown beside each other.
        EVENTUALLY(chart.pointCount() == 0 && app.button("timeVersions").isVisible());
        app.button("timeVersions").click();
        EVENTUALLY(chart.pointCount() == 1 && !app.workshop().measuring());

        app.button("bringBack").click();
        QVERIFY(app.shows(4));
        QCOMPARE(custom::readSources(folder.toStdString()), first);
        QCOMPARE(app.offset(), 2);
        QVERIFY(app.workshop().history().find(3)->sources->contains("extra.h"));
    }

    void aDamagedHistoryIsAnEmptyOne() {
        custom::History history;
        for (int save = 1; save <= 120; ++save)
            QCOMPARE(history.add({{"a.cu", "\xFF" + std::to_string(save)}}), save);
        const std::string path = m_box->path("deep/history.cbor").toStdString();
        history.save(path);
        QCOMPARE(custom::History::load(path).numberOf({{"a.cu", "\xFF"
                                                                "21"}}),
                 21);
        QCOMPARE(custom::History::load(path).versions().size(), custom::History::mostVersions);
        writeFileAtomically(path, readFile(path, 300));
        QVERIFY(custom::History::load(path).versions().empty());
    }

    void tuningNamesEachGapAndAdoptsTheBest() {
        const QString folder = writeTunableFolder(*m_box);
        KernelDriver app;
        QVERIFY(app.openKernel(folder));
        app.trigger("showTuning");
        VERIFY_CONTAINS(app.text("tuningStatus"), "5 combinations");
        app.button("startTuning").click();
        QVERIFY(app.window.live().suspended());
        app.button("startTuning").click();
        QVERIFY(!app.window.live().suspended());
        app.button("startTuning").click();
        EVENTUALLY_CONTAINS(app.text("tuningStatus"), "STEP 2 is the fastest");
        auto& map = app.find<QTableWidget>("heatMap");
        QVERIFY(map.item(0, 1)->text().startsWith("★"));
        for (const auto& [column, reason] :
             {std::pair(2, "three is out"), {3, "wrong answer"}, {4, "fast.cpp"}}) {
            map.setCurrentCell(0, column);
            VERIFY_CONTAINS(app.text("tuningStatus"), reason);
            QVERIFY(!app.button("adoptTuning").isEnabled());
        }
        map.setCurrentCell(0, 1);
        app.button("adoptTuning").click();
        QVERIFY(app.shows(2));
        QCOMPARE(app.job().params.choice("STEP"), "2");
        VERIFY_CONTAINS(QString::fromStdString(readFile(folder.toStdString() + "/algorithm.json")),
                        R"("STEP": [2, 1, 5,  3, 4], "UNUSED": [1, 2])");
        QCOMPARE(app.button("adoptTuning").text(), "In use");
    }

    void adoptingKeepsTheRestOfTheManifest() {
        const auto manifest = [](const std::string& list) {
            return "{\"format\": 1, \"title\": \"é\", \"input\": \"gray\", \"output\": \"mask\",\r\n "
                   "\"tuning\": {\"T\" : [" +
                   list + "]}}";
        };
        QCOMPARE(custom::withDefaults(manifest(R"("int", "long","float")"), {{"T", "float"}}),
                 manifest(R"("float", "int","long")"));
        VERIFY_CONTAINS(thrownBy<InputError>([&] {
                            custom::withDefaults(manifest("1, 2"), {{"T", "3"}});
                        }),
                        "cannot be rewritten");
    }

    void showsWhatEachKernelNeeds() {
        KernelDriver app;
        QVERIFY(app.openKernel(writeGpuFolder(*m_box)));
        if (app.workshop().builds().end() != std::ranges::find(app.workshop().builds(),
                                                               custom::BuildStatus::NoCompiler,
                                                               &custom::FileBuild::status))
            QSKIP("needs nvcc");
        app.trigger("showSlowness");
        const auto& table = app.find<QTableWidget>("resources");
        EVENTUALLY_CONTAINS(rowOf(table, "card.cu"), "|invert|");
        VERIFY_CONTAINS(rowOf(table, "card.cu"), QString("|%L1 B|none").arg(2048));
        EVENTUALLY_CONTAINS(rowOf(table, "fast.cpp"), " %|");
        QCOMPARE(custom::leastBytes(app.scene().result), 2U * 512 * 512);
        QCOMPARE(custom::bandwidthShare(2'000'000, 0.01, 400), 0.5);
        const std::string two =
            "__global__ void sum() {} __global__ void sumRows() { extern __shared__ int s[]; }";
        QVERIFY(custom::sizesSharedAtLaunch({"sumRows<2>"}, two) &&
                !custom::sizesSharedAtLaunch({"sum"}, two));
        const auto advice = custom::adviceOn({{.name = "k", .registers = 128, .spillLoadBytes = 8}},
                                             PhaseTimes{.upload = 2, .compute = 1, .download = 1}, 0.8);
        QCOMPARE(advice.size(), 4U);
        VERIFY_CONTAINS(QString::fromStdString(advice[1]), "at most 512 threads");
        VERIFY_CONTAINS(QString::fromStdString(advice[3]), "75 %");
    }

    void aProgramIsEndedWithItsChildren() {
        const custom::ProgramRun run =
            custom::runProgram({"sh", "-c", "echo begun; sleep 600 & wait"}, 0.5, {});
        QVERIFY(run.timedOut && !run.status);
        const custom::ProgramRun placed = custom::runProgram({"sh", "-c", "pwd; echo $WORD >&2; exit 3"}, {},
                                                             {}, {"/usr", {{"WORD", "é"}}});
        QVERIFY(placed.status == 3 && placed.output == "/usr\né\n");
        QVERIFY(custom::runProgram({"head", "-c", "3000000", "/dev/zero"}, {}, {})
                    .output.ends_with("left out.)\n"));
        VERIFY_CONTAINS(thrownBy<UnavailableError>([] { custom::runProgram({"/no/such/tool"}, {}, {}); }),
                        "cannot be started");
    }

    void aToolRunsTheContenderOnTheShownInput_data() {
        QTest::addColumn<bool>("onServer");
        QTest::newRow("here") << false;
        QTest::newRow("on a server") << true;
    }

    void aToolRunsTheContenderOnTheShownInput() {
        QFETCH(bool, onServer);
        writeSanitizerStandIn(*m_box);
        const QByteArray path = qgetenv("PATH");
        const auto restore = qScopeGuard([&] { qputenv("PATH", path); });
        qputenv("PATH", m_box->path("bin").toUtf8() + ':' + path);
        const QString folder = writeKernelFolder(*m_box);
        m_box->write("my kernel/fast.cpp",
                     kernelGiving("~in[i]", R"(std::printf("%dx%d %d\n", call.width, call.height, add);)"));
        const PretendServer server;
        KernelDriver app;
        if (onServer) {
            app.window.hosts().choose(server.route());
            EVENTUALLY(app.job().host);
        }
        QVERIFY(app.openKernel(folder));
        QCOMPARE(app.scene().result.host.empty(), !onServer);
        EVENTUALLY_CONTAINS(app.find<QPlainTextEdit>("printed").toPlainText(), "512x512 0");
        QCOMPARE(custom::installedTools(app.job()).at(0), custom::Tool::Sanitizer);
        QVERIFY(custom::measureMemory(app.job()).cpu > 0);
        app.window.model().setParam("add", 4);
        app.window.model().setRegion(Box{10, 10, 30, 20});
        QVERIFY(app.settle());
        Job job = app.job();
        job.backend = "fast";
        QVERIFY(QDir(folder).removeRecursively()); // The running version counts, and not the disk.
        const custom::ToolReport report =
            custom::runTool(custom::Tool::Sanitizer, job, app.workshop().input()({}));
        QVERIFY2(report.clean, report.text.c_str());
        VERIFY_CONTAINS(QString::fromStdString(report.text), "30x20 4\n");
    }

    void gpuContendersRaceAndAreTuned() {
        REQUIRE_GPU();
        KernelDriver app;
        QVERIFY(app.openKernel(writeGpuFolder(*m_box)));
        QCOMPARE(app.scene().result.backend, "card");
        EVENTUALLY_CONTAINS(app.text("baseline"), "The GPU (card)");
        VERIFY_CONTAINS(app.text("agreement"), "Identical to the reference");
        app.window.model().setParam("add", 1);
        EVENTUALLY_CONTAINS(app.find<QPlainTextEdit>("printed").toPlainText(), "from the GPU");
        app.window.model().setParam("add", 0);
        QVERIFY(app.settle());
        app.trigger("showSlowness");
        EVENTUALLY_CONTAINS(rowOf(app.find<QTableWidget>("resources"), "card.cu"), " %|");
        app.trigger("showTuning");
        EVENTUALLY(app.button("startTuning").isEnabled());
        app.button("startTuning").click();
        EVENTUALLY_CONTAINS(app.text("tuningStatus"), "is the fastest");
        QCOMPARE(app.find<QTableWidget>("heatMap").item(0, 2)->text(), "cannot run");
    }

    void gpuToolsRunWithOneClick_data() {
        QTest::addColumn<bool>("profile");
        QTest::addColumn<QByteArray>("beyond");
        QTest::addColumn<QString>("expected");
        QTest::newRow("clean") << false << QByteArray("0") << "0 errors";
        QTest::newRow("out of bounds") << false << QByteArray("100") << "Invalid __global__";
        QTest::newRow("profile") << true << QByteArray("0") << "Achieved Occupancy";
    }

    void gpuToolsRunWithOneClick() {
        QFETCH(bool, profile);
        QFETCH(QByteArray, beyond);
        QFETCH(QString, expected);
        REQUIRE_GPU();
        const QString folder = writeGpuFolder(*m_box, beyond);
        KernelDriver app;
        QVERIFY(app.openKernel(folder));
        if (std::ranges::count(custom::installedTools(app.job()),
                               profile ? custom::Tool::Profiler : custom::Tool::Sanitizer) == 0)
            QSKIP("needs the tool");
        app.trigger("showSlowness");
        chooseRow(app, "card.cu");
        QPushButton& button = app.button(profile ? "runProfiler" : "runSanitizer");
        EVENTUALLY(button.isEnabled());
        button.click();
        EVENTUALLY(!app.workshop().measuring());
        const QString report = app.find<QPlainTextEdit>("toolReport").toPlainText();
        if (report.contains("ERR_NVGPUCTRPERM"))
            QSKIP("needs the right to read the GPU's counters");
        VERIFY_CONTAINS(report + app.notice(), expected);
        QCOMPARE(app.find<ui::StatusLabel>("toolVerdict").tone(),
                 beyond == "0" ? ui::Tone::Good : ui::Tone::Bad);
    }

    /// Prints the time from saving a file of the blur template to its picture.
    void measuresTheLoop() {
        if (qEnvironmentVariableIsEmpty("FRAMERACE_MEASURE"))
            QSKIP("needs FRAMERACE_MEASURE=1");
        const QString folder = m_box->path("my-blur");
        custom::createFolder(folder.toStdString(), "blur");
        KernelDriver app;
        app.window.resize(1440, 900);
        QVERIFY(app.settle());
        QTimer beat;
        QElapsedTimer sinceBeat;
        qint64 longestGap = 0;
        connect(&beat, &QTimer::timeout, [&] { longestGap = std::max(longestGap, sinceBeat.restart()); });
        sinceBeat.start();
        beat.start(1);
        QVERIFY(app.openKernel(folder));
        qInfo("longest pause of the window's thread while opening: %lld ms", std::exchange(longestGap, 0));
        int version = 1;
        for (const std::string file : {"threads.cpp", "tiled.cu"}) {
            const std::string path = folder.toStdString() + '/' + file;
            const std::string backend = file.substr(0, file.find('.'));
            if (!app.workshop().canRun(app.job().algorithm->backend(backend)))
                continue;
            QStringList times;
            for (int save = 0; save < 5; ++save) {
                QVERIFY(app.timed(version, "reference"));
                QElapsedTimer clock;
                clock.start();
                writeFileAtomically(path,
                                    readFile(path) + fmt::format("extern const int edit{0} = {0};\n", save));
                QVERIFY(app.shows(++version));
                const qint64 shown = clock.elapsed();
                QCOMPARE(app.scene().result.backend, backend);
                QVERIFY(app.timed(version, backend));
                times += QString("%1/%2").arg(shown).arg(clock.elapsed());
            }
            qInfo("%s: ms from saving to the picture/to the checked time: %s", file.c_str(),
                  qPrintable(times.join(' ')));
        }
        QVERIFY(app.timed(version, "reference"));
        qInfo("longest pause of the window's thread while saving: %lld ms", longestGap);
    }
};

std::unique_ptr<QObject> makeWorkshopSuite() {
    return std::make_unique<WorkshopSuite>();
}

} // namespace framerace::test

#include "workshop_suite.moc"
