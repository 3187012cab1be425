#include "gui/fonts.h"
#include "tests/gui/suites.h"

#include <QApplication>
#include <QTemporaryDir>
#include <QTest>

namespace {

/// True if the command line names one of the suite's test functions.
bool isNamed(const QObject& suite) {
    const QStringList arguments = QCoreApplication::arguments();
    return std::ranges::any_of(arguments, [&suite](const QString& argument) {
        return suite.metaObject()->indexOfSlot(qPrintable(argument.section(':', 0, 0) + "()")) >= 0;
    });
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
                                               makeDataSuite()};
    const bool all = std::ranges::none_of(suites, [](const auto& suite) { return isNamed(*suite); });
    int failures = 0;
    for (const auto& suite : suites) {
        if (all || isNamed(*suite))
            failures += QTest::qExec(suite.get(), argc, argv);
    }
    return failures > 0 ? 1 : 0;
}
