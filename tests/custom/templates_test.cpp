// Every template builds and verifies. Without a GPU its .cu files are still compiled, if there is an nvcc.

#include "tests/custom/workbench.h"

using namespace framerace;
using namespace framerace::test;

class TemplatesTest : public QObject {
    Q_OBJECT
    Workbench m_bench;

private Q_SLOTS:
    void verifies_data() {
        QTest::addColumn<QString>("name");
        for (const QString& name :
             QDir(installedFile("templates").c_str()).entryList(QDir::Dirs | QDir::NoDotAndDotDot))
            QTest::newRow(qPrintable(name)) << name;
    }

    void verifies() {
        QFETCH(QString, name);
        const QString folder = "my-" + name;
        VERIFY_STATUS(m_bench.framerace("new " + folder + " --from " + name), 0);
        const Outcome outcome = m_bench.framerace("verify " + folder);
        VERIFY_STATUS(outcome, 0);
        QCOMPARE(outcome.err, ""); // Not even a warning.
        const QString agrees = name == "sum" ? "agrees within the tolerance" : "identical";
        VERIFY_CONTAINS(outcome.lineOf("threads"), agrees);

        const QFileInfoList gpuFiles = QDir(m_bench.path(folder)).entryInfoList({"*.cu"});
        QVERIFY(gpuFiles.size() >= 2);
        for (const QFileInfo& file : gpuFiles) {
            if (FRAMERACE_WITH_CUDA != 0)
                VERIFY_CONTAINS(outcome.out, file.fileName() + " compiles for sm_");
            VERIFY_CONTAINS(outcome.lineOf(file.baseName()),
                            cuda::available() || gpuRequired() ? agrees : "skipped");
        }
    }
};

QTEST_GUILESS_MAIN(TemplatesTest)
#include "templates_test.moc"
