// The OpenCL layer: its device list, its errors and its cache of programs.

#include "kernels/core/error.h"
#include "kernels/opencl/runtime.h"
#include "tests/support/support.h"

#include <QDir>
#include <QTemporaryDir>

using namespace framerace;
using namespace framerace::test;

namespace {

constexpr const char* source = "__kernel void put(__global int* to, int value) { *to = value + OFFSET; }";

int resultOf(const opencl::Program& program) {
    const opencl::Queue queue(0);
    opencl::Buffer buffer;
    int result = 0;
    buffer.reserve(queue, sizeof result);
    queue.launch(opencl::Kernel(program, "put"), 1, 1, buffer, 40);
    queue.read(buffer, std::as_writable_bytes(std::span(&result, 1)));
    return result;
}

} // namespace

class OpenClTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() {
        REQUIRE_OPENCL();
        qputenv("XDG_CACHE_HOME", m_home.path().toUtf8());
    }

    void listsDevicesWithGpusFirst() {
        const auto& devices = opencl::platform().devices;
        QVERIFY(std::ranges::is_sorted(devices, {}, &opencl::DeviceInfo::type));
        QVERIFY(!devices[0].name.empty() && devices[0].localBytes > 0);
        VERIFY_CONTAINS(thrownBy<UnavailableError>([] { opencl::device(99); }),
                        "there is no OpenCL device 99");
    }

    void cachesAProgramForItsOptions() {
        QVERIFY(!opencl::Program(0, source, "-DOFFSET=2").cameFromCache());
        const opencl::Program again(0, source, "-DOFFSET=2");
        QVERIFY(again.cameFromCache());
        QCOMPARE(resultOf(again), 42);
        QCOMPARE(resultOf({0, source, "-DOFFSET=3"}), 43);
    }

    void replacesADamagedFile() {
        QCOMPARE(resultOf({0, source, "-DOFFSET=2"}), 42);
        for (const QFileInfo& file : QDir(m_home.filePath("framerace/opencl")).entryInfoList(QDir::Files))
            QVERIFY(QFile::resize(file.filePath(), file.size() / 2));
        const opencl::Program rebuilt(0, source, "-DOFFSET=2");
        QVERIFY(!rebuilt.cameFromCache());
        QCOMPARE(resultOf(rebuilt), 42);
        QVERIFY(opencl::Program(0, source, "-DOFFSET=2").cameFromCache());
    }

    void worksWithoutAPlaceForTheCache() {
        QFile file(m_home.filePath("plain"));
        QVERIFY(file.open(QFile::WriteOnly));
        qputenv("XDG_CACHE_HOME", file.fileName().toUtf8());
        QCOMPARE(resultOf({0, source, "-DOFFSET=2"}), 42);
    }

    void reportsWhatWentWrong() {
        VERIFY_CONTAINS(thrownBy<UnavailableError>([] { opencl::Program(0, source, ""); }), "OFFSET");
        VERIFY_CONTAINS(thrownBy<UnavailableError>(
                            [] { opencl::Buffer().reserve(opencl::Queue(0), std::size_t{1} << 50); }),
                        "failed while allocating memory");
    }

private:
    QTemporaryDir m_home;
};

QTEST_GUILESS_MAIN(OpenClTest)
#include "opencl_test.moc"
