#pragma once

// A temporary folder in which the real program works on users' algorithms.

#include "tests/support/program.h"
#include "tests/support/support.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>

namespace framerace::test {

struct Outcome {
    int status = -1;
    QString out;
    QString err;

    QString all() const { return out + err; }
    /// The first line of standard output that begins with the name, after its indent.
    QString lineOf(const QString& name) const {
        for (const QString& line : out.split('\n'))
            if (line.trimmed().startsWith(name + ' '))
                return line;
        return "(no line for " + name + " in)\n" + all();
    }
};

class Workbench {
public:
    /// What is compiled goes into a cache of its own, in this process too.
    Workbench() { qputenv("XDG_CACHE_HOME", m_folder.filePath("cache").toUtf8()); }

    QString path(const QString& name) const { return m_folder.filePath(name); }

    void write(const QString& name, const QByteArray& contents) const {
        QDir().mkpath(QFileInfo(path(name)).path());
        QFile file(path(name));
        QVERIFY(file.open(QIODevice::WriteOnly));
        file.write(contents);
    }

    QByteArray read(const QString& name) const { return bytesOfFile(path(name)); }

    Outcome framerace(const QString& arguments) const {
        QProcess process;
        process.setWorkingDirectory(m_folder.path());
        process.start(QCoreApplication::applicationDirPath() + "/../bin/framerace",
                      QProcess::splitCommand(arguments));
        const int status = statusOf(process, 400'000);
        return {status, process.readAllStandardOutput(), process.readAllStandardError()};
    }

    /// The points of one back end in a result file.
    QList<QJsonObject> pointsOf(const QString& file, const QString& backend) const {
        QList<QJsonObject> points;
        for (const QJsonValue point : QJsonDocument::fromJson(read(file))["points"].toArray())
            if (point["backend"] == backend)
                points += point.toObject();
        return points;
    }

private:
    QTemporaryDir m_folder;
};

} // namespace framerace::test

/// Fails, showing all that was printed, unless the program ended with that status.
#define VERIFY_STATUS(outcome, expected)                                                                     \
    do {                                                                                                     \
        const auto& ended = outcome;                                                                         \
        QVERIFY2(ended.status == (expected),                                                                 \
                 qPrintable(QString("status %1: ").arg(ended.status) + ended.all()));                        \
    } while (false)
