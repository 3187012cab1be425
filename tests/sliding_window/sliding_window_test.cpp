// The sliding window on the CPU: what its scores mean, and that the tuned code has the reference's.

#include "kernels/core/error.h"
#include "tests/cascade/models.h"
#include "tests/sliding_window/cases.h"
#include "tests/sliding_window/host_device.h"
#include "tests/support/free_memory.h"

#include <QFile>
#include <QXmlStreamReader>
#include <hwy/targets.h>

#include <cmath>
#include <map>

using namespace framerace;
using namespace framerace::test;

namespace {

/// The sum over a box with real edges, pixel by pixel.
double sumOver(const Image& gray, double left, double top, double right, double bottom) {
    double total = 0;
    for (int y = static_cast<int>(top); y < bottom; ++y)
        for (int x = static_cast<int>(left); x < right; ++x)
            total += gray.row(y)[x] * (std::min(x + 1.0, right) - std::max<double>(x, left)) *
                     (std::min(y + 1.0, bottom) - std::max<double>(y, top));
    return total;
}

double deviationOf(const Image& gray, const Box& box) {
    double sum = 0;
    double squares = 0;
    for (int y = box.y; y < box.y + box.height; ++y) {
        for (int x = box.x; x < box.x + box.width; ++x) {
            sum += gray.row(y)[x];
            squares += gray.row(y)[x] * gray.row(y)[x];
        }
    }
    const auto area = static_cast<double>(box.size().area());
    return std::sqrt(squares / area - sum * sum / (area * area));
}

double unitOf(const cascade::Stage& stage) {
    double squares = 0;
    for (const cascade::Tree& tree : stage.trees)
        squares += std::pow((tree.leaves[0] - tree.leaves[1]) / 2.0, 2);
    return std::sqrt(squares);
}

/// The score of a cascade's first stage as the manual words it, for a 24x24 window enlarged by 1.5.
double realScore(const cascade::Model& model, const Image& gray, const Box& window) {
    constexpr double scale = 1.5;
    const double contrast = std::max(10.0, deviationOf(gray, {window.x + 2, window.y + 2, 33, 33}));
    double leaves = 0;
    for (const cascade::Tree& tree : model.stages[0].trees) {
        double value = 0;
        for (const auto& [box, weight] : model.features[tree.nodes[0].feature].rects)
            value += weight * sumOver(gray, window.x + scale * box.x, window.y + scale * box.y,
                                      window.x + scale * (box.x + box.width),
                                      window.y + scale * (box.y + box.height));
        leaves += tree.leaves[value / (33 * 33 * contrast) < tree.nodes[0].threshold ? 0 : 1];
    }
    return (leaves - model.stages[0].threshold) / unitOf(model.stages[0]);
}

double overlapOf(const Box& a, const Box& b) {
    const QRect common = QRect(a.x, a.y, a.width, a.height) & QRect(b.x, b.y, b.width, b.height);
    const double area = common.width() * common.height();
    return area / (static_cast<double>(a.size().area() + b.size().area()) - area);
}

std::map<std::string, std::vector<Box>> labelledFaces() {
    QFile file(QString::fromStdString(dataFile("images/voc/training.xml")));
    file.open(QFile::ReadOnly);
    std::map<std::string, std::vector<Box>> faces;
    std::string picture;
    for (QXmlStreamReader xml(&file); !xml.atEnd(); xml.readNext()) {
        const auto number = [&](const char* name) { return xml.attributes().value(name).toInt(); };
        if (xml.isStartElement() && xml.name() == u"image")
            picture = xml.attributes().value("file").toString().toStdString();
        if (xml.isStartElement() && xml.name() == u"box")
            faces[picture].push_back({number("left"), number("top"), number("width"), number("height")});
    }
    return faces;
}

/// Hits and false alarms. A face is hit by one box that overlaps it by 0.4 of their union.
std::pair<int, int> tallyOn(const std::map<std::string, std::vector<Box>>& faces, const auto& detect) {
    int hits = 0;
    int boxes = 0;
    for (const auto& [name, truths] : faces) {
        const Found found = detect(loadPicture(dataFile("images/voc/" + name), 3).view());
        boxes += static_cast<int>(found.size());
        for (const Box& truth : truths)
            hits += std::ranges::any_of(
                found, [&](const Detection& one) { return overlapOf(one.box, truth) >= 0.4; });
    }
    return {hits, boxes - hits};
}

} // namespace

class SlidingWindowTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void cleanup() { hwy::SetSupportedTargetsForTest(0); }

    /// Only a feature within rounding of its threshold may vote differently.
    void enlargedFeaturesFollowRealArithmetic() {
        const Image gray = Image::copyOf(
            loadPicture(installedFile("samples/astronaut.png"), 1).view().crop({150, 50, 150, 140}));
        const Cascade faces = stockFaces();
        const cascade::Model& model = faces.model();
        window::Detector detector({Target::Serial});
        int windows = 0;
        int alike = 0;
        for (const Detection& hit :
             detector.run(gray.view(), stockFaces(),
                          {.features = 9, .threshold = everyWindow, .scaleFactor = 1.5, .minNeighbors = 0})) {
            windows += hit.box.width == 36;
            alike += hit.box.width == 36 && std::abs(hit.score - realScore(model, gray, hit.box)) < 1e-5;
        }
        QCOMPARE(windows, 39 * 35);
        QVERIFY2(alike > 0.98 * windows, qPrintable(QString::number(alike)));
    }

    /// The cascade detector has OpenCV's stage sums, tilted features included.
    void theSmallestScaleHasTheCascadesSums() {
        cascade::Model model = Cascade::load(installedFile("cascades/haarcascade_smile.xml")).model();
        model.stages = {model.stages[7]};
        model.stages[0].threshold = -100;
        const Cascade stage = Cascade::parse(toXml(model), "stage.xml");
        const Image picture = portrait();
        std::map<Box, double> scores;
        window::Detector detector;
        for (const Detection& hit : detector.run(picture.view(), stage,
                                                 {.features = window::stumpCount(stage),
                                                 .threshold = everyWindow,
                                                 .scaleFactor = 99,
                                                 .minNeighbors = 0}))
            scores[hit.box] = hit.score;
        const Found sums = stage.detect(picture.view(), {.minNeighbors = 0, .maxSize = model.window});
        const auto alike = std::ranges::count_if(sums, [&](const Detection& sum) {
            return std::abs(scores.at(sum.box) * unitOf(model.stages[0]) - 100 - sum.score) < 1e-3;
        });
        QVERIFY(sums.size() > 10000);
        QVERIFY2(alike > 0.98 * sums.size(), qPrintable(QString("%1 of %2").arg(alike).arg(sums.size())));
    }

    void aHitReachesTheThresholdExactly() {
        const Image picture = portrait();
        for (const Target target : {Target::Serial, Target::Cpu}) {
            window::Detector detector({target});
            window::Params params{.features = 30, .threshold = 2, .stride = 8, .minNeighbors = 0};
            const auto hits = [&] { return detector.run(picture.view(), stockFaces(), params); };
            params.threshold = std::ranges::max(hits(), {}, &Detection::score).score;
            QCOMPARE(hits().size(), 1U);
            params.threshold = std::nextafter(params.threshold, 99);
            QCOMPARE(hits().size(), 0U);
        }
    }

    void everyInstructionSetAgrees() {
        const std::vector<WindowCase> cases = randomWindowCases(16);
        for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
            hwy::SetSupportedTargetsForTest(target);
            window::Detector detector;
            QCOMPARE(firstDifference(detector, cases).c_str(), "");
        }
    }

    void extremesAgree() {
        window::Detector detector;
        QCOMPARE(firstDifference(detector, extremeWindowCases()).c_str(), "");
        QCOMPARE(firstDifference(detector, {wrappingWindowCase()}).c_str(), "");
    }

    void gpuThreadsAgreeWhenSplitOverDevices() {
        std::vector<std::unique_ptr<window::Device>> devices;
        devices.push_back(makeHostDevice());
        devices.push_back(makeHostDevice());
        const auto pipeline = window::makeDevicePipeline(std::move(devices));
        window::Detector reference({Target::Serial});
        for (WindowCase& test : randomWindowCases(16)) {
            test.params.minNeighbors = 0;
            pipeline->prepare(test.view(), test.cascade, test.params);
            Found found = pipeline->detect({});
            std::ranges::sort(found, {}, &Detection::box);
            COMPARE_FOUND(test.name, found, test.run(reference));
        }
    }

    void theDefaultsFindTheSamplesFace() {
        window::Detector detector;
        const Image picture = portrait();
        const Found found = detector.run(picture.view(), stockFaces());
        QCOMPARE(found.size(), 1U);
        QVERIFY(overlapOf(found[0].box, stockFaces().detect(picture.view()).front().box) > 0.7);
    }

    /// The figures of docs/sliding-window.md.
    void hitsAndFalseAlarms() {
        REQUIRE_DATA("images/voc/training.xml");
        const auto faces = labelledFaces();
        window::Detector detector;
        const auto ofWindow = [&](int features, double threshold) {
            return tallyOn(faces, [&](const ImageView& image) {
                return detector.run(image, stockFaces(), {.features = features, .threshold = threshold});
            });
        };
        QCOMPARE(ofWindow(200, window::Params().threshold), std::pair(11, 2));
        QCOMPARE(ofWindow(200, 4), std::pair(14, 23));
        QCOMPARE(ofWindow(200, 3.5), std::pair(16, 69));
        QCOMPARE(ofWindow(1000, 4.75), std::pair(12, 1));
        QCOMPARE(ofWindow(1000, 4), std::pair(14, 7));
        QCOMPARE(tallyOn(faces, [](const ImageView& image) { return stockFaces().detect(image); }),
                 std::pair(15, 1));
    }

    void theScoreMapHoldsEveryWindowsCentre() {
        const Image picture = portrait();
        const window::Params params{.features = 25, .threshold = 1, .stride = 3, .minNeighbors = 0};
        const Matrix<float> map = window::scoreMap(picture.view(), stockFaces(), params);
        window::Detector detector;
        const Found hits = detector.run(picture.view(), stockFaces(), params);
        QVERIFY(hits.size() > 1000);
        for (const auto& [box, neighbours, score, label] : hits)
            QVERIFY(map.row(box.y + box.height / 2)[box.x + box.width / 2] >= static_cast<float>(score));
        QCOMPARE(std::ranges::max(map.view().values()),
                 static_cast<float>(std::ranges::max(hits, {}, &Detection::score).score));
        QVERIFY(std::isinf(map.row(0)[0]));
    }

    void refusesWhatItCannotUse() {
        const Image picture = portrait();
        window::Detector detector;
        const auto refusal = [&](const char* name, const window::Params& params) {
            const Cascade cascade = Cascade::load(installedFile(std::string("cascades/") + name + ".xml"));
            return thrownBy<InputError>([&] { detector.run(picture.view(), cascade, params); });
        };
        VERIFY_CONTAINS(refusal("lbpcascade_frontalface", {}), "has LBP features");
        VERIFY_CONTAINS(refusal("haarcascade_frontalface_alt2", {}), "has deeper trees");
        VERIFY_CONTAINS(refusal("haarcascade_smile", {.features = 570}), "has only 569 stumps");
        VERIFY_CONTAINS(refusal("haarcascade_smile", {.stride = 0}), "the stride is 0");
        VERIFY_CONTAINS(refusal("haarcascade_smile", {.scaleFactor = 1}), "at least 1.01");
        VERIFY_CONTAINS(refusal("haarcascade_smile", {.threshold = std::nan("")}), "not a number");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { detector.compute(); }), "call prepare() first");
        const Image strip({70000, 1}, 1);
        VERIFY_CONTAINS(thrownBy<InputError>([&] { detector.run(strip.view(), stockFaces()); }), "too large");
        QCOMPARE(detector.run(picture.view(), stockFaces()).size(), 1U);
    }

    /// Linux would grant the memory and then kill the process.
    void refusesMoreHitsThanMemoryHolds() {
        std::mt19937 random(1);
        const Image picture = randomPicture({300, 200}, 1, random);
        std::vector<std::unique_ptr<window::Device>> devices;
        devices.push_back(makeHostDevice());
        const FreeMemory little(4 << 20);
        for (const auto& pipeline :
             {window::makeCpuPipeline(0), window::makeDevicePipeline(std::move(devices))}) {
            for (const window::HitBuffer output : {window::HitBuffer::Split, window::HitBuffer::Atomic}) {
                window::Params params{.features = 2,
                                      .threshold = everyWindow,
                                      .stride = 1,
                                      .minNeighbors = 0,
                                      .output = output};
                pipeline->prepare(picture.view(), stockFaces(), params);
                QVERIFY_THROWS_EXCEPTION(std::bad_alloc, pipeline->detect({}));
                params.scaleFactor = 99;
                params.stride = 2;
                pipeline->prepare(picture.view(), stockFaces(), params);
                QCOMPARE(pipeline->detect({}).size(), 139U * 89);
            }
        }
    }

    void cancels() {
        for (const Target target : {Target::Serial, Target::Cpu}) {
            window::Detector detector({target});
            QVERIFY(isCancelledMidway(detector));
            QCOMPARE(firstDifference(detector, randomWindowCases(1)).c_str(), "");
        }
    }
};

QTEST_GUILESS_MAIN(SlidingWindowTest)
#include "sliding_window_test.moc"
