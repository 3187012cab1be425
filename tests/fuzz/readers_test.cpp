// Replays the fuzzer's seeds, and the inputs with which it found faults. A name that starts with "good" must
// be read, and one that starts with "bad" refused.

#include "engine/support/files.h"
#include "tests/fuzz/readers.h"
#include "tests/support/support.h"

#include <QDirIterator>

using namespace framerace;

class ReadersTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachInputIsReadOrRefused_data() {
        QTest::addColumn<QFileInfo>("file");
        for (QDirIterator files(FUZZ_INPUTS, QDir::Files, QDirIterator::Subdirectories); files.hasNext();) {
            const QFileInfo file = files.nextFileInfo();
            QTest::newRow(qPrintable(file.dir().dirName() + '/' + file.fileName())) << file;
        }
    }

    void eachInputIsReadOrRefused() {
        QFETCH(QFileInfo, file);
        const std::string refusal =
            test::feedReader(file.dir().dirName().toStdString(), readFile(file.filePath().toStdString()));
        QVERIFY2(refusal.empty() == file.fileName().startsWith("good"), refusal.c_str());
    }
};

QTEST_GUILESS_MAIN(ReadersTest)
#include "readers_test.moc"
