#include "engine/worker/client/ssh_hosts.h"

#include <QDir>
#include <QProcess>
#include <QRegularExpression>
#include <glob.h>

namespace framerace::worker {

namespace {

void collectHosts(const QString& path, const QDir& folder, int depth, std::vector<std::string>& hosts) {
    constexpr int deepest = 8;
    static const QRegularExpression entry(R"(^\s*(host|include)[\s=]+([^#]*))",
                                          QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression pattern("[*?!]");
    QFile file(path);
    if (depth > deepest || !file.open(QIODevice::ReadOnly))
        return;
    while (!file.atEnd()) {
        const auto found = entry.match(QString::fromUtf8(file.readLine()));
        for (const QString& word : QProcess::splitCommand(found.captured(2))) {
            if (found.captured(1).toLower() == "host") {
                if (!word.contains(pattern) && std::ranges::count(hosts, word.toStdString()) == 0)
                    hosts.push_back(word.toStdString());
                continue;
            }
            glob_t files{};
            ::glob(qPrintable(word.startsWith('~') ? word : folder.filePath(word)), GLOB_TILDE, nullptr,
                   &files);
            for (std::size_t index = 0; index < files.gl_pathc; ++index)
                collectHosts(files.gl_pathv[index], folder, depth + 1, hosts);
            ::globfree(&files);
        }
    }
}

} // namespace

std::vector<std::string> sshHosts(const std::string& folder) {
    const QDir place(folder.empty() ? QDir::home().filePath(".ssh") : QString::fromStdString(folder));
    std::vector<std::string> hosts;
    collectHosts(place.filePath("config"), place, 0, hosts);
    return hosts;
}

} // namespace framerace::worker
