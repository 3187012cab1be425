#include "gui/application.h"

#include "gui/fonts.h"
#include "gui/main_window.h"

#include <QApplication>
#include <QSocketNotifier>

#include <sys/eventfd.h>

#include <csignal>

namespace framerace {
namespace {

/// Makes Ctrl-C and SIGTERM close the window, so that a recording is completed. A second one ends the program
/// at once.
void closeOnInterrupt(ui::MainWindow& window) {
    static const int wakeUp = ::eventfd(0, EFD_CLOEXEC);
    if (wakeUp < 0)
        return;
    auto* notifier = new QSocketNotifier(wakeUp, QSocketNotifier::Read, &window);
    QObject::connect(notifier, &QSocketNotifier::activated, &window, [notifier, &window] {
        notifier->setEnabled(false);
        window.closeAtOnce();
        QApplication::exit();
    });
    struct sigaction action {};
    action.sa_handler = [](int) { ::eventfd_write(wakeUp, 1); };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    for (const int signal : {SIGINT, SIGTERM})
        ::sigaction(signal, &action, nullptr);
}

} // namespace

int runWindow(int& argc, char** argv, const Catalog& catalog, const std::string& fileOrPreset) {
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("framerace");
    QApplication::setApplicationName("framerace");
    QApplication::setDesktopFileName("framerace");
    loadBundledFonts();
    ui::MainWindow window(catalog);
    closeOnInterrupt(window);
    window.resume(fileOrPreset.empty());
    if (!fileOrPreset.empty())
        window.open(QString::fromStdString(fileOrPreset));
    window.show();
    return QApplication::exec();
}

} // namespace framerace
