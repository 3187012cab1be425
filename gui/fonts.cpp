#include "gui/fonts.h"

#include "engine/support/files.h"

#include <QApplication>
#include <QDir>
#include <QFontDatabase>

namespace framerace {

void loadBundledFonts() {
    const QDir folder(QString::fromStdString(dataPath("fonts")));
    QStringList families;
    for (const QFileInfo& file : folder.entryInfoList({"*.ttf"}, QDir::Files))
        families +=
            QFontDatabase::applicationFontFamilies(QFontDatabase::addApplicationFont(file.filePath()));
    if (!families.isEmpty())
        QApplication::setFont(QFont(families.first(), QApplication::font().pointSize()));
}

} // namespace framerace
