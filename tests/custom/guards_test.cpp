// A wrong kernel never gets a speedup, and none takes the program down. Each case runs on the CPU and on the
// GPU.

#include "tests/custom/workbench.h"

#include <QImage>

using namespace framerace;
using namespace framerace::test;

namespace {

// EACH runs a statement for every i below a count, so that one text serves as a .cpp and as a .cu file.
const QByteArray header = R"(
#include <framerace/kernel.h>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <thread>
#include <vector>
#include <unistd.h>
#ifdef __CUDACC__
template <typename Step> __global__ void each(int count, Step step) {
    if (const int i = blockIdx.x * 256 + threadIdx.x; i < count)
        step(i);
}
#define EACH(count, ...) each<<<(count) / 256 + 1, 256, 0, call.stream()>>>(count, [=] __device__(int i) { __VA_ARGS__; })
#define COPY(to, from, bytes) (cudaDeviceSynchronize(), cudaMemcpy(to, from, bytes, cudaMemcpyDefault))
#else
#define EACH(count, ...) for (int i = 0; i < (count); ++i) { __VA_ARGS__; }
#define COPY(to, from, bytes) std::memcpy(to, from, bytes)
#endif
)";

const QByteArray invert = "EACH(n, out[i] = 255 - in[i]);";

struct Mistake {
    const char* name;
    QByteArray body;
    const char* finding;
};

const QList<Mistake> mistakes{
    {"unwritten", "EACH(n - 1, out[i] = 255 - in[i]);", "leaves 1 pixel unwritten, the first at (63, 47)"},
    {"leftover", "static int calls = 0; if (calls++ == 0) {" + invert + "}", "unwritten"},
    {"cached",
     "static std::vector<char> kept; if (int(kept.size()) == n) { COPY(out, kept.data(), n); return; }" +
         invert + "kept.resize(n); COPY(kept.data(), out, n);",
     "the same answer for another input"},
    {"halfcached",
     invert + "static std::vector<char> kept; if (int(kept.size()) != n) { kept.resize(n); COPY(kept.data(), "
              "out, n); }"
              "COPY(out, kept.data(), n / 2);",
     "on a second input"},
    {"keptscratch",
     "auto* s = call.scratch<std::uint8_t>(n); static void* known = nullptr;"
     "if (known != s) { known = s; EACH(n, s[i] = 255 - in[i]); } EACH(n, out[i] = s[i]);",
     "unwritten"},
    {"changesinput", invert + "EACH(1, const_cast<std::uint8_t*>(in)[n / 2] ^= 1);", "it changes its input"},
    {"pastend", invert + "EACH(1, out[n] = 0);", "writes just past the end of its output"},
    {"copiespastend", invert + "EACH(1, out[n] = in[n]);", "writes just past the end of its output"},
    {"copiespastscratch", invert + "auto* s = call.scratch<std::uint8_t>(n); EACH(1, out[n] = s[n]);",
     "writes just past the end of its output"},
    {"beforestart", invert + "EACH(1, out[-3] = 0);", "writes before the start of its output"},
    {"pastscratch", invert + "auto* s = call.scratch<int>(10); EACH(1, s[12] = 0);",
     "writes 8 bytes past the end of its scratch buffer number 1"},
    {"varies", invert + "static int calls = 0; if (++calls % 3 == 0) { EACH(1, out[n / 2] ^= 1); }",
     "varies from call to call"},
};

QByteArray source(const QByteArray& body, const QByteArray& type = "std::uint8_t") {
    return "#include \"each.h\"\nvoid run(const framerace::Call& call) {\n[[maybe_unused]] const auto* in = "
           "call.input<" +
           type + ">(); [[maybe_unused]] auto* out = call.output<" + type +
           ">(); [[maybe_unused]] const int n = call.count;\n" + body + "\n}\n";
}

} // namespace

class GuardsTest : public QObject {
    Q_OBJECT
    Workbench m_bench;
    QString m_kind; ///< "cpp" or "cu".

    /// Makes a folder for the current kind of file, and returns its name.
    QString makeFolder(const QString& name, const QMap<QString, QByteArray>& bodies,
                       const QByteArray& reference = invert,
                       const QByteArray& shape = R"("input": "gray", "output": "picture")") {
        const QString folder = name + '-' + m_kind;
        const QByteArray type = shape.contains("gray") ? "std::uint8_t" : "float";
        m_bench.write(folder + "/algorithm.json", R"({"format": 1, )" + shape + "}");
        m_bench.write(folder + "/each.h", header);
        m_bench.write(folder + "/reference.cpp", source(reference, type));
        for (const auto& [file, body] : bodies.asKeyValueRange())
            m_bench.write(folder + '/' + file + '.' + m_kind, source(body, type));
        return folder;
    }

    QString mistakesFolder() {
        QMap<QString, QByteArray> bodies{{"right", invert}};
        for (const Mistake& mistake : mistakes)
            bodies[mistake.name] = mistake.body;
        return makeFolder("mistakes", bodies);
    }

    Outcome bench(const QString& arguments) const {
        return m_bench.framerace("bench " + arguments + " --quick --samples 4 -o result.json");
    }

    QJsonObject point(const QString& backend, int index = 0) const {
        return m_bench.pointsOf("result.json", backend).value(index);
    }

    static double computeMs(const QJsonObject& point) { return point["compute_ms"]["median"].toDouble(); }

private Q_SLOTS:
    void initTestCase_data() {
        QTest::addColumn<QString>("kind");
        QTest::newRow("cpu") << "cpp";
        QTest::newRow("gpu") << "cu";
    }

    void init() {
        QFETCH_GLOBAL(QString, kind);
        m_kind = kind;
        if (kind == "cu")
            REQUIRE_GPU();
    }

    void verifyNamesEachMistake() {
        const Outcome outcome =
            m_bench.framerace("verify " + mistakesFolder() + " sample:camera --size 64x48");
        VERIFY_STATUS(outcome, 1);
        VERIFY_CONTAINS(outcome.lineOf("right"), "identical");
        for (const Mistake& mistake : mistakes) {
            VERIFY_CONTAINS(outcome.lineOf(mistake.name), "DIFFERS");
            VERIFY_CONTAINS(outcome.lineOf(mistake.name), mistake.finding);
        }
    }

    void noMistakeGetsASpeedup() {
        const Outcome outcome = bench(mistakesFolder() + " sample:camera --size 64x48");
        VERIFY_STATUS(outcome, 1);
        QVERIFY(point("right").contains("speedup"));
        VERIFY_CONTAINS(outcome.out, m_kind == "cu" ? "GPU (right)" : "; right is ");
        for (const Mistake& mistake : mistakes) {
            QCOMPARE(point(mistake.name)["agrees"], false);
            QVERIFY2(!point(mistake.name).contains("speedup"), mistake.name);
            VERIFY_CONTAINS(point(mistake.name)["difference"].toString(), mistake.finding);
        }
    }

    void noMistakeWinsAWholeJob() {
        QVERIFY(QDir().mkpath(m_bench.path("photos")));
        for (const QString name : {"camera.png", "astronaut.png"})
            QVERIFY(QImage(installedFile("samples/" + name.toStdString()).c_str())
                        .scaled(64, 48)
                        .save(m_bench.path("photos/" + name)));
        VERIFY_STATUS(bench(mistakesFolder() + " photos --whole-job"), 1);
        QVERIFY(point("right").contains("speedup"));
        for (const Mistake& mistake : mistakes)
            QVERIFY2(point(mistake.name)["agrees"] == false && !point(mistake.name).contains("speedup"),
                     mistake.name);
    }

    void runReportsAWritePastABuffer() {
        const Outcome outcome =
            m_bench.framerace("run " + mistakesFolder() + " sample:camera --backend pastend");
        VERIFY_STATUS(outcome, 1);
        VERIFY_CONTAINS(outcome.err, "pastend is wrong: it writes just past the end of its output");
    }

    void verifyChecksTheReferenceToo() {
        if (m_kind == "cu")
            return; // The reference runs on the CPU.
        const QString folder = makeFolder("judge", {}, invert + "if (call.width == 300) out[n] = 0;");
        const Outcome outcome = m_bench.framerace("verify " + folder + " sample:camera --size 300x2");
        VERIFY_STATUS(outcome, 1);
        VERIFY_CONTAINS(outcome.lineOf("reference"), "IS WRONG: it writes just past the end of its output");
    }

    void theAnswerIsCheckedAgainAfterTiming() {
        const QString folder =
            makeFolder("tires", {{"tires", "static int calls = 0; if (++calls < 20) {" + invert +
                                               "} else { EACH(n, out[i] = in[i]); }"}});
        VERIFY_STATUS(bench(folder + " --size 64x48"), 1);
        QVERIFY(point("tires")["agrees"] == false && !point("tires").contains("speedup"));
    }

    void rememberingTheInputSavesNoTime() {
        const QString folder = makeFolder(
            "remembers",
            {{"remembers", "static std::vector<char> last; std::vector<char> now(n); COPY(now.data(), in, n);"
                           "if (now != last) std::this_thread::sleep_for(std::chrono::milliseconds(3));"
                           "last = now;" +
                               invert}});
        VERIFY_STATUS(bench(folder + " --size 64x48"), 0);
        QVERIFY(computeMs(point("remembers")) >= 3);
    }

    void twoWrongContendersDoNotVouchForEachOther() {
        const QString folder = makeFolder(
            "pair", {{"one", "EACH(n, out[i] = in[i]);"}, {"two", "EACH(n, out[i] = in[i] + 0);"}});
        VERIFY_STATUS(bench(folder + " --size 64x48 --backends one,two"), 1);
        QVERIFY(point("one")["checked_against"] == "reference" && point("one")["agrees"] == false);
    }

    void nanMatchesNothing() {
        const QByteArray nan = "EACH(n, out[i] = i == 5 ? (in[i] - in[i]) / (in[i] - in[i]) : in[i]);";
        const QString folder =
            makeFolder("nan", {{"same", nan}, {"short", "EACH(n - 2, out[i] = in[i]);"}}, nan,
                       R"("input": "numbers", "output": "numbers", "tolerance": 0.5)");
        VERIFY_STATUS(bench(folder + " --count 100"), 1);
        VERIFY_CONTAINS(point("same")["difference"].toString(),
                        "it gives NaN for 1 number, the first at index 5");
        VERIFY_CONTAINS(point("short")["difference"].toString(),
                        "leaves 2 numbers unwritten, the first at index 98");
        QVERIFY(!point("same").contains("speedup"));
    }

    void aTimeBelowWhatTheMemoryAllowsIsRefused() {
        const QByteArray readsAll =
            "float sum = 0; for (int i = 0; i < n; ++i) sum += in[i]; *out = sum < 0 ? sum : in[0];";
        const QMap<QString, QByteArray> first{{"first", "EACH(1, *out = *in);"}};
        const QByteArray shape = R"("input": "numbers", "output": "number")";
        const QString arguments =
            QString(" --time-cap 0.1 --count %1").arg(m_kind == "cu" ? 1 << 27 : 1 << 24);
        VERIFY_STATUS(bench(makeFolder("quick", first, readsAll, shape) + arguments), 1);
        VERIFY_CONTAINS(point("first")["difference"].toString(), "too short to be true");
        QVERIFY(!point("first").contains("speedup"));
        if (m_kind == "cpp")
            VERIFY_STATUS(
                bench(makeFolder("quick", first, readsAll, shape + R"(, "reads_all_input": false)") +
                      arguments),
                0);
    }

    void workOnAnotherStreamIsTimed() {
        if (m_kind == "cpp")
            return; // Only a GPU has streams.
        const QString folder = makeFolder("aside", {{"aside", R"(
            static cudaStream_t own = nullptr;
            if (!own) cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
            each<<<n / 256 + 1, 256, 0, own>>>(n, [=] __device__(int i) {
                for (const long long start = clock64(); clock64() - start < 20'000'000;) {}
                out[i] = 255 - in[i];
            });)"}});
        VERIFY_STATUS(bench(folder + " --size 64x48"), 0);
        QVERIFY(computeMs(point("aside")) >= 5); // No GPU counts 4 billion cycles a second.
    }

    void aFailedLaunchOrAnExceptionIsReported() {
        const bool gpu = m_kind == "cu";
        const QString folder =
            makeFolder("fails", {{"fails", invert + (gpu ? "each<<<1, 4096>>>(0, [] __device__(int) {});"
                                                         : "throw std::runtime_error(\"no luck\");")},
                                 {"misspelt", "call.integer(\"radios\");"},
                                 {"right", invert}});
        VERIFY_STATUS(bench(folder + " --size 64x48"), 3);
        VERIFY_CONTAINS(point("fails")["skipped"].toString(),
                        gpu ? "fails.cu failed: a launch or a call of CUDA failed"
                            : "fails.cpp failed: it threw an exception: no luck");
        VERIFY_CONTAINS(point("misspelt")["skipped"].toString(),
                        "has no parameter 'radios' of the type integer");
        QVERIFY(point("right").contains("speedup"));
    }

    void aCrashIsNamedAndTheOthersGoOn() {
        const bool gpu = m_kind == "cu";
        QMap<QString, QByteArray> bodies{
            {"address", invert + "std::printf(\"last words\\n\"); if (call.width > 20) { EACH(1, *(volatile "
                                 "int*)(n > 0 ? 8ul : 16ul) = 1); }"},
            {"endless", "volatile std::uint8_t* v = out; EACH(1, while (n > 0) *v = 1);"},
            {"right", invert}};
        if (!gpu)
            bodies.insert({{"exits", "std::exit(0);"},
                           {"vanishes", "_exit(0);"},
                           {"aborts", "std::abort();"},
                           {"overflows",
                            "\n#pragma omp parallel\nif (omp_get_thread_num() == omp_get_num_threads() - 1) {"
                            "struct R { static int down(int d) { volatile char room[999]; room[0] = d; "
                            "return d < 0 ? 0 : down(d + 1) + room[0]; } };"
                            "out[0] = R::down(n); }"}});
        const QString folder = makeFolder("crashes", bodies);
        const QString crashed = gpu ? "address.cu crashed on the GPU: an illegal memory access"
                                    : "address.cpp crashed: it used an illegal address";

        const Outcome run = m_bench.framerace("run " + folder + " sample:camera --backend address");
        VERIFY_STATUS(run, 3);
        VERIFY_CONTAINS(run.err, "last words\nframerace: " + crashed);

        const Outcome verified =
            m_bench.framerace("verify " + folder + " sample:camera --backend address --size 8x8");
        VERIFY_STATUS(verified, 3);
        VERIFY_CONTAINS(verified.out, "FAILS; the smallest case is ");

        const Outcome swept = bench(folder + " --sweep size=16x16,32x32 --time-limit 0.5");
        VERIFY_STATUS(swept, 3);
        QVERIFY(point("address", 0).contains("speedup"));
        VERIFY_CONTAINS(point("address", 1)["skipped"].toString(), crashed);
        VERIFY_CONTAINS(point("endless")["skipped"].toString(), "longer than the time limit of 0.5 s");
        QVERIFY(point("right", 0).contains("speedup") && point("right", 1).contains("speedup"));
        if (gpu)
            return;
        VERIFY_CONTAINS(point("exits")["skipped"].toString(),
                        "exits.cpp ended its process by calling exit()");
        VERIFY_CONTAINS(point("vanishes")["skipped"].toString(), "vanishes.cpp");
        VERIFY_CONTAINS(point("aborts")["skipped"].toString(), "aborts.cpp crashed: it was aborted");
        VERIFY_CONTAINS(point("overflows")["skipped"].toString(),
                        "overflows.cpp crashed: it used an illegal address, or ran out of stack");
    }

    void aCrashInALaterRoundDropsThePoint() {
        const QString folder =
            makeFolder("late", {{"late", invert + "static int calls = 0; if (++calls == 90) std::abort();"},
                                {"right", invert}});
        VERIFY_STATUS(m_bench.framerace("bench " + folder + " --size 16x16 --quick -o result.json"), 3);
        VERIFY_CONTAINS(point("late")["skipped"].toString(), "crashed");
        QVERIFY(point("right").contains("speedup"));
    }

    void printingIsShownAndKeptOutOfTheOutput() {
        const QString folder =
            makeFolder("prints", {{"prints", invert + "EACH(1, printf(\"pixels: %d\\n\", n));"}});
        const Outcome outcome =
            m_bench.framerace("run " + folder + " sample:camera --size 8x4 --backend prints --json");
        VERIFY_STATUS(outcome, 0);
        QCOMPARE(outcome.err, "pixels: 32\n");
        QCOMPARE(QJsonDocument::fromJson(outcome.out.toUtf8())["backend"], "prints");
    }
};

QTEST_GUILESS_MAIN(GuardsTest)
#include "guards_test.moc"
