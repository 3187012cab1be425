#include "engine/support/json.h"
#include "gui/charts/live_charts.h"
#include "gui/explore/pages/confusion_view.h"
#include "gui/explore/race/race_model.h"
#include "gui/explore/race/time_bars.h"
#include "gui/explore/viewer/scene_renderer.h"
#include "gui/explore/viewer/viewer_marks.h"
#include "tests/gui/driver.h"
#include "tests/gui/suites.h"
#include "tests/support/catalog.h"

#include <algorithm>
#include <numeric>

namespace framerace::test {

using namespace ui;
using namespace std::chrono_literals;
using Names = std::vector<std::string>;

namespace {

Image filled(Size size, std::uint8_t value) {
    Image image(size, 1);
    std::fill_n(image.data(), image.bytes(), value);
    return image;
}

Result resultOn(const Image& picture, Output output) {
    return {.input = {.frame = {.content = picture}, .region = {0, 0, picture.width(), picture.height()}},
            .output = std::move(output)};
}

DisplayFramePtr displayFrameOf(const Scene& scene) {
    return std::make_shared<DisplayFrame>(
        DisplayFrame{scene.result.input.frame, std::make_shared<Scene>(scene)});
}

Rendering render(const Scene& scene, double scale, const Look& look = {}) {
    const Size size = scene.result.input.frame.picture().size();
    const Size canvas{qRound(size.width * scale), qRound(size.height * scale)};
    return SceneRenderer().render({displayFrameOf(scene), look, {canvas, scale}});
}

TimedRun lapOf(const std::string& backend, double milliseconds) {
    return {.backend = backend, .times = {.compute = milliseconds, .endToEnd = milliseconds}};
}

} // namespace

class PartsSuite : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theWindowsNoticeMakesWayForATabs() {
        QWidget window;
        window.resize(600, 400);
        QWidget tab(&window);
        tab.setGeometry(100, 10, 500, 390);
        Notice general(&window, Qt::BottomEdge);
        Notice particular(&tab, Qt::BottomEdge);
        window.show();
        general.announce(Tone::Bad, "The link was lost.");
        const QRect alone = general.geometry();
        particular.announce(Tone::Bad, "The sweep has stopped.");
        QVERIFY(alone.intersects(particular.geometry().translated(tab.pos())));
        QVERIFY(general.geometry().bottom() < particular.y() + tab.y());
        QVERIFY(std::abs(general.geometry().center().x() - particular.geometry().center().x() - tab.x()) <=
                1);
    }

    void resamplingAveragesWhatAPixelCovers() {
        const std::uint8_t pixels[] = {0, 90, 180, 30, 120, 210};
        const ImageView image{pixels, 3, 2, 1, 3};
        const auto values = [](const Image& canvas) {
            return QList<int>(canvas.data(), canvas.data() + canvas.bytes());
        };
        QCOMPARE(values(resample(image, {{3, 2}, 1}, Filter::Area)), QList<int>({0, 90, 180, 30, 120, 210}));
        QCOMPARE(values(resample(image, {{2, 1}, 0.5}, Filter::Area)), QList<int>({60, 195}));
        QCOMPARE(values(resample(image, {{2, 1}, 0.5}, Filter::Peak)), QList<int>({120, 210}));
        QCOMPARE(values(resample(image, {{6, 1}, 2, -1, 0}, Filter::Area)),
                 QList<int>({0, 90, 90, 180, 180, 0}));
        QCOMPARE(values(resample(image, {{2, 1}, 1, 50, 0}, Filter::Area)), QList<int>({0, 0}));
    }

    void thinEdgesOfAHugeMaskStayVisible() {
        const Size size{5184, 3456};
        Image mask = filled(size, 0);
        for (int y = 0; y < size.height; ++y)
            mask.row(y)[1001] = mask.row(y)[y + 1200] = 255;
        const QImage shown = render({.result = resultOn(filled(size, 0), Mask{mask})}, 0.13).own;
        for (int y = 0; y < shown.height(); ++y) {
            int vertical = 0;
            int diagonal = 0;
            for (int x = 0; x < shown.width(); ++x)
                (x < 140 ? vertical : diagonal) += qGreen(shown.pixel(x, y));
            // A plain average would give 30.
            QVERIFY2(std::min(vertical, diagonal) >= 130, qPrintable(QString("row %1").arg(y)));
        }
    }

    void oneDifferingPixelShowsWhenZoomedOut() {
        const Image picture = filled({2000, 1000}, 0);
        Image other = filled(picture.size(), 0);
        other.row(505)[1505] = 255;
        const Scene scene{.result = resultOn(picture, Mask{picture}),
                          .comparison = resultOn(picture, Mask{other})};
        const Rendering shown = render(scene, 0.1, {.compareMode = CompareMode::Difference});
        QCOMPARE(shown.own.pixel(150, 50) & RGB_MASK, shown.legend.at(2).colours.at(0));
        QCOMPARE(countPixels(shown.own.copy(146, 46, 9, 9), 0), 9 * 9 - 1);
        // A circle leads the eye to it, and nothing else is drawn.
        QVERIFY(countPixels(shown.own, shown.legend.at(2).colours.at(0)) > 20);
        QCOMPARE(countPixels(shown.own.copy(0, 0, 135, 100), 0), 135 * 100);
    }

    void crowdedEdgesShowTheirDensity() {
        const Image picture = filled({2000, 1000}, 0);
        Image own = filled(picture.size(), 0);
        Image other = filled(picture.size(), 0);
        std::mt19937 random(1);
        for (std::size_t at = 0; at < own.bytes(); ++at) {
            const int draw = between(0, at % 2000 < 1000 ? 9 : 19, random); // Twice as dense on the left.
            own.data()[at] = draw == 0 || draw == 1 ? 255 : 0;
            other.data()[at] = draw == 1 || draw == 2 ? 255 : 0;
        }
        const Image lines = resample(own.view(), {{200, 100}, 0.1}, Filter::Lines);
        const auto meanOf = [&](int x) {
            return std::accumulate(lines.row(50) + x, lines.row(50) + x + 80, 0) / 80;
        };
        QVERIFY(meanOf(10) < 100 && meanOf(110) > 30 && meanOf(110) < meanOf(10) * 0.8);

        const Scene scene{.result = resultOn(picture, Mask{own}),
                          .comparison = resultOn(picture, Mask{other})};
        const QImage shown = render(scene, 0.1, {.compareMode = CompareMode::Difference}).own;
        int reddish = 0;
        int bluish = 0;
        for (int x = 0; x < 100; ++x) {
            for (int y = 0; y < 100; ++y) {
                const QRgb colour = shown.pixel(x, y);
                reddish += qRed(colour) > 2 * qBlue(colour) ? 1 : 0;
                bluish += qBlue(colour) > 2 * qRed(colour) ? 1 : 0;
            }
        }
        QVERIFY2(std::abs(reddish - 3333) < 300 && std::abs(bluish - 3333) < 300, "each class has a third");
    }

    void settingsAgreeByOverlapAndBackEndsToThePixel() {
        const Image picture = filled({200, 100}, 200);
        Scene scene{.result = resultOn(picture, Detections{{{{10, 10, 40, 40}, 5}}, {"face"}}),
                    .comparison = resultOn(
                        picture, Detections{{{{11, 10, 40, 40}, 9}, {{100, 10, 40, 40}}}, {"face"}})};
        const auto counts = [&] {
            const BoxDifference found = render(scene, 1).boxDifference.value();
            return QList{found.both.size(), found.onlyOwn.size(), found.onlyOther.size()};
        };
        QCOMPARE(counts(), QList<std::size_t>({1, 0, 1}));
        scene.comparison->backend = "opencv";
        QCOMPARE(counts(), QList<std::size_t>({0, 1, 2}));

        QCOMPARE(qGray(render(scene, 1).own.pixel(190, 90)), 200); // Nothing is dimmed behind boxes.
        scene.inspection = Inspection{.map = ScalarMap{filled(picture.size(), 77), Palette::Gray}};
        QCOMPARE(qGray(render(scene, 1, {.compareMode = CompareMode::Difference}).own.pixel(190, 90)), 77);
    }

    void theWorstMistakesAreWrittenHoweverSmallTheirCells() {
        Problem problem;
        Labels labels;
        for (int label = 0; label < 26; ++label) {
            problem.encoding.classes.labels.push_back(label);
            problem.encoding.classes.names.emplace_back(1, 'A' + label);
            problem.queries.labels.insert(problem.queries.labels.end(), 150, label);
            labels.classes.insert(labels.classes.end(), 150, label);
        }
        std::fill_n(labels.classes.begin() + 5 * 150, 23, 15);
        labels.classes[6 * 150] = 15;
        for (const QSize size : {QSize(600, 600), QSize(330, 330), QSize(200, 150)}) {
            ConfusionView view;
            view.resize(size);
            view.setConfusion(std::make_shared<Confusion>(problem, labels));
            const auto numbers = view.numbers();
            QVERIFY(!numbers.empty() && numbers[0].truth == 5 && numbers[0].given == 15);
            QCOMPARE(numbers[0].plated, size.width() == 200);
        }
    }

    void boxesAreDrawnRelativeToTheRegionInTheirLabelsColour() {
        const Detections found{{{{10, 10, 20, 20}, 5, 1.5, 1}}, {"face", "profile"}};
        Scene scene{.result = resultOn(filled({100, 100}, 200), found)};
        scene.result.input.region = {40, 30, 50, 60};
        const Rendering shown = render(scene, 2, {.boxDimming = 0.5});
        QCOMPARE(shown.own.pixel(100, 100) & RGB_MASK, labelColour(1, OverlayStyle().colour));
        QCOMPARE(qGray(shown.own.pixel(120, 100)), 200);
        QVERIFY(std::abs(qGray(shown.own.pixel(160, 160)) - 100) <= 1);
        QVERIFY(qGray(shown.own.pixel(10, 10)) < 70);
        QCOMPARE(shown.legend.at(1).after, "profile: 1");
        QCOMPARE(describePixel(*displayFrameOf(scene), {55, 45}),
                 "profile 20×20, 5 neighbours, score 1.50  ·  gray 200  ·  x 55, y 45");
    }

    void autoIsTheCpuUntilAGpuIsReady() {
        Setup setup{.job = jobOf("canny")};
        QCOMPARE(toLiveSetup(setup, GpuState::Starting).job.backend, "cpu");
        QCOMPARE(toLiveSetup(setup, GpuState::Absent).rivals, Names({"opencv", "serial"}));
        QCOMPARE(toLiveSetup(setup, GpuState::Ready).job.backend, "cuda");
        QCOMPARE(toLiveSetup(setup, GpuState::Ready).rivals, Names({"cpu", "opencv"}));
        setup.job.backend = "cuda";
        setup.race = false;
        QCOMPARE(toLiveSetup(setup, GpuState::Absent).job.backend, "cuda");
        QCOMPARE(toLiveSetup(setup, GpuState::Absent).rivals, Names());
    }

    void speedupIsOverTheFastestCpuBackEnd() {
        LiveSetup setup = toLiveSetup({.job = jobOf("canny")}, GpuState::Ready);
        RaceModel race;
        race.begin(setup);
        for (const double milliseconds : {50.0, 2.0, 1.0})
            race.add(lapOf("cuda", milliseconds));
        QVERIFY(!race.speedup());
        race.add(lapOf("cpu", 30));
        QVERIFY(!race.speedup()->current);
        race.add(lapOf("opencv", 20));
        QVERIFY(race.speedup()->current);
        QCOMPARE(race.speedup()->baseline, "opencv");
        QCOMPARE(race.speedup()->factor, 10.0);

        setup.job.params.set("smoothing", std::string("box"));
        race.begin(setup);
        QVERIFY(!race.speedup()->current);
        race.add(lapOf("cuda", 4));
        race.add(lapOf("cpu", 100));
        race.add({.backend = "opencv", .problem = "has no box filter"});
        QVERIFY(race.speedup()->current);
        QCOMPARE(race.speedup()->factor, 25.0);
    }

    void firstRunsGiveNoSteadySpeedup() {
        RaceModel race;
        race.begin(toLiveSetup({.job = jobOf("canny")}, GpuState::Absent));
        race.add({.backend = "cpu", .times = {.endToEnd = 2}, .cold = true});
        race.add({.backend = "opencv", .times = {.endToEnd = 110}, .cold = true});
        race.add(lapOf("cpu", 1));
        QVERIFY(!race.speedup()->warm);
        race.add(lapOf("opencv", 7));
        QVERIFY(race.speedup()->warm);
        QCOMPARE(race.speedup()->factor, 7.0);
    }

    void aRivalWaitsForAPauseOnlyWhileTheStreamPlays() {
        RaceModel race;
        race.begin(toLiveSetup({.job = jobOf("canny")}, GpuState::Absent));
        race.add({.backend = "opencv", .rival = true, .waitsForPause = true});
        for (const bool playing : {true, false, true}) {
            race.setPlaying(playing);
            QCOMPARE(std::ranges::any_of(race.entries(), &BackendTimes::waitsForPause), playing);
        }
    }

    void aRollingChartDrawsNoLineAcrossAGap() {
        const auto inkWith = [](const std::vector<int>& runs) {
            RollingChart chart("Times", RollingChart::Scale::Factor);
            for (const int run : runs)
                chart.add("cpu", Qt::red, run, 5);
            chart.resize(600, 200);
            chart.show();
            QTest::qWait(300); // It redraws a few times a second.
            return countPixels(chart.grab().toImage(), 0xFF0000);
        };
        std::vector<int> every(20);
        std::iota(every.begin(), every.end(), 1);
        QVERIFY(4 * inkWith({1, 20}) < inkWith(every));
    }

    void openClRacesAsWhatItsDeviceIs() {
        for (const bool onGpu : {false, true}) {
            RaceModel race;
            race.begin(toLiveSetup({.job = jobOf("window")}, GpuState::Absent, true));
            race.add(lapOf("cpu", 30));
            race.add({.backend = "opencl", .times = {.endToEnd = 10}, .onGpu = onGpu});
            QCOMPARE(race.speedup()->backend, onGpu ? "opencl" : "cpu");
            QCOMPARE(race.speedup()->baseline, onGpu ? "cpu" : "opencl (CPU)");
            QCOMPARE(race.speedup()->onGpu, onGpu);
        }
    }

    void barsShareOneScaleAndShowAGpusPhases() {
        RaceModel race;
        race.begin(toLiveSetup({.job = jobOf("canny")}, GpuState::Ready));
        race.add({.backend = "cuda", .times = {.upload = 2, .compute = 1, .download = 2, .endToEnd = 5}});
        race.add(lapOf("cpu", 10));
        TimeBars bars;
        bars.setStandings(race.entries());
        bars.setFixedWidth(1000);
        const QImage shown = bars.grab().toImage();
        const double share =
            1.0 * countPixels(shown, backendColour("cuda")) / countPixels(shown, backendColour("cpu"));
        QVERIFY2(std::abs(share - 0.1) < 0.01, qPrintable(QString::number(share)));
    }

    void aDisagreementOutlastsLaterFramesThatAgree() {
        RaceModel race;
        race.begin({.job = toLiveSetup({.job = jobOf("canny")}, GpuState::Absent).job, .rivals = {"serial"}});
        race.add({.backend = "serial", .agreement = {3, "3 pixels differ"}});
        race.add(lapOf("serial", 1));
        QCOMPARE(race.entries().at(1).agreement.detail, "3 pixels differ");
    }

    void streamFiguresAreRateMedianAndP99() {
        StreamMeter meter;
        Clock::time_point now;
        QVERIFY(!meter.figures(now));
        for (int frame = 1; frame <= 200; ++frame) {
            now += 40ms;
            meter.frameShown(now - frame * 1ms, now);
        }
        QCOMPARE(meter.figures(now)->framesPerSecond, 25.0);
        QCOMPARE(meter.figures(now)->medianLatencyMs, 100.0);
        QCOMPARE(meter.figures(now)->p99LatencyMs, 198.0);
        QCOMPARE(meter.figures(now + 5s)->framesPerSecond, 0.2);
    }

    void aBadViewIsRefusedByName() {
        const auto refusal = [](const char* text) {
            Setup setup{.job = jobOf("canny")};
            Look look;
            return thrownBy<InputError>([&] { applyViewJson(Json::parse(text), setup, look); });
        };
        VERIFY_CONTAINS(refusal(R"({"opacity": 2})"), "opacity");
        VERIFY_CONTAINS(refusal(R"({"colour": "greenish"})"), "colour");
        VERIFY_CONTAINS(refusal(R"({"show": "x-ray"})"), "x-ray");
        VERIFY_CONTAINS(refusal(R"({"compare_backend": "abacus"})"), "abacus");
        VERIFY_CONTAINS(refusal(R"({"zoom": 1})"), "zoom");
    }
};

std::unique_ptr<QObject> makePartsSuite() {
    return std::make_unique<PartsSuite>();
}

} // namespace framerace::test

#include "parts_suite.moc"
