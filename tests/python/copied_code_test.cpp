// Runs the code of "Copy as Python", and holds its answer to the program's.

#include "engine/data/model_file.h"
#include "engine/media/image_file.h"
#include "engine/run/open_input.h"
#include "engine/run/python_copy.h"
#include "engine/run/runner.h"
#include "engine/support/files.h"
#include "engine/support/json.h"
#include "engine/support/match.h"
#include "tests/support/catalog.h"
#include "tests/support/support.h"

#include <fmt/format.h>

#include <QProcess>
#include <QTemporaryDir>

using namespace framerace;
using namespace framerace::test;

namespace {

constexpr auto ours = PythonLibrary::Framerace;
constexpr auto openCv = PythonLibrary::OpenCv;

Result resultOf(Job job) {
    job.backend = "cpu";
    return Runner().run(job, makeInput(readFirstFrame(job), job));
}

/// The answer as a flat list. Boxes are sorted, and classes go by their names.
QStringList listed(const Result& result) {
    QStringList list;
    const auto addPixels = [&](const Image& image) {
        for (int y = 0; y < image.height(); ++y)
            for (int x = 0; x < image.width(); ++x)
                list += QString::number(image.row(y)[x]);
    };
    match(
        result.output, [&](const Mask& mask) { addPixels(mask.pixels); },
        [&](const Picture& picture) { addPixels(picture.pixels); },
        [&](const Numbers& numbers) {
            for (std::size_t at = 0; at < static_cast<std::size_t>(numbers.shape().area()); ++at)
                list += QString::fromStdString(numbers.textAt(at));
        },
        [&](const Detections& found) {
            for (const Detection& item : found.items)
                list += QString("%1 %2 %3 %4")
                            .arg(item.box.x)
                            .arg(item.box.y)
                            .arg(item.box.width)
                            .arg(item.box.height);
            list.sort();
        },
        [&](const Labels& labels) {
            for (const int label : labels.classes)
                list += QString::fromStdString(result.input.data.problem().encoding.classes.nameOf(label));
        });
    return list;
}

} // namespace

class CopiedCodeTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    std::string write(const QString& name, const std::string& text) const {
        std::string path = m_folder.filePath(name).toStdString();
        writeFileAtomically(path, text);
        return path;
    }

    /// What the code leaves in `result`, or its error.
    QStringList run(const std::string& code, bool boxes) const {
        const std::string report =
            boxes
                ? "import numpy\nboxes = numpy.vstack([numpy.reshape(part, (-1, 4)) for part in result])\n"
                  "print(*sorted(' '.join(str(int(n)) for n in box) for box in boxes), sep='\\n')"
                : "print(*(v if isinstance(v, str) else int(v) for v in result.ravel().tolist()), sep='\\n')";
        QProcess python;
        python.setWorkingDirectory(m_folder.path());
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("PYTHONPATH", m_folder.filePath("site"));
        python.setProcessEnvironment(environment);
        python.start(qEnvironmentVariable("FRAMERACE_TEST_PYTHON"),
                     {"-B", QString::fromStdString(write("copied.py", code + report))});
        if (!python.waitForFinished(-1) || python.exitCode() != 0)
            return {python.readAllStandardError() + QByteArray::fromStdString(code)};
        return QString(python.readAllStandardOutput()).split('\n', Qt::SkipEmptyParts);
    }

    void check(const Job& job, std::initializer_list<PythonLibrary> libraries) const {
        const Result result = resultOf(job);
        const QStringList expected = listed(result);
        QVERIFY(QSet<QString>(expected.begin(), expected.end()).size() > 1);
        for (const PythonLibrary library : libraries) {
            const std::string code = toPython(job, library, false).code;
            const QStringList answer = run(code, std::holds_alternative<Detections>(result.output));
            QVERIFY2(answer == expected, qPrintable(answer.value(0) + '\n' + QString::fromStdString(code)));
        }
    }

    /// Three classes that overlap, with an id before the features.
    std::string table(const QString& name, int seed, const char* row) const {
        std::mt19937 random(seed);
        std::string text;
        for (int line = 0; line < 120; ++line) {
            const int kind = between(0, 2, random);
            text += fmt::format(fmt::runtime(row), std::array{"a b", "it's \\n", "süß"}.at(kind), kind + 1,
                                line, between(0, 400, random) + 200 * kind, between(0, 9, random) + 3 * kind,
                                between(10, 99, random));
        }
        return write(name, text);
    }

private Q_SLOTS:
    void initTestCase() {
        QProcess install;
        install.start("cmake", {"--install", qEnvironmentVariable("FRAMERACE_TEST_BUILD"), "--component",
                                "python", "--prefix", m_folder.filePath("site")});
        QVERIFY2(install.waitForFinished(-1) && install.exitCode() == 0, install.readAllStandardError());
    }

    void cannyKeepsItsNormAndFilter() {
        Job job = jobOf("canny");
        check(job, {ours, openCv});
        job.params.set("norm", std::string("l1"));
        job.params.set("smoothing", std::string("box"));
        job.params.set("color", std::string("channels"));
        job.params.set("aperture", 5);
        job.params.set("high", 900.5);
        job.params.set("mask", std::string("bits"));
        check(job, {ours, openCv});
        job.params.set("gradient", std::string("wide"));
        job.params.set("high", 90.0);
        check(job, {ours});
        VERIFY_CONTAINS(thrownBy<InputError>([&] { toPython(job, openCv, false); }), "no wide gradient");
    }

    void framingIsRepeated() {
        Job job = jobOf("canny");
        std::mt19937 random(1);
        job.input = m_folder.filePath("it's a \"picture\"\\\n#é.png").toStdString();
        writeImage(randomPicture({331, 207}, 3, random).view(), job.input);
        QVERIFY(toPython(job, ours, false).notes.empty());
        job.framing = {.mirror = true, .region = Box{20, 10, 500, 70}, .maxSide = 200};
        check(job, {ours, openCv});
        job.framing = {.size = Size{400, 90}};
        check(job, {ours});
        job.framing = {.mirror = true, .size = Size{400, 300}, .fit = Fit::Tile};
        check(job, {openCv});
    }

    void aFolderIsWalked() {
        QVERIFY(QDir(m_folder.path()).mkpath("album/inner"));
        std::mt19937 random(2);
        Job job = jobOf("equalize");
        job.input = m_folder.filePath("album").toStdString();
        job.reading.recursive = true;
        writeImage(randomPicture({40, 30}, 3, random).view(), job.input + "/inner/one.PNG");
        write("album/notes.txt", "not a picture");
        check(job, {openCv});
        VERIFY_CONTAINS(thrownBy<InputError>([&] { toPython(job, ours, false); }), "OpenCV does");
    }

    void integralTables() {
        Job job = jobOf("integral");
        job.framing.maxSide = 60;
        for (const char* kind : {"upright", "squared", "tilted"}) {
            job.params.set("table", std::string(kind));
            check(job, {openCv});
        }
    }

    void cascadesGiveTheSameBoxes() {
        Job job = jobOf("cascade");
        job.params.set("min-neighbors", 0);
        job.params.set("equalize", true);
        job.params.set("min-size", Size{40, 40});
        check(job, {ours, openCv});
        job.params.set("cascade", std::vector<std::string>{"haarcascade_eye", "lbpcascade_frontalface"});
        check(job, {ours, openCv});
    }

    void tablesAreReadAndScaledAlike() {
        Job job = jobOf("knn");
        job.params.set("split", std::string("ordered"));
        check(job, {ours, openCv});
        job.input = table("queries.csv", 1, "{2};{0};{3},5;{4};{5}\r\n");
        job.params.set("train", table("train.csv", 2, "{2};{0};{3},5;{4};{5}\r\n"));
        job.params.set("label-column", std::string("2"));
        job.params.set("ignore-columns", std::string("1"));
        for (const char* scale : {"0..1", "-1..1", "standard"}) {
            job.params.set("scale", std::string(scale));
            check(job, {ours});
        }
        Job svm = jobOf("svm");
        svm.input = job.input;
        for (const std::string& id : job.algorithm->dataParams)
            svm.params.set(id, job.params.at(id));
        svm.params.set("weight", std::string("it's \\n=20"));
        svm.params.set("kernel", std::string("polynomial"));
        check(svm, {ours});
    }

    void libsvmTextAndModels() {
        Job job = jobOf("svm-train");
        job.input = table("queries.txt", 3, "{1} 2:{4} 3:0.{5}\n");
        job.params.set("train", table("train.txt", 4, "{1} 2:{4} 3:0.{5}\n"));
        check(job, {ours});
        Job prediction = jobOf("svm");
        prediction.input = job.input;
        prediction.params.set(
            "model", write("a.model", formatModelFile(*std::get<Labels>(resultOf(job).output).trained())));
        check(prediction, {ours});
    }

    void saysWhatItCannotRepeat() {
        Job job = jobOf("knn");
        const auto notes = [&] { return QString::fromStdString(toPython(job, ours, false).notes.at(0)); };
        VERIFY_CONTAINS(notes(), "other rows");
        QCOMPARE(run(toPython(job, ours, false).code, false).size(), listed(resultOf(job)).size());
        job.input = write("gaps.csv", "1,2,a\n,3,b\n4,5,a\n6,7,b\n");
        job.params.set("missing", std::string("mean"));
        VERIFY_CONTAINS(notes(), "repaired");
        job = jobOf("canny");
        job.input = m_folder.filePath("clear.png").toStdString();
        QImage clear(8, 8, QImage::Format_ARGB32);
        clear.fill(Qt::transparent);
        QVERIFY(clear.save(QString::fromStdString(job.input)));
        VERIFY_CONTAINS(notes(), "transparency");
        VERIFY_CONTAINS(thrownBy<InputError>([] { toPython(jobOf("window"), ours, false); }), "neither");
    }

    void namesTheDevice() {
        Job job = jobOf("canny");
        job.resources.gpus = {0, 1};
        VERIFY_CONTAINS(QString::fromStdString(toPython(job, ours, true).code), R"(device="cuda:0,1")");
    }
};

QTEST_GUILESS_MAIN(CopiedCodeTest)
#include "copied_code_test.moc"
