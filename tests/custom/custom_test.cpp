// A user's folder as an algorithm: its manifest, compiling, the command line and the live view.

#include "engine/custom/compiler_log.h"
#include "engine/custom/compilers.h"
#include "engine/custom/folder.h"
#include "engine/custom/templates.h"
#include "engine/custom/tools.h"
#include "engine/custom/workshop/macro_search.h"
#include "engine/live/live_session.h"
#include "engine/model/preset.h"
#include "engine/worker/client/worker.h"
#include "tests/custom/workbench.h"

#include <QImage>

#include <numeric>
#include <thread>

using namespace framerace;
using namespace framerace::custom;
using namespace framerace::test;

namespace {

const std::string grayManifest =
    R"({"format": 1, "input": "gray", "output": "picture", "tuning": {"STEP": [1, 2]},
    "parameters": [{"id": "gain", "type": "integer", "default": 1, "min": 0, "max": 9}]})";

/// `statement` sets out[i].
std::string loop(const std::string& statement, const std::string& before = {}) {
    return "#include <framerace/kernel.h>\n#include <cstdio>\n#include <cstdlib>\nvoid run(const "
           "framerace::Call& call) {\n"
           "const auto* in = call.input<std::uint8_t>(); auto* out = call.output<std::uint8_t>();\n" +
           before + "for (std::size_t i = 0; i < call.count * call.channels; ++i) " + statement + ";\n}\n";
}

const std::string plusGain = loop("out[i] = in[i] + gain", "const int gain = call.integer(\"gain\");");

Job jobOf(Sources sources) {
    sources.insert({{manifestName, grayManifest}, {referenceName, plusGain}});
    return defaultJob(std::make_shared<const Algorithm>(openSources("/mine", sources)));
}

class NoiseCamera final : public Source {
public:
    SourceInfo info() const override { return {.kind = SourceKind::Camera}; }
    void seek(std::int64_t /*index*/, std::stop_token /*stop*/) override {}
    std::optional<Frame> read(std::stop_token /*stop*/) override {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        return Frame{
            .content = randomPicture({48, 32}, 1, m_random), .index = m_frames++, .captured = Clock::now()};
    }

private:
    std::mt19937 m_random{1};
    std::int64_t m_frames = 0;
};

} // namespace

class CustomTest : public QObject {
    Q_OBJECT
    using Outcome = test::Outcome;
    Workbench m_bench;

    void makeFolder(const QString& name, Sources sources) const {
        const Job job = jobOf(std::move(sources));
        for (const auto& [file, contents] : job.algorithm->sources)
            m_bench.write(name + '/' + file.c_str(), contents.c_str());
    }

    /// The last run that the live view reports for each back end, once all have a steady one or a problem.
    static std::map<std::string, TimedRun> raceLive(Job job, const std::string& own,
                                                    const std::vector<std::string>& rivals) {
        job.backend = own;
        job.framing.size = job.framing.size.value_or(Size{64, 48});
        LiveSession session([] {});
        session.configure({.job = job, .rivals = rivals});
        std::map<std::string, TimedRun> last;
        const auto settled = [&](const std::string& backend) {
            return last.contains(backend) && !last[backend].cold;
        };
        std::ignore = QTest::qWaitFor(
            [&] {
                for (const TimedRun& timed : session.take().timedRuns)
                    last[timed.backend] = timed;
                return settled(own) && std::ranges::all_of(rivals, settled);
            },
            120'000);
        return last;
    }

private Q_SLOTS:
    void refusesAWrongManifest_data() {
        QTest::addColumn<QString>("keys");
        QTest::addColumn<QString>("message");
        const QString gray = R"("input": "gray", "output": "picture", )";
        const auto param = [&](const QString& keys) { return gray + R"("parameters": [{)" + keys + "}]"; };
        const auto row = [](const QString& keys, const char* message) {
            QTest::newRow(message) << keys << message;
        };
        row(R"("output": "mask")", "'input' must be one of gray, color, numbers");
        row(R"("input": "gray", "output": "boxes")", "not 'boxes'");
        row(R"("input": "numbers", "output": "mask")", "the output must be 'numbers' or 'number'");
        row(gray + R"("tolerence": 1)", "tolerence");
        row(gray + R"("tolerance": 0.5)", "whole number of gray levels");
        row(gray + R"("output_count": 4)", "'output_count' applies");
        row(gray + R"("time_limit": 0)", "time-limit must be");
        row(gray + R"("tuning": {"A B": [1]})", "not the name of a macro");
        row(gray + R"("tuning": {"A": []})", "A needs a list");
        row(gray + R"("tuning": {"A": ["1; ls"]})", "a number or a word");
        row(gray + R"("libraries": ["-o x"])", "'libraries' holds names");
        row(param(R"("id": "size", "type": "flag", "default": true)"), "taken by the flag --size");
        row(param(R"("id": "r", "type": "integer", "default": 1)"),
            "parameter r: it needs a 'min' and a 'max'");
        row(param(R"("id": "r", "type": "integer", "default": 7, "min": 0, "max": 5)"),
            "from 0 to 5, not '7'");
        row(param(R"("id": "r", "type": "file", "default": "")"), "one of flag, integer, real, choice");
        row(param(R"("id": "r", "type": "choice", "default": "a")"), "it needs 'choices'");
    }

    void refusesAWrongManifest() {
        QFETCH(QString, keys);
        QFETCH(QString, message);
        const QString error = thrownBy<InputError>([&] {
            jobOf({{manifestName, R"({"format": 1, )" + keys.toStdString() + "}"}});
        });
        VERIFY_CONTAINS(error, "/mine: algorithm.json: ");
        VERIFY_CONTAINS(error, message);
    }

    void refusesAWrongSetOfFiles() {
        VERIFY_CONTAINS(thrownBy<InputError>([] {
                            openSources("/x", {{manifestName, grayManifest}});
                        }),
                        "there is no reference.cpp");
        VERIFY_CONTAINS(thrownBy<InputError>([] {
                            jobOf({{"a.cpp", ""}, {"a.cu", ""}});
                        }),
                        "both would be the back end 'a'");
        VERIFY_CONTAINS(thrownBy<InputError>([] { jobOf({{"auto.cu", ""}}); }), "rename auto.cu");
        VERIFY_CONTAINS(thrownBy<InputError>([] { jobOf({{"$(ls).cu", ""}}); }), "rename '$(ls).cu'");
    }

    void reservesEveryFlagThatAParameterWouldMeet() {
        makeFolder("flags", {});
        for (const char* command : {"run", "verify", "bench"}) {
            const Outcome help = m_bench.framerace(command + QString(" flags --help"));
            VERIFY_CONTAINS(help.out, "--gain N");
            static const QRegularExpression flag(R"(\n +(?:-\w,)?--([\w-]+))");
            for (const QRegularExpressionMatch& found : flag.globalMatch(help.out))
                if (const QString name = found.captured(1); name != "gain" && name != "STEP")
                    QVERIFY2(isReservedName(name.toStdString()), qPrintable(name));
        }
    }

    void describesItsFilesAsBackEnds() {
        const Job job = jobOf({{"z.cpp", ""}, {"a.cu", ""}, {"b.cpp", ""}, {"shared.h", ""}});
        QStringList backends;
        for (const BackendSpec& spec : job.algorithm->backends)
            backends += QString("%1:%2").arg(spec.id.c_str()).arg(static_cast<int>(spec.kind));
        QCOMPARE(backends.join(' '), "reference:0 b:1 z:1 a:3");
        QVERIFY(job.algorithm->param("STEP").tuning);
        QCOMPARE(job.params.real(timeLimitParam), 10.0);
        VERIFY_CONTAINS(thrownBy<UnavailableError>([&] { job.algorithm->backends[0].create({}); }),
                        "only in a worker");
    }

    void compilesOnlyWhatChanged() {
        Sources sources{{"a.cpp", "#include \"a.h\"\n" + loop("out[i] = in[i]")},
                        {"a.h", "#include \"deep.h\"\n"},
                        {"deep.h", "// One.\n"},
                        {"b.cpp", loop("out[i] = in[i] + STEP")}};
        const auto compiled = [&](const char* step) {
            Job job = jobOf(sources);
            job.params.set("STEP", std::string(step));
            QStringList files;
            for (const FileBuild& file : build(job))
                if (!file.cached || file.status != BuildStatus::Built)
                    files += QString::fromStdString(file.file + file.problem);
            return files.join(' ');
        };
        QCOMPARE(compiled("1"), "reference.cpp a.cpp b.cpp");
        QCOMPARE(compiled("1"), "");
        QCOMPARE(compiled("2"), "b.cpp");
        sources["deep.h"] = "// Two.\n";
        QCOMPARE(compiled("1"), "a.cpp");
    }

    void givesErrorsAsData() {
        const Job job = jobOf({{"bad copy.cpp", "#include \"bad.h\"\n"},
                               {"bad.h", "\nint x =   missing;\n"},
                               {"empty.cpp", "#include <framerace/kernel.h>\n"}});
        const std::vector<FileBuild> builds = build(job, {"bad copy", "empty"});
        QCOMPARE(builds.at(0).status, BuildStatus::Failed);
        const Diagnostic& error = builds[0].diagnostics.at(0);
        QVERIFY(error.severity == Severity::Error && error.file == "bad.h" && error.line == 2 &&
                error.column == 11);
        VERIFY_CONTAINS(error.text.c_str(), "missing");
        VERIFY_CONTAINS(builds[0].problem.c_str(), "bad copy.cpp does not compile: bad.h:2:11: ");
        VERIFY_CONTAINS(builds.at(1).problem.c_str(), "does not define void run(");
    }

    void givesNvccsErrorsAndEachKernelsNeeds() {
        if (compilerFor("a.cu").path.empty())
            QSKIP("needs nvcc");
        const std::vector<FileBuild> builds =
            build(jobOf({{"bad.cu", "\n__global__ void k() { missing = 1; }\n"}, {"good.cu", R"(
            #include <framerace/kernel.h>
            template <int N> __global__ void tile(float* p) { __shared__ float s[N]; s[threadIdx.x] = *p; __syncthreads(); *p = s[1]; }
            __global__ void __launch_bounds__(1024) crowded(float* p, int n) {
                float a[200];
                _Pragma("unroll") for (int i = 0; i < 200; ++i) a[i] = p[i * 1024 + threadIdx.x];
                for (int k = 0; k < n; ++k) { _Pragma("unroll") for (int i = 0; i < 200; ++i) a[i] = a[i] * a[(i + 7) % 200] + k; }
                _Pragma("unroll") for (int i = 0; i < 200; ++i) p[i * 1024 + threadIdx.x] = a[i];
            }
            void run(const framerace::Call& call) { tile<64><<<1, 1>>>(call.output<float>()); })"}}),
                  {"bad", "good"});
        const Diagnostic& error = builds.at(0).diagnostics.at(0);
        QVERIFY2(error.file == "bad.cu" && error.line == 2 && (error.column == 23 || error.column == 0),
                 toText(error).c_str());
        const std::vector<KernelResources>& kernels = builds.at(1).kernels;
        QCOMPARE(kernels.size(), 2U);
        const auto tile = std::ranges::find(kernels, "tile<64>", &KernelResources::name);
        const auto crowded = std::ranges::find(kernels, "crowded", &KernelResources::name);
        QVERIFY(tile != kernels.end() && tile->sharedBytes == 256 && tile->registers > 0 &&
                tile->spillStoreBytes == 0);
        QVERIFY(crowded != kernels.end() && crowded->registers <= 64 && crowded->spillStoreBytes > 0 &&
                crowded->spillLoadBytes > 0);
    }

    void saysWhichCompilerIsMissing() {
        qputenv("FRAMERACE_NVCC", "/nowhere/nvcc");
        const FileBuild file = build(jobOf({{"a.cu", ""}}), {"a"}).at(0);
        qunsetenv("FRAMERACE_NVCC");
        QCOMPARE(file.status, BuildStatus::NoCompiler);
        VERIFY_CONTAINS(file.problem.c_str(), "FRAMERACE_NVCC is set to '/nowhere/nvcc'");
    }

    void takesFilesAsWindowsSavesThem() {
        const auto utf16 = [](const std::string& text) {
            const QString wide = QChar(0xFEFF) + QString::fromStdString(text).replace("\n", "\r\n");
            return QByteArray(reinterpret_cast<const char*>(wide.utf16()), 2 * wide.size());
        };
        m_bench.write("größe x/algorithm.json", "\xEF\xBB\xBF" + QByteArray(grayManifest.c_str()));
        m_bench.write("größe x/reference.cpp", utf16(plusGain));
        m_bench.write("größe x/same (1).cpp", "\xEF\xBB\xBF" + QByteArray(plusGain.c_str()));
        m_bench.write("größe x/.#same.cpp", "An editor's lock.");
        const Outcome outcome = m_bench.framerace("verify \"größe x/\"");
        VERIFY_STATUS(outcome, 0);
        VERIFY_CONTAINS(outcome.lineOf("same (1)"), "identical");
    }

    void newKeepsWhatIsThere() {
        m_bench.write("taken/notes.txt", "mine");
        VERIFY_CONTAINS(m_bench.framerace("new taken").err, "is not an empty folder");
        VERIFY_CONTAINS(m_bench.framerace("new other --from blurr").err,
                        "there are cube, blur, sum, histogram, edges");
        VERIFY_CONTAINS(m_bench.framerace("run taken sample:camera").err,
                        "this folder has no algorithm.json");
        makeFolder("whole", {});
        for (const QString file : {"reference.cpp", "algorithm.json"})
            VERIFY_CONTAINS(m_bench.framerace("verify whole/" + file).err, "name the folder that holds it");
        QCOMPARE(templates().size(), 5U);
    }

    void passesEveryTypeOfParameterAndGivesColour() {
        makeFolder("tint",
                   {{manifestName, R"({"format": 1, "input": "color", "output": "color", "parameters": [
            {"id": "low", "type": "flag", "default": false}, {"id": "share", "type": "real", "default": 1, "min": 0, "max": 1},
            {"id": "keep", "type": "choice", "default": "blue", "choices": ["blue", "red"]}]})"},
                    {referenceName,
                     loop("out[i] = i % 3 == kept ? in[i] * call.real(\"share\") : call.flag(\"low\")",
                          "const unsigned kept = call.choice(\"keep\") == \"red\" ? 2 : 0;")}});
        QImage photo(5, 3, QImage::Format_RGB32);
        photo.fill(qRgb(200, 100, 50));
        QVERIFY(photo.save(m_bench.path("photo.png")));
        VERIFY_STATUS(m_bench.framerace("run --share 0.5 --low tint photo.png --keep red -o tinted.png"), 0);
        QCOMPARE(QImage(m_bench.path("tinted.png")).pixel(4, 2), qRgb(100, 1, 1));
        VERIFY_CONTAINS(m_bench.framerace("run tint photo.png --share 2").err,
                        "share must be a number from 0 to 1");
    }

    void listsAHistogramsBins() {
        VERIFY_STATUS(m_bench.framerace("new bins --from histogram"), 0);
        const Outcome outcome =
            m_bench.framerace("run bins sample:camera --size 9x7 --backend reference --json");
        const QJsonArray bins = QJsonDocument::fromJson(outcome.out.toUtf8())["values"].toArray();
        QCOMPARE(bins.size(), 256);
        QCOMPARE(std::accumulate(bins.begin(), bins.end(), 0,
                                 [](int sum, const QJsonValue& bin) { return sum + bin.toInt(); }),
                 63);
    }

    void verifyNamesTheSmallestCaseThatFails() {
        const std::string gain = "const int gain = call.integer(\"gain\");";
        makeFolder(
            "small",
            {{"narrow.cpp", loop("out[i] = in[i] + gain + (call.width > 20 && call.width % 16 != 0)", gain)},
             {"high.cpp", loop("out[i] = in[i] + gain + (gain > 6)", gain)},
             {"broken.cpp", "int x = ;"}});
        const Outcome outcome = m_bench.framerace("verify small");
        VERIFY_STATUS(outcome, 2);
        VERIFY_CONTAINS(outcome.lineOf("narrow"), "identical");
        VERIFY_CONTAINS(outcome.lineOf("broken"), "broken.cpp:1:9: ");
        VERIFY_CONTAINS(outcome.out,
                        "DIFFERS; the smallest case is 21x1, gain 1: 21 pixels differ, the first at (0, 0)");
        VERIFY_CONTAINS(outcome.out, "DIFFERS; the smallest case is 1x1, gain 7: ");
        VERIFY_CONTAINS(outcome.out, "/small sample:astronaut --gain 7 --size 1x1 --backend high\n");
    }

    void aToleranceCountsGrayLevels() {
        makeFolder("near",
                   {{manifestName, R"({"format": 1, "input": "gray", "output": "picture", "tolerance": 1})"},
                    {referenceName, loop("out[i] = in[i] / 2")},
                    {"one.cpp", loop("out[i] = in[i] / 2 + 1")},
                    {"two.cpp", loop("out[i] = in[i] / 2 + 2")}});
        for (const QString mode : {"", " --whole-job"}) {
            VERIFY_STATUS(
                m_bench.framerace("bench near sample:camera --quick --samples 2 -o near.json" + mode), 1);
            QVERIFY(m_bench.pointsOf("near.json", "one").at(0)["agrees"] == true);
            QVERIFY(m_bench.pointsOf("near.json", "two").at(0)["agrees"] == false);
        }
    }

    void sweepsAMacroAndLeavesAGap() {
        makeFolder("swept", {{"picky.cpp", "static_assert(STEP == 1, \"too far\");\n" + plusGain}});
        const QString arguments =
            "bench swept --size 32x32 --sweep STEP=1,2 --quick --samples 2 -o swept.json";
        const Outcome outcome = m_bench.framerace(arguments + " --chart swept.png");
        VERIFY_STATUS(outcome, 3);
        VERIFY_CONTAINS(outcome.err, "picky was skipped at STEP = 2: picky.cpp:1:");
        VERIFY_CONTAINS(outcome.out, "The baseline is one untuned thread");
        VERIFY_CONTAINS(outcome.out, "The fastest setting of picky is STEP = 1");
        QVERIFY(m_bench.pointsOf("swept.json", "picky").at(0).contains("speedup"));
        QVERIFY(!QImage(m_bench.path("swept.png")).isNull());

        m_bench.write("swept/picky.cpp", plusGain.c_str());
        VERIFY_CONTAINS(m_bench.framerace(arguments + " --resume").err,
                        "picky.cpp has changed since the sweep began");
    }

    void resultsAndPresetsRunNothingUnasked() {
        const QString trace = m_bench.path("ran");
        makeFolder("kit/code",
                   {{referenceName, loop("out[i] = in[i]", "std::fclose(std::fopen(\"" + trace.toStdString() +
                                                               "\", \"w\"));")}});
        VERIFY_STATUS(m_bench.framerace("bench kit/code --size 8x8 --quick --samples 1 -o kit.json"), 0);
        QVERIFY(QFile::remove(trace));
        savePreset({.job = defaultJob(std::make_shared<const Algorithm>(
                        openFolder(m_bench.path("kit/code").toStdString())))},
                   m_bench.path("kit/preset.json").toStdString());
        VERIFY_STATUS(m_bench.framerace("chart kit.json -o kit.svg"), 0);
        VERIFY_STATUS(m_bench.framerace("bench kit.json"), 2);

        QVERIFY(QDir().rename(m_bench.path("kit"), m_bench.path("moved")));
        const Outcome refused = m_bench.framerace("run moved/preset.json");
        VERIFY_STATUS(refused, 2);
        VERIFY_CONTAINS(refused.err,
                        "/moved/code, with all your rights; if you trust that code, add --trust");
        VERIFY_CONTAINS(thrownBy<InputError>(
                            [&] { loadPreset(m_bench.path("moved/preset.json").toStdString(), Catalog()); }),
                        "has not been opened");
        QVERIFY(!QFile::exists(trace));
        VERIFY_STATUS(m_bench.framerace("run moved/preset.json --trust --gain 2"), 0);
        QVERIFY(QFile::exists(trace));
    }

    void aServersLinkSurvivesACrash() {
        makeFolder("far", {{"dies.cpp", loop("out[i] = in[i]", "std::puts(\"from afar\"); std::abort();")},
                           {"lives.cpp", plusGain}});
        const Outcome verified = m_bench.framerace("verify far --via env");
        VERIFY_STATUS(verified, 3);
        VERIFY_CONTAINS(verified.err, "from afar");
        VERIFY_CONTAINS(verified.lineOf("dies"), "dies.cpp crashed");
        VERIFY_CONTAINS(verified.lineOf("lives"), "identical");
        VERIFY_STATUS(m_bench.framerace("bench far --via env --size 8x8 --quick --samples 2 -o far.json"), 3);
        QVERIFY(m_bench.pointsOf("far.json", "lives").at(0).contains("speedup"));
    }

    void aToolGetsOneCallInItsOwnProcess() {
        makeFolder("tool", {{"talks.cpp", loop("out[i] = in[i]", "std::puts(\"called\");")}});
        Job job =
            defaultJob(std::make_shared<const Algorithm>(openFolder(m_bench.path("tool").toStdString())));
        job.backend = "talks";
        const std::vector<std::string> words = commandForTool(job);
        const Outcome outcome = m_bench.framerace(shellLine({words.begin() + 1, words.end()}).c_str());
        VERIFY_STATUS(outcome, 0);
        QCOMPARE(outcome.out.count("called\n"), 1); // A worker's would be on standard error.
    }

    void theLiveRaceTimesOnlyWhatIsRight() {
        const Job job =
            jobOf({{"right.cpp", plusGain},
                   {"wrong.cpp", loop("out[i] = in[i]")},
                   {"spills.cpp", loop("out[i] = in[i] + 1", "out[call.count] = 0;")},
                   {"dies.cpp", loop("out[i] = in[i]", "std::puts(\"goodbye\"); std::abort();")}});
        std::atomic<bool> heard = false;
        const PrintListener listener([&](const std::string& line) { heard = heard || line == "goodbye"; });
        auto runs = raceLive(job, "wrong", {"dies", "right", "spills"});
        VERIFY_CONTAINS(runs["wrong"].problem.c_str(), "pixels differ");
        VERIFY_CONTAINS(runs["spills"].problem.c_str(), "past the end of its output");
        VERIFY_CONTAINS(runs["dies"].problem.c_str(), "dies.cpp crashed");
        QVERIFY(runs["right"].problem.empty() && runs["right"].agreement.identical() &&
                runs["right"].times.endToEnd > 0);
        QVERIFY(heard);
    }

    void theLiveRaceAndTuningCheckTheCallsThatTheyTime() {
        const auto copy = [](const std::string& before) {
            return "#include <algorithm>\n#include <unistd.h>\n#include <vector>\nstatic int calls = 0;\n" +
                   loop("out[i] = in[i] + STEP", before);
        };
        // The first call of code that keeps its answer is the slow one.
        const Job job = jobOf(
            {{"keeps.cpp", copy("static const std::vector first(in, in + call.count); in = first.data();"
                                "if (++calls == 1) usleep(30'000);")},
             {"tires.cpp", copy("if (++calls > 40) return;")},
             {"dies.cpp", copy("if (++calls > 40) std::abort();")}});
        for (const auto& [backend, finding] : {std::pair("keeps", "the same answer for another input"),
                                               {"tires", "unwritten"},
                                               {"dies", "dies.cpp crashed"}}) {
            VERIFY_CONTAINS(raceLive(job, backend, {"reference"})[backend].problem.c_str(), finding);
            worker::workerOf(job)->disconnect();
            VERIFY_CONTAINS(raceLive(job, "reference", {backend})[backend].problem.c_str(), finding);
            worker::workerOf(job)->disconnect();
        }
        Job tuned = job;
        tuned.backend = "keeps";
        std::mt19937 random(1);
        const Input input = makeInput({.content = randomPicture({64, 48}, 1, random)}, tuned);
        VERIFY_CONTAINS(runTrial(tuned, input, referenceOutput(tuned, input, {}), {}).reason.c_str(),
                        "the same answer for another input");
    }

    void theLiveRaceAndTuningRefuseATimeThatIsTooShort() {
        const std::string start = "#include <framerace/kernel.h>\nvoid run(const framerace::Call& call) {"
                                  "const volatile auto* in = call.input<std::uint8_t>();";
        const std::string end = "*call.output<float>() = in[0]; }";
        Job job =
            jobOf({{manifestName, R"({"format": 1, "input": "gray", "output": "number"})"},
                   {referenceName, start + "for (std::size_t i = 0; i < call.count; i += 64) in[i];" + end},
                   {"first.cpp", start + end}});
        job.framing.size = Size{8192, 8192};
        VERIFY_CONTAINS(raceLive(job, "first", {})["first"].problem.c_str(), "too short to be true");
        auto runs = raceLive(job, "reference", {"first"});
        VERIFY_CONTAINS(runs["first"].problem.c_str(), "too short to be true");
        QCOMPARE(runs["reference"].problem, "");

        job.backend = "first";
        std::mt19937 random(1);
        const Input input = makeInput({.content = randomPicture({64, 48}, 1, random)}, job);
        VERIFY_CONTAINS(runTrial(job, input, referenceOutput(job, input, {}), {}).reason.c_str(),
                        "too short to be true");
    }

    void tuningTriesOnlyTheMacrosOfTheFile() {
        Job job = jobOf({{"uses.cpp", "#include \"step.h\""}, {"step.h", "STEP"}, {"other.cpp", "STEPS"}});
        job.backend = "other";
        QVERIFY(macrosOf(job).empty());
        job.backend = "uses";
        job.params.set("STEP", std::string("2"));
        const MacroSearch search = planSearch(job);
        QCOMPARE(search.describe(search.combinations.at(search.current)), "STEP 2");
    }

    void aWrongLeaderStaysWithoutTimesOnAStream() {
        Job job = jobOf({{"right.cpp", plusGain}, {"wrong.cpp", loop("out[i] = in[i]")}});
        job.backend = "wrong";
        LiveSession session([] {}, [](const std::string&, const Reading&,
                                      std::stop_token) { return std::make_unique<NoiseCamera>(); });
        session.configure({.job = job, .rivals = {"right"}});
        int accused = 0;
        int timedSince = 0;
        int rightRuns = 0;
        QVERIFY(QTest::qWaitFor(
            [&] {
                for (const TimedRun& timed : session.take().timedRuns) {
                    if (timed.backend == "right")
                        rightRuns +=
                            timed.problem.empty() && timed.agreement.identical() && !timed.waitsForPause ? 1
                                                                                                         : 0;
                    else if (!timed.problem.empty())
                        ++accused;
                    else if (accused > 0)
                        ++timedSince;
                }
                return accused > 10 && rightRuns > 3;
            },
            120'000));
        QCOMPARE(timedSince, 0);
    }

    void savingAFixEndsAnEndlessCall() {
        std::atomic<bool> begun = false;
        const PrintListener listener([&](const std::string&) { begun = true; });
        Job job = jobOf({{"mine.cpp", loop("out[i] = in[i]",
                                           "std::puts(\"begun\"); for (volatile int go = 1; go;) {}")}});
        job.backend = "mine";
        job.params.set(timeLimitParam, 3600.0);
        LiveSession session([] {});
        session.configure({.job = job});
        QTRY_VERIFY_WITH_TIMEOUT(begun, 120'000);
        job.algorithm = jobOf({{"mine.cpp", plusGain}}).algorithm;
        session.configure({.job = job});
        QVERIFY(QTest::qWaitFor([&] { return session.take().scene != nullptr; }, 120'000));
        QTRY_VERIFY_WITH_TIMEOUT(!worker::workerOf(job)->connected(), 120'000);
        job.params.set("gain", 2);
        session.configure({.job = job});
        QVERIFY(QTest::qWaitFor([&] { return session.take().scene != nullptr; }, 120'000));
    }

    void anEarlierCallsCrashIsNotBlamedOnTheNext() {
        std::atomic<bool> begun = false;
        const PrintListener listener([&](const std::string&) { begun = true; });
        // The next call waits for this one, which ends the process without a word.
        const std::string fatal =
            R"(if (call.integer("gain") == 1) { std::puts("begun"); ::sleep(1); ::_exit(1); })";
        Job job = jobOf({{"mine.cpp", "#include <unistd.h>\n" + loop("out[i] = in[i]", fatal)}});
        job.backend = "mine";
        LiveSession session([] {});
        session.configure({.job = job});
        QTRY_VERIFY_WITH_TIMEOUT(begun, 120'000);
        job.params.set("gain", 0);
        session.configure({.job = job});
        LiveUpdate update;
        QVERIFY(QTest::qWaitFor([&] { return !(update = session.take()).busy; }, 120'000));
        QVERIFY2(update.scene, withLabels(update.error, nullptr).c_str());
    }
};

QTEST_GUILESS_MAIN(CustomTest)
#include "custom_test.moc"
