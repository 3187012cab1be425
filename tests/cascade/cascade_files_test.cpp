// The reader on good and bad files, and the engine's side: stock names, the cache, the peer and the views.

#include "engine/algorithms/cascade/cascade_algorithm.h"
#include "engine/algorithms/cascade/cascade_files.h"
#include "engine/support/files.h"
#include "kernels/core/error.h"
#include "tests/cascade/cases.h"
#include "tests/cascade/models.h"

#include <QTemporaryDir>
#include <zlib.h>

#include <clocale>

using namespace framerace;
using namespace framerace::test;

namespace {

const QByteArray newFile = R"(<?xml version="1.0"?>
<opencv_storage><cascade type_id="opencv-cascade-classifier">
<stageType>BOOST</stageType>
<featureType>HAAR</featureType>
<height>10</height><width>12</width>
<featureParams><maxCatCount>0</maxCatCount></featureParams>
<stages><_><stageThreshold>-1.5e-001</stageThreshold><weakClassifiers><_>
<internalNodes>1 0 0 0.5 2 -1 1 -0.25 -2 -3 0 1.</internalNodes>
<leafValues>-1. 0.75 2 3</leafValues>
</_></weakClassifiers></_></stages>
<features><_><rects><_>0 0 12 10 -1.</_>
<_>0 0 6 10 2.</_></rects></_>
<_><rects><_>4 1 5 4 -1.</_><_>4 1 2 4 2.</_></rects><tilted>1</tilted></_>
</features></cascade></opencv_storage>
)";

const QByteArray oldFile = R"(<?xml version="1.0"?>
<opencv_storage><any_name type_id="opencv-haar-classifier">
<size>12 10</size><stages>
<_><trees><_><_><feature><rects><_>0 0 12 10 -1.</_><_>0 0 6 10 2.</_></rects><tilted>0</tilted></feature>
<threshold>0.5</threshold><left_val>-1.</left_val><right_node>1</right_node></_>
<_><feature><rects><_>0 0 4 4 -1.</_><_>0 0 2 4 2.</_><_>1 1 1 1 1e-9</_></rects><tilted>0</tilted></feature>
<threshold>0.25</threshold><left_val>2.</left_val><right_val>3.</right_val></_></_></trees>
<stage_threshold>1.</stage_threshold><parent>-1</parent><next>-1</next></_>
</stages></any_name></opencv_storage>
)";

QByteArray changed(QByteArray text, const char* from, const QByteArray& to) {
    const qsizetype at = text.indexOf(from);
    if (at < 0)
        qFatal("the file has no '%s'", from);
    return text.replace(at, static_cast<qsizetype>(qstrlen(from)), to);
}

QByteArray gzipped(const QByteArray& text) {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("packed").toStdString();
    gzFile file = gzopen(path.c_str(), "wb1");
    gzwrite(file, text.data(), text.size());
    gzclose(file);
    return QByteArray::fromStdString(readFile(path));
}

cascade::Model modelOf(const QByteArray& contents) {
    return cascade::parseModel(contents.toStdString(), "file.xml");
}

Output outputOf(const Algorithm& algorithm, const std::string& backendId, const ImageView& image,
                const Params& params) {
    const std::unique_ptr<Backend> backend = algorithm.backend(backendId).create({});
    backend->prepare({image}, params, {});
    backend->process({});
    return backend->output();
}

} // namespace

class CascadeFilesTest : public QObject {
    Q_OBJECT

    Algorithm m_algorithm = cascadeAlgorithm();
    Image m_portrait = portrait();

private Q_SLOTS:
    void readsTheNewLayout() {
        const cascade::Model model = modelOf(newFile);
        QCOMPARE(model.window, (Size{12, 10}));
        QCOMPARE(model.stages.at(0).threshold, -0.15F - 1e-5F);
        const cascade::Tree& tree = model.stages[0].trees.at(0);
        QCOMPARE(tree.leaves, (std::vector<float>{-1, 0.75, 2, 3}));
        QCOMPARE(tree.nodes.at(1).children, (std::array{2, -1}));
        QCOMPARE(tree.nodes[1].threshold, -0.25F);
        QVERIFY(model.features.at(tree.nodes[1].feature).tilted);
        QCOMPARE(model.features[1].rects[1].box, (Box{4, 1, 2, 4}));
    }

    void readsTheOldLayout() {
        const cascade::Model model = modelOf(oldFile);
        const cascade::Tree& tree = model.stages.at(0).trees.at(0);
        QCOMPARE(tree.leaves, (std::vector<float>{-1, 2, 3}));
        QCOMPARE(tree.nodes.at(0).children, (std::array{0, 1}));
        QVERIFY(model.features.at(1).rects[2].box.empty());
    }

    void putsNodesAfterTheirParents() {
        const cascade::Model model = modelOf(
            changed(newFile, "1 0 0 0.5 2 -1 1 -0.25 -2 -3 0 1.", "2 0 0 0.5 -2 -3 0 1. 1 -1 1 -0.25"));
        QCOMPARE(toXml(model), toXml(modelOf(newFile)));
    }

    void toleratesFilesAsPeopleHaveThem_data() {
        QTest::addColumn<QByteArray>("contents");
        QTest::newRow("BOM") << "\xEF\xBB\xBF" + newFile;
        QTest::newRow("CRLF") << QByteArray(newFile).replace("\n", "\r\n");
        QTest::newRow("blank line first") << "\n\n" + newFile;
        QTest::newRow("comment first") << "<!-- mine -->\n" + newFile;
        QTest::newRow("dashes in a comment") << changed(newFile, "<stages>", "<stages><!-- a -- b ----- -->");
        QTest::newRow("Latin-1") << changed(newFile, "<stages>", "<!-- Castrill\xF3n --><stages>");
        QTest::newRow("HTML in a comment") << changed(newFile, "<stages>", "<!-- see <html> --><stages>");
        QTest::newRow("comment among numbers") << changed(newFile, "0.75 2", "0.75<!-- c -->+2");
        QTest::newRow("gzip") << gzipped(newFile);
    }

    void toleratesFilesAsPeopleHaveThem() {
        QFETCH(QByteArray, contents);
        QCOMPARE(toXml(modelOf(contents)), toXml(modelOf(newFile)));
    }

    void ignoresTheLocale() {
        const std::string expected = toXml(modelOf(newFile));
        const std::string before = std::setlocale(LC_ALL, nullptr);
        if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr)
            QSKIP("needs the locale de_DE.UTF-8");
        const std::string actual = toXml(modelOf(newFile));
        std::setlocale(LC_ALL, before.c_str());
        QCOMPARE(actual, expected);
    }

    void refusesBadFiles_data() {
        QTest::addColumn<QByteArray>("contents");
        QTest::addColumn<int>("line");
        QTest::addColumn<QString>("cause");
        const auto add = [](const QByteArray& contents, int line, const char* cause) {
            static int row = 0;
            QTest::addRow("%d: %s", ++row, cause) << contents << line << cause;
        };
        const QByteArray lbp =
            QByteArray::fromStdString(toXml(acceptingModel(cascade::FeatureType::Lbp, {9, 9})));
        add("", 1, "empty");
        add("\x89PNG and so on", 1, "not an XML file");
        add(QByteArray("\xFF\xFE<\0a\0", 6), 1, "UTF-16");
        add("\n<!DOCTYPE html>\n<html><body><br></body></html>", 2, "web page");
        add("<HTML><body/></HTML>", 1, "web page");
        add("<svg><g/></svg>", 1, "not an OpenCV cascade");
        add(newFile.left(newFile.indexOf("0.75")), 9, "truncated");
        add(newFile.left(newFile.indexOf("leafValues") + 4), 9, "truncated");
        add(gzipped(newFile).chopped(8), 15, "truncated");
        add(gzipped(newFile).chopped(8) + "12345678", 15, "corrupt");
        add(gzipped(QByteArray(33 << 20, ' ')), 1, "too large");
        add("<a>" + QByteArray("<b/>").repeated(2'000'000) + "</a>", 1, "too large");
        add(changed(newFile, "</leafValues>", "</leaves>"), 9, "malformed");
        add(changed(newFile, "HAAR", "HOG"), 4, "HOG cascades are not supported");
        add(changed(newFile, "BOOST", "SVM"), 3, "SVM stages");
        add(changed(newFile, "Count>0", "Count>256"), 6, "maxCatCount");
        add(changed(newFile, "<width>12</width>", ""), 2, "has no <width>");
        add(changed(newFile, ">12<", ">2<"), 5, "window of 2x10");
        add(changed(newFile, ">12<", ">2000000000<"), 5, "out of range");
        add(changed(newFile, ">12<", ">12.5<"), 5, "not a 32-bit integer");
        add(changed(newFile, "0.75", "0,75"), 9, "'0,75'");
        add(changed(newFile, "0.75", "nan"), 9, "'nan'");
        add(changed(newFile, "0.75", "1e39"), 9, "range of a float");
        add(changed(newFile, "0.75 ", ""), 9, "3 numbers instead of 4");
        add(changed(newFile, " 0 1.<", " 0<"), 8, "each node takes 4");
        add(changed(newFile, "1 0 0 0.5", "1 0 2 0.5"), 8, "feature index 2");
        add(changed(newFile, "1 0 0 0.5", "1 0 -1 0.5"), 8, "feature index -1");
        add(changed(newFile, "1 0 0 0.5", "3 0 0 0.5"), 8, "child index 3");
        add(changed(newFile, "-2 -3", "-2 -4"), 8, "child index -4");
        add(changed(newFile, "-2 -3", "-2 -2147483648"), 8, "child index");
        add(changed(newFile, "-2 -3", "1 -3"), 8, "cyclic");
        add(changed(newFile, "0 0 6 10", "7 0 6 10"), 12, "rectangle 7 0 6 10 is out of range");
        add(changed(newFile, "0 0 6 10", "5 0 -2 10"), 12, "out of range");
        add(changed(newFile, "0 0 6 10", "2147483647 0 2147483647 1"), 12, "out of range");
        add(changed(newFile, "4 1 5 4", "3 1 5 4"), 13, "tilted rectangle");
        add(changed(newFile, "4 1 5 4", "4 2 5 4"), 13, "tilted rectangle");
        add(changed(newFile, "<_>0 0 6 10 2.</_>", QByteArray("<_>0 0 6 10 2.</_>").repeated(3)), 12,
            "more than 3");
        add(changed(lbp, "<rect>0 0 1 1", "<rect>1 0 3 1"), 8, "out of range");
        add(changed(oldFile, "<right_node>1", "<right_node>2"), 5, "child index 2");
        add(changed(oldFile, "<right_val>3.</right_val>", "<right_node>0</right_node>"), 7, "cyclic");
        add(changed(oldFile, "<right_val>3.</right_val>", "<right_node>1</right_node>"), 4, "cyclic");
        add(changed(oldFile, "<right_val>3.</right_val>", ""), 6, "has no <right_val>");
        add(changed(oldFile, "<parent>-1", "<parent>0"), 8, "<parent> 0");
        add(changed(oldFile, "<next>-1", "<next>0"), 8, "<next> 0");
        add("<opencv_storage><c><size>9 9</size>\n<stages/></c></opencv_storage>", 2, "<stages> is empty");
    }

    void refusesBadFiles() {
        QFETCH(QByteArray, contents);
        QFETCH(int, line);
        QFETCH(QString, cause);
        const QString message = thrownBy<InputError>([&] { modelOf(contents); });
        VERIFY_CONTAINS(message, QString("file.xml, line %1: ").arg(line));
        VERIFY_CONTAINS(message, cause);
    }

    /// Whatever still loads must be safe to run, and give one answer.
    void survivesDamage() {
        std::mt19937 random(1);
        const ImageView patch = m_portrait.view().crop({200, 90, 40, 30});
        int loaded = 0;
        for (int round = 0; round < 4000; ++round) {
            std::string text = (round % 2 == 0 ? newFile : oldFile).toStdString();
            const std::size_t at = text.find_first_of("0123456789<", random() % text.size());
            text[std::min(at, text.size() - 1)] = "0123456789- e<"[random() % 14];
            try {
                const Cascade cascade = Cascade::parse(text, "damaged");
                const cascade::Params params{.scaleFactor = 1.5,
                                             .minNeighbors = 0,
                                             .scaling = round % 4 < 2 ? cascade::Scaling::Image
                                                                      : cascade::Scaling::Features};
                COMPARE_FOUND(text, cascade.detect(patch, params, {.threads = 1}),
                              cascade.detect(patch, params, {Target::Serial}));
                ++loaded;
            } catch (const InputError& error) {
                VERIFY_CONTAINS(error.what(), "damaged, line ");
            }
        }
        QVERIFY(loaded > 200);
    }

    void realOddities() {
        REQUIRE_DATA("cascades/stop_sign.xml");
        QCOMPARE(toXml(cascade::readModel(dataFile("cascades/edited_bom_stop_sign.xml"))),
                 toXml(cascade::readModel(dataFile("cascades/stop_sign.xml"))));
        VERIFY_CONTAINS(
            thrownBy<InputError>([] { Cascade::load(dataFile("cascades/hogcascade_pedestrians.xml")); }),
            "HOG cascades");
        const cascade::Model tree = cascade::readModel(dataFile("cascades/old_frontalface_alt_tree.xml.gz"));
        QCOMPARE(tree.stages[4].onPass, 5);
        QCOMPARE(tree.stages[5].onPass, 7);
        QCOMPARE(tree.stages[39].onFail, 6);
        QCOMPARE(tree.stages[39].onPass, cascade::accepted);
        QCOMPARE(tree.stages[40].onFail, cascade::rejected);
    }

    void findsFilesByNameOrPath() {
        const FileKind& kind = m_algorithm.param("cascade").files;
        QVERIFY(kind.stock().size() >= 22);
        QCOMPARE(kind.describe("haarcascade_frontalface_default"), "Haar, 24×24, 25 stages");
        QCOMPARE(kind.describe("lbpcascade_frontalface.xml"), "LBP, 24×24, 20 stages");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { kind.describe("nothing"); }),
                        "nothing: there is no such file");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { kind.describe("/no/where.xml"); }), "/no/where.xml: ");
        VERIFY_CONTAINS(thrownBy<InputError>([&] { kind.describe(dataPath("cascades")); }), "cascades: ");
        QCOMPARE(cascadeLabels({"haarcascade_eye", "a/lbpcascade_eye.xml.gz", "b/eye.xml"}),
                 (std::vector<std::string>{"eye", "lbp_eye", "eye (3)"}));
    }

    void reloadsOnlyAChangedFile() {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("mine.xml").toStdString();
        writeFileAtomically(path, newFile.toStdString());
        const Cascade first = openCascade(path).cascade;
        QVERIFY(openCascade(path).cascade == first);
        writeFileAtomically(path, changed(newFile, ">12<", ">120<").toStdString());
        QCOMPARE(openCascade(path).cascade.window().width, 120);
    }

    void peerAgreesUnderTheRule() {
        Params params = m_algorithm.defaults();
        params.set("cascade", std::vector<std::string>{"haarcascade_smile", "lbpcascade_frontalface"});
        params.set("equalize", true);
        const ImageView head = m_portrait.view().crop({130, 20, 200, 190});
        for (const int neighbours : {0, 3}) {
            params.set("min-neighbors", neighbours);
            const Output ours = outputOf(m_algorithm, "cpu", head, params);
            const Output theirs = outputOf(m_algorithm, "opencv", head, params);
            QVERIFY(m_algorithm.compare(ours, theirs).identical());
            Output other = ours;
            std::get<Detections>(other).items.at(0).score += 1;
            QVERIFY(!m_algorithm.compare(ours, other).identical());
            std::get<Detections>(other).items[0].neighbours += 1;
            QVERIFY(!m_algorithm.compare(other, theirs).identical());
        }
    }

    void peerSaysWhatItCannotDo() {
        Params params = m_algorithm.defaults();
        const BackendSpec& peer = m_algorithm.backend("opencv");
        QCOMPARE(peer.whyUnsupported(params), "");
        params.set("biggest-object", true);
        VERIFY_CONTAINS(peer.whyUnsupported(params).c_str(), "biggest object");

        const QTemporaryDir folder;
        const std::string path = folder.filePath("commented.xml").toStdString();
        writeFileAtomically(path, "<!-- mine -->\n" + newFile.toStdString());
        params.set("cascade", std::vector{path});
        VERIFY_CONTAINS(
            thrownBy<UnavailableError>([&] { peer.create({})->prepare({m_portrait.view()}, params, {}); }),
            "OpenCV cannot load");
    }

    void everyViewHasItsPartAndTheFunnel() {
        for (const ViewSpec& view : m_algorithm.views) {
            const Inspection inspection =
                m_algorithm.inspect({m_portrait.view()}, m_algorithm.defaults(), view.id, {});
            QCOMPARE(inspection.boxes.has_value(), view.id == "candidates");
            QCOMPARE(inspection.map.has_value(), view.id == "depth");
            QCOMPARE(inspection.funnels.at(0).label, "frontalface_default");
            QCOMPARE(inspection.funnels[0].survivors.size(), 26);
        }
    }

    void randomCasesFindBoxes() {
        std::mt19937 random(2);
        int withBoxes = 0;
        for (int round = 0; round < 20; ++round) {
            const auto [params, size] = m_algorithm.randomCase(m_algorithm.defaults(), random);
            m_algorithm.check(params);
            const Output output = outputOf(
                m_algorithm, "cpu", m_portrait.view().crop({100, 20, size.width, size.height}), params);
            withBoxes += std::get<Detections>(output).items.empty() ? 0 : 1;
        }
        QVERIFY(withBoxes >= 15);
    }
};

QTEST_GUILESS_MAIN(CascadeFilesTest)
#include "cascade_files_test.moc"
