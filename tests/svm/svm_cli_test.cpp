// `train svm` and `run svm` on the real program, beside LIBSVM's own tools.

#include "tests/support/program.h"
#include "tests/support/support.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QStandardPaths>

#include <csignal>

using namespace framerace;

class SvmCliTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;
    QProcess m_process;
    QByteArray m_out;
    QString m_err;

    void start(const QString& line) {
        QStringList words = QProcess::splitCommand(line);
        const QString program = words.takeFirst();
        m_process.setWorkingDirectory(m_folder.path());
        m_process.start(program == "framerace" ? FRAMERACE_PROGRAM : program, words);
    }

    int finish() {
        const int status = test::statusOf(m_process);
        m_out = m_process.readAllStandardOutput();
        m_err = m_process.readAllStandardError();
        return status;
    }

    int run(const QString& line) {
        start(line);
        return finish();
    }

    QByteArray read(const QString& name) const { return test::bytesOfFile(m_folder.filePath(name)); }

    void write(const QString& name, const QByteArray& contents) const {
        QFile file(m_folder.filePath(name));
        QVERIFY(file.open(QIODevice::WriteOnly) && file.write(contents) == contents.size());
    }

    /// One a line, as svm-predict writes them.
    QByteArray labelsOf(const QString& arguments) {
        if (run("framerace run svm --json " + arguments) != 0)
            return m_err.toUtf8();
        QByteArray lines;
        for (const auto& label : QJsonDocument::fromJson(m_out).object()["labels"].toArray())
            lines += label.toVariant().toString().toUtf8() + '\n';
        return lines;
    }

    /// Three overlapping classes as LIBSVM text.
    static QByteArray sparseRows(int rows, int firstIndex, int lastIndex) {
        std::mt19937 random(rows);
        QByteArray text;
        for (int row = 0; row < rows; ++row) {
            const int c = test::between(0, 2, random);
            text += QByteArray::number(5 - 3 * c);
            for (int index = firstIndex; index <= lastIndex; ++index)
                if (test::between(0, 5, random) > 0)
                    text += QString(" %1:%2")
                                .arg(index)
                                .arg(test::between(1, 99, random) / 50.0 + (index % 3 == c))
                                .toUtf8();
            text += '\n';
        }
        return text;
    }

private Q_SLOTS:
    void exchangesModelsWithLibsvm_data() {
        QTest::addColumn<QString>("training");
        QTest::addColumn<int>("firstIndex");
        QTest::addColumn<int>("firstQueryIndex");
        const QString ours = "framerace train svm train -o model ";
        QTest::newRow("linear") << ours + "--kernel linear --backend serial" << 1 << 1;
        QTest::newRow("polynomial") << ours + "--kernel polynomial --degree 2 --coef0 1 --backend libsvm" << 1
                                    << 1;
        QTest::newRow("rbf") << ours + "--cost 4 --gamma 0.5" << 1 << 1;
        QTest::newRow("sigmoid from 0") << ours + "--kernel sigmoid --gamma 0.01 --coef0 -1" << 0 << 0;
        QTest::newRow("theirs, nu") << "svm-train -s 1 -b 1 train model" << 1 << 1;
        QTest::newRow("theirs, from 0") << "svm-train train model" << 0 << 1;
        QTest::newRow("theirs, queries from 0") << "svm-train train model" << 1 << 0;
    }

    void exchangesModelsWithLibsvm() {
        if (QStandardPaths::findExecutable("svm-predict").isEmpty())
            QSKIP("needs libsvm-tools");
        QFETCH(QString, training);
        QFETCH(int, firstIndex);
        QFETCH(int, firstQueryIndex);
        write("train", sparseRows(120, firstIndex, 6));
        write("test", sparseRows(200, firstQueryIndex, 7));
        QVERIFY2(run(training) == 0, qPrintable(m_err));
        QCOMPARE(run("svm-predict test model expected"), 0);
        QVERIFY(read("expected").contains("-1\n") && read("expected").contains("5\n"));
        QCOMPARE(labelsOf("test --model model"), read("expected"));
        QCOMPARE(run("framerace verify svm test --model model"), 0);
        VERIFY_CONTAINS(m_out, "libsvm  identical");
    }

    void aModelKeepsItsClassNamesAndScaling() {
        QByteArray table = "mass,length,kind\n";
        for (int row = 0; row < 30; ++row)
            table += QString("%1,0.0%2,%3\n")
                         .arg(5000 + 37 * row)
                         .arg(row % 2 * 5 + row % 3)
                         .arg(row % 2 ? "long" : "short")
                         .toUtf8();
        write("kinds.csv", table);
        write("new.csv", "mass,length\n5400,0.07\n5401,0.00\n");
        QCOMPARE(run("framerace train svm kinds.csv --scale standard --test-share 0.2 -o kinds.model"), 0);
        VERIFY_CONTAINS(m_out, "6 labels, 100.00 % correct");
        QCOMPARE(labelsOf("new.csv --model kinds.model"), "long\nshort\n");

        if (QStandardPaths::findExecutable("svm-predict").isEmpty())
            QSKIP("needs libsvm-tools");
        write("scaled", "0 2:1\n1 2:-1\n");
        QCOMPARE(run("svm-predict scaled kinds.model expected"), 0);
        QCOMPARE(read("expected"), "0\n1\n");
    }

    void weighsClassesLikeLibsvm() {
        if (QStandardPaths::findExecutable("svm-predict").isEmpty())
            QSKIP("needs libsvm-tools");
        write("train", sparseRows(120, 1, 2));
        write("test", sparseRows(200, 1, 2));
        QCOMPARE(run("svm-train -e 1e-6 -w-1 8 -w5 0.5 train model"), 0);
        QCOMPARE(run("svm-predict test model expected"), 0);
        for (const QString backend : {"serial", "cpu", "libsvm"}) {
            QCOMPARE(run("framerace train svm train -o model --tolerance 1e-6 --weight -1=8 --weight +5=0.5 "
                         "--backend " +
                         backend),
                     0);
            QCOMPARE(labelsOf("test --model model"), read("expected"));
        }
        QCOMPARE(labelsOf("test --train train --tolerance 1e-6 --weight=-1=8,5=0.5"), read("expected"));
        QVERIFY(labelsOf("test --train train") != read("expected"));

        write("words.csv", "x,kind\n1,\"a,b=c\"\n1,d\n1,d\n");
        QCOMPARE(labelsOf("words.csv --train words.csv --weight a,b=c=9"), "a,b=c\na,b=c\na,b=c\n");
    }

    void sparseRowsOfAnyWidthAgreeWithLibsvm() {
        if (QStandardPaths::findExecutable("svm-predict").isEmpty())
            QSKIP("needs libsvm-tools");
        write("train", sparseRows(120, 1, 6).replace(" 6:", " 1999999999:"));
        write("test", sparseRows(200, 1, 7).replace(" 6:", " 1999999999:").replace(" 7:", " 2000000000:"));
        for (const char* kernel : {"linear", "rbf --gamma 0.5"}) {
            QCOMPARE(run(QString("framerace train svm train -o model --kernel ") + kernel), 0);
            VERIFY_CONTAINS(m_out, "on cpu");
            QCOMPARE(run("svm-predict test model expected"), 0);
            QCOMPARE(labelsOf("test --model model"), read("expected"));
        }
        QCOMPARE(run("framerace verify svm test --model model"), 0);
        VERIFY_CONTAINS(m_out, "libsvm  identical");
        QCOMPARE(run("framerace verify svm-train train --kernel linear"), 0);
        VERIFY_CONTAINS(m_out, "libsvm  agrees");
    }

    void aScaledModelServesSvmPredict() {
        if (QStandardPaths::findExecutable("svm-scale").isEmpty())
            QSKIP("needs libsvm-tools");
        write("train", sparseRows(120, 1, 6));
        write("test", sparseRows(200, 1, 6));
        for (const QString scaling : {"--scale standard", "--scale -1..1", "--divide-by 3"}) {
            QCOMPARE(run("framerace train svm train -o model --save-range range " + scaling), 0);
            VERIFY_CONTAINS(m_err, "svm-predict needs its rows scaled");
            const QByteArray expected = labelsOf("test --model model -o ours.svm");
            QCOMPARE(run("svm-scale -r range test"), 0);
            write("theirs.svm", m_out);
            for (const QString rows : {"ours.svm", "theirs.svm"}) {
                QCOMPARE(run("svm-predict " + rows + " model labels"), 0);
                QCOMPARE(read("labels"), expected);
            }
        }
        QCOMPARE(run("framerace train svm train -o model"), 0);
        QVERIFY(!m_err.contains("svm-predict"));
    }

    void helpListsOnlyWhatTrainingTakes() {
        QCOMPARE(run("framerace train --help"), 0);
        for (const char* own : {"--weight", "--encoding", "--gpus"})
            VERIFY_CONTAINS(m_out, own);
        for (const char* other : {"--k ", "--model", "--cascade", "--size", "--decode", "opencl"})
            QVERIFY2(!m_out.contains(other), other);
    }

    /// Awkward data files, which lie beside the real test data.
    void reportedFiles() {
        REQUIRE_DATA("../cases/skew.svm");
        QVERIFY(QFile::link(test::dataFile("../cases").c_str(), m_folder.filePath("c")));
        const std::pair<const char*, const char*> cases[] = {
            {"run knn c/labelfirst.csv", "column 1 (label), 150 labels, 98.67 %"},
            {"run knn c/labels.csv --train c/labels.csv --k 1 --json", "9007199254740993,9007199254740992"},
            {"run knn c/ansi-queries.csv --train c/ansi.csv --k 1", "12 labels, 100.00 %"},
            {"run knn c/packed.svm.bz2", "83.33 %"},
            {"run knn c/array.npy", "83.33 %"},
            {"run knn c/vectors.fvecs --train c/array.npy", "120 labels"},
            {"run knn c/weka.arff", "83.33 %"},
            {"run knn c/sheet.xlsx", "is an Excel workbook"},
            {"run svm c/skew-queries.svm --train c/skew.svm --weight 2=10", "90.00 %"},
            {"train svm c/sparse.svm --kernel linear -o sparse.model", "40 support vectors"},
            {"run svm c/sparse.svm --model sparse.model", "40 labels, 100.00 %"}};
        for (const auto& [arguments, result] : cases) {
            run(QString("framerace ") + arguments);
            VERIFY_CONTAINS(m_out + m_err, result);
        }
    }

    void trainingIsVerifiedAndMeasured() {
        QCOMPARE(run("framerace verify svm-train sample:digits --scale 0..1 --references 500"), 0);
        VERIFY_CONTAINS(m_out, "libsvm  agrees within the tolerance");
        QCOMPARE(
            run("framerace bench svm-train random --references 300 --quick --backends cpu,libsvm -o r.json"),
            0);
        const QJsonArray points = QJsonDocument::fromJson(read("r.json")).object()["points"].toArray();
        QCOMPARE(points.size(), 2);
        for (const auto& point : points)
            QVERIFY(point.toObject()["agrees"].toBool());
    }

    void refusals() {
        const QByteArray rows = sparseRows(20, 1, 3);
        write("rows", rows);
        write("one", "1 1:1\n1 1:2\n");
        write("svr.model", "svm_type epsilon_svr\nkernel_type linear\nnr_class 2\ntotal_sv 0\nrho 0\nSV\n");
        const std::pair<const char*, const char*> cases[] = {
            {"train svm rows -o ./rows", "rows"},
            {"train svm rows -o absent/m", "absent"},
            {"train svm rows", "--output"},
            {"train knn rows -o m", "only svm"},
            {"train svm rows -o m --cost 0", "cost"},
            {"train svm rows -o m --weight 2", "LABEL=FACTOR"},
            {"train svm rows -o m --weight 2=0", "above 0"},
            {"train svm rows -o m --weight 3=2", "the classes are -1, 2, 5"},
            {"train svm rows -o m --weight 2=2 --weight 2.0=3", "twice"},
            {"train svm rows -o m --save-range ./m", "both"},
            {"train svm one -o m", "classes"},
            {"run svm rows --model rows", "rows: line 1"},
            {"run svm rows --model svr.model", "epsilon_svr"}};
        for (const auto& [arguments, message] : cases) {
            QCOMPARE(run(QString("framerace ") + arguments), 2);
            VERIFY_CONTAINS(m_err, message);
        }
        QCOMPARE(run("framerace train svm rows -o m --gpus 63"), 3);
        QCOMPARE(read("rows"), rows);
        QVERIFY(!QFile::exists(m_folder.filePath("m")));
    }

    void ctrlCKeepsTheOldModel() {
        write("old.model", "old");
        const QStringList before = QDir(m_folder.path()).entryList(QDir::Files | QDir::Hidden);
        for (const QString backend : {"cpu", "libsvm"}) {
            start("framerace train svm random --references 100000 --classes 100 --cost 1000 -o old.model "
                  "--threads 1 --backend " +
                  backend);
            m_err.clear();
            QTRY_VERIFY_WITH_TIMEOUT(m_err.append(m_process.readAllStandardError()).contains(" %"), 60'000);
            ::kill(static_cast<pid_t>(m_process.processId()), SIGINT);
            QCOMPARE(finish(), 130);
            QCOMPARE(read("old.model"), "old");
            QCOMPARE(QDir(m_folder.path()).entryList(QDir::Files | QDir::Hidden), before);
        }
    }
};

QTEST_GUILESS_MAIN(SvmCliTest)
#include "svm_cli_test.moc"
