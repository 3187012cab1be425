// Cards that the machine running the tests does not have, as the driver would describe them.

#include "kernels/cuda/cards.h"
#include "tests/support/support.h"

using namespace framerace;
using namespace framerace::cuda;
using namespace framerace::test;

namespace {

DeviceInfo card(int capability, const std::string& name = "A card", int index = 0) {
    return {.index = index, .name = name, .major = capability / 10, .minor = capability % 10};
}

QString whyNot(int capability, const Software& software) {
    return QString::fromStdString(whyUnusable(card(capability), software));
}

bool runs(const std::string& architectures, int capability) {
    return whyNot(capability, {architectures, 12040, 12040}).isEmpty();
}

} // namespace

class CardsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theDefaultAndTheReleaseRunOnTuringAndLater() {
        for (const char* architectures : {"75", "75-real 80-real 86-real 87-real 90 100-real 120-real"}) {
            for (const int capability : {75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121, 130})
                QVERIFY(runs(architectures, capability));
            for (const int capability : {52, 61, 70})
                QVERIFY(!runs(architectures, capability));
        }
    }

    void machineCodeRunsWithinItsFamily() {
        QVERIFY(runs("86-real", 89));
        QVERIFY(!runs("86-real", 80));
        QVERIFY(!runs("86-real", 87));
        QVERIFY(!runs("87-real", 89));
        QVERIFY(!runs("86-real", 90));
        QVERIFY(runs("90a", 90) && !runs("90a", 100));
        QVERIFY(runs("100f", 103) && !runs("100f", 120));
        QVERIFY(runs("native", 86) && runs("all-major", 86) && runs("", 86));
        VERIFY_CONTAINS(whyNot(86, {"90", 12040, 12040}), "no code for compute capability 8.6");
    }

    void anOlderDriverRunsMachineCodeButCannotCompilePtx() {
        QCOMPARE(whyNot(89, {"86", 12080, 12020}), "");
        VERIFY_CONTAINS(whyNot(89, {"75", 12080, 12020}), "./run.sh cuda 12.2");
        VERIFY_CONTAINS(whyNot(86, {"86-virtual", 12080, 12020}), "./run.sh cuda 12.2");
    }

    void aMachineWithOnlyAnOldCardHasNoDevice() {
        const Platform found = platformOf({card(61, "NVIDIA GeForce GTX 1060")}, {"75", 13000, 13000});
        QVERIFY(found.devices.empty());
        QCOMPARE(found.unusable.size(), 1);
        VERIFY_CONTAINS(QString::fromStdString(found.whyOff),
                        "GPU 0 (NVIDIA GeForce GTX 1060) cannot be used: it has compute "
                        "capability 6.1, and Framerace needs 7.5");
        VERIFY_CONTAINS(thrownBy<UnavailableError>([&] { usableDevice(found, 0); }), "GTX 1060");
        QCOMPARE(platformOf({}, {}).whyOff, "the NVIDIA driver shows no GPU");
    }

    void aUsableCardKeepsItsNumberBesideAnOldOne() {
        const Platform found =
            platformOf({card(61, "GTX 1080 Ti"), card(75, "GTX 1650", 1)}, {"75", 12040, 12040});
        QCOMPARE(found.whyOff, "");
        QCOMPARE(found.devices.size(), 1);
        QCOMPARE(usableDevice(found, 1).name, "GTX 1650");
        QVERIFY(!usableDevice(found, 1).hasTensorCores);
        VERIFY_CONTAINS(thrownBy<UnavailableError>([&] { usableDevice(found, 0); }), "(GTX 1080 Ti) cannot");
        VERIFY_CONTAINS(thrownBy<UnavailableError>([&] { usableDevice(found, 2); }), "has GPUs 0 to 1");
    }

    void aBuildWithoutCudaSaysHowToGetIt() {
        if (FRAMERACE_WITH_CUDA)
            QSKIP("needs a build without CUDA");
        VERIFY_CONTAINS(QString::fromStdString(platform().whyOff), "./run.sh cuda");
    }

    void someTuringCardsLackTensorCores() {
        for (const char* name :
             {"NVIDIA GeForce GTX 1660 SUPER", "NVIDIA GeForce MX450", "Quadro T2000", "NVIDIA T400 4GB"})
            QVERIFY2(!hasTensorCores(card(75, name)), name);
        for (const char* name :
             {"NVIDIA GeForce RTX 2060", "Tesla T4", "Quadro RTX 4000", "NVIDIA TITAN RTX"})
            QVERIFY2(hasTensorCores(card(75, name)), name);
        QVERIFY(hasTensorCores(card(86, "NVIDIA RTX A2000")));
    }
};

QTEST_GUILESS_MAIN(CardsTest)
#include "cards_test.moc"
