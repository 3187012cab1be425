#include "gui/application.h"

#include "gui/fonts.h"
#include "gui/main_window.h"

#include <QApplication>

namespace framerace {

int runWindow(int& argc, char** argv, const std::string& fileOrPreset) {
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("framerace");
    QApplication::setApplicationName("framerace");
    QApplication::setDesktopFileName("framerace");
    loadBundledFonts();
    ui::MainWindow window;
    if (!fileOrPreset.empty())
        window.open(QString::fromStdString(fileOrPreset));
    window.show();
    return QApplication::exec();
}

} // namespace framerace
