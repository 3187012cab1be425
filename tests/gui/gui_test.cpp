#include "gui/fonts.h"
#include "tests/gui/suites.h"

#include <QApplication>
#include <QTemporaryDir>
#include <QTest>

namespace {

/// True if the argument names one of the suite's test functions.
bool belongsTo(const QString& argument, const QObject& suite) {
    return suite.metaObject()->indexOfSlot(qPrintable(argument.section(':', 0, 0) + "()")) >= 0;
}

} // namespace

int main(int argc, char** argv) {
    using namespace framerace::test;
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("framerace-test");
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    framerace::loadBundledFonts();
    const QTemporaryDir poclCache; // PoCL would go on using that of the first test's sandbox.
    qputenv("POCL_CACHE_DIR", poclCache.path().toUtf8());
    const std::unique_ptr<QObject> suites[] = {makePartsSuite(), makeExploreSuite(), makePlaybackSuite(),
                                               makeBoxesSuite(), makeDataSuite(),    makeHostsSuite(),
                                               makeTuneSuite(),  makeKernelSuite(),  makeWorkshopSuite()};
    // Each suite gets the options and those of the named functions that are its own.
    QStringList options;
    QStringList functions;
    for (const QString& argument : QCoreApplication::arguments()) {
        const auto owns = [&](const auto& suite) { return belongsTo(argument, *suite); };
        (std::ranges::any_of(suites, owns) ? functions : options) += argument;
    }
    int failures = 0;
    for (const auto& suite : suites) {
        QStringList own = functions;
        own.removeIf([&](const QString& function) { return !belongsTo(function, *suite); });
        if (functions.isEmpty() || !own.isEmpty())
            failures += QTest::qExec(suite.get(), options + own);
    }
    return failures > 0 ? 1 : 0;
}
