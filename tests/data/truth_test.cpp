// True boxes: reading, matching to pictures, saving and scoring.

#include "engine/data/scoring.h"
#include "engine/support/files.h"
#include "engine/support/json.h"
#include "engine/support/text.h"
#include "tests/support/support.h"

#include <QTemporaryDir>
#include <fmt/format.h>

#include <filesystem>

using namespace framerace;
using namespace std::string_literals;

namespace {

/// Such as "a.jpg: 1,2,3,4 face ignore | b.jpg:".
QString shown(const std::vector<TruthEntry>& entries, Size size = {200, 100}) {
    std::vector<std::string> lines;
    for (const TruthEntry& entry : entries) {
        std::string& line =
            lines.emplace_back(std::filesystem::path(entry.picture).filename().string() + ":");
        for (const auto& [area, label, mark] : entry.boxesOn(size))
            line += fmt::format(" {:g},{:g},{:g},{:g}{}{}{}", area.x, area.y, area.width, area.height,
                                label.empty() ? "" : " ", label,
                                mark == TruthMark::Ignore  ? " ignore"
                                : mark == TruthMark::Crowd ? " crowd"
                                                           : "");
    }
    return QString::fromStdString(join(lines, " | "));
}

std::string vocFile(const std::string& picture, int left) {
    return fmt::format("<annotation><filename>{}</filename><object><name>cat</name><bndbox><xmin>{}</xmin>"
                       "<ymin>1</ymin><xmax>50</xmax><ymax>50</ymax></bndbox></object></annotation>",
                       picture, left + 1);
}

class Folder {
public:
    std::string path(const std::string& name = {}) const { return m_dir.path().toStdString() + "/" + name; }
    std::string put(const std::string& name, const std::string& text) const {
        std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
        writeFileAtomically(path(name), text);
        return path(name);
    }
    std::vector<PictureName> pictures(const std::vector<std::string>& names) const {
        std::vector<PictureName> made;
        made.reserve(names.size());
        for (const std::string& name : names)
            made.push_back({put(name, "")});
        return made;
    }

private:
    QTemporaryDir m_dir;
};

/// The x of each picture's first box; "none" if it has no box, and "-" if it has no entry.
QString leftEdges(const MatchedTruth& matched) {
    QStringList edges;
    for (const auto& entry : matched.pictures)
        edges << (!entry                 ? "-"
                  : entry->boxes.empty() ? "none"
                                         : QString::number(entry->boxesOn({100, 100})[0].area.x));
    return edges.join(' ');
}

QString notesOf(const MatchedTruth& matched) {
    return QString::fromStdString(join(matched.notes, "\n"));
}

} // namespace

class TruthTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachFormatIsRead_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expected");
        QTest::newRow("coco") << R"({"annotations": [
            {"image_id": 7, "category_id": 2, "bbox": [10, 20.5, 30, 40], "segmentation": [[1, 2]]},
            {"image_id": 7, "category_id": 2, "bbox": [1, 2, 3, 4], "iscrowd": 1},
            {"image_id": 7, "category_id": 9, "bbox": [5, 6, "7", "8.0"], "iscrowd": false, "ignore": true}],
            "images": [{"id": 7, "file_name": "é.jpg"}, {"id": "x", "file_name": "b.jpg"}],
            "categories": [{"id": 2, "name": "face"}]})"
                              << "é.jpg: 10,20.5,30,40 face 1,2,3,4 face crowd 5,6,7,8 9 ignore | b.jpg:";
        QTest::newRow("voc") << "<annotation>\n<filename>a.jpg</filename>\n<object><name>person</name>"
                                "<part><bndbox><xmin>5</xmin></bndbox></part><difficult>1</difficult><bndbox>"
                                "<xmin> 11 </xmin><ymin>21</ymin><xmax>40</xmax><ymax>60.0</ymax></bndbox>"
                                "</object></annotation>"
                             << "a.jpg: 10,20,30,40 person ignore";
        QTest::newRow("yolo") << "0 0.125 0.4 0.15 0.4\n\n3\t0.5 0.5 1 1 0.93\n"
                              << "boxes: 10,20,30,40 0 0,0,200,100 3";
        QTest::newRow("dlib") << "<?xml version='1.0'?>\n<dataset><images><image file='a.jpg'>"
                                 "<box top='20' left='-10' width='30' height='40'><label>dog</label></box>"
                                 "<box top='2' left='1' width='3' height='4' ignore='1'/></image>"
                                 "<image file='b.jpg'/></images></dataset>"
                              << "a.jpg: -10,20,30,40 dog 1,2,3,4 ignore | b.jpg:";
        QTest::newRow("opencv") << "img/my photo 1.jpg  2  10 20 30 40   1 2 3 4\nb.jpg 0\n"
                                << "my photo 1.jpg: 10,20,30,40 1,2,3,4 | b.jpg:";
        QTest::newRow("csv of run")
            << "input,frame,seconds,label,x,y,width,height,neighbors,score\n"
               "b.jpg,0,0.000,,,,,,,\n\"a, \"\"x\"\".jpg\",1,0.2,'=f,10,20,30,40,3,1.5\n"
               "\"a, \"\"x\"\".jpg\",1,0.2,eye,1,2,3,4,3,1.5\n"
            << "b.jpg: | a, \"x\".jpg: 10,20,30,40 =f 1,2,3,4 eye";
        QTest::newRow("csv of a spreadsheet")
            << "My boxes;;;\nX;Y;Width;Height;Input;Ignore\n10;20,5;30;40;a.jpg;TRUE\n;;;;;\n"
            << "a.jpg: 10,20.5,30,40 ignore";
    }

    void eachFormatIsRead() {
        QFETCH(QString, text);
        QFETCH(QString, expected);
        const QString windows = QChar::ByteOrderMark + QString(text).replace("\n", "\r\n");
        const std::string wide(reinterpret_cast<const char*>(windows.utf16()), 2 * windows.size());
        for (const std::string& bytes : {text.toStdString(), windows.toStdString(), wide,
                                         QString(text).replace('\n', '\r').toLatin1().toStdString()})
            QCOMPARE(shown(parseTruth("boxes", bytes).entries), expected);
    }

    void badEntriesAreNamed_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("message");
        const auto row = [](const QString& text, const char* message) {
            QTest::newRow(message) << text << message;
        };
        const QString coco = "{\"images\": [{\"id\": 1, \"file_name\": \"a\"}],\n\"annotations\": [\n%1]}";
        row(coco.arg(R"({"image_id": 1, "bbox": [1, 2, 3]})"),
            "line 3: item 1 of \"annotations\": 'bbox' must");
        row(coco.arg(R"({"image_id": 1, "bbox": [1, 2, 3, -4]})"),
            "line 3: item 1 of \"annotations\": the box");
        row(coco.arg(R"({"image_id": 2, "bbox": [1, 2, 3, 4]})"),
            "line 3: item 1 of \"annotations\": no image");
        row(coco.arg(R"({"image_id": 1, "bbox": [1, null, "wide", 4]})"), "must be four numbers");
        row(coco.arg("{,}"), "line 3: not valid JSON");
        row(coco.arg("5"), "line 3: \"annotations\" must be a list of objects");
        row(R"([{"bbox": []}])", "line 1: this is a list");
        row("<annotation>\n<object>\n<bndbox>\n<xmin>one</xmin></bndbox></object></annotation>",
            "line 4: <xmin> must be a number, not 'one'");
        row("<annotation>\n\n<object></annotation>", "line 3: not valid XML");
        row("<dataset><images>\n<image file='a'>\n<box top='1' left='1' "
            "width='1'/></image></images></dataset>",
            "line 3: 'height' is missing");
        row("0 0.5 0.5 0.1\n0 0.5 0.5 0.1 0.1\n", "line 1: a YOLO box is");
        row("0 0.5 0.5 0.1 0.1\n0 50 50 10 10\n", "line 2: YOLO's numbers are shares");
        row("0 0.5 0.5 nan 0.1\n", "line 1: the width must be a number");
        row("a.jpg 1 1 2 3 4\n\nb.jpg 2 1 2 3 4\n", "line 3: a line is a picture");
        row("a.jpg 1 1 2 3 0\nb.jpg 1 1 2 0\n", "line 2: a line is a picture");
        row("a.jpg 1 1 2 3 1e30\n", "line 1: the box lies beyond");
        row("input,x,y,width,height\na.jpg,1,2,3\n", "line 2: height is missing");
        row("input,x,y,width,height\na.jpg,1,2,3,4,5\n", "line 2: the row has 6 fields");
        row("input,x,y,width,height,ignore\na.jpg,1,2,3,4,maybe\n", "line 2: ignore must be 0 or 1");
        row("input,x,y,width,height\na.jpg,\"1,200\",2,3,4\n",
            "line 2: x is '1,200', which may be 1200 or 1.2");
        row("input;x;y;width;height\na.jpg;1.200;2;3;4\n", "line 2: x is '1.200', which may be 1.2 or 1200");
        row("Dear reader,\n", "holds no true boxes");
        row(" \n", "the file is empty");
    }

    void badEntriesAreNamed() {
        QFETCH(QString, text);
        QFETCH(QString, message);
        const QString error = test::thrownBy<InputError>([&] { parseTruth("boxes", text.toStdString()); });
        QVERIFY(error.startsWith("boxes"));
        VERIFY_CONTAINS(error, message);
    }

    void yoloFolderMatchesItsTwinTree() {
        const Folder folder;
        folder.put("classes.txt", "cat\ndog\n");
        folder.put("labels/train/a.txt", "1 0.2 0.5 0.2 0.2\n0 0.5 0.5 0.2 0.2\n");
        folder.put("labels/val/a.txt", "1 0.3 0.5 0.2 0.2\n");
        folder.put("labels/val/b.v2.txt", "");
        folder.put("README.txt", "About this set\n");
        const auto pictures =
            folder.pictures({"images/val/a.JPG", "images/val/b.v2.png", "images/val/c.png"});
        const MatchedTruth matched = loadTruth(folder.path(), pictures, "dog");
        QCOMPARE(leftEdges(matched), "20 none none");
        VERIFY_CONTAINS(notesOf(matched), "1 file that is not YOLO text, such as README.txt");
        VERIFY_CONTAINS(notesOf(matched), "1 entry matches no picture");
        VERIFY_CONTAINS(notesOf(matched), "1 picture has no label file and counts as empty, such as c.png");
        VERIFY_CONTAINS(notesOf(loadTruth(folder.path(), pictures)), "all 2 labels count");
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { loadTruth(folder.path(), pictures, "cow"); }),
                        "no box has the label 'cow'; there are cat, dog");
    }

    void yoloClassesAreNamedByDataYaml() {
        const Folder folder;
        folder.put("valid/labels/a.txt", "1 0.2 0.5 0.2 0.2\n0 0.5 0.5 0.2 0.2\n7 0.5 0.5 0.2 0.2\n");
        const auto labels = [&] { return join(labelsOf(readTruth(folder.path("valid/labels"))), "|"); };
        for (const char* yaml :
             {"train: ../train/images\nnc: 2\nnames: ['cat', 'hot dog, big']\nroboflow:\n  version: 1\n",
              "\xEF\xBB\xBF# Classes\r\nnames:\r\n  1: hot dog, big # food\r\n  0: cat\r\n",
              "names:\n- cat\n- \"hot dog, big\"\nnc: 2\n"}) {
            folder.put("data.yaml", yaml);
            QCOMPARE(labels(), "7|cat|hot dog, big");
        }
        const std::string yaml = folder.put("data.yaml", "");
        QCOMPARE(labels(), "0|1|7");
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { readTruth(yaml); }), "load the folder");
        folder.put("data.yaml", "nc: 2\nnames: ['cat' 'dog']\n");
        VERIFY_CONTAINS(test::thrownBy<InputError>(labels), "data.yaml, line 2: not valid YAML");
    }

    void aPictureDoesNotTakeTheLabelsOfItsNamesakeInAnotherSplit() {
        const Folder folder;
        folder.put("train/labels/2.txt", "0 0.2 0.5 0.2 0.2\n");
        folder.put("valid/labels/1.txt", "0 0.3 0.5 0.2 0.2\n");
        const auto pictures = folder.pictures({"valid/images/1.jpg", "valid/images/2.jpg"});
        QCOMPARE(leftEdges(loadTruth(folder.path(), pictures)), "20 none");
    }

    void aDamagedLabelFileDoesNotMakeItsPictureEmpty() {
        const Folder folder;
        folder.put("1.txt", "0 0.3 0.5 0.2 0.2\n");
        folder.put("2.txt", "0,0.3,0.5,0.2,0.2\n");
        const auto pictures = folder.pictures({"1.jpg", "2.jpg"});
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { loadTruth(folder.path(), pictures); }),
                        "2.txt, line 1: a YOLO box is");
    }

    void aFileWithoutBoxesIsPointedOut() {
        const Folder folder;
        const std::string file = folder.put("test.json", R"({"images": [{"id": 1, "file_name": "a.jpg"}]})");
        VERIFY_CONTAINS(notesOf(loadTruth(file, folder.pictures({"a.jpg"}))), "not a single box");
    }

    void vocGoesByItsOwnNameFirst() {
        const Folder folder;
        folder.put("Annotations/a.xml", vocFile("b.jpg", 1));
        folder.put("Annotations/other.xml", vocFile("c.jpg", 2));
        const MatchedTruth matched = loadTruth(
            folder.path(), folder.pictures({"JPEGImages/a.jpg", "JPEGImages/b.jpg", "JPEGImages/c.jpg"}));
        QCOMPARE(leftEdges(matched), "1 - 2");
        VERIFY_CONTAINS(notesOf(matched), "1 picture has no entry and is not scored, such as b.jpg");
    }

    void namesMatchFromTheirEnds() {
        const Folder folder;
        const auto pictures =
            folder.pictures({"x/1.jpg", "y/1.jpg", "y/2.jpg", "y/2.png", "x/3.jpg", "y/3.jpg"});
        const auto matchedBy = [&](const std::string& text) {
            return loadTruth(folder.put("t.txt", text), pictures);
        };
        const MatchedTruth matched = matchedBy("C:\\old\\Y\\1.JPG 1 5 0 9 9\n/old/x/1.jpg 1 6 0 9 9\n"
                                               "2.png 1 7 0 9 9\n3.jpg 1 8 0 9 9\n");
        QCOMPARE(leftEdges(matched), "6 5 - 7 - -");
        VERIFY_CONTAINS(notesOf(matched), "line 4) fits 2 pictures");

        folder.put("z/2.png", "");
        QCOMPARE(leftEdges(matchedBy("x/1.jpg 1 5 0 9 9\nz/2.png 1 6 0 9 9\n")), "5 - - - - -");
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { matchedBy("p/2.png 0\nq/2.png 0\n"); }),
                        "fits both");
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { matchedBy("9.jpg 0\n"); }),
                        "the first entry is for 9.jpg, and the first picture is 1.jpg");
    }

    void framesOfAVideoMatchByNumber() {
        const Truth truth = parseTruth("t.csv", "input,frame,x,y,width,height\nv.avi,2,5,0,9,9\nv.avi,0,,,,\n"
                                                "v.avi,9,1,1,1,1\n");
        const MatchedTruth matched = matchTruth(truth, {{"v.avi", 0}, {"v.avi", 1}, {"v.avi", 2}});
        QCOMPARE(leftEdges(matched), "none - 5");
        QCOMPARE(matched.unused.size(), 1U);
    }

    void savedBoxesComeBack() {
        const Folder folder;
        std::vector<TruthEntry> entries{
            {.picture = "=a, <\"é\">.jpg",
             .size = {200, 100},
             .boxes = {{{1, 2, 3, 4}, "-b & c"}, {{5, 6, 7, 8}, "", TruthMark::Ignore}}},
            {.picture = "empty.jpg"}};
        for (const char* name : {"t.json", "t.xml", "t.csv"}) {
            writeTruth(entries, folder.path(name));
            QCOMPARE(shown(readTruth(folder.path(name)).entries), shown(entries));
        }
        entries[0].boxes.push_back({{0.25, 0, 9, 9}, "", TruthMark::Crowd});
        for (const char* name : {"t.json", "t.csv"}) {
            writeTruth(entries, folder.path(name));
            QCOMPARE(shown(readTruth(folder.path(name)).entries), shown(entries));
        }
        const auto refusal = [&](const char* name) {
            return test::thrownBy<InputError>([&] { writeTruth(entries, folder.path(name)); });
        };
        VERIFY_CONTAINS(refusal("t.xml"), "cannot mark a crowd");
        VERIFY_CONTAINS(refusal("t.txt"), "are saved as");
        entries[1].frame = 3;
        VERIFY_CONTAINS(refusal("t.json"), "only a .csv file");
    }

    void boxesFollowThePicture() {
        TruthEntry entry{.size = {400, 200}, .boxes = {{{20, 40, 60, 80}}}};
        QCOMPARE(entry.boxesOn({200, 100})[0].area, (Area{10, 20, 30, 40}));
        QCOMPARE(entry.misfit({400, 200}), ""s);
        VERIFY_CONTAINS(entry.misfit({200, 400}).c_str(), "taken as they are");
        entry.size = {};
        VERIFY_CONTAINS(entry.misfit({10, 10}).c_str(), "lies outside");

        Framing framing{.mirror = true, .size = Size{200, 100}};
        const TrueBox framed = framedBoxes(entry.boxes, {400, 200}, framing)[0];
        QCOMPARE(framed, (TrueBox{{160, 20, 30, 40}}));
        QCOMPARE(unframed(framed.area, {400, 200}, framing), entry.boxes[0].area);
        framing.region = Box{0, 0, 170, 100};
        QCOMPARE(framedBoxes(entry.boxes, {400, 200}, framing)[0].mark, TruthMark::Ignore);
    }

    void theHigherScoreTakesTheBox() {
        const std::vector<TrueBox> truth{
            {{0, 0, 10, 10}}, {{50, 0, 10, 10}}, {{100, 0, 50, 50}, "", TruthMark::Crowd}};
        const std::vector<Detection> found{
            {{0, 0, 10, 10}, 0, 1}, {{0, 0, 10, 5}, 0, 2}, {{100, 0, 5, 5}, 0, 3}, {{110, 0, 5, 5}, 0, 3}};
        const std::array scores{scorePicture(found, truth)};
        const auto& [detections, trueBoxes, tally] = scores[0];
        QCOMPARE(detections[0].outcome, BoxOutcome::FalseAlarm);
        QCOMPARE(detections[1].trueBox, 0); // An overlap of exactly one half is enough.
        QCOMPARE(trueBoxes, (std::vector{BoxOutcome::Hit, BoxOutcome::Miss, BoxOutcome::Ignored}));
        QCOMPARE(tally, (Tally{1, 1, 1, 2}));
        QCOMPARE(tally.f1(), 0.5);
        QCOMPARE(averagePrecision(scores), 51.0 / 101);
        QCOMPARE(Tally().f1(), 0);
        QCOMPARE(averagePrecision({}), 0);
    }

    void scoresAreThoseOfPycocotools() {
        const Truth truth = readTruth(COCO_SET "/truth.json");
        const Json expected = readJsonFile(COCO_SET "/expected.json");
        std::vector<std::vector<Detection>> found(truth.entries.size());
        for (const Json& row : expected["detections"])
            found.at(row[0].get<int>() - 1).push_back({{row[1], row[2], row[3], row[4]}, 0, row[5]});
        QCOMPARE(expected["scores"].size(), 3U);
        for (const Json& wanted : expected["scores"]) {
            std::vector<PictureScore> scores;
            scores.reserve(found.size());
            for (std::size_t picture = 0; picture < found.size(); ++picture)
                scores.push_back(
                    scorePicture(found[picture], truth.entries[picture].boxes, wanted["overlap"]));
            QCOMPARE(totalOf(scores),
                     (Tally{wanted["hits"], wanted["misses"], wanted["false_alarms"], wanted["ignored"]}));
            QCOMPARE(averagePrecision(scores), wanted["average_precision"].get<double>());
        }
    }

    void dlibsOwnFileIsRead() {
        REQUIRE_DATA("images/voc/training.xml");
        const MatchedTruth matched =
            loadTruth(test::dataFile("images/voc"), {{test::dataFile("images/voc/2007_007763.jpg")}});
        QCOMPARE(matched.pictures[0].value().boxes.size(), 7U);
        QCOMPARE(matched.pictures[0].value().boxes[0].area, (Area{194, 90, 37, 37}));
        QCOMPARE(matched.unused.size(), 3U);
    }
};

QTEST_GUILESS_MAIN(TruthTest)
#include "truth_test.moc"
