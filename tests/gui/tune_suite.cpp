// The Tune tab, in the real window.

#include "engine/model/preset.h"
#include "gui/charts/chart_view.h"
#include "tests/gui/driver.h"
#include "tests/gui/suites.h"
#include "tests/tune/searches.h"

#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QSpinBox>
#include <QTableView>

namespace framerace::test {

class TuneSuite : public GuiSuite {
    Q_OBJECT

    // ChartView has no meta-object of its own to be found by.
    static charts::ChartView& chart(const Driver& app, int number) {
        return static_cast<charts::ChartView&>(app.find<QWidget>(QString("searchChart%1").arg(number)));
    }
    static QPushButton& button(const Driver& app, const char* name) { return app.find<QPushButton>(name); }
    static QString news(const Driver& app) { return app.find<ui::Notice>("tuneNotice").text(); }
    static int rows(const Driver& app) { return app.find<QTableView>("settings").model()->rowCount(); }
    static void setValues(const Driver& app, const QString& axis, const QString& values) {
        app.find<QLineEdit>("values:" + axis).setText(values);
    }
    static void clickPoint(const Driver& app, int number, int item) {
        QTest::mouseClick(chart(app, number).findChild<QWidget*>(), Qt::LeftButton, {},
                          chart(app, number).positionOf(item).toPoint());
    }
    static void showTab(Driver& app, const QString& algorithm) {
        app.trigger("tune");
        app.choose("tunedAlgorithm", algorithm);
    }

private Q_SLOTS:
    void searchesAGridAndSavesTheBestModel() {
        Driver app;
        showTab(app, "svm");
        QCOMPARE(button(app, "startSearch").text(), "Search 110 settings");
        setValues(app, "cost", "8..1:x2");
        VERIFY_CONTAINS(app.text("searchProblem"), "is not a geometric range");
        QVERIFY(!button(app, "startSearch").isEnabled());
        setValues(app, "cost", "2^-6..2^3:x8");
        setValues(app, "gamma", "0.001..1:x10");
        app.window.model().setParam("references", 200);
        button(app, "startSearch").click();
        EVENTUALLY_CONTAINS(app.text("searchVerdict"), "The best setting is cost");
        VERIFY_CONTAINS(app.text("searchWarnings"), "optimistic");
        QCOMPARE(rows(app), 16);
        QCOMPARE(chart(app, 1).figure().kind, bench::ChartKind::HeatMap);
        QCOMPARE(chart(app, 2).figure().ticks.size(), 10U);
        const auto best = chart(app, 1).figure().marks.at(0);

        clickPoint(app, 1, 1);
        QCOMPARE(app.job().params.real("cost"), 0.125);
        QCOMPARE(app.job().params.real("gamma"), 0.001);
        EVENTUALLY(chart(app, 2).figure().valueLabel == "At cost 0.125, gamma 0.001");

        EVENTUALLY(button(app, "saveBest").isEnabled());
        button(app, "saveBest").click();
        QVERIFY(app.pick(m_box->path("best.model")));
        EVENTUALLY_CONTAINS(news(app), "support vectors");
        QCOMPARE(svm::readModel(m_box->path("best.model").toStdString()).kernel.gamma,
                 std::pow(10, best.y - 3));

        Q_EMIT app.find<QMenu>("Export").aboutToShow();
        app.trigger("search:html");
        QVERIFY(app.pick(m_box->path("report.html")));
        EVENTUALLY_CONTAINS(news(app), "report.html");
        QCOMPARE(QString::fromStdString(readFile(m_box->path("report.html").toStdString())).count("<svg"), 4);
    }

    void tunesADetectorAgainstTheTrueBoxesOfExplore() {
        const QString truth = QString::fromStdString(writeFaces(m_box->path("faces")));
        Driver app;
        app.window.model().setAlgorithm("cascade");
        QVERIFY(app.open(m_box->path("faces")));
        app.trigger("tune");
        VERIFY_CONTAINS(app.text("searchProblem"), "needs the true boxes");
        button(app, "chooseTruthFile").click();
        QVERIFY(app.pick(truth));
        EVENTUALLY_CONTAINS(app.text("tunedTruth"), "faces.txt");
        setValues(app, "scale-factor", "1.2");
        setValues(app, "min-neighbors", "0, 4, 500");
        QComboBox* last = app.window.findChildren<QComboBox*>("axis").back();
        last->setCurrentIndex(last->findData("equalize"));
        QCOMPARE(button(app, "startSearch").text(), "Search 6 settings");
        last->setCurrentIndex(0);
        button(app, "startSearch").click();
        EVENTUALLY_CONTAINS(app.text("searchVerdict"),
                            "is scale-factor 1.2, min-neighbors 4: F1 100.0 % (4 of 4 found");
        QCOMPARE(chart(app, 2).figure().series.at(0).name, "Best trade-offs");

        clickPoint(app, 1, 2);
        QCOMPARE(app.job().params.integer("min-neighbors"), 500);
        EVENTUALLY(button(app, "saveBest").isEnabled());
        button(app, "saveBest").click();
        QVERIFY(app.pick(m_box->path("best.json")));
        EVENTUALLY_CONTAINS(news(app), "a preset");
        QCOMPARE(
            loadPreset(m_box->path("best.json").toStdString(), catalog()).job.params.integer("min-neighbors"),
            4);

        app.find<QDoubleSpinBox>("minRate").setValue(1e6);
        EVENTUALLY_CONTAINS(app.text("searchVerdict"), "No setting stays within");
        QVERIFY(!button(app, "saveBest").isEnabled());
    }

    void aNumberReplacesTheWordInASpinBox() {
        Driver app;
        app.window.model().setAlgorithm("knn");
        app.trigger("tune");
        auto& holdOut = app.find<QSpinBox>("holdOut");
        QCOMPARE(holdOut.text(), "Nothing");
        QTest::mouseClick(&app.find<QLineEdit>({}, &holdOut), Qt::LeftButton);
        QTest::keyClicks(&holdOut, "25");
        QCOMPARE(holdOut.value(), 25);
    }

    void resumesAnOpenedSearch() {
        Job job = jobOf("knn");
        job.params.set("references", 200);
        const QString file = m_box->path("search.json");
        interrupted(planned(job, {"k=1..9", "scale=none,standard"}), 9, file.toStdString());
        Driver app;
        app.window.open(file);
        EVENTUALLY(app.window.findChild<QLabel*>("searchVerdict") != nullptr);
        EVENTUALLY_CONTAINS(app.text("searchVerdict"), "so far");
        QCOMPARE(chart(app, 1).figure().series.size(), 1U);
        QCOMPARE(button(app, "startSearch").text(), "Search 18 settings");
        QVERIFY(button(app, "resumeSearch").isVisible());
        button(app, "resumeSearch").click();
        EVENTUALLY(rows(app) == 18 && button(app, "startSearch").isVisible());
        QCOMPARE(chart(app, 1).figure().series.at(1).data.size(), 9U);
        QVERIFY(!button(app, "resumeSearch").isVisible());
    }

    void keepsTheTimeLimitOfAClassifier() {
        Job job = jobOf("knn");
        job.params.set("references", 200);
        tune::Results results = finished(planned(job, {"k=1..30"}));
        results.search.goal.timeLimitMs = 50;
        for (tune::Point& point : results.points)
            point.totalMs = 100 * static_cast<double>(point.runs);
        saveResults(results, m_box->path("search.json").toStdString());
        Driver app;
        app.window.open(m_box->path("search.json"));
        EVENTUALLY(app.window.findChild<QLabel*>("searchVerdict") != nullptr);
        EVENTUALLY_CONTAINS(app.text("searchVerdict"), "No setting stays within 50 ms a fold");
        QCOMPARE(app.find<QLineEdit>("values:k").text(), "1..30");
        app.find<QDoubleSpinBox>("timeLimit").setValue(200);
        EVENTUALLY_CONTAINS(app.text("searchVerdict"), "The best setting within 200 ms a fold");
    }

    void theAxesFollowTheKernelUntilTheyAreEdited() {
        Driver app;
        showTab(app, "svm");
        app.window.model().setParam("kernel", std::string("linear"));
        QCOMPARE(button(app, "startSearch").text(), "Search 11 settings");
        setValues(app, "cost", "1, 2");
        app.window.model().setParam("kernel", std::string("rbf"));
        QCOMPARE(button(app, "startSearch").text(), "Search 2 settings");
    }

    void cancellingKeepsWhatIsFinished() {
        Driver app;
        showTab(app, "svm");
        app.window.model().setBackend("serial");
        app.window.model().setParam("references", 400);
        setValues(app, "cost", "1..250");
        button(app, "startSearch").click();
        EVENTUALLY(rows(app) > 0);
        button(app, "cancelSearch").click();
        EVENTUALLY(button(app, "resumeSearch").isVisible());
        QVERIFY(news(app).isEmpty() && rows(app) < 2500);
    }
};

std::unique_ptr<QObject> makeTuneSuite() {
    return std::make_unique<TuneSuite>();
}

} // namespace framerace::test

#include "tune_suite.moc"
