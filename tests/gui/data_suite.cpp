#include "engine/support/files.h"
#include "gui/explore/pages/confusion_view.h"
#include "gui/explore/pages/region_view.h"
#include "gui/explore/pages/row_model.h"
#include "tests/gui/driver.h"
#include "tests/gui/suites.h"
#include "tests/support/catalog.h"

#include <QAbstractItemModelTester>
#include <QAction>
#include <QComboBox>
#include <QLineEdit>
#include <QListView>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QSlider>
#include <QTableView>

namespace framerace::test {

using namespace ui;

namespace {

const Labels& labelsOf(const Driver& app) {
    return std::get<Labels>(app.scene().result.output);
}

const Problem& problemOf(const Driver& app) {
    return app.scene().result.input.data.problem();
}

const std::vector<RowModel::Entry>& entriesOf(const Driver& app) {
    return dynamic_cast<const RowModel&>(*app.find<QTableView>("queryTable").model()).entries();
}

/// Only `height` tells the classes apart: "low" below 50, "high" from there on. The label comes first.
QByteArray plants() {
    QByteArray text = "kind;noise;height;width\n";
    for (int row = 0; row < 100; ++row)
        text += QString("%1;%2;%3,5;%4\n")
                    .arg(row < 50 ? "low" : "high")
                    .arg(row * 7 % 5)
                    .arg(row)
                    .arg(row % 3)
                    .toUtf8();
    return text;
}

} // namespace

class DataSuite : public GuiSuite {
    Q_OBJECT

private Q_SLOTS:
    void theDigitsShowAccuracyMatrixAndNeighbours() {
        Driver app;
        QVERIFY(app.open("sample:digits"));
        QVERIFY(showsExpected(app));
        QCOMPARE(app.job().algorithm->id, "knn");
        new QAbstractItemModelTester(app.find<QTableView>("queryTable").model(), &app.window);
        const Labels& labels = labelsOf(app);
        QVERIFY(labels.correct > 430 && labels.correct < labels.known);
        VERIFY_CONTAINS(app.text("accuracyDetails"), QString("%1 of 449 held-back rows").arg(labels.correct));
        QVERIFY(app.find<QListView>("queryPictures").isVisible());
        QVERIFY(!app.viewer().isVisible() && !app.find<QSlider>("opacity").isVisible());
        app.press(Qt::Key_BracketRight);
        QCOMPARE(std::ssize(entriesOf(app)), 1 + app.job().params.integer("k"));
        QCOMPARE(entriesOf(app)[0].row, 1);
        QCOMPARE(entriesOf(app)[1].row, labels.nearest()->rows.row(1)[0]);

        app.choose("queryFilter", "mistakes");
        QCOMPARE(app.text("queryTotal"), QString("of %1").arg(labels.known - labels.correct));
        const int mistake = entriesOf(app)[0].row;
        const int truth = problemOf(app).queries.labels[mistake];
        QVERIFY(truth != labels.classes[mistake]);
        app.choose("queryFilter", "all");
        auto& matrix = app.find<ConfusionView>();
        QTest::mouseClick(&matrix, Qt::LeftButton, {},
                          matrix.cellRect(truth, labels.classes[mistake]).center().toPoint());
        QCOMPARE(entriesOf(app)[0].row, mistake);
    }

    void switchingAlgorithmsBringsBackAFittingInput() {
        Driver app;
        const QString picture = m_box->picture("a.png", {64, 48});
        const QString table = m_box->write("plain", "1,2,a\n2,3,a\n8,9,b\n9,9,b\n");
        QVERIFY(app.open(picture));
        app.window.model().setRegion(Box{1, 1, 20, 20});
        app.choose("algorithm", "knn");
        QCOMPARE(app.job().input, "sample:digits");
        QVERIFY(showsExpected(app));
        app.drop(table);
        EVENTUALLY(app.job().input == table.toStdString());
        app.window.model().setParam("scale", std::string("0..1"));
        app.choose("algorithm", "svm");
        QCOMPARE(app.job().params.choice("scale"), "0..1");
        QVERIFY(showsExpected(app));

        app.window.open(m_box->write("broken.png", "no picture"));
        EVENTUALLY_CONTAINS(app.notice(), "broken.png");
        QVERIFY(showsExpected(app));
        QCOMPARE(app.job().input, table.toStdString());

        app.choose("algorithm", "canny");
        app.window.model().setInput(picture.toStdString());
        QVERIFY(showsExpected(app) && app.viewer().isVisible());
        app.choose("algorithm", "knn");
        QCOMPARE(app.job().input, table.toStdString());
        app.trigger("undo");
        QCOMPARE(app.job().input, picture.toStdString());
    }

    void aFaultUnfoldsItsOptionAndTheMapFollowsTheData() {
        Driver app;
        QVERIFY(app.open(m_box->write("plants.csv", plants())));
        EVENTUALLY_CONTAINS(app.stateNotice(), "line 2, column 1 (kind)");
        app.find<QPushButton>("label-column=1").click();
        QVERIFY(showsExpected(app) && app.editor("label-column").isVisible());
        QCOMPARE(app.control<QLineEdit>("label-column").text(), "1");
        app.type(app.control<QLineEdit>("label-column"), "kind");
        QCOMPARE(app.job().params.text("label-column"), "kind");
        QVERIFY(showsExpected(app));
        QCOMPARE(app.stateNotice(), "");
        const auto& table = app.find<QTableView>("queryTable");
        QVERIFY(table.isVisible());
        QCOMPARE(table.model()->index(0, RowModel::FirstFeature + 1).data().toDouble(),
                 problemOf(app).queries.at(0, 1));

        const auto nameAt = [&](int y, int x) {
            const Matrix<int>& map = app.scene().regions->labels;
            return problemOf(app).encoding.classes.nameOf(
                map.row(y * (map.rows() - 1))[x * (map.columns() - 1)]);
        };
        auto& across = app.find<QComboBox>("mapX");
        QCOMPARE(across.currentText(), "height");
        QCOMPARE(nameAt(0, 0) + nameAt(1, 0) + nameAt(0, 1), "lowlowhigh");
        across.setCurrentIndex(app.find<QComboBox>("mapY").currentIndex());
        Q_EMIT across.activated(across.currentIndex());
        QVERIFY(app.settle());
        QCOMPARE(app.find<QComboBox>("mapY").currentText(), "height");
        QCOMPARE(nameAt(0, 0) + nameAt(1, 0) + nameAt(0, 1), "highlowhigh");
    }

    void theSvmOpensItsSampleScaledAndHintsAtScalingOtherwise() {
        Driver app;
        app.window.model().setRace(false);
        app.choose("algorithm", "svm");
        QVERIFY(showsExpected(app));
        QCOMPARE(app.control<QComboBox>("scale").currentText(), "0..1");
        QVERIFY(labelsOf(app).correct > 430 && !app.find<QLabel>("advice").isVisible());

        app.trigger("resetAll");
        QVERIFY(showsExpected(app));
        QVERIFY(labelsOf(app).correct < 225 && app.find<QLabel>("advice").isVisible());
        app.find<QPushButton>("scale=standard").click();
        QVERIFY(showsExpected(app));
        QVERIFY(labelsOf(app).correct > 430 && !app.find<QLabel>("advice").isVisible());

        QVERIFY(app.open(m_box->write("own.csv", "1,2,a\n2,3,a\n3,1,b\n4,1,b\n")));
        QCOMPARE(app.job().params.choice("scale"), "none");
        QVERIFY(app.open("sample:digits"));
        QCOMPARE(app.job().params.choice("scale"), "0..1");
        app.window.model().setParam("model", std::string("any.model"));
        QCOMPARE(app.job().params.choice("scale"), "none");
    }

    void howAFileIsReadOutlastsAVisitToPictures() {
        Driver app;
        QVERIFY(app.open(m_box->write("plants.csv", plants())));
        app.window.model().setParam("label-column", std::string("kind"));
        app.choose("algorithm", "canny");
        app.choose("algorithm", "svm");
        QCOMPARE(app.job().params.text("label-column"), "kind");
        QCOMPARE(app.job().params.choice("scale"), "none");
    }

    void theBenchmarkOffersToSweepTheAmountOfWork() {
        Driver app;
        const auto axisFor = [&](const char* algorithm, const QString& input) {
            app.choose("algorithm", algorithm);
            app.window.model().setInput(input.toStdString());
            app.trigger("benchmark");
            return app.find<QComboBox>("axis1").currentData().toString();
        };
        QCOMPARE(axisFor("cube", "random"), "count");
        QCOMPARE(axisFor("cube", "sample:camera"), "size");
        QCOMPARE(axisFor("knn", "random"), "references");
        QCOMPARE(axisFor("svm", "sample:digits"), "");
        app.choose("axis1", "cost");
        QCOMPARE(app.find<QPlainTextEdit>("values1").toPlainText(), "0.01, 0.1, 1, 10, 100, 1000, 10000");
        QCOMPARE(axisFor("svm-train", "random"), "cost");
    }

    void theMapFollowsTheSliders() {
        Driver app;
        app.window.model().setRace(false);
        QVERIFY(app.open("random"));
        app.window.model().setParam("references", 300);
        for (const auto& [algorithm, param] : {std::pair("knn", "k"), {"svm", "cost"}, {"svm", "gamma"}}) {
            app.choose("algorithm", algorithm);
            QVERIFY(app.settle());
            const QImage before = app.find<RegionView>().grab().toImage();
            auto& slider = app.control<QSlider>(param);
            slider.setValue(slider.maximum() * 3 / 4);
            QVERIFY(app.settle());
            QVERIFY2(app.find<RegionView>().grab().toImage() != before, param);
        }
    }

    void aTrainedModelIsSavedAndOpenedAgain() {
        Driver app;
        const QString table = m_box->write("plants.csv", plants());
        QVERIFY(app.open(table));
        app.choose("algorithm", "svm");
        app.window.model().setParam("label-column", std::string("kind"));
        app.window.model().setParam("scale", std::string("standard"));
        QVERIFY(showsExpected(app));
        for (const auto& [action, name] : {std::pair("saveModel", "plants.model"),
                                           {"saveConfusion", "matrix.csv"},
                                           {"exportTable", "labels.csv"}}) {
            app.trigger(action);
            QVERIFY(app.pick(m_box->path(name)));
            EVENTUALLY_CONTAINS(app.notice(), "Saved " + m_box->path(name));
        }
        QVERIFY(readFile(m_box->path("matrix.csv").toStdString()).starts_with("true_label,high,low\nhigh,"));
        QCOMPARE(std::ranges::count(readFile(m_box->path("labels.csv").toStdString()), '\n'), 26);
        app.trigger("saveConfusion");
        QVERIFY(app.pick(table));
        EVENTUALLY_CONTAINS(app.notice(), "would be overwritten");

        app.drop(m_box->path("plants.model"));
        EVENTUALLY(!app.job().params.text("model").empty());
        QVERIFY(showsExpected(app));
        QVERIFY(labelsOf(app).known == 100 && labelsOf(app).correct > 90 && app.scene().regions->slice);
        QVERIFY(app.open(m_box->write("new.csv", "1,2,1\n1,97,1\n")) && showsExpected(app));
        QCOMPARE(app.text("accuracy"), "2 labels");
        QCOMPARE(app.find<ConfusionView>().confusion()->givens, std::vector({1, 1}));
        QCOMPARE(app.find<QComboBox>("mapX").currentText(), "height");
    }

    void trainingShowsProgressAndCanBeCancelled() {
        Driver app;
        Setup setup{.job = jobOf("svm"), .race = false};
        setup.job.input = generatedInput;
        setup.job.backend = "cpu";
        setup.job.resources.threads = 1; // Many cores would finish before there is progress to show.
        setup.job.params.set("references", 30'000);
        setup.job.params.set("classes", 30);
        app.window.model().load(setup);
        const auto& progress = app.find<QProgressBar>("workProgress");
        EVENTUALLY(progress.isVisible() && progress.value() > 0);
        app.trigger("cancelWork");
        EVENTUALLY_CONTAINS(app.stateNotice(), "Cancelled");
        QVERIFY(!progress.isVisible() && !app.window.live().busy());
        app.window.model().setParam("references", 200);
        QVERIFY(showsExpected(app));
        QCOMPARE(app.stateNotice(), "");
    }
};

std::unique_ptr<QObject> makeDataSuite() {
    return std::make_unique<DataSuite>();
}

} // namespace framerace::test

#include "data_suite.moc"
