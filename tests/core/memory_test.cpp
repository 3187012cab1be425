// How much memory is left, and that the algorithms ask before they take it.

#include "kernels/canny/canny.h"
#include "kernels/core/memory.h"
#include "kernels/primitives/primitives.h"
#include "kernels/window/window.h"
#include "tests/cascade/cases.h"
#include "tests/support/free_memory.h"

#include <QDir>
#include <QTemporaryDir>
#include <QTest>

using namespace framerace;

class MemoryTest : public QObject {
    Q_OBJECT

    static std::size_t availableWith(const QMap<QString, QByteArray>& files) {
        const QTemporaryDir root;
        for (auto entry = files.begin(); entry != files.end(); ++entry) {
            QFile file(root.filePath(entry.key()));
            if (QFileInfo(file).dir().mkpath(".") && file.open(QIODevice::WriteOnly))
                file.write(entry.value());
        }
        return availableMemory(root.path().toStdString());
    }

private Q_SLOTS:
    void theMachineHasItsFreeMemoryAndSwap() {
        QCOMPARE(availableWith({{"proc/meminfo", "MemTotal: 90 kB\nMemAvailable: 30 kB\nSwapFree: 2 kB\n"},
                                {"proc/self/cgroup", "0::/\n"},
                                {"sys/fs/cgroup/memory.max", "max\n"}}),
                 32 * 1024);
        QCOMPARE(availableWith({}), SIZE_MAX);
    }

    void theTightestGroupCounts() {
        QCOMPARE(availableWith({{"proc/meminfo", "MemAvailable: 30 kB\n"},
                                {"proc/self/cgroup", "0::/user/job\n"},
                                {"sys/fs/cgroup/user/memory.max", "5000\n"},
                                {"sys/fs/cgroup/user/memory.stat", "file 900\nanon 4000\n"},
                                {"sys/fs/cgroup/user/job/memory.max", "2000\n"},
                                {"sys/fs/cgroup/user/job/memory.stat", "anon 500\n"}}),
                 1000);
    }

    /// The container has its own group mounted, but is told the host's path to it.
    void aContainerOnTheFirstVersionOfGroups() {
        QCOMPARE(availableWith({{"proc/self/cgroup", "5:pids:/docker/a1\n4:memory:/docker/a1\n0::/\n"},
                                {"sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n"},
                                {"sys/fs/cgroup/memory/memory.stat", "rss 100\ntotal_rss 300\n"}}),
                 1700);
    }

    void aGroupOverItsLimitHasNothing() {
        QCOMPARE(availableWith({{"proc/self/cgroup", "0::/\n"},
                                {"sys/fs/cgroup/memory.max", "100\n"},
                                {"sys/fs/cgroup/memory.stat", "anon 200\n"}}),
                 0);
    }

    void tablesThatDoNotFitAreRefused() {
        const Image colour = test::portrait();
        const Cascade faces = test::stockCascade("haarcascade_frontalface_default");
        const ImageView view = colour.view();
        const test::FreeMemory little(10 * view.size().area());
        QVERIFY_THROWS_EXCEPTION(std::bad_alloc, canny::detect(view, {}, {Target::Serial}));
        QVERIFY_THROWS_EXCEPTION(std::bad_alloc, faces.detect(view, {}, {Target::Serial}));
        QVERIFY_THROWS_EXCEPTION(std::bad_alloc, window::Detector({Target::Cpu}).run(view, faces));
        const test::FreeMemory less(6 * view.size().area());
        QVERIFY_THROWS_EXCEPTION(std::bad_alloc, window::Detector({Target::Serial}).run(view, faces));
        QVERIFY_THROWS_EXCEPTION(std::bad_alloc, primitives::Integral<std::uint64_t>().run(view));
        QCOMPARE(primitives::Integral<std::uint32_t>().run(view).size.width, view.width + 1);
    }
};

QTEST_GUILESS_MAIN(MemoryTest)
#include "memory_test.moc"
