#include "gui/application.h"

#include "gui/fonts.h"

#include <QApplication>
#include <QMainWindow>

namespace framerace {

int runWindow(int& argc, char** argv, const std::string& fileOrPreset) {
    const QApplication application(argc, argv);
    loadBundledFonts();
    QMainWindow window;
    window.setWindowFilePath(QString::fromStdString(fileOrPreset));
    window.show();
    return QApplication::exec();
}

} // namespace framerace
