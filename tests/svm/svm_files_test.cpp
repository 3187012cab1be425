#include "kernels/core/error.h"
#include "kernels/svm/svm.h"
#include "tests/support/support.h"

#include <QScopeGuard>
#include <QTemporaryDir>

#include <clocale>

using namespace framerace;
using namespace framerace::svm;
using namespace framerace::test;

namespace {

const QByteArray smallModel = "svm_type c_svc\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 2\nrho 0.25\n"
                              "label 1 -1\nnr_sv 1 1\nSV\n1.5 1:0.5 3:-2 \n-1.5 2:1e-3 \n";

Model parsed(const QByteArray& text) {
    return parseModel(text.toStdString(), "m.model");
}

QByteArray edited(const char* from, const char* to) {
    return QByteArray(smallModel).replace(from, to);
}

} // namespace

class SvmFilesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void readsVariantsOfAFile() {
        const std::string plain = formatModel(parsed(smallModel));
        QCOMPARE(plain.c_str(), edited("1e-3", "0.001"));
        for (const QByteArray& variant :
             {edited("\n", "\r\n"), edited(" ", " \t"), edited("label 1", "label +1"), smallModel.trimmed(),
              QByteArray("\xEF\xBB\xBF" + smallModel), QByteArray(smallModel + "\n# a comment\n")})
            QCOMPARE(formatModel(parsed(variant)), plain);

        const Model fromZero = parsed(edited("1:0.5", "0:0.5"));
        QCOMPARE(fromZero.firstIndex, 0);
        QCOMPARE(fromZero.vectors.columns(), 4);
        VERIFY_CONTAINS(formatModel(fromZero).c_str(), "1.5 0:0.5 3:-2");
    }

    void theLocaleChangesNothing() {
        struct Commas : std::numpunct<char> {
            char do_decimal_point() const override { return ','; }
        };
        const std::string expected = formatModel(parsed(smallModel));
        const auto restore = qScopeGuard([] { std::locale::global(std::locale::classic()); });
        std::locale::global(std::locale(std::locale::classic(), new Commas));
        std::setlocale(LC_ALL, "de_DE.UTF-8"); // Where it is installed.
        QCOMPARE(formatModel(parsed(smallModel)), expected);
    }

    void refusesBadFiles_data() {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("message");
        const auto row = [](const QByteArray& text, const char* message) {
            QTest::newRow(message) << text << message;
        };
        row("", "line 1: the file is empty");
        row("\x89PNG\r\n", "line 1: '?PNG' is not a keyword");
        row("solver_type L2R_LR\n", "line 1: this is a LIBLINEAR model");
        row(edited("c_svc", "one_class"), "line 1: models of type 'one_class'");
        row(edited("c_svc", "epsilon_svr"), "line 1: models of type 'epsilon_svr'");
        row(edited("c_svc", "nu_svr"), "line 1: models of type 'nu_svr'");
        row(edited("rbf", "precomputed"), "line 2: the kernel 'precomputed'");
        row(edited("gamma 0.5\n", ""), "line 8: there is no 'gamma' line");
        row(edited("gamma 0.5", "gamma 0,5"), "line 3: '0,5' is not a finite number");
        row(edited("rho", "gamma 1\nrho"), "line 6: a second 'gamma' line");
        row(edited("nr_class 2", "nr_class 2000000000"), "line 4: nr_class is 2000000000");
        row(edited("nr_class 2", "nr_class 3"), "line 6: 'rho' needs 3 values");
        row(edited("total_sv 2", "total_sv 99999999999"), "line 5: '99999999999' is not a 32-bit");
        row(edited("nr_sv 1 1", "nr_sv 3 -1"), "line 8: these are not counts");
        row(edited("total_sv 2", "total_sv 2000000001").replace("nr_sv 1", "nr_sv 2000000000"),
            "line 11: the file ends after 2 of its 2000000001 vectors");
        row(smallModel + "1 1:1\n", "line 12: there are more vectors");
        row(edited("\n1.5 ", "\n"), "line 10: the vector has 0 of its 1 coefficients");
        row(edited("3:-2", "-2"), "line 10: '-2' is not of the form index:value");
        row(edited("3:-2", "1:-2"), "line 10: index 1 is negative or not above");
        row(edited("3:-2", "3:nan"), "line 10: 'nan' is not a finite number");
        row(edited("3:-2", "2000000001:1"), "line 10: index 2000000001 is too high");
    }

    void refusesBadFiles() {
        QFETCH(QByteArray, text);
        QFETCH(QString, message);
        VERIFY_CONTAINS(thrownBy<InputError>([&] { parsed(text); }), "m.model: " + message);
    }

    void readsOrRefusesAnyDamagedFile() {
        std::mt19937 random(1);
        int read = 0;
        for (int round = 0; round < 3000; ++round) {
            QByteArray text = smallModel.left(round % 3 == 0 ? between(1, 120, random) : 999);
            text[between(0, static_cast<int>(text.size()) - 1, random)] =
                "09-+.e: \n\0x"[between(0, 10, random)];
            const QString refusal = thrownBy<InputError>([&] {
                validate(parsed(text));
                ++read;
            });
            QVERIFY2(refusal.startsWith("m.model: line ") || refusal == "(nothing thrown)", text);
        }
        QVERIFY(read > 0 && read < 1500);
    }

    void readsFromDisk() {
        const QTemporaryDir folder;
        QFile file(folder.filePath("a.model"));
        const auto refusal = [](const QString& path) {
            return thrownBy<InputError>([&] { readModel(path.toStdString()); });
        };
        VERIFY_CONTAINS(refusal(file.fileName()), "a.model: No such file");
        VERIFY_CONTAINS(refusal(folder.path()), "Is a directory");
        QVERIFY(file.open(QIODevice::WriteOnly) && file.write(smallModel) > 0 && file.flush());
        QCOMPARE(readModel(file.fileName().toStdString()).rho, std::vector{0.25});
    }
};

QTEST_GUILESS_MAIN(SvmFilesTest)
#include "svm_files_test.moc"
