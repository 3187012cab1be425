#pragma once

#include "engine/model/job.h"
#include "engine/support/files.h"

#include <QTemporaryDir>

#include <csignal>

namespace framerace::test {

/// Stands in for a server: workers on this machine, with a cache and a working folder of their own.
class PretendServer {
public:
    std::string path(const std::string& name) const { return m_folder.filePath(name.c_str()).toStdString(); }

    Route route() const {
        return {.via = shellLine({"env", "-C", path(""), "XDG_CACHE_HOME=" + path("cache"), "sh", "-c",
                                  "test ! -e down && echo $$ >pid && exec \"$@\"", "-"})};
    }

    /// Of the latest worker.
    pid_t processId() const { return std::stoi(readFile(path("pid"))); }
    void signal(int number) const { ::kill(processId(), number); }
    /// While it is down, no worker starts.
    void setDown(bool down) const {
        if (down)
            writeFileAtomically(path("down"), "");
        else
            QFile::remove(path("down").c_str());
    }

private:
    QTemporaryDir m_folder;
};

/// False also for a process that has ended and has not been waited for.
inline bool isRunning(pid_t id) {
    QFile status(QString("/proc/%1/stat").arg(id));
    return status.open(QIODevice::ReadOnly) && !status.readAll().contains(") Z ");
}

} // namespace framerace::test
