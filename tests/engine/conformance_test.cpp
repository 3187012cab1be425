// Holds every back end of every algorithm in the catalog to the reference, on seeded random parameters, sizes
// and strides. FRAMERACE_CONFORMANCE_CASES sets how many.

#include "engine/run/open_input.h"
#include "engine/run/runner.h"
#include "engine/support/deadline.h"
#include "kernels/core/error.h"
#include "tests/support/catalog.h"
#include "tests/support/support.h"

using namespace framerace;
using test::between;

namespace {

int caseCount() {
    const int asked = qEnvironmentVariableIntValue("FRAMERACE_CONFORMANCE_CASES");
    return asked > 0 ? asked : 60;
}

/// Generated data, or the sample or noise, in gray or colour, inside a larger picture so that stride and
/// alignment vary.
Input randomInput(const Job& job, const Frame& sample, Size size, bool mayPin, std::mt19937& random) {
    const HostMemory memory =
        between(0, 1, random) == 1 && mayPin ? HostMemory::Pinned : HostMemory::Pageable;
    if (size.empty())
        return makeInput({.content = Generated(), .name = generatedInput}, job, memory);
    const Box region{between(0, 17, random), between(0, 2, random), size.width, size.height};
    Job framed = job;
    framed.framing.size = Size{region.x + size.width + between(0, 17, random), region.y + size.height};
    const Input resized = makeInput(sample, framed);
    const std::array pictures{
        resized.pixels, resized.frame.picture(),
        test::randomPicture(*framed.framing.size, 1 + 2 * between(0, 1, random), random)};
    const Image& picture = pictures.at(between(0, 2, random));
    Input input{.pixels = Image::copyOf(picture.view(), memory), .region = region};
    if (const auto& load = job.algorithm->loadData)
        input.data = load({.image = input.view(), .memory = memory}, job.params);
    if (mayPin && !input.data && between(0, 2, random) == 0)
        input.pixels = test::copyToGpu(input.pixels);
    return input;
}

/// Enlarges the job until one call takes some milliseconds, and leaves the back end with its answer. Returns
/// the input and the time of a call.
std::pair<Input, double> prepareLongWork(Backend& backend, Job& job) {
    constexpr double longMs = 4;
    constexpr int largestScale = 16;
    const auto& sweep = job.algorithm->generatedSweep;
    if (sweep)
        job.input = generatedInput;
    const Frame frame = readFirstFrame(job.input);
    for (int scale = 1;; scale *= 2) {
        if (sweep)
            job.params.set(sweep->param,
                           scale * scale * (job.algorithm->input == InputKind::Table ? 128 : 65536));
        else
            job.framing = {.size = Size{320 * scale, 256 * scale}, .fit = Fit::Tile};
        const Input input = makeInput(frame, job);
        backend.prepare(input.operand(), job.params, {});
        // The quickest of a few calls counts, since a busy machine may hold up any one of them.
        double callMs = HUGE_VAL;
        for (int call = 0; call < 4 && callMs >= longMs; ++call) {
            const auto start = Clock::now();
            backend.process();
            callMs = std::min(callMs, millisecondsBetween(start, Clock::now()));
        }
        if (callMs >= longMs || scale == largestScale)
            return {input, callMs};
    }
}

bool isEmpty(const Output& output) {
    return summarise(output).starts_with("0 ");
}

} // namespace

class ConformanceTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void backendsAgree_data() {
        QTest::addColumn<Job>("job");
        for (const AlgorithmPtr& entry : test::catalog().all()) {
            const Algorithm& algorithm = *entry;
            for (const BackendSpec& backend : algorithm.backends) {
                const auto add = [&](const char* variant, const Resources& resources) {
                    Job job = defaultJob(entry);
                    job.backend = backend.id;
                    job.resources = resources;
                    QTest::addRow("%s %s%s", algorithm.id.c_str(), backend.id.c_str(), variant) << job;
                };
                if (backend.kind != BackendKind::Reference)
                    add("", {});
                if (backend.kind == BackendKind::Cpu)
                    add(" one thread", {.threads = 1});
                if (backend.kind == BackendKind::Gpu)
                    add(" 0,0", {.gpus = {0, 0}});
            }
        }
    }

    void backendsAgree() {
        QFETCH(Job, job);
        const Algorithm& algorithm = *job.algorithm;
        const BackendSpec& backend = algorithm.backend(job.backend);
        const bool gpu = backend.kind == BackendKind::Gpu;
        if (gpu)
            REQUIRE_GPU();
        if (backend.kind == BackendKind::OpenCl)
            REQUIRE_OPENCL();
        const Frame sample = readFirstFrame("sample:astronaut");
        std::mt19937 random(qChecksum(QTest::currentDataTag()));
        Runner runner; // One for all cases, so that what a case leaves in a buffer would show in the next.
        int withContent = 0;
        for (int number = 0; number < caseCount(); ++number) {
            const RandomCase drawn = algorithm.randomCase(algorithm.defaults(), random);
            job.params = drawn.params;
            const Input input = randomInput(job, sample, drawn.size, gpu, random);
            if (backend.kind == BackendKind::Peer &&
                !whyUnavailable(backend, job.params, job.resources).empty())
                continue;
            Job reference = job;
            reference.backend = algorithm.findBackend(BackendKind::Reference)->id;
            const Output expected = runner.run(reference, input).output;
            const Output actual =
                runner.run(job, input, number % 2 == 0 ? Timing::Phases : Timing::EndToEnd).output;
            const Agreement agreement = algorithm.compare(expected, actual);
            QVERIFY2(agreement.identical(),
                     qPrintable(QString("case %1, %2x%3x%4: %5: %6")
                                    .arg(number)
                                    .arg(drawn.size.width)
                                    .arg(drawn.size.height)
                                    .arg(input.pixels.channels())
                                    .arg(toCommandLine(job).c_str(), agreement.detail.c_str())));
            withContent += isEmpty(expected) ? 0 : 1;
        }
        QVERIFY2(withContent >= caseCount() / 10, "too few cases find anything for agreement to mean much");
    }

    void backendsCancelAndRecover_data() {
        backendsAgree_data();
        for (const AlgorithmPtr& algorithm : test::catalog().all()) {
            Job job = defaultJob(algorithm);
            job.backend = algorithm->findBackend(BackendKind::Reference)->id;
            QTest::addRow("%s %s", algorithm->id.c_str(), job.backend.c_str()) << job;
        }
    }

    /// The clock only aims the stop at the middle of the work. A stop that comes too late is tried again.
    void backendsCancelAndRecover() {
        constexpr int mostAttempts = 300;
        constexpr int attemptsAtAtomicWork = 6;
        constexpr int stopsWanted = 3; // One alone may have come before the work began.
        QFETCH(Job, job);
        const BackendSpec& spec = job.algorithm->backend(job.backend);
        if (spec.kind == BackendKind::Gpu)
            REQUIRE_GPU();
        if (spec.kind == BackendKind::OpenCl)
            REQUIRE_OPENCL();
        const auto backend = createBackend(spec, job.resources);
        const auto [input, callMs] = prepareLongWork(*backend, job);
        const Output before = backend->output();
        QVERIFY(!isEmpty(before));

        // A peer's call, and a kernel that has been launched, run to their end.
        const bool mustStop = spec.kind == BackendKind::Reference || spec.kind == BackendKind::Cpu;
        int stops = 0;
        for (int attempt = 0;
             attempt < (mustStop ? mostAttempts : attemptsAtAtomicWork) && stops < stopsWanted; ++attempt) {
            const Deadline deadline({}, Deadline::Milliseconds(callMs / (3 + attempt % 6)));
            if (deadline.token().stop_requested())
                continue;
            try {
                backend->process(deadline.token());
            } catch (const Cancelled&) {
                ++stops;
                backend->prepare(input.operand(), job.params, {});
                backend->process();
            }
            QVERIFY(job.algorithm->compare(before, backend->output()).identical());
        }
        QVERIFY2(stops == stopsWanted || !mustStop, "the work goes on to its end after a stop");

        std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, backend->process(stop.get_token()));
    }

    void descriptorsAreComplete() {
        for (const AlgorithmPtr& entry : test::catalog().all()) {
            const Algorithm& algorithm = *entry;
            const Job job = defaultJob(entry);
            check(job);
            for (const ParamSpec& spec : algorithm.params) {
                QVERIFY2(!spec.label.empty() && !spec.help.empty(), spec.id.c_str());
                for (const std::string& replaced : spec.replaces)
                    QVERIFY(algorithm.findParam(replaced));
                if (spec.activeWhen)
                    algorithm.param(spec.activeWhen->first).check(spec.activeWhen->second);
            }
            const Input input = makeInput(readFirstFrame(job.input), job);
            for (const ViewSpec& view : algorithm.views) {
                const Inspection seen = algorithm.inspect(input.operand(), job.params, view.id, {});
                QVERIFY2(seen.map || seen.boxes || !seen.funnels.empty(), view.id.c_str());
                QVERIFY2(!seen.map || seen.map->values.size() == input.region.size(), view.id.c_str());
            }
        }
    }
};

QTEST_GUILESS_MAIN(ConformanceTest)
#include "conformance_test.moc"
