// The threaded parts of the engine, on sources that the test controls. Also run under ThreadSanitizer, which
// cannot see into oneTBB, so the work is done by `serial` on gray frames.

#include "engine/media/frame_pool.h"
#include "engine/run/pipeline.h"
#include "engine/support/channel.h"
#include "engine/support/files.h"
#include "engine/support/text.h"
#include "tests/engine/watcher.h"
#include "tests/support/catalog.h"
#include "tests/support/support.h"

#include <QTemporaryDir>

#include <atomic>
#include <latch>
#include <numeric>
#include <set>

using namespace framerace;
using test::Watcher;

namespace {

Frame frameNumber(std::int64_t index, Size size = {24, 16}) {
    std::mt19937 random(index);
    return {.content = test::randomPicture(size, 1, random),
            .index = index,
            .seconds = static_cast<double>(index) / 2000};
}

class Clip : public Source {
public:
    explicit Clip(std::int64_t frames, SourceKind kind = SourceKind::Video, Size size = {24, 16})
        : m_info{.kind = kind, .frames = frames, .fps = 2000}, m_size(size) {}
    SourceInfo info() const override { return m_info; }
    std::optional<Frame> read(std::stop_token) override {
        return m_next < m_info.frames ? std::optional(frameNumber(m_next++, m_size)) : std::nullopt;
    }
    void seek(std::int64_t index, std::stop_token) override { m_next = std::min(index, m_info.frames - 1); }

private:
    SourceInfo m_info;
    Size m_size;
    std::int64_t m_next = 0;
};

/// A camera whose frames the test hands over one by one.
class Feed : public Source {
public:
    explicit Feed(Channel<Frame>& frames, double fps = 0) : m_frames(frames), m_fps(fps) {}
    SourceInfo info() const override { return {.kind = SourceKind::Camera, .fps = m_fps}; }
    std::optional<Frame> read(std::stop_token stop) override {
        auto frame = m_frames.pop(stop);
        throwIfStopped(stop);
        return frame;
    }
    void seek(std::int64_t, std::stop_token) override {}

private:
    Channel<Frame>& m_frames;
    double m_fps;
};

std::unique_ptr<Source> openByName(const std::string& input, const Reading& /*reading*/,
                                   std::stop_token /*stop*/) {
    if (input == "missing")
        throw InputError("missing: no such file");
    return input == "still" ? std::make_unique<Clip>(1, SourceKind::Still) : std::make_unique<Clip>(40);
}

LiveSetup setupFor(const std::string& input) {
    LiveSetup setup{test::jobOf("canny")};
    setup.job.input = input;
    setup.job.backend = "serial";
    return setup;
}

bool belongsToItsFrame(const Result& result, Job job) {
    job.backend = "serial";
    const Input input =
        makeInput(frameNumber(result.input.frame.index, result.input.frame.picture().size()), job);
    return compareOutputs(result.output, Runner().run(job, input).output).identical();
}

/// A back end that announces each frame and then waits to be let go.
struct Gate {
    std::string backend;
    Channel<std::int64_t> begun{100};
    Channel<bool> passes{100};

    FrameRunner runner() {
        return [this](const Job& job, const Input& input, const std::stop_token& stop) {
            if (job.backend == backend) {
                begun.push(input.frame.index);
                passes.pop(stop);
                throwIfStopped(stop);
            }
            return Result{.input = input, .backend = job.backend, .output = Mask{input.pixels}};
        };
    }
};

} // namespace

class LiveTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aQueueLosesNothing() {
        Channel<int> queue(3);
        const std::jthread producer([&] {
            for (int i = 0; i < 5000; ++i)
                queue.push(i);
            queue.close();
        });
        int expected = 0;
        while (const auto item = queue.pop())
            QCOMPARE(*item, expected++);
        QCOMPARE(expected, 5000);
    }

    void aPoolReusesItsBuffers() {
        FramePool pool(HostMemory::Pageable);
        const Image held = pool.take({8, 8});
        std::set<const std::uint8_t*> seen;
        for (int frame = 0; frame < 10000; ++frame)
            seen.insert(pool.take({8, 8}).data());
        QVERIFY(seen.size() == 1 && !seen.contains(held.data()));
    }

    void aPipelineGivesEveryFrameInOrder_data() {
        QTest::addColumn<QString>("backend");
        QTest::newRow("serial") << "serial";
        QTest::newRow("cuda") << "cuda";
    }

    void aPipelineGivesEveryFrameInOrder() {
        QFETCH(QString, backend);
        if (backend == "cuda")
            REQUIRE_GPU();
        for (const char* algorithm : {"canny", "cascade"}) {
            Job job = test::jobOf(algorithm);
            job.backend = backend.toStdString();
            job.resources.gpus = {0, 0};
            Pipeline pipeline(job);
            std::int64_t next = 0;
            std::size_t allocationsWhenWarm = 0;
            Clip clip(200, SourceKind::Video, {48, 40});
            pipeline.run(clip, {[&](const Result& result) {
                             QCOMPARE(result.input.frame.index, next++);
                             QVERIFY(belongsToItsFrame(result, job));
                             if (next == 100)
                                 allocationsWhenWarm = cuda::memoryUse().allocations;
                         }});
            QCOMPARE(next, 200);
            QCOMPARE(cuda::memoryUse().allocations, allocationsWhenWarm);
        }
    }

    void preparationsOverlapAndAreDeliveredInOrder() {
        Pipeline pipeline(setupFor("").job);
        Clip clip(30);
        std::latch secondPrepared(1);
        std::atomic<int> planned = 0;
        std::vector<std::int64_t> delivered;
        const auto plan = [&](const Frame& frame) -> Preparation {
            return [&, turn = planned++, index = frame.index](const Result&) -> Delivery {
                if (index == 0)
                    secondPrepared.wait();
                if (index == 1)
                    secondPrepared.count_down();
                return [&, turn, index] { delivered.push_back(turn == index ? index : -1); };
            };
        };
        pipeline.run(clip, {.plan = plan});
        std::vector<std::int64_t> expected(30);
        std::iota(expected.begin(), expected.end(), 0);
        QCOMPARE(delivered, expected);
    }

    void aPipelineStopsOnCancelOrError() {
        Pipeline pipeline(setupFor("").job);
        Clip endless(1'000'000'000);
        std::stop_source stop;
        QVERIFY_THROWS_EXCEPTION(
            Cancelled,
            pipeline.run(endless, {[&](const Result&) { stop.request_stop(); }}, stop.get_token()));
        QVERIFY_THROWS_EXCEPTION(
            InputError, pipeline.run(endless, {[](const Result&) { throw InputError("disk full"); }}));
    }

    void aSlowAlgorithmStartsOnTheNewestFrame() {
        Channel<Frame> frames;
        Gate gate{"serial"};
        LiveSession session(
            {},
            [&](const std::string&, const Reading&, std::stop_token) {
                return std::make_unique<Feed>(frames);
            },
            gate.runner());
        Watcher watcher{session};
        session.configure(setupFor("feed"));
        frames.push(frameNumber(0));
        QCOMPARE(gate.begun.pop(), 0);
        for (int index = 1; index <= 6; ++index)
            frames.push(frameNumber(index));
        QVERIFY(watcher.until([&] { return watcher.last.source.dropped == 5; }));
        gate.passes.push(true);
        QCOMPARE(gate.begun.pop(), 6);
    }

    void aSlowRivalHoldsNothingBack() {
        Channel<Frame> frames;
        Gate gate{"opencv"};
        LiveSession session(
            {},
            [&](const std::string&, const Reading&, std::stop_token) {
                return std::make_unique<Feed>(frames);
            },
            gate.runner());
        Watcher watcher{session};
        LiveSetup setup = setupFor("feed");
        setup.rivals = {"serial", "opencv"};
        session.configure(setup);
        for (int index = 0; index < 10; ++index) {
            frames.push(frameNumber(index));
            QVERIFY(watcher.untilFrame(index));
        }
        QCOMPARE(watcher.last.source.dropped, 0);
        gate.passes.push(true);
        QVERIFY(watcher.until([&] { return watcher.timedRuns.back().rival; }));
        QCOMPARE(watcher.timedRuns.back().backend, "opencv");
        QVERIFY(watcher.timedRuns.back().agreement.identical());
    }

    void aRivalThatWouldCostFramesWaitsForAPause() {
        Channel<Frame> frames;
        std::atomic<int> wholeFramesOfRival = 0;
        // The picture takes 6 of the 10 seconds between frames. The rival would take 16, and a quarter of
        // that for a quarter of the frame.
        const auto runner = [&](const Job& job, const Input& input, const std::stop_token&) {
            const double share = static_cast<double>(input.region.size().area()) / (24 * 16);
            const bool rival = job.backend == "opencv";
            wholeFramesOfRival += rival && share == 1;
            return Result{.input = input,
                          .backend = job.backend,
                          .times = {.endToEnd = rival ? 16'000 * share : 6000},
                          .output = Mask{input.pixels}};
        };
        LiveSession session(
            {},
            [&](const std::string&, const Reading&, std::stop_token) {
                return std::make_unique<Feed>(frames, 0.1);
            },
            runner);
        Watcher watcher{session};
        LiveSetup setup = setupFor("feed");
        setup.rivals = {"opencv"};
        session.configure(setup);
        for (int index = 0; std::ranges::none_of(watcher.timedRuns, &TimedRun::waitsForPause); ++index) {
            QVERIFY(index < 1000);
            Frame frame = frameNumber(index);
            frame.captured = Clock::now();
            frames.push(frame);
            QVERIFY(watcher.untilFrame(index));
        }
        QCOMPARE(wholeFramesOfRival, 0);
        session.setPlaying(false);
        QVERIFY(watcher.until([&] {
            frames.replace(frameNumber(0)); // The player sees the pause between two frames.
            return wholeFramesOfRival > 0;
        }));
    }

    void aStillIsTimedWarmAndInRounds() {
        std::atomic<int> calls = 0;
        const auto runner = [&](const Job& job, const Input& input, const std::stop_token&) {
            const double time = job.backend != "opencv" ? 1 : (calls++ == 0 ? 55 : 7);
            return Result{.input = input,
                          .backend = job.backend,
                          .times = {.endToEnd = time},
                          .output = Mask{input.pixels}};
        };
        LiveSession session({}, openByName, runner);
        Watcher watcher{session};
        LiveSetup setup = setupFor("still");
        setup.rivals = {"opencv"};
        session.configure(setup);
        QVERIFY(watcher.until([&] { return !watcher.timedRuns.empty() && !watcher.timedRuns.back().cold; }));
        std::map<std::string, std::vector<double>> warm;
        for (const TimedRun& timed : watcher.timedRuns)
            if (!timed.cold)
                warm[timed.backend].push_back(timed.times.endToEnd);
        QCOMPARE(warm["serial"], std::vector(9, 1.0));
        QCOMPARE(warm["opencv"], std::vector(9, 7.0));
    }

    void anOutdatedJobIsCancelledAndNeverShown() {
        Gate gate{"opencv"};
        LiveSession session({}, openByName, gate.runner());
        Watcher watcher{session};
        LiveSetup setup = setupFor("still");
        setup.job.backend = "opencv";
        session.configure(setup);
        gate.begun.pop();
        QVERIFY(watcher.untilJob(session.configure(setupFor("still"))));
        QCOMPARE(watcher.shown.size(), 1);
        QVERIFY(watcher.last.error.empty() && !watcher.last.busy);
    }

    void aVideoPlaysSeeksStepsAndLoops() {
        LiveSession session({}, openByName);
        Watcher watcher{session};
        LiveSetup setup = setupFor("clip");
        session.configure(setup);
        QVERIFY(watcher.untilFrame(39));
        QVERIFY(std::ranges::is_sorted(watcher.shown));
        QVERIFY(watcher.until([&] { return !watcher.last.source.playing; }));

        session.seek(17);
        QVERIFY(watcher.untilFrame(17));
        session.step(1);
        session.step(1);
        QVERIFY(watcher.untilFrame(19));
        session.step(-1);
        QVERIFY(watcher.untilFrame(18));

        setup.job.params.set("high", 200.0);
        setup.comparison = setupFor("").job;
        setup.view = "magnitude";
        QVERIFY(watcher.untilJob(session.configure(setup)));
        QCOMPARE(watcher.shown.back(), 18);
        QVERIFY(belongsToItsFrame(watcher.scene->result, setup.job));
        QVERIFY(belongsToItsFrame(*watcher.scene->comparison, *setup.comparison));
        QVERIFY(watcher.scene->inspection->map);

        session.setLooping(true);
        session.setPlaying(true);
        QVERIFY(watcher.until([&] { return watcher.shown.back() < 18; }));
    }

    void errorsAreReportedAndOvercome() {
        LiveSession session({}, openByName);
        Watcher watcher{session};
        session.configure(setupFor("missing"));
        QVERIFY(watcher.until([&] { return watcher.last.source.state == SourceState::Failed; }));
        QCOMPARE(withFlags(watcher.last.source.message), "missing: no such file");
        QVERIFY(!watcher.last.busy);

        LiveSetup setup = setupFor("still");
        setup.job.params.set("filter-size", 4);
        session.configure(setup);
        QVERIFY(watcher.until([&] { return watcher.last.bareFrame.has_value(); }));
        VERIFY_CONTAINS(withFlags(watcher.last.error).c_str(), "odd");
        QVERIFY(watcher.untilJob(session.configure(setupFor("still"))));
        QVERIFY(watcher.last.error.empty());
    }

    void framesThatACameraPassesOverCountAsDropped() {
        Channel<Frame> frames;
        LiveSession session({}, [&](const std::string&, const Reading&, std::stop_token) {
            return std::make_unique<Feed>(frames);
        });
        Watcher watcher{session};
        session.configure(setupFor("feed"));
        for (const int index : {2, 3, 7}) {
            watcher.shown.clear();
            frames.push(frameNumber(index));
            QVERIFY(watcher.until([&] { return !watcher.shown.empty(); }));
        }
        QCOMPARE(watcher.last.source.dropped, 3);
    }

    void aRecordingHoldsEveryScene() {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("live.jsonl").toStdString();
        Channel<Frame> frames;
        LiveSession session({}, [&](const std::string&, const Reading&, std::stop_token) {
            return std::make_unique<Feed>(frames);
        });
        Watcher watcher{session};
        session.configure(setupFor("feed"));
        session.startRecording(path, {});
        for (int index = 0; index < 5; ++index) {
            frames.push(frameNumber(index));
            QVERIFY(watcher.until([&] { return watcher.last.recording.frames == index + 1; }));
        }
        session.stopRecording();
        QVERIFY(watcher.until([&] { return !watcher.last.recording.active; }));
        QCOMPARE(split(readFile(path), '\n').size(), 6);

        session.startRecording(folder.filePath("absent/x.csv").toStdString(), {});
        QVERIFY(watcher.until([&] { return !watcher.last.recording.active; }));
        VERIFY_CONTAINS(watcher.last.recording.error.c_str(), "absent/x.csv: cannot be written");
    }

    void randomCommandsNeverMixUpResults() {
        std::mt19937 random(7);
        for (int round = 0; round < 10; ++round) {
            LiveSession session([] {}, openByName);
            LiveSetup setup = setupFor("clip");
            std::uint64_t id = session.configure(setup);
            const auto pick = [&](int count) { return test::between(0, count - 1, random); };
            const std::vector<std::function<void()>> commands{
                [&] {
                    setup.job.input = std::array{"clip", "other", "still", "missing"}.at(pick(4));
                },
                [&] { setup.job.params.set("filter-size", 1 + 2 * pick(5)); },
                [&] { session.setPlaying(pick(4) > 0); },
                [&] { session.setLooping(pick(4) > 0); },
                [&] { session.setSuspended(pick(4) == 0); },
                [&] { session.seek(pick(50)); },
                [&] { session.step(pick(3) - 1); }};
            for (int step = 0; step < 100; ++step) {
                // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the commands change `setup`.
                const LiveSetup before = setup;
                commands.at(pick(7))();
                if (setup != before)
                    id = session.configure(setup);
                std::this_thread::sleep_for(std::chrono::microseconds(pick(800)));
                if (const auto scene = session.take().scene)
                    QVERIFY(scene->result.jobId == id && belongsToItsFrame(scene->result, setup.job));
            }
        }
    }
};

QTEST_GUILESS_MAIN(LiveTest)
#include "live_test.moc"
