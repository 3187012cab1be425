// Data sets as people have them, from the file to the problem.

#include "engine/data/confusion.h"
#include "engine/data/libsvm_export.h"
#include "engine/data/model_file.h"
#include "engine/run/open_input.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"
#include "tests/data/loading.h"

#include <QProcess>
#include <QStringEncoder>
#include <QTemporaryDir>

#include <clocale>
#include <numeric>
#include <set>

using namespace framerace;
using namespace framerace::test;

class DataTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;

    static QByteArray numbered(int rows) {
        QByteArray text;
        for (int row = 0; row < rows; ++row)
            text += QString("%1,%2,%3\n").arg(row).arg(row % 7).arg(row % 4).toUtf8();
        return text;
    }

    static QByteArray pairsUpTo(int last) {
        QByteArray line = "2";
        for (int index = 1; index <= last; ++index)
            line += ' ' + QByteArray::number(index) + ":1";
        return line + '\n';
    }

private Q_SLOTS:
    void initTestCase() { QVERIFY(QDir::setCurrent(m_folder.path())); }
    void cleanupTestCase() { QDir::setCurrent("/"); }

    void reads_data() {
        QTest::addColumn<QByteArray>("file");
        QTest::addColumn<QString>("flags");
        QTest::addColumn<QString>("rows");
        const QString usual = "1.5 -2 a|3 4000.25 b|0 6 a";
        const auto row = [&](const char* name, const QByteArray& file, const char* flags = "",
                             const char* rows = nullptr) {
            QTest::newRow(name) << file << flags << (rows ? QString(rows) : usual);
        };
        const QByteArray plain = "1.5,-2,a\n3,4000.25,b\n0,6,a\n";
        row("plain", plain);
        row("no last line break", plain.chopped(1));
        row("header", "x,y,kind\n" + plain);
        row("BOM and CRLF", "\xEF\xBB\xBF" + QByteArray(plain).replace('\n', "\r\n"));
        row("CR", QByteArray(plain).replace('\n', '\r'));
        row("UTF-16", QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(
                          QString("x\ty\tz\r\n" + QByteArray(plain).replace(',', '\t'))));
        row("Latin-1", "1,caf\xE9\n2,th\xE9\n", "", "1 café|2 thé");
        row("Windows-1252", "1,5\x96\x80\n2,b\x9Cuf\n", "", "1 5–€|2 bœuf");
        row("a named encoding", "1,\xE4\xE0\n2,\xED\xE5\xF2\n", "encoding=windows-1251", "1 да|2 нет");
        row("a named encoding of two bytes", "1,\x95\x5C\n2,\x94\x4C\n", "encoding=Shift_JIS", "1 表|2 猫");
        row("UTF-8 beside a named encoding", "1,да\n2,нет\n", "encoding=windows-1251", "1 да|2 нет");
        row("UTF-16 without its mark", QStringEncoder(QStringEncoder::Utf16LE)(QString(plain)),
            "encoding=UTF-16LE");
        row("two BOMs", "\xEF\xBB\xBF\xEF\xBB\xBF" + plain);
        row("a header like a signature", "PAR1,PAR2,kind\n" + plain);
        row("ARFF",
            "% note\r\n@RELATION r\n@attribute 'x 1' real\n@attribute y real\n@attribute k {a,b}\n@data\n"
            "1.5, -2, 'a'\n% 7,7,b\n3,4000.25,b % why\n0,6,\"a\"\r\n");
        row("ARFF's quotes",
            "@relation r\n@attribute x real\n@attribute k string\n@data\n1,'a, \\'b\\''\n2,'5\"'\n", "",
            "1 a, 'b'|2 5\"");
        for (const char* name : {"label", "Class", "TARGET"})
            row(name, name + QByteArray(",x,y\na,1.5,-2\nb,3,4000.25\na,0,6\n"));
        row("the last of two usual names", "class,target\n1,a\n2,b\n", "", "1 a|2 b");
        row("a usual name that is ignored", "class,x,kind\np,1,a\nq,2,b\n", "ignore-columns=class",
            "1 a|2 b");
        row("a usual name overruled", "label,kind\n1,a\n2,b\n", "label-column=last", "1 a|2 b");
        row("labels beyond a double",
            "1,9007199254740993\n2,9007199254740992\n3,+09007199254740993\n4,1e16\n", "",
            "1 9007199254740993|2 9007199254740992|3 9007199254740993|4 10000000000000000");
        row("spaces", "  1.5   -2 a\n3 4000.25\tb \n0 6 a\n");
        row("space after commas", QByteArray(plain).replace(',', ", "));
        row("decimal commas", "x;y;kind\n1,5;-2;a\n3;4.000,25;b\n0;6;a\n");
        row("decimal commas without a header", "1,5;2,5;0\n3,5;4,5;1\n", "", "1.5 2.5 0|3.5 4.5 1");
        row("quoted decimal commas", "\"1,5\",-2,a\n3,\"4000,25\",b\n0,6,a\n");
        row("formatted numbers", "1.5,−2,a\n3,\"4,000.25\",b\n+0.,6e0,a\n");
        row("thousands as told", "1,500\ta\n2\tb\n", "decimal=point", "1500 a|2 b");
        row("Excel's delimiter line", "sep=;\n1.5;-2;a\n3;4000.25;b\n0;6;a\n");
        row("titles", "Measured in May, by two\n\nx,y,kind\n" + plain);
        row("titles that a spreadsheet padded", "Report,,\n,,\nx,y,kind\n" + plain + ",,\n");
        row("title without a header", "Report 2024\n" + plain);
        row("scikit-learn's first line", "3,2,a,b\n" + plain);
        row("units under the header", "x,y,kind\ncm,kg,\n" + plain);
        row("comments", "# x,y,kind\n1.5,-2,a\n# don't \"quote\n3,4000.25,b\n0,6,a\n");
        row("rows that are commented out", "1.5,-2,a\n#7,7,b\n3,4000.25,b\n# a, b, c\n0,6,a\n");
        row("names that start with #", "#1,5,a\n#2,6,b\n", "ignore-columns=1 header=no", "5 a|6 b");
        row("R's table",
            "\"x\" \"y\" \"kind\"\n\"7\" 1.5 -2 \"a\"\n\"2\" 3 4000.25 \"b\"\n\"4\" 0 6 \"a\"\n");
        row("R's table without quotes", "x\ty\tkind\n1\t1.5\t-2\ta\n2\t3\t4000.25\tb\n3\t0\t6\ta\n");
        row("a header that lacks a name", "x,y\n" + plain);
        row("skipped lines", "1,2,3\n\"\n" + plain, "skip-rows=2");
        row("numbers as a header", "2023,2024,kind\n" + plain, "header=yes");
        row("pandas", ",0,1,2,3\n0,5,6,7,1\n1,8,9,9,0\n", "", "5 6 7 1|8 9 9 0");
        row("delimiters at the end", "1.5,-2,a,\n3,4000.25,b\n0,6,a,\n");
        row("empty first column", ",x,y,kind\n,1.5,-2,a\n,3,4000.25,b\n,0,6,a\n");
        row("quotes", "1,\"a, \"\"b\"\"\"\n2,\"c\nd\"\n3,5\" disk\n", "", "1 a, \"b\"|2 c\nd|3 5\" disk");
        const QByteArray first = "kind,x,y\na,1.5,-2\nb,3,4000.25\na,0,6\n";
        for (const char* label :
             {"label-column=1", "label-column=KIND", "label-column=-3", "label-column=first"})
            row(label, first, label);
        row("ignored columns", "id,x,n,m,y,kind\np,1.5,,,-2,a\nq,3,,,4000.25,b\nr,0,,,6,a\n",
            "ignore-columns=id,3-4");
        row("labels as written", "1,007\n2,7\n3,x\n", "", "1 007|2 7|3 x");
        row("labels by value", "1,+1\n2,1.0\n3,-1\n", "", "1 1|2 1|3 -1");
        row("fractions as labels", "1,10.5\n2,2.50\n3,2.5\n", "", "1 10.5|2 2.5|3 2.5");
        const QByteArray gaps = "1,2,a\n,4,b\n5,NA,a\n3,6,?\n";
        row("missing dropped", gaps, "missing=drop", "1 2 a");
        row("missing as the mean", gaps, "missing=mean", "1 2 a|3 4 b|5 3 a");
        row("missing as zero", gaps, "missing=zero", "1 2 a|0 4 b|5 0 a");
        const QByteArray words = "n,colour,kind\n1,red,a\n2,blue,b\n3,red,a\n";
        row("text ignored", words, "text=ignore", "1 a|2 b|3 a");
        row("text one-hot", words, "text=one-hot", "1 0 1 a|2 1 0 b|3 0 1 a");
        row("only text", "cap,kind\nflat,e\nbell,p\nflat,e\n", "text=one-hot", "0 1 e|1 0 p|0 1 e");
        row("text as missing", "1,2,a\n3,oops,b\n5,6,a\n", "text=missing missing=mean", "1 2 a|3 4 b|5 6 a");
        row("ragged dropped", plain + "7,b\n7,8,9,b\n", "ragged=drop");
        row("ragged padded", "a,1,2\nb,3\na,5,6\n", "ragged=pad missing=zero label-column=1",
            "1 2 a|3 0 b|5 6 a");
        row("LIBSVM", "+1 1:0.5 3:2 \r\n-1\r\n\r\n# note\n2 qid:4 2:1e-3 # why\n", "",
            "0.5 0 2 1|0 0 0 -1|0 0.001 0 2");
        row("LIBSVM from 0", "a 0:1 1:2\nb 1:3\n", "", "1 2 a|0 3 b");
        row("LIBSVM sorted", "1 2:5 1:4\n2 1:3\n", "sort-indices=true", "4 5 1|3 0 2");
        row("LIBSVM cut", "1 1:4 99999999999:1\n2 2:3\n", "dimensions=2", "4 0 1|0 3 2");
        const QByteArray wide = "0,7,a\n4,7,b\n";
        row("scaled to 0..1", wide, "scale=0..1", "0 0 a|1 0 b");
        row("scaled to -1..1", wide, "scale=-1..1", "-1 0 a|1 0 b");
        row("standardised", "1,a\n1,a\n1,a\n1,a\n6,b\n", "scale=standard", "-0.5 a|-0.5 a|-0.5 a|-0.5 a|2 b");
        row("divided", wide, "divide-by=4", "0 1.75 a|1 1.75 b");
    }

    void reads() {
        QFETCH(QByteArray, file);
        QFETCH(QString, flags);
        QString read;
        const QString error = test::thrownBy<InputError>([&] {
            const auto problem = train(file, flags);
            read = textOf(*problem, problem->training);
        });
        QVERIFY2(!read.isEmpty(), qPrintable(error));
        QTEST(read, "rows");
    }

    void refuses_data() {
        QTest::addColumn<QByteArray>("file");
        QTest::addColumn<QString>("flags");
        QTest::addColumn<QString>("place");
        QTest::addColumn<QString>("help");
        const auto row = [](const char* name, const QByteArray& file, const char* flags, const char* place,
                            const char* help) { QTest::newRow(name) << file << flags << place << help; };
        row("missing", "x,y,z\n1,2,a\n\n3,,b\n", "", "d, line 4, column 2 (y):", "--missing drop");
        row("missing label", "1,2,a\n3,4,\n", "", "d, line 2, column 3:", "--missing drop");
        row("after a quoted line break", "1,\"a\nb\"\nNaN,c\n", "", "d, line 3, column 1:", "--missing");
        row("text column", "1,u,a\n2,v,b\n", "", "d, line 1, column 2:", "--text one-hot");
        row("label first", "a,1,2\nb,3,4\n", "", "d, line 1, column 1:", "--label-column 1");
        row("typo", "1,2,3,a\n1,2,3O,b\n1,2,3,a\n", "", "d, line 2, column 3:", "--text missing");
        row("typo in the first row", "1,2,3O,b\n1,2,3,a\n1,2,3,a\n", "",
            "d, line 1, column 3:", "--header yes");
        row("infinity", "1,2,a\n1,inf,b\n1,2,a\n", "", "d, line 2, column 2:", "not a number");
        row("spreadsheet error", "#DIV/0!,2,a\n1,2,b\n", "", "d, line 1, column 1:", "--missing");
        row("unknown spreadsheet error", "1,2,b\n#WERT!,2,a\n1,2,b\n", "",
            "d, line 2, column 1:", "not a number");
        row("typo under one-hot", numbered(20) + "2O,1,1\n", "text=one-hot",
            "d, line 21, column 1:", "--text missing");
        row("short row", "1,2,a\n3,b\n5,6,a\n", "", "d, line 2, column 3:", "--ragged drop");
        row("long row", "1,2,a\n3,4,5,b\n5,6,a\n", "ragged=pad", "d, line 2, column 4:", "--ragged drop");
        row("short first row", "3,b\n1,2,a\n5,6,a\n", "", "d, line 1, column 3:", "--skip-rows");
        row("doubtful comma", "1,500\ta\n2,250\tb\n", "", "d, line 1, column 1:", "--decimal comma");
        row("open quote", "1,a\n2,\"b\n3,c\n", "", "d, line 2:", "never closed");
        row("unsorted", "1 1:1\n1 3:1 2:1\n", "", "d, line 2, column 3:", "--sort-indices");
        row("index twice", "1 1:1 1:2\n", "sort-indices=true", "d, line 1, column 3:", "twice");
        row("no pair", "1 1:1 2:1\n1 1:1 2:1\n1 1:1 x\n", "", "d, line 3, column 3:", "not a pair");
        row("text value", "1 1:1 2:x\n", "", "d, line 1, column 3:", "--text missing");
        row("huge index", "1 1:1\n1 2000000001:1\n", "", "d, line 2, column 2:", "--dimensions");
        row("index beyond int", "1 99999999999999999999:1\n", "", "d, line 1, column 2:", "--dimensions");
        row("too many values once they are centred",
            QByteArray("1 1:1\n").repeated(2000) + pairsUpTo(600'000), "scale=standard",
            "d, line 2001, index 600000:", "--scale none");
        row("too many features to scale", "1 1:1\n2 2000000:1\n", "scale=0..1", "d: --scale", "--dimensions");
        row("an unknown encoding", "1,a\n", "encoding=klingon", "d:", "no text encoding named 'klingon'");
        row("the wrong encoding", "1,caf\xE9\n", "encoding=UTF-8", "d:", "not text in the encoding UTF-8");
        row("a gap in ARFF", "@relation r\n@attribute x real\n@attribute k {a}\n\n@data\n1,a\n?,a\n", "",
            "d, line 7, column 1 (x):", "--missing");
        row("sparse ARFF", "@relation r\n@attribute x real\n@data\n{0 1}\n", "",
            "d, line 4:", "save it as CSV");
        row("empty", "", "", "d:", "empty");
        row("only a header", "x,y,z\n", "", "d:", "no rows");
        row("binary", QByteArray("\7\7\7\7\0\0", 6), "", "d:", "not text");
        row("a model", "svm_type c_svc\n", "", "d:", "--model");
        row("no such column", "x,y\n1,a\n", "label-column=z", "d:", "x, y");
        row("one column", "1\n2\n", "", "d:", "--delimiter");
        row("more rows than there are", "1,a\n2,b\n", "references=3", "d:", "there are 2");
        row("more features than there are", "1,a\n2,b\n", "dimensions=2", "d:", "there are 1");
        row("more classes than there are", "1,a\n2,b\n", "classes=3", "d:", "there are 2");
        QByteArray measured;
        for (int line = 0; line < 30; ++line)
            measured += QString("1,%1.5\n").arg(line).toUtf8();
        row("measurements as labels", measured, "", "d, line 1, column 2:", "--label-column");
    }

    void refuses() {
        QFETCH(QByteArray, file);
        QFETCH(QString, flags);
        QFETCH(QString, place);
        QFETCH(QString, help);
        const QString message = test::thrownBy<InputError>([&] { train(file, flags); });
        QVERIFY2(message.startsWith(place) && message.contains(help), qPrintable(message));
    }

    void remediesAreDataThatTheWindowWordsWithoutFlags() {
        Algorithm algorithm;
        addDataSets(algorithm, Precision::Double);
        const auto refusal = [](const QByteArray& file, const char* flags) {
            try {
                train(file, flags);
            } catch (const InputError& error) {
                return explain(error);
            }
            return Message();
        };
        const Message text = refusal("id,--missing drop,y,kind\n7,u,2,a\n8,v,4,b\n", "ignore-columns=id");
        QVERIFY(text.remedies.at(0).change == (ParamRef{"ignore-columns", "id,2"}));
        QVERIFY(text.mentions("text") && !text.mentions("missing"));

        const Message gap = refusal("1,2,a\n3,4,\n", "");
        const std::string fault = "d, line 2, column 3: the label is missing";
        QCOMPARE(withFlags(gap), fault + "; --missing drop leaves such rows out");
        QCOMPARE(withLabels(gap, &algorithm), fault + "; “Missing values: drop” leaves such rows out");
        QCOMPARE(withLabels(gap, &algorithm, Remedies::AsButtons), fault);
        QCOMPARE(withLabels(refusal("1,a\n2,b\n", "references=3"), &algorithm, Remedies::AsButtons),
                 "d: “Training rows” asks for 3 training rows, and there are 2");
    }

    void aDataSetIsReadOnceAndTravelsAsItsBytes() {
        const Frame frame = readFirstFrame(write("once.csv", "1,a\n2,b\n"));
        QVERIFY(QFile::remove("once.csv"));
        const Problem problem = loadProblem({.file = std::get<DataFile>(frame.content), .trainingOnly = true},
                                            paramsOf({}), Precision::Double);
        QCOMPARE(textOf(problem, problem.training), "1 a|2 b");
    }

    void reportsTheFirstOfManyFaultsInALargeFile() {
        const QByteArray many = numbered(50'000) + QByteArray("1,2\n1,2,3\n").repeated(20'000);
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { train(many); }), "line 50001,");
        std::stop_source stop;
        stop.request_stop();
        for (const std::string& input : {write("d", many), generatedInput})
            QCOMPARE(test::thrownBy<Cancelled>([&] { load(input, {}, {.stop = stop.get_token()}); }),
                     "cancelled");
    }

    void saysWhatItLeftOut() {
        const QString notes = notesOf(*train("Title\nx,y,z,kind\n1,u,2,a\n,u,2,a\n3,v,4,b\n5\n",
                                             "text=ignore missing=drop ragged=drop"));
        for (const char* part : {"1 title row", "1 ragged row", "column 2 (y)", "1 row with missing"})
            VERIFY_CONTAINS(notes, part);
        VERIFY_CONTAINS(notesOf(*train("1,Male\n2,MALE.\n3,Male\n")), "both 'MALE.' and 'Male'");
        VERIFY_CONTAINS(notesOf(*train("1,2,\n3,4,\n")), "took column 2 for the labels");
        VERIFY_CONTAINS(notesOf(*train("Id,x,kind\n" + numbered(30))), "column 1 (Id) only numbers the rows");
        QCOMPARE(notesOf(*train(numbered(30), "ignore-columns=1")), "");
        write("t", "1,low\n2,high\n");
        QCOMPARE(notesOf(*load(write("q", "1,low\n2,high.\n3,HIGH\n"), "train=t")),
                 "q: 2 rows have a label that no training row has, such as 'high.'");
        QCOMPARE(notesOf(*train("x,kind\n1,a\n2,b\n")), "");
        QCOMPARE(notesOf(*train("1,caf\xE9\n2,b\n")),
                 "d: is not UTF-8, and was read as Windows-1252; --encoding names another");
        QCOMPARE(notesOf(*train("1,caf\xE9\n2,b\n", "encoding=latin1")), "");
        VERIFY_CONTAINS(notesOf(*train("1,007\n2,7\n3,1.10\n4,1.1\n")), "'007' and '7', '1.10' and '1.1'");
        VERIFY_CONTAINS(notesOf(*train("+1 1:1\n1 1:2\n-1 1:3\n")), "'+1' and '1'");
    }

    void namesTheLabelColumn() {
        const auto problem = train("x,label,y\n1,a,0\n2,b,0\n");
        VERIFY_CONTAINS(problem->description.c_str(), "labelled by column 2 (label)");
        QVERIFY(problem->labelColumn.number == 2 && problem->labelColumn.name == "label");
        QCOMPARE(load(generatedInput)->labelColumn.number, 0);
    }

    void oneClassHasNoAccuracy() {
        const auto problem = load(write("d", "digit,x,y\n1,5,0\n2,6,0\n3,7,0\n4,8,0\n"));
        QVERIFY(problem->queries.count() == 1 && problem->queries.labels.empty());
        VERIFY_CONTAINS(notesOf(*problem), "every label in column 3 (y) is '0', so there is no accuracy");
        QVERIFY(load(generatedInput, "classes=1")->queries.labels.empty());
        write("t", "1,a\n2,b\n");
        QCOMPARE(load(write("q", "1,a\n"), "train=t")->queries.labels, std::vector{0});
    }

    void sparseRowsStaySparse() {
        write("t", "1 1:2 1999999999:4\n2 7:1\n");
        const auto wide = load(write("q", "1 0:5 7:? 2000000000:8\n"), "train=t missing=zero divide-by=2");
        QCOMPARE(wide->dimensions(), 2'000'000'001);
        QCOMPARE(wide->queryOnlyFeatures, 1);
        QVERIFY(wide->bytes < 100 && wide->picture.empty());
        QCOMPARE(wide->training.at(0, 1'999'999'999), 2.0);
        QCOMPARE(formatQueries(*wide), "1 0:2.5 2000000000:4\n");
        const Encoding saved = encodingOfModel("m", "\n" + modelTrailer(wide->encoding), 2, {1, 2}, 0);
        QVERIFY(saved.dimensions() == wide->dimensions() && saved.feature(12345).divisor == 2);
        VERIFY_CONTAINS(test::thrownBy<InputError>([] { load("t", {}, {}); }),
                        "only the SVM keeps rows sparse");
    }

    /// Floats are always held in full, so they are the reference.
    void sparseRowsAreScaledLikeFullOnes() {
        write("t", "1 1:1 2:-2 5:4 200000:1\n2 1:3 2:2\n1 1:2 5:? 9:8\n");
        write("q", "1 2:1 5:? 200001:2\n2 1:5 9:4\n");
        for (const char* flags :
             {"missing=mean", "missing=drop", "missing=mean scale=0..1", "missing=zero scale=-1..1",
              "missing=mean scale=standard", "missing=zero dimensions=150000"}) {
            const auto sparse = load("q", flags + QString(" train=t"));
            const auto full = load("q", flags + QString(" train=t"), {});
            for (const auto part : {&Problem::training, &Problem::queries}) {
                const Rows& rows = *sparse.*part;
                QVERIFY2(rows.isSparse(), flags);
                QVERIFY2(
                    std::ranges::equal(Matrix<float>::copyOf(expanded(rows.view()).view()).view().values(),
                                       (*full.*part).floats.view().values()),
                    flags);
            }
        }
        const auto scaled = load("q", "train=t missing=mean scale=0..1");
        QCOMPARE(formatQueries(*scaled), "1 1:-0.5 2:0.75 5:0.5 200001:2\n2 1:2 2:0.5 9:0.5\n");
    }

    void keepsEveryBitInDoubleAndRefusesWhatAFloatCannotHold() {
        const auto problem = train("0.1,1e300,a\n0.30000000000000004,5e-324,b\n");
        const std::vector expected{0.1, 1e300, 0.30000000000000004, 5e-324};
        QVERIFY(std::ranges::equal(problem->training.doubles.view().values(), expected));
        VERIFY_CONTAINS(test::thrownBy<InputError>([] { load("d", {}, {.trainingOnly = true}); }),
                        "line 1, column 2");
    }

    void ignoresTheLocale() {
        write("numbers",
              "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
        QProcess::execute("localedef", {"--force", "--quiet", "-i", "./numbers", "./comma"});
        qputenv("LOCPATH", m_folder.path().toUtf8());
        if (std::setlocale(LC_NUMERIC, "comma") == nullptr)
            QSKIP("needs localedef, to make a locale with decimal commas");
        QCOMPARE(std::to_string(1.5), "1,500000");
        const auto restore = qScopeGuard([] { std::setlocale(LC_ALL, "C"); });
        const auto problem = train("1.5,0.5\n2.25,1.5\n");
        QCOMPARE(textOf(*problem, problem->training), "1.5 0.5|2.25 1.5");
    }

    void matchesQueries_data() {
        QTest::addColumn<QByteArray>("training");
        QTest::addColumn<QByteArray>("queries");
        QTest::addColumn<QString>("flags");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const QByteArray& training, const QByteArray& queries,
                            const char* flags, const char* expected) {
            QTest::newRow(name) << training << queries << flags << expected;
        };
        const QByteArray named = "kind,x,y\na,0,2\nb,4,6\n";
        row("labelled", named, "b,1,2\nc,3,4\n,5,6\n", "label-column=kind", "1 2 b|3 4 c|5 6 ?");
        row("without labels", named, "1,2\n3,4\n", "label-column=1", "1 2|3 4");
        row("an empty label column", "0,2,a\n4,6,b\n", "1,2,\n3,4,\n", "", "1 2|3 4");
        row("by name", named, "y,note,x\n2,hi,1\n", "label-column=1", "1 2");
        row("by name in another case", named, "Y,X\n2,1\n", "label-column=1", "1 2");
        row("scaled as the training rows", named, "8,4\n", "label-column=1 scale=0..1", "2 0.5");
        row("the training rows' mean", named, "1,?\n5,100\n", "label-column=1 missing=mean", "1 4|5 100");
        row("a new word", "red,1,a\nblue,2,b\n", "green,3\nred,4\n", "text=one-hot", "0 0 3|0 1 4");
        row("without ignored columns", "7,1,2,a\n8,3,4,b\n", "5,6\n", "ignore-columns=1", "5 6");
        row("Windows-1252 and UTF-8", "1,b\x9Cuf\n2,\x80\n", "3,€\n4,bœuf\n", "", "3 €|4 bœuf");
        row("large labels", "1,9007199254740993\n2,9007199254740992\n", "3,9007199254740993\n", "",
            "3 9007199254740993");
        row("one feature", "1,a\n2,b\n", "1.5\n2.5\n", "", "1.5|2.5");
        row("more indices", "1 1:1\n2 2:1\n", "1 0:7 3:5\n", "", "7 0 0 5 1");
        row("fewer indices", "1 1:1\n2 3:1\n", "1:4\n2:5\n", "", "4 0 0|0 5 0");
        row("CSV for LIBSVM", "1 1:1\n2 2:1\n", "3,4,2\n", "", "3 4 2");
        row("LIBSVM for CSV", "1,2,1\n3,4,2\n", "2 2:4\n", "", "0 4 2");
        row("wrong width", named, "1,2,3,4\n", "label-column=1",
            "q: has 4 columns; like the training rows, it needs 3 with the label or 2 without");
        row("absent name", named, "x,z\n1,2\n", "label-column=1",
            "q: has no column 'y', which the training rows have");
        row("a share", named, "1,2\n", "test-share=0.5",
            "--test-share does not go with --train, which leaves the input unsplit");
    }

    void matchesQueries() {
        QFETCH(QByteArray, training);
        QFETCH(QByteArray, queries);
        QFETCH(QString, flags);
        write("t", training);
        QString read;
        const QString error = test::thrownBy<InputError>([&] {
            const auto problem = load(write("q", queries), flags + " train=t");
            QVERIFY(!problem->split && problem->training.count() == 2);
            read = textOf(*problem, problem->queries);
        });
        QTEST(read.isEmpty() ? error : read, "expected");
    }

    void splitsBySeedWithoutLossOrLeak() {
        const std::string file = write("d", numbered(100));
        const auto problem = load(file, "scale=0..1");
        QVERIFY(problem->split);
        QCOMPARE(problem->description,
                 "split into 75 training rows and 25 queries of 2 features, labelled by column 3");
        std::set<int> lines(problem->training.lines.begin(), problem->training.lines.end());
        lines.insert(problem->queries.lines.begin(), problem->queries.lines.end());
        QCOMPARE(lines.size(), 100U);
        QCOMPARE(load(file)->queries.lines, problem->queries.lines);
        QVERIFY(load(file, "seed=2")->queries.lines != problem->queries.lines);

        const auto ordered = load(file, "split=ordered test-share=0.2 scale=0..1");
        QCOMPARE(ordered->queries.lines.front(), 81);
        QCOMPARE(ordered->training.at(79, 0), 1.0);
        QCOMPARE(ordered->queries.at(19, 0), 99.0 / 79);
        const auto cut = load(file, "split=ordered classes=2 references=3 queries=2 dimensions=1");
        QCOMPARE(textOf(*cut, cut->training) + " / " + textOf(*cut, cut->queries), "0 0|1 1|4 0 / 73 1|76 0");
    }

    void generatesTheSameRowsAtAnySizeAndPrecision() {
        const auto large = load(generatedInput, "references=20000 dimensions=5 queries=7 classes=3", {});
        const auto small = load(generatedInput, "references=10 dimensions=5 queries=7 classes=3");
        QCOMPARE(large->training.doubles.size() + small->training.floats.size(), 0U);
        QCOMPARE(textOf(*small, small->queries), textOf(*large, large->queries));
        QCOMPARE(small->training.at(9, 4), large->training.at(9, 4));
        const auto values = large->training.floats.view().values();
        QVERIFY(std::ranges::min(values) >= 0 && std::ranges::max(values) < 1);
        QVERIFY(std::abs(std::accumulate(values.begin(), values.end(), 0.0) / values.size() - 0.5) < 0.01);
        for (const int label : {0, 1, 2})
            QVERIFY(std::ranges::count(large->training.labels, label) > 5000);
        QCOMPARE(small->training.at(9, 4) * 0x1p24, 7257386.0);
        QVERIFY(large->queries.at(0, 0) != large->training.at(0, 0));
        VERIFY_CONTAINS(
            test::thrownBy<InputError>(
                [] { load(generatedInput, "references=1000000000 dimensions=1000000"); }),
            "out of memory: 8000000.0 GB are needed for 1,000,000,000 rows of 1,000,000 features");
        VERIFY_CONTAINS(test::thrownBy<InputError>([] { load(generatedInput, "scale=standard"); }),
                        "--scale");
    }

    void aModelCarriesItsEncoding() {
        QCOMPARE(modelTrailer(train("1,2,0\n3,4,1\n")->encoding), "");
        const QByteArray file = "kind,x,colour\nb,0.1,red\na,,blue\nb,0.7,red\n";
        const auto trained = train(file, "label-column=1 text=one-hot missing=mean scale=standard");
        const std::string model = "SV\n1 1:1\n" + modelTrailer(trained->encoding);
        Options options{.precision = Precision::Double, .model = encodingOfModel("m", model, 1, {1, 0})};
        const auto queried = load("d", "missing=mean", options);
        QVERIFY(std::ranges::equal(queried->queries.doubles.view().values(),
                                   trained->training.doubles.view().values()));
        QCOMPARE(textOf(*queried, queried->queries), textOf(*trained, trained->training));
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { load("d", "references=2", options); }),
                        "--references");
        for (const std::string& damaged :
             {model.substr(0, model.size() - 9),
              "SV\n# framerace {\"format\":" + std::string(200'000, '[') + std::string(200'000, ']') + "}",
              QString(model.c_str()).replace("\"column\":2", "\"column\":9").toStdString()})
            VERIFY_CONTAINS(test::thrownBy<InputError>([&] {
                                encodingOfModel("m", damaged, 1, {1, 0});
                            }),
                            "m: the last line");

        options.model = encodingOfModel("m", "SV\n", 2, {1, -1});
        const auto rows = [&](const QByteArray& queries, const QString& flags) {
            const auto problem = load(write("q", queries), flags, options);
            return textOf(*problem, problem->queries);
        };
        QCOMPARE(rows("2,4\n", "divide-by=2"), "1 2");
        QCOMPARE(rows("2,4,-1\n", {}), "2 4 -1");
        QCOMPARE(rows("2,4,-1\n", "label-column=none"), "2 4 -1");
        QVERIFY(load("q", "label-column=none", options)->queries.labels.empty());
        QCOMPARE(rows("2,4,cat\n", {}), "2 4");
        VERIFY_CONTAINS(test::thrownBy<InputError>([&] { rows("2\n", {}); }), "the model has 2");
        QCOMPARE(rows("2,,-1\n", "missing=zero"), "2 0 -1");

        options.model =
            encodingOfModel("m", "SV\n" + modelTrailer(train("x,y,z\n1,2,0\n3,4,1\n")->encoding), 2, {0, 1});
        QCOMPARE(rows("y,z,x\n5,1,6\n", {}), "6 5 1");
        QCOMPARE(rows("1,6,5\n", "label-column=1"), "6 5 1");
    }

    void countsAndComparesLabels() {
        write("t", "1,=a\n2,b\n");
        const auto problem = load(write("q", "1,=a\n2,b\n3,b\n4,\n"), "train=t");
        Labels labels = Labels::scored(std::array{0, 0, 1, 1}, problem->queries.labels);
        QCOMPARE(summarise(labels), "4 labels, 66.67 % correct");
        QCOMPARE(Confusion(*problem, labels).toCsv(), "true_label,'=a,b\n'=a,1,0\nb,1,1\n");
        const std::array<float, 8> zeros{};
        const MatrixView<float> distances{zeros.data(), 4, 2};
        labels.basis = NearestRows{.distances = Matrix<float>::copyOf(distances)};
        Labels other = labels;
        other.basis = NearestRows{.distances = Matrix<float>::copyOf(distances)};
        QVERIFY(compareOutputs(labels, other).identical());
        std::get<NearestRows>(other.basis).distances.row(2)[1] = 1;
        QCOMPARE(compareOutputs(labels, other).detail, "1 distance differs, the first for query 3");
    }

    void readsRealFiles_data() {
        QTest::addColumn<QString>("flags");
        QTest::addColumn<QString>("shape");
        QTest::newRow("heart_scale") << ""
                                     << "270 13 -1 1";
        QTest::newRow("iris.scale") << ""
                                    << "150 4 1 2 3";
        QTest::newRow("agaricus.txt.test") << ""
                                           << "1611 126 0 1";
        QTest::newRow("wine_data.csv") << ""
                                       << "178 13 0 1 2";
        QTest::newRow("iris.csv") << ""
                                  << "150 4 setosa versicolor virginica";
        QTest::newRow("penguins.csv") << "label-column=species text=one-hot missing=drop"
                                      << "333 9 Adelie Chinstrap Gentoo";
    }

    void readsRealFiles() {
        QFETCH(QString, flags);
        const std::string name = std::string("datasets/") + QTest::currentDataTag();
        REQUIRE_DATA(name);
        const auto problem = load(test::dataFile(name), flags, {.trainingOnly = true});
        QTEST(QString("%1 %2 %3")
                  .arg(problem->training.count())
                  .arg(problem->dimensions())
                  .arg(join(problem->encoding.classes.names, " ").c_str()),
              "shape");
        QVERIFY(problem->picture.empty());
    }

    void aHeaderIsNotTakenForAPicturesSignature() {
        for (const char* header : {"BMI,age,kind\n", "P1,P2,kind\n", "P2 P3 kind\n"})
            QVERIFY2(isDataSet(write("d", header + numbered(5))), header);
        QVERIFY(!isDataSet(write("d", "P2\n2 2\n255\n1 2\n3 4\n")));
    }

    void theDigitsArePictures() {
        const auto problem = load(dataSamples().front());
        QCOMPARE(problem->training.count() + problem->queries.count(), 1797);
        QCOMPARE(problem->encoding.classes.count(), 10);
        QVERIFY((problem->picture == Size{8, 8}));
    }
};

QTEST_GUILESS_MAIN(DataTest)
#include "data_test.moc"
