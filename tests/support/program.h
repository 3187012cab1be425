#pragma once

// For suites that run the real program.

#include <QFile>
#include <QProcess>

namespace framerace::test {

/// Waits for the end, and returns the exit status. That is -1 if the process crashed, hung or never started.
inline int statusOf(QProcess& process, int patienceMs = 120'000) {
    process.waitForFinished(patienceMs);
    const bool exited = process.state() == QProcess::NotRunning &&
                        process.exitStatus() == QProcess::NormalExit &&
                        process.error() != QProcess::FailedToStart;
    return exited ? process.exitCode() : -1;
}

/// Empty if the file cannot be read.
inline QByteArray bytesOfFile(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

} // namespace framerace::test
