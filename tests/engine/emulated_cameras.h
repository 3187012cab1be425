#pragma once

#include "tests/support/support.h"

#include <QImage>
#include <QSaveFile>
#include <QTemporaryDir>

namespace framerace::test {

/// The control folder of v4l2_emulator.cpp. Its 1080p frames show the astronaut.
class EmulatedCameras {
public:
    EmulatedCameras() {
        const QImage astronaut(QString::fromStdString(installedFile("samples/astronaut.png")));
        astronaut.scaledToWidth(1080, Qt::SmoothTransformation)
            .copy(0, 0, 1920, 1080)
            .save(m_folder.filePath("frame.jpg"));
        qputenv("V4L2_EMULATOR_DIR", m_folder.path().toUtf8());
    }

    void set(int index, const QByteArray& state) const {
        QSaveFile file(node(index));
        QVERIFY(file.open(QIODevice::WriteOnly) && file.write(state) == state.size() && file.commit());
    }

private:
    QString node(int index) const { return m_folder.filePath("video" + QString::number(index)); }

    QTemporaryDir m_folder;
};

} // namespace framerace::test
