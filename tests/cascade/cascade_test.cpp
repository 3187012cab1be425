// The reference against OpenCV, and the CPU detector and the GPU's logic against the reference.

#include "engine/support/opencv.h"
#include "kernels/cascade/gpu_schedule.h"
#include "kernels/cascade/group.h"
#include "kernels/cascade/serial.h"
#include "kernels/core/error.h"
#include "tests/cascade/host_kernels.h"
#include "tests/cascade/models.h"

#include <hwy/targets.h>
#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect.hpp>

#include <malloc.h>

#include <utility>

using namespace framerace;
using namespace framerace::test;

namespace {

const Execution serial{Target::Serial};

Found sortedByBox(Found found) {
    std::ranges::sort(
        found, {}, [](const Detection& item) { return std::tuple(item.box, item.neighbours, item.score); });
    return found;
}

} // namespace

class CascadeTest : public QObject {
    Q_OBJECT

    /// Holds the reference to OpenCV where that can run the case, and every compiled SIMD target to the
    /// reference.
    void check(const std::vector<CascadeCase>& cases, std::size_t leastBoxes) {
        cascade::Detector reference(serial);
        cascade::Detector cpu;
        const auto allTargets = qScopeGuard([] { hwy::SetSupportedTargetsForTest(0); });
        const auto targets = hwy::SupportedAndGeneratedTargets();
        std::size_t boxes = 0;
        for (const CascadeCase& test : cases) {
            const Found expected = test.run(reference);
            boxes += expected.size();
            if (test.expected >= 0)
                QVERIFY2(std::ssize(expected) == test.expected, test.name.c_str());
            if (!test.xml.empty())
                COMPARE_FOUND(test.name + " on serial", expected, detectWithOpenCv(test));
            for (const auto target : targets) {
                hwy::SetSupportedTargetsForTest(target);
                COMPARE_FOUND(test.name + " on " + hwy::TargetName(target), test.run(cpu), expected);
            }
        }
        QVERIFY2(boxes >= leastBoxes, qPrintable(QString::number(boxes)));
    }

    void checkFiles(const std::vector<std::string>& paths, std::size_t leastBoxes) {
        const ImageView head = m_portrait.view().crop({130, 20, 200, 190});
        std::size_t boxes = 0;
        for (const std::string& path : paths) {
            const Cascade cascade = Cascade::load(path);
            for (const int neighbours : {0, 1}) {
                const cascade::Params params{.scaleFactor = 1.15, .minNeighbors = neighbours};
                const Found expected = detectWithOpenCv(path, head, params);
                boxes += expected.size();
                COMPARE_FOUND(path + " on serial", cascade.detect(head, params, serial), expected);
                COMPARE_FOUND(path + " on cpu", cascade.detect(head, params), expected);
            }
        }
        QVERIFY2(boxes >= leastBoxes, qPrintable(QString::number(boxes)));
    }

    Image m_portrait = portrait();
    Cascade m_faces = stockCascade("haarcascade_frontalface_default");

    static cascade::Packing packingOf(const cascade::Model& model) {
        return cascade::pack(
            model,
            cascade::compile(model, {.pitch = 89, .phases = 2, .phasePitch = 44, .tilted = 8000}, false),
            cascade::mayBePacked(model));
    }

private Q_SLOTS:
    void stockCascadesEqualOpenCv() {
        QVERIFY(stockFiles().size() >= 22);
        checkFiles(stockFiles(), 400);
    }

    void sharedCascadesEqualOpenCv() {
        REQUIRE_DATA("cascades/stop_sign.xml");
        checkFiles(sharedFiles(), 200);
    }

    void permissiveCascades() { check(permissiveCases(80), 15000); }
    void thresholdsOnTheValue() { check(borderlineCases(), 100); }
    void params() { check(optionCases(72), 20000); }
    void extremes() { check(extremeCases(), 20000); }

    void kernelLogicEqualsReference() {
        std::vector<CascadeCase> cases = permissiveCases(30);
        std::ranges::copy(borderlineCases(), std::back_inserter(cases));
        cascade::Detector reference(serial);
        for (int index = 0; index < std::ssize(cases); ++index) {
            CascadeCase& test = cases[index];
            test.params.minNeighbors = 0;
            COMPARE_FOUND(test.name,
                          runKernelLogic(test, 1 + index % 3, index % 2 == 0 ? 64 << 10 : 227 << 10),
                          test.run(reference));
        }
    }

    void skipRuleOnWholeWords() {
        std::mt19937 random(1);
        const auto mostlyOnes = [&] {
            const std::uint32_t half = random();
            return half | random();
        };
        for (int round = 0; round < 500; ++round) {
            std::array<std::uint32_t, 5> marks{};
            for (std::uint32_t& word : marks)
                word = between(0, 2, random) == 0 ? ~0U : mostlyOnes();
            bool skipped = false;
            std::uint32_t word = 0;
            for (int column = 0; column < 32 * std::ssize(marks); ++column) {
                if (column % 32 == 0)
                    word = cascade::skippedWindows(marks[column / 32], skipped);
                QCOMPARE((word >> column % 32 & 1) != 0, skipped);
                QCOMPARE(cascade::isSkipped(marks.data(), column), skipped);
                skipped = !skipped && (marks[column / 32] >> column % 32 & 1) != 0;
            }
        }
    }

    void workIsBalancedOverGpus() {
        const cascade::Plan one = cascade::makePlan({1920, 1080}, {m_faces}, {}, 2);
        const std::vector<int> owners = cascade::assignSweeps(one, 3);
        std::array<std::int64_t, 3> windows{};
        for (std::size_t sweep = 0; sweep < owners.size(); ++sweep)
            windows[owners[sweep]] += one.sweeps[sweep].windows();
        QVERIFY(std::ranges::max(windows) < std::ranges::min(windows) * 102 / 100);

        const cascade::Plan two =
            cascade::makePlan({1920, 1080}, {m_faces, stockCascade("haarcascade_profileface")}, {}, 2);
        const std::vector<int> apart = cascade::assignSweeps(two, 2);
        for (std::size_t sweep = 0; sweep < apart.size(); ++sweep)
            QCOMPARE(apart[sweep] == apart[0], two.sweeps[sweep].cascade == two.sweeps[0].cascade);
        const cascade::GpuSchedule together =
            cascade::makeSchedule(two, cascade::assignSweeps(two, 1), 0, {64 << 10});
        QCOMPARE(together.levels.size(), two.levels.size());
        QVERIFY(together.levels.size() < together.sweeps.size() * 6 / 10);
    }

    void aGpuFindsClustersOnlyWithAllTheirHits() {
        const auto findsClusters = [](const std::vector<Cascade>& cascades, const cascade::Params& params,
                                      int gpus) {
            const cascade::Plan plan = cascade::makePlan({200, 200}, cascades, params, 2);
            return cascade::makeSchedule(plan, cascade::assignSweeps(plan, gpus), 0, {64 << 10})
                .findsClusters;
        };
        QVERIFY(findsClusters({m_faces}, {}, 1));
        QVERIFY(findsClusters({m_faces, m_faces}, {}, 2));
        QVERIFY(!findsClusters({m_faces}, {}, 2));
        QVERIFY(!findsClusters({m_faces}, {.scaleFactor = 1.01}, 1));
        QVERIFY(!findsClusters({m_faces}, {.minNeighbors = 0}, 1));
        QVERIFY(!findsClusters({m_faces}, {.biggestObject = true}, 1));
    }

    /// A block of Turing, and one of consumer Ampere to Blackwell.
    void stockCascadesFitSmallGpus() {
        for (const std::string& path : stockFiles()) {
            const cascade::Plan plan =
                cascade::makePlan({300, 300}, {Cascade::load(path)}, {.scaleFactor = 2}, 2);
            for (const int bytes : {64 << 10, 99 << 10}) {
                const cascade::GpuSchedule schedule =
                    cascade::makeSchedule(plan, cascade::assignSweeps(plan, 1), 0, {bytes});
                const cascade::ScanLaunch& launch = schedule.batches.at(0).scans.at(0);
                QVERIFY2(launch.onChip && launch.sharedBytes + cascade::fixedSharedBytes <= bytes,
                         path.c_str());
                QVERIFY2(isPacked(launch.evaluator), path.c_str());
            }
        }
    }

    void whatTermsCannotExpressIsNotPacked() {
        std::mt19937 random(4);
        const cascade::Model usual = randomModel({.maxNodes = 3, .trainedShapes = true}, random);
        QVERIFY(isPacked(packingOf(usual).evaluator));
        const auto isPackedAfter = [&](const auto& change) {
            cascade::Model model = usual;
            change(model);
            return isPacked(packingOf(model).evaluator);
        };
        for (const float weight : {1.5F, 120.0F}) // Float would round a product with the second.
            QVERIFY(
                !isPackedAfter([&](cascade::Model& model) { model.features[0].rects[0].weight = weight; }));
        QVERIFY(!isPackedAfter([](cascade::Model& model) {
            model.features[0].rects = {
                {{{0, 0, 9, 9}, -1}, {{1, 1, 3, 3}, 4}, {{5, 5, 3, 3}, 5}}}; // 12 corners.
        }));
        QVERIFY(!isPackedAfter([](cascade::Model& model) {
            model.stages[0].trees[0] = {{{0, {1, 1}}, {1, {0, -1}}}, {-1, 1}}; // Both sides lead to one node.
        }));
    }

    /// In the file's order, the terms of a round take about 25 passes.
    void roundsAvoidBankConflicts() {
        const std::vector<cascade::Round> rounds = packingOf(m_faces.model()).rounds;
        int passes = 0;
        for (const cascade::Round& round : rounds)
            passes += passesThroughSharedMemory(round);
        QVERIFY(rounds.size() > 90);
        QVERIFY(passes < 11 * std::ssize(rounds));
    }

    void aNewScheduleTakesOverPrograms() {
        const auto schedule = [&](Size image, bool followStageTree,
                                  std::vector<cascade::GpuProgram> earlier) {
            const cascade::Plan plan =
                cascade::makePlan(image, {m_faces}, {.followStageTree = followStageTree}, 2);
            return cascade::makeSchedule(plan, cascade::assignSweeps(plan, 1), 0, {64 << 10},
                                         std::move(earlier))
                .programs;
        };
        std::vector<cascade::GpuProgram> programs = schedule({300, 300}, false, {});
        programs.at(0).packing.rounds.clear(); // By this it is recognised.
        QVERIFY(schedule({400, 200}, false, programs).at(0).packing.rounds.empty());
        QVERIFY(!schedule({300, 300}, true, programs).at(0).packing.rounds.empty());
    }

    void aSmallPictureFillsALargeGpu() {
        const cascade::Plan plan = cascade::makePlan({640, 480}, {m_faces}, {}, 2);
        const auto blocks = [&](int multiprocessors) {
            return cascade::makeSchedule(plan, cascade::assignSweeps(plan, 1), 0,
                                         {227 << 10, multiprocessors})
                .batches.at(0)
                .scans.at(0)
                .blocks;
        };
        QVERIFY(blocks(132) > 132 * cascade::maxTilesAtOnce);
        QVERIFY(blocks(8) < blocks(132));
    }

    void onlySumsThatNeverRoundAreAddedInAnyOrder() {
        const auto firstStage = [](const cascade::Model& model) {
            return cascade::compile(model, {.pitch = 100, .phasePitch = 100}, false).stages.front();
        };
        cascade::Model model = m_faces.model();
        QVERIFY(firstStage(model).sumNeverRounds);
        model.stages.front().trees.front().leaves.front() = 0x1p-60F;
        QVERIFY(!firstStage(model).sumNeverRounds);
    }

    void pyramidMemoryIsBounded() {
        const cascade::Plan plan = cascade::makePlan({640, 480}, {m_faces}, {.scaleFactor = 1.001}, 2);
        const cascade::GpuSchedule schedule =
            cascade::makeSchedule(plan, cascade::assignSweeps(plan, 1), 0, {64 << 10});
        QVERIFY(std::cmp_less(schedule.atlasBytes + plan.taps.size() * sizeof(cascade::Tap),
                              40 * plan.image.area()));
    }

    void hostMemoryPerPixel() {
        const auto held = [] { return static_cast<std::int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd); };
        const Image& picture = m_portrait;
        const std::vector tilted{stockCascade("haarcascade_lefteye_2splits")};
        const std::int64_t before = held();
        cascade::Detector detector({.threads = 2});
        detector.run(picture.view(), tilted, {.cannyPruning = true, .scaling = cascade::Scaling::Features});
        detector.run(picture.view(), tilted);
        QVERIFY(held() - before < 60 * picture.size().area());
    }

    void groupingEqualsOpenCv() {
        std::mt19937 random(2);
        for (int round = 0; round < 200; ++round) {
            Found candidates;
            std::vector<cv::Rect> boxes;
            const int spread = between(10, 300, random);
            for (int count = between(0, 300, random); count > 0; --count) {
                const int side = 10 + between(0, 6, random) * between(1, 9, random);
                const Box box{between(0, spread, random), between(0, spread, random), side,
                              side + between(-3, 3, random)};
                candidates.push_back({box, 1});
                boxes.emplace_back(box.x, box.y, box.width, box.height);
            }
            const int neighbours = between(1, 4, random);
            std::vector<int> counts;
            cv::groupRectangles(boxes, counts, neighbours, 0.2);
            Found expected;
            for (std::size_t index = 0; index < boxes.size(); ++index)
                expected.push_back({{boxes[index].x, boxes[index].y, boxes[index].width, boxes[index].height},
                                    counts[index]});
            expected = sortedByBox(expected);
            COMPARE_FOUND("tuned", sortedByBox(cascade::groupCandidates(candidates, neighbours)), expected);
            COMPARE_FOUND("by pairs",
                          sortedByBox(cascade::groupClusters(clustersByPairs(candidates), neighbours)),
                          expected);
            COMPARE_FOUND("serial", sortedByBox(cascade::serial::group(candidates, neighbours, {})),
                          expected);
        }
    }

    /// Quadratic grouping would take minutes on these.
    void groupsHundredsOfThousands() {
        Found apart;
        Found crowd;
        for (int index = 0; index < 400'000; ++index) {
            apart.push_back({{index / 4 % 400 * 40 + index % 4, index / 1600 * 40, 24, 24}, 1});
            crowd.push_back({{index % 500, index / 500 % 400, 40 + index / 200'000, 40}, 1});
        }
        QCOMPARE(cascade::groupCandidates(apart, 3).size(), 100'000);
        const Found merged = cascade::groupCandidates(crowd, 3);
        QCOMPARE(merged.size(), 1);
        QCOMPARE(merged[0].neighbours, 400'000);
    }

    void everyOptionStillFindsTheFace() {
        const Found plain = m_faces.detect(m_portrait.view());
        QCOMPARE(plain.size(), 1);
        for (const cascade::Params& params : {cascade::Params{.cannyPruning = true},
                                              {.biggestObject = true},
                                              {.biggestObject = true, .roughSearch = true},
                                              {.scaling = cascade::Scaling::Features},
                                              {.followStageTree = true}}) {
            const Found found = m_faces.detect(m_portrait.view(), params);
            QVERIFY(!params.biggestObject || found.size() == 1);
            QVERIFY(std::ranges::any_of(found, [&](const Detection& face) {
                return std::abs(face.box.x - plain[0].box.x) < 6 &&
                       std::abs(face.box.width - plain[0].box.width) < 8;
            }));
        }
    }

    void pruningDropsWindowsWithoutEdges() {
        const Cascade everything =
            Cascade::parse(toXml(acceptingModel(cascade::FeatureType::Lbp, {20, 20})), "all");
        Image picture({100, 20}, 1);
        toMat(picture).setTo(0).colRange(51, 100).setTo(200); // The edge is in column 50.
        const Found found = everything.detect(picture.view(), {.minNeighbors = 0, .cannyPruning = true});
        QCOMPARE(found.size(), 7);
        QCOMPARE(found.front().box.x, 34);
        QCOMPARE(found.back().box.x, 46);
    }

    void stageTreeAcceptsEitherBranch() {
        REQUIRE_DATA("cascades/old_frontalface_alt_tree.xml.gz");
        const Cascade tree = Cascade::load(dataFile("cascades/old_frontalface_alt_tree.xml.gz"));
        const ImageView head = m_portrait.view().crop({130, 20, 200, 190});
        const cascade::Params either{.minNeighbors = 0, .followStageTree = true};
        const Found found = tree.detect(head, either);
        QVERIFY(found.size() > tree.detect(head, {.minNeighbors = 0}).size());
        COMPARE_FOUND("alt_tree", found, tree.detect(head, either, serial));
    }

    void traceAccountsForEveryCandidate() {
        const std::vector<Cascade> both{m_faces, stockCascade("lbpcascade_frontalface")};
        const cascade::Trace trace = cascade::traceScan(m_portrait.view(), both, {});
        const Found raw = cascade::Detector().run(m_portrait.view(), both, {.minNeighbors = 0});
        QCOMPARE(trace.candidates.size(), raw.size());
        for (int label = 0; label < 2; ++label) {
            const std::vector<std::int64_t>& funnel = trace.funnels[label];
            QCOMPARE(std::ssize(funnel), both[label].stageCount() + 1);
            QVERIFY(std::ranges::is_sorted(funnel, std::greater()) && funnel.front() > 100'000);
            QCOMPARE(funnel.back(), std::ranges::count(raw, label, &Detection::label));
        }
        const Box face = m_faces.detect(m_portrait.view())[0].box;
        QCOMPARE(trace.depth.row(face.y + face.height / 2)[face.x + face.width / 2], 255);
    }

    void badArgumentsAreRefused() {
        cascade::Detector detector;
        const auto refusal = [&](const ImageView& image, const cascade::Params& params) {
            return thrownBy<InputError>([&] { detector.run(image, {m_faces}, params); });
        };
        VERIFY_CONTAINS(refusal({}, {}), "empty");
        VERIFY_CONTAINS(refusal(m_portrait.view(), {.scaleFactor = 1}), "scale factor");
        VERIFY_CONTAINS(refusal(m_portrait.view(), {.scaleFactor = NAN}), "scale factor");
        VERIFY_CONTAINS(
            refusal(m_portrait.view(), {.scaleFactor = 1.005, .scaling = cascade::Scaling::Features}),
            "1.01");
        VERIFY_CONTAINS(refusal(m_portrait.view(), {.minNeighbors = -1}), "neighbours");
        VERIFY_CONTAINS(refusal(m_portrait.view(), {.minSize = {-1, 0}}), "negative");
        VERIFY_CONTAINS(refusal({m_portrait.data(), 20000, 20000, 1, 20000}, {}), "too large");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { detector.run(m_portrait.view(), {}); }), "no cascade");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { detector.process(); }), "prepare()");
        QVERIFY_THROWS_EXCEPTION(UnavailableError, cascade::Detector({Target::Cuda, 0, {99}}));
    }

    void cancellingLeavesTheDetectorUsable() {
        const ImageView head = m_portrait.view().crop({130, 20, 200, 190});
        for (const Execution& execution : {serial, Execution{}}) {
            cascade::Detector detector(execution);
            QVERIFY(isCancelledMidway(detector));
            QCOMPARE(detector.run(head, {m_faces}).size(), 1);
        }
    }
};

QTEST_GUILESS_MAIN(CascadeTest)
#include "cascade_test.moc"
