// A user's own kernel in the window: opening it, editing it, and seeing it checked.

#include "engine/custom/templates.h"
#include "engine/model/preset.h"
#include "engine/support/files.h"
#include "engine/support/json.h"
#include "gui/bench/bench_tab.h"
#include "gui/workshop/code_editor.h"
#include "tests/gui/kernel_driver.h"
#include "tests/gui/suites.h"

#include <QAction>
#include <QDialog>
#include <QInputDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QTableView>

namespace framerace::test {

class KernelSuite : public GuiSuite {
    Q_OBJECT

    void save(const QString& file, const QByteArray& text) const {
        writeFileAtomically(m_box->path("my kernel/" + file).toStdString(), text.toStdString());
    }
    std::string onDisk(const QString& file) const {
        return readFile(m_box->path("my kernel/" + file).toStdString());
    }

private Q_SLOTS:
    void makesAKernelFromATemplateWithoutAsking() {
        KernelDriver app;
        QVERIFY(app.settle());
        QVERIFY(!app.window.findChild<QWidget*>("workshop"));
        app.trigger("newKernel");
        QVERIFY(app.find<QWidget>("template:histogram").isVisible());
        app.find<QLineEdit>("kernelPlace").setText(m_box->path(""));
        m_box->album("taken", 1);
        app.find<QLineEdit>("kernelName").setText("taken");
        app.button("createKernel").click();
        EVENTUALLY_CONTAINS(app.text("kernelProblem"), "taken");
        app.find<QLineEdit>("kernelName").setText("mine");
        app.button("createKernel").click();
        QVERIFY(app.shows(1));
        QVERIFY(app.question().isEmpty());
        QVERIFY(app.job().algorithm->id.ends_with("/mine"));
        QVERIFY(app.find<QWidget>("workshop").isVisible());
        QCOMPARE(app.window.size(), QSize(1366, 768));
        EVENTUALLY_CONTAINS(app.text("agreement"), "Identical to the reference");
        QCOMPARE(app.find<ui::StatusLabel>("agreement").tone(), ui::Tone::Good);
        app.choose("algorithm", "canny");
        QVERIFY(!app.find<QWidget>("workshop").isVisible());
        QVERIFY(showsExpected(app));
    }

    void asksOnceAndResumes() {
        const QString folder = writeKernelFolder(*m_box);
        {
            KernelDriver app;
            app.drop(folder + "/fast.cpp");
            EVENTUALLY_CONTAINS(app.question(), "not a sandbox");
            app.find<QMessageBox>().reject();
            QVERIFY(!app.window.model().catalog().find(folder.toStdString()));
            EVENTUALLY(!app.window.findChild<QMessageBox*>());
            QVERIFY(app.openKernel(folder));
            app.window.model().setParam("add", 7);
            app.window.model().setBackend("fast");
            app.window.close();
        }
        QVERIFY(QFile::rename(folder + "/fast.cpp", folder + "/quick.cpp"));
        KernelDriver resumed;
        resumed.window.resume();
        QVERIFY(resumed.shows(2));
        QCOMPARE(resumed.offset(), 7);
        KernelDriver again;
        again.window.open(folder);
        EVENTUALLY(again.job().algorithm->id == folder.toStdString());
        again.window.open(m_box->write("lone.cu", ""));
        EVENTUALLY_CONTAINS(again.notice(), "has no algorithm.json");
    }

    void aPresetAsksFirst() {
        const QString folder = writeKernelFolder(*m_box);
        const QString preset = m_box->path("shared.json");
        {
            KernelDriver app;
            QVERIFY(app.openKernel(folder));
            app.window.model().setParam("add", 9);
            savePreset({.job = app.job()}, preset.toStdString());
        }
        KernelDriver app;
        app.window.open(preset);
        EVENTUALLY_CONTAINS(app.question(), "The preset shared.json");
        QCOMPARE(app.job().algorithm->id, "canny");
        app.button("runCode").click();
        QVERIFY(app.shows(1));
        QCOMPARE(app.offset(), 9);
    }

    void followsAnyEditorAndKeepsTheLastGoodPicture() {
        KernelDriver app;
        QVERIFY(app.openKernel(writeKernelFolder(*m_box)));
        app.window.model().setParam("add", 3);
        app.trigger("benchmark");
        app.trigger("explore");
        save("fast.cpp", kernelGiving("~in[i] + undeclared"));
        EVENTUALLY_CONTAINS(app.text("buildStatus"), "1 error; still on version 1");
        QVERIFY(app.settle());
        QCOMPARE(app.offset(), 3);
        VERIFY_CONTAINS(app.find<QListWidget>("findings").item(0)->text(), "fast.cpp:8: ");
        const auto& editor = static_cast<ui::CodeEditor&>(app.editorOf("fast.cpp"));
        VERIFY_CONTAINS(editor.annotation(7), "undeclared");

        save("fast.cpp", kernelGiving("~in[i] + 2 * add"));
        QVERIFY(app.shows(3));
        QCOMPARE(app.offset(), 6);
        QVERIFY(editor.annotation(7).isEmpty());
        QCOMPARE(app.find<BenchTab>().job().algorithm, app.job().algorithm);
        for (const custom::FileBuild& file : app.workshop().builds())
            QCOMPARE(file.cached, file.file == "reference.cpp");
        app.trigger("undo"); // Goes back in the parameters, and not in the code.
        QCOMPARE(app.job().params.integer("add"), 0);
        QCOMPARE(app.job().algorithm->sources, app.workshop().files());

        save("algorithm.json", "{\n\"format\": 1,\n oops");
        EVENTUALLY_CONTAINS(app.text("buildStatus"), "still on version 3");
        QVERIFY(!static_cast<ui::CodeEditor&>(app.editorOf("algorithm.json")).annotation(2).isEmpty());
        QVERIFY(
            app.find<QListWidget>("findings").item(0)->text().startsWith("algorithm.json:3: not valid JSON"));
    }

    void addsAContenderOnlyUnderANameThatWorks() {
        const QString folder = writeKernelFolder(*m_box);
        KernelDriver app;
        QVERIFY(app.openKernel(folder));
        const auto add = [&](const QString& name) {
            EVENTUALLY(!app.window.findChild<QInputDialog*>());
            app.trigger("addContender");
            app.find<QInputDialog>().setTextValue(name);
            app.find<QInputDialog>().accept();
        };
        for (const char* name : {"fast.cu", "auto.cpp", "it's.cpp", "../up.cpp"}) {
            add(name);
            VERIFY_CONTAINS(app.notice(), name);
        }
        add("größer 2"); // It gets the extension of the file that it copies.
        QVERIFY(app.shows(2));
        QCOMPARE(app.workshop().files().size(), 4U);
        QCOMPARE(app.scene().result.backend, "größer 2");
    }

    void theEditorSavesEveryByteAndOwnsItsKeys() {
        const QString folder = writeKernelFolder(*m_box);
        const QByteArray original = QByteArray("// Gr\xFC\xDF"
                                               "e\n" +
                                               kernelGiving("~in[i] + add"))
                                        .replace("\n", "\r\n");
        save("fast.cpp", original);
        KernelDriver app;
        QVERIFY(app.openKernel(folder));
        app.typeInto("fast.cpp", "/* a d m */");
        QVERIFY(!app.job().framing.mirror);
        app.press(QKeySequence("Ctrl+S"));
        QVERIFY(app.shows(2));
        QCOMPARE(onDisk("fast.cpp"), ("/* a d m */" + original).toStdString());
        QVERIFY(!app.window.findChild<QDialog*>());
        app.press(QKeySequence("Ctrl+Z"));
        QCOMPARE(app.job().algorithm->id, folder.toStdString());
        QVERIFY(app.textOf("fast.cpp") != onDisk("fast.cpp"));

        const auto& editor = static_cast<ui::CodeEditor&>(app.editorOf("fast.cpp"));
        const QColor dark = editor.lexer()->color(QsciLexerCPP::Keyword);
        app.trigger("theme");
        EVENTUALLY(editor.lexer()->color(QsciLexerCPP::Keyword).lightness() < dark.lightness());
    }

    void noEditIsLost() {
        const QString folder = writeKernelFolder(*m_box);
        {
            KernelDriver app;
            QVERIFY(app.openKernel(folder));
            app.typeInto("fast.cpp", "/*mine*/");
            app.choose("algorithm", "canny");
            app.choose("algorithm", folder);
            QVERIFY(app.textOf("fast.cpp").starts_with("/*mine*/"));
            app.typeInto("fast.cpp", "/*more*/");
            app.window.closeAtOnce();
        }
        const QByteArray theirs = "/*theirs*/" + kernelGiving("~in[i] + add");
        save("fast.cpp", theirs);
        KernelDriver app;
        app.window.resume();
        QVERIFY(app.shows(2));
        QVERIFY(app.textOf("fast.cpp").starts_with("/*more*//*mine*/"));
        QVERIFY(app.find<QWidget>("clash").isVisible());
        app.trigger("saveCode");
        app.button("takeTheirs").click();
        QCOMPARE(app.textOf("fast.cpp"), theirs.toStdString());
        QVERIFY(!app.find<QWidget>("clash").isVisible());
        app.typeInto("fast.cpp", "/*again*/");
        QVERIFY(QFile::remove(folder + "/fast.cpp"));
        EVENTUALLY(app.find<QWidget>("clash").isVisible());
        VERIFY_CONTAINS(app.text("clash"), "deleted");
        app.button("keepMine").click();
        QVERIFY(app.shows(4));
        QCOMPARE(onDisk("fast.cpp"), ("/*again*/" + theirs).toStdString());
    }

    void aWrongAnswerGetsNoSpeedupAndShowsWhere() {
        const QString folder = writeKernelFolder(*m_box, R"("input": "color", "output": "color")");
        save("wrong.cpp", kernelGiving("i % 3 == 2 ? 7 : ~in[i]"));
        KernelDriver app;
        QVERIFY(app.openKernel(folder));
        EVENTUALLY_CONTAINS(app.text("agreement"), "wrong is wrong");
        EVENTUALLY_CONTAINS(app.text("speedup"), "×");
        QVERIFY(!app.text("baseline").contains("wrong"));
        app.button("showWhere").click();
        QVERIFY(app.settle());
        QCOMPARE(app.scene().result.backend, "wrong");
        QCOMPARE(app.window.model().look().compareMode, ui::CompareMode::Difference);
        QTest::mouseMove(&app.viewer(), app.viewer().rect().center());
        EVENTUALLY_CONTAINS(app.text("readOut"), "A: RGB 7 ");
        VERIFY_CONTAINS(app.text("readOut"), "B: RGB ");
        EVENTUALLY_CONTAINS(app.text("baseline"), "gets no speedup");
        QVERIFY(!app.text("speedup").contains("×"));

        app.window.model().compareWithBackend({});
        save("wrong.cpp", kernelGiving("i % 3 == 2 ? 200 : 0"));
        QVERIFY(app.shows(2));
        QVERIFY(countPixels(app.viewer().rendering().own, 0xC80000) > 1000);
    }

    void aCrashAndAHangLeaveTheWindowWorking() {
        KernelDriver app;
        QVERIFY(app.openKernel(writeKernelFolder(*m_box)));
        save("fast.cpp", kernelGiving("0", "*static_cast<volatile int*>(nullptr) = 1;"));
        EVENTUALLY_CONTAINS(app.stateNotice(), "fast.cpp");
        app.window.model().setParam(custom::timeLimitParam, 0.3);
        save("fast.cpp", kernelGiving("0", "for (volatile int on = 1; on;) {}"));
        EVENTUALLY_CONTAINS(app.stateNotice(), "0.3");
        app.window.model().setParam(custom::timeLimitParam, 10.0);
        save("fast.cpp", kernelGiving("~in[i]", R"(std::printf("<b>%d wide\n", call.width);)"));
        QVERIFY(app.shows(4));
        QCOMPARE(app.offset(), 0);
        EVENTUALLY_CONTAINS(app.find<QPlainTextEdit>("printed").toPlainText(), "<b>512 wide\n");
    }

    void numbersHaveTheirCharts() {
        for (const char* name : {"cube", "histogram"}) {
            const QString folder = m_box->path(name);
            custom::createFolder(folder.toStdString(), name);
            KernelDriver app;
            QVERIFY(app.openKernel(folder));
            QVERIFY(app.find<QWidget>("numbersResult").isVisible());
            app.choose("compare", "reference");
            QVERIFY(app.settle());
            QVERIFY(app.find<QWidget>("numbersDifference").isVisible());
            QCOMPARE(app.find<ui::StatusLabel>("comparison").tone(), ui::Tone::Good);
        }
    }

    void isBenchmarkedLikeAnyOther() {
        KernelDriver app;
        QVERIFY(app.openKernel(writeKernelFolder(*m_box)));
        const QString preset = m_box->path("sweep.json");
        savePreset(
            {.job = app.job(),
             .bench = parseJson(R"({"sweep": [{"name": "add", "values": ["1", "2"]}], "quick": true})")},
            preset.toStdString());
        app.window.open(preset);
        EVENTUALLY(app.window.findChild<BenchTab*>());
        EVENTUALLY(app.button("startSweep").isVisible() &&
                   app.find<QTableView>({}, &app.find<BenchTab>()).model()->rowCount() == 4);
    }
};

std::unique_ptr<QObject> makeKernelSuite() {
    return std::make_unique<KernelSuite>();
}

} // namespace framerace::test

#include "kernel_suite.moc"
