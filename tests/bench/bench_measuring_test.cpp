// Plans, statistics and sampling under a fake clock, and the real instruments.

#include "engine/bench/analysis.h"
#include "engine/bench/nvml.h"
#include "engine/bench/power.h"
#include "engine/support/files.h"
#include "kernels/core/error.h"
#include "tests/bench/fake_rig.h"
#include "tests/support/catalog.h"

#include <QDir>
#include <QTemporaryDir>

#include <numeric>
#include <thread>

using namespace framerace;
using namespace framerace::bench;
using test::FakeRig;
using test::q;
using test::thrownBy;
using Strings = std::vector<std::string>;

namespace {

Strings valuesOf(const std::string& sweep) {
    return parseAxis(sweep, test::algorithmOf("canny")).values;
}

/// Canny's reference, which on the way runs a kernel of known length.
class SpinningBackend : public Backend {
public:
    static constexpr double kernelMs = 5;

    void prepare(const Operand& operand, const Params& params, const Control& /*control*/) override {
        m_reference->prepare(operand, params, {});
        m_reference->process({});
    }
    void compute(std::stop_token) override { m_probe->spin(kernelMs); }
    Output output() const override { return m_reference->output(); }

private:
    std::unique_ptr<Backend> m_reference = test::algorithmOf("canny").backend("serial").create({});
    std::unique_ptr<measure::GpuProbe> m_probe = measure::createGpuProbe(0);
};

} // namespace

class BenchMeasuringTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void axesAreReadAndSpeltOneWay() {
        QCOMPARE(valuesOf("filter-size=3..9"), (Strings{"3", "5", "7", "9"}));
        QCOMPARE(valuesOf("filter-size= 35, 3..12:4 ,35,"), (Strings{"35", "3", "7", "11"}));
        QCOMPARE(valuesOf("sigma=0.1..0.3:0.1,2.50"), (Strings{"0.1", "0.2", "0.3", "2.5"}));
        QCOMPARE(valuesOf("norm=l1,l2"), (Strings{"l1", "l2"}));
        QCOMPARE(parseAxis("scale=none,0..1", test::algorithmOf("knn")).values, (Strings{"none", "0..1"}));
        QCOMPARE(valuesOf("threads=1..3"), (Strings{"1", "2", "3"}));
    }

    void wrongAxesAreRefused() {
        const std::vector<std::pair<std::string, const char*>> cases{
            {"filter-size", "NAME=V1,V2"},  {"blur=3", "it can sweep size, filter-size"},
            {"filter-size=", "no values"},  {"filter-size=4", "filter-size"},
            {"filter-size=9..3", "rising"}, {"low=0..1e300:1e-300", "more than 256"},
            {"low=1..2:0", "rising"},       {"size=0x5", "size"},
            {"size=99999x99999", "pixels"}, {"threads=1.5", "whole number"},
            {"gpus=0", "whole number"},     {"norm=l3", "l3"}};
        for (const auto& each : cases)
            VERIFY_CONTAINS(thrownBy<InputError>([&] { valuesOf(each.first); }), each.second);
        const auto refusal = [](const Strings& sweeps) {
            return thrownBy<InputError>([&] { FakeRig::planned(sweeps); });
        };
        VERIFY_CONTAINS(refusal({"low=1", "high=2", "sigma=3"}), "one or two axes");
        VERIFY_CONTAINS(refusal({"low=1", "low=2"}), "swept twice");
        VERIFY_CONTAINS(refusal({"low=1..100", "high=1..100"}), "the most is 1024");
    }

    void gpuCountsTakeTheJobsCardsFirst() {
        Results results = FakeRig::planned({"gpus=1..3"});
        results.job.resources.gpus = {1};
        QCOMPARE(jobAt(results.job, results.plan, {"3"}).resources.gpus, (std::vector{1, 0, 2}));
        results.job.resources.gpus = {0, 0, 0};
        QCOMPARE(jobAt(results.job, results.plan, {"2"}).resources.gpus, (std::vector{0, 0}));
    }

    void intervalsMatchTheTextbookTables() {
        // The ranks of the sign test's 95 % interval.
        for (const auto& [count, rank] : {std::pair(6, 1), {9, 2}, {15, 4}, {20, 6}, {100, 40}}) {
            std::vector<double> samples(count);
            std::iota(samples.rbegin(), samples.rend(), 1);
            const Estimate median = medianOf(samples);
            QCOMPARE(median.value, (count + 1) / 2.0);
            QCOMPARE(median.low, rank);
            QCOMPARE(median.high, count + 1 - rank);
        }
        std::vector<double> fifteen(15);
        std::iota(fifteen.begin(), fifteen.end(), 1);
        COMPARE_NEAR(meanOf(fifteen).high, 8 + 2.1448 * std::sqrt(20.0 / 15), 0.001);
        QVERIFY(!medianOf({}).known());
        QVERIFY(!ratioOf(Estimate::exactly(1), Estimate::exactly(0)).known());
    }

    void ratioIntervalsCoverTheTruth() {
        constexpr int trials = 1000;
        std::mt19937 random(5);
        const auto draw = [&](double median) {
            std::vector<double> samples(20);
            for (double& sample : samples)
                sample = std::lognormal_distribution(std::log(median), 0.3)(random);
            return medianOf(samples);
        };
        int covered = 0;
        for (int trial = 0; trial < trials; ++trial) {
            const Estimate ratio = ratioOf(draw(12), draw(3));
            covered += ratio.low <= 4 && 4 <= ratio.high;
        }
        COMPARE_NEAR(covered, 965, 25);
    }

    void phasesAreTimedApart() {
        const Results results = FakeRig().measure({});
        const Point& gpu = *results.find({}, "cuda");
        QCOMPARE(gpu.endToEnd.samples(), std::vector(144, 0.29));
        QCOMPARE(gpu.upload.samples(), std::vector(144, 0.035));
        QCOMPARE(gpu.compute.samples(), std::vector(144, 0.22));
        QCOMPARE(gpu.download.samples(), std::vector(144, 0.035));
        QCOMPARE(gpu.prepare.samples(), std::vector(12, 5.0));
        QCOMPARE(results.find({}, "cpu")->compute.samples(), std::vector(144, 2.0));
        QCOMPARE(results.find({}, "cpu")->threads, 8);
        QCOMPARE(results.find({}, "serial")->threads, 1);
    }

    void longCallsTakeFewerSamplesAndSoDoesQuickMode() {
        FakeRig rig;
        const Results results = rig.measure({});
        QCOMPARE(results.find({}, "opencv")->endToEnd.roundSizes(), std::vector(12, 7));
        QCOMPARE(results.find({}, "cpu")->endToEnd.roundSizes(), std::vector(12, 12));
        QCOMPARE(rig.measure({}, {.quick = true}).find({}, "opencv")->endToEnd.count(), 6);
        QCOMPARE(rig.measure({}, {.samples = 17}).find({}, "cpu")->endToEnd.count(), 17);
    }

    void backEndsTakeTurnsAndNoneIsTimedCold() {
        FakeRig rig;
        rig.computeMs = [&](const FakeRig::Call& call, double usual) {
            return rig.log.back() == call.backend ? usual : usual + 30;
        };
        const Results results = rig.measure({}, {.backends = {"cpu", "opencv"}, .samples = 15});
        QCOMPARE(results.find({}, "cpu")->endToEnd.samples(), std::vector(15, 2.0));
        QCOMPARE(results.find({}, "opencv")->endToEnd.samples(), std::vector(15, 8.0));
        std::string turns;
        for (std::size_t index = 1; index < rig.log.size(); ++index)
            if (rig.log[index - 1] == "settle")
                turns += rig.log[index][0];
        QCOMPARE(q(turns), "coocco"
                           "occooc"
                           "coocco"
                           "occooc");
    }

    void firstCallsIncludeAllocation() {
        const Results results = FakeRig().measure({}, {.firstCall = true, .samples = 15});
        QCOMPARE(results.find({}, "cuda")->endToEnd.samples(), std::vector(15, 5.29));
        QCOMPARE(results.find({}, "cuda")->prepare.samples(), std::vector(15, 5.0));
        QCOMPARE(results.find({}, "cpu")->endToEnd.samples(), std::vector(15, 7.0));
        QCOMPARE(results.find({}, "cpu")->compute.samples(), std::vector(15, 2.0));
    }

    void flushingPrecedesEachSampleAndIsNotTimed() {
        FakeRig rig;
        rig.computeMs = [&](const FakeRig::Call&, double usual) {
            return rig.log.back() == "flush" ? 3 : usual;
        };
        const Results results = rig.measure({}, {.flushCache = true, .samples = 15});
        QCOMPARE(results.find({}, "cpu")->endToEnd.samples(), std::vector(15, 3.0));
        QCOMPARE(results.find({}, "cuda")->compute.samples(), std::vector(15, 3.0));
    }

    void aSlowReferenceStarvesNobody() {
        FakeRig rig;
        rig.computeMs = [](const FakeRig::Call& call, double usual) {
            return call.backend == "serial" ? 400 * usual : usual;
        };
        const Results results = rig.measure({"size=250x250,500x500,1000x1000"});
        QCOMPARE(results.find({"250x250"}, "serial")->endToEnd.rounds(), 4);
        QCOMPARE(results.find({"500x500"}, "serial")->endToEnd.samples(), std::vector{4000.0});
        QCOMPARE(results.find({"1000x1000"}, "serial")->skipCause, SkipCause::TooSlow);
        QCOMPARE(results.find({"1000x1000"}, "cpu")->checkedAgainst, "opencv");
        for (const Point& point : results.points)
            QVERIFY(point.backend == "serial" || point.endToEnd.rounds() == 12);
        QVERIFY(rig.clock < 16'000);
        QCOMPARE(rig.measure({"size=350x350"}).find({"350x350"}, "serial")->endToEnd.count(), 3);

        const Results named = rig.measure({"size=500x500,1000x1000"}, {.backends = {"serial", "cpu"}});
        QCOMPARE(named.find({"1000x1000"}, "serial")->endToEnd.count(), 1);
    }

    void aReferenceThatNeverEndsIsStopped() {
        FakeRig rig;
        rig.computeMs = [](const FakeRig::Call& call, double usual) {
            for (; call.backend == "serial"; std::this_thread::yield())
                throwIfStopped(call.stop);
            return usual;
        };
        const Results results = rig.measure({}, {.timeCap = 0.05});
        VERIFY_CONTAINS(q(results.find({}, "serial")->skipped), "longer than the time cap of 0.05 s");
        QVERIFY(results.find({}, "cuda")->counts());
    }

    void aPeerThatOnlyRefereesIsStoppedToo() {
        FakeRig rig;
        rig.computeMs = [](const FakeRig::Call& call, double usual) {
            for (; call.backend == "opencv" || call.backend == "serial"; std::this_thread::yield())
                throwIfStopped(call.stop);
            return usual;
        };
        const Results results = rig.measure({}, {.backends = {"cuda"}, .timeCap = 0.05});
        QCOMPARE(results.find({}, "cuda")->checkedAgainst, "cpu");
    }

    void aDisagreeingPointNeitherHasNorGivesASpeedup() {
        FakeRig rig;
        rig.answersWrongly = [](const FakeRig::Call& call) { return call.backend == "cpu"; };
        const Results results = rig.measure({});
        const Point& wrong = *results.find({}, "cpu");
        QVERIFY(wrong.measured() && !wrong.agrees && !wrong.difference.empty());
        QVERIFY(!speedupOf(results, wrong).factor.known());
        QCOMPARE(speedupOf(results, *results.find({}, "cuda")).over->backend, "opencv");

        const Results alone = rig.measure({}, {.backends = {"cpu"}});
        QCOMPARE(alone.points.size(), 1U);
        QVERIFY(!alone.points[0].agrees);
        QCOMPARE(alone.points[0].checkedAgainst, "opencv");
    }

    void failuresAndImpossibleSettingsAreGaps() {
        FakeRig rig;
        rig.computeMs = [&](const FakeRig::Call& call, double usual) {
            if (call.backend == "cuda" && call.megapixels == 0.25 && rig.log.back() == "settle")
                throw UnavailableError("GPU 0 is out of memory");
            return usual;
        };
        const Results results = rig.measure({test::threeSizes});
        QCOMPARE(results.find({"500x500"}, "cuda")->skipped, "GPU 0 is out of memory");
        QVERIFY(results.find({"500x500"}, "cpu")->counts() && results.find({"1000x1000"}, "cuda")->counts());

        QCOMPARE(rig.measure({"threads=8,9"}).find({"9"}, "cpu")->skipped, "this machine has only 8 threads");
        QCOMPARE(rig.measure({"gpus=2,3"}).find({"3"}, "cuda")->skipCause, SkipCause::Unavailable);
        VERIFY_CONTAINS(q(rig.measure({"aperture=3,9"}).find({"9"}, "cpu")->skipped), "aperture");
        QCOMPARE(rig.measure({"gradient=wide"}).find({"wide"}, "opencv")->skipCause, SkipCause::Unsupported);

        rig.computeMs = [](const FakeRig::Call&, double) -> double { throw InputError("bad model"); };
        QCOMPARE(thrownBy<InputError>([&] { rig.measure({}); }), "bad model");
    }

    void aCancelledSweepKeepsItsSettingsAndResumes() {
        FakeRig rig;
        std::stop_source stop;
        rig.computeMs = [&](const FakeRig::Call& call, double usual) {
            if (call.megapixels > 0.01)
                stop.request_stop();
            return usual;
        };
        Results results = FakeRig::planned({test::threeSizes});
        QCOMPARE(thrownBy<Cancelled>([&] { rig.run(results, {}, stop.get_token()); }), "cancelled");
        QCOMPARE(results.points.size(), 4U);
        QCOMPARE(results.points[0].roundsLeft, 11);

        Results otherInput = results;
        otherInput.job.input = "sample:astronaut";
        VERIFY_CONTAINS(thrownBy<InputError>([&] { rig.run(otherInput); }), "has changed");
        rig.cpu = "Another CPU";
        VERIFY_CONTAINS(thrownBy<InputError>([&] { rig.run(results); }), "cannot resume");
        Strings started;
        const auto noteNew = [&](const SweepProgress& progress) {
            if (results.at(progress.setting).empty())
                started.push_back(progress.setting[0]);
        };
        FakeRig().run(results, {.progressed = noteNew});
        QCOMPARE(started, (Strings{"500x500", "1000x1000"}));
        QVERIFY(results.complete());
        QCOMPARE(results.points[0].endToEnd.rounds(), 12);
    }

    void energyIsPowerTimesTime() {
        FakeRig rig;
        rig.power = {.gpuWatts = 200};
        rig.warnings = {"GPU 0 was throttled"};
        const Results results = rig.measure({});
        COMPARE_NEAR(joulesPerFrame(*results.find({}, "cuda")), 200 * 0.29e-3, 1e-9);
        QVERIFY(std::isnan(joulesPerFrame(*results.find({}, "cpu"))));
        QCOMPARE(results.warnings, rig.warnings);
    }

    void powerIsFittedBetweenTheCountersSteps() {
        PowerFit fit;
        for (int milliseconds = 37; milliseconds < 600; ++milliseconds) {
            QCOMPARE(fit.watts().has_value(), milliseconds > 200);
            const int steps = milliseconds / 100;
            fit.add(milliseconds, 1000 + 25.0 * steps);
        }
        QCOMPARE(*fit.watts(), 250.0);
    }

    void raplSumsPackagesAndWrapsAround() {
        const QTemporaryDir folder;
        const auto write = [&](const QString& zone, const char* name, const char* microjoules) {
            QDir(folder.path()).mkdir(zone);
            const std::string path = folder.filePath(zone).toStdString();
            writeFileAtomically(path + "/name", name);
            writeFileAtomically(path + "/energy_uj", microjoules);
            writeFileAtomically(path + "/max_energy_range_uj", "10000000\n");
        };
        QVERIFY(!cpuEnergyCounter(folder.path().toStdString()));
        write("intel-rapl:0", "package-0\n", "9000000\n");
        write("intel-rapl:1", "package-1\n", "0\n");
        write("intel-rapl:0:0", "core\n", "0\n");
        const EnergyCounter counter = cpuEnergyCounter(folder.path().toStdString());
        write("intel-rapl:0", "package-0\n", "1000000\n");
        write("intel-rapl:1", "package-1\n", "3000000\n");
        write("intel-rapl:0:0", "core\n", "7000000\n");
        QCOMPARE(counter().value_or(0), 5.0);
    }

    void realBackEndsAgreeInEveryMode() {
        for (const Plan& plan : {Plan{.samples = 2}, Plan{.firstCall = true, .samples = 2},
                                 Plan{.pageable = true, .flushCache = true, .samples = 1}}) {
            Results results = FakeRig::planned({"size=97x61"}, plan);
            results.plan.quick = true;
            runSweep(results);
            QVERIFY(results.machine.memoryBandwidth > 0 && results.machine.versions.contains("opencv"));
            for (const Point& point : results.points)
                QVERIFY2(point.counts() == (!point.onGpu() || cuda::available()), point.skipped.c_str());
        }
    }

    void aKernelOfKnownLengthMeasuresRight() {
        REQUIRE_GPU();
        Algorithm algorithm = test::algorithmOf("canny");
        algorithm.backends.back().create = [](const Resources&) {
            return std::make_unique<SpinningBackend>();
        };
        for (const bool flush : {false, true}) {
            Results results = FakeRig::planned({"size=64x64"}, {.backends = {"cuda"}, .flushCache = flush});
            results.job.algorithm = std::make_shared<Algorithm>(algorithm);
            runSweep(results);
            const Point& point = results.points.at(0);
            QVERIFY2(point.counts(), point.skipped.c_str());
            qInfo("5 ms kernel, flush %d: end to end %.4f ms, compute %.4f ms, %.3f J", flush,
                  point.endToEnd.median().value, point.compute.median().value, joulesPerFrame(point));
            // A missing synchronise would give microseconds, and a timed flush or allocation milliseconds
            // more.
            COMPARE_NEAR(point.endToEnd.median().value, SpinningBackend::kernelMs, 0.25);
            COMPARE_NEAR(point.compute.median().value, SpinningBackend::kernelMs, 0.25);
            QCOMPARE(point.gpuJoules.has_value(), nvml::joules(0).has_value());
        }
    }

    void theGpuIsDescribed() {
        REQUIRE_GPU();
        const Machine machine = describeMachine({0, 99}, {});
        QCOMPARE(machine.gpus.size(), 1U);
        const GpuRecord& gpu = machine.gpus[0];
        QVERIFY(gpu.contextMs > 0 && gpu.bandwidth.download > 0 &&
                gpu.bandwidth.memory > gpu.bandwidth.upload);
        if (nvml::driverVersion().empty())
            QSKIP("needs NVML");
        QVERIFY(nvml::utilisation(0).has_value() && nvml::programs(0).has_value());
    }
};

QTEST_GUILESS_MAIN(BenchMeasuringTest)
#include "bench_measuring_test.moc"
