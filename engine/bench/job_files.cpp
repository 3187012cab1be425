#include "engine/bench/job_files.h"

#include "engine/media/pictures/folder.h"
#include "engine/support/files.h"
#include "engine/support/match.h"
#include "kernels/core/error.h"

#include <QCryptographicHash>
#include <QDateTime>
#include <QFileInfo>

namespace framerace::bench {

namespace {

std::string md5Of(QByteArrayView bytes) {
    return QCryptographicHash::hash(bytes, QCryptographicHash::Md5).toHex().toStdString();
}

/// The name of a stock cascade is no file, and a pipe can be read only once.
bool isFile(const std::string& name) {
    return QFileInfo(QString::fromStdString(name)).isFile();
}

std::string stampOf(const std::string& path, bool recursive) {
    const bool folder = QFileInfo(QString::fromStdString(path)).isDir();
    QStringList stamps;
    for (const std::string& name : folder ? listPictures(path, recursive).pictures : std::vector{path})
        if (const QFileInfo file(QString::fromStdString(name)); file.isFile())
            stamps += QString("%1/%2/%3")
                          .arg(file.size())
                          .arg(file.lastModified().toMSecsSinceEpoch())
                          .arg(file.fileName());
    return md5Of(stamps.join('\n').toUtf8());
}

} // namespace

std::vector<std::pair<const ParamSpec*, std::string>> parameterFiles(const Results& results) {
    std::vector<std::pair<const ParamSpec*, std::string>> files;
    for (const ParamSpec& spec : results.job.algorithm->params) {
        if (!spec.namesFiles())
            continue;
        const Params& params = results.job.params;
        const auto axis = results.plan.axisIndex(spec.id);
        for (const std::string& file : axis                             ? results.plan.axes[*axis].values
                                       : spec.type() == ParamType::File ? std::vector{params.text(spec.id)}
                                                                        : params.files(spec.id))
            if (!file.empty())
                files.emplace_back(&spec, file);
    }
    return files;
}

std::map<std::string, std::string> digestFiles(const Results& results, const std::stop_token& stop) {
    std::map<std::string, std::string> digests;
    for (const auto& [spec, file] : parameterFiles(results))
        if (isFile(file))
            digests[file] = md5Of(readFile(file, std::string::npos, stop));
    for (const auto& [name, contents] : results.job.algorithm->sources)
        digests[name] = md5Of(contents);
    if (results.plan.wholeJob)
        digests[results.job.input] = stampOf(results.job.input, results.job.reading.recursive);
    return digests;
}

std::map<std::string, std::string> stampFiles(const Results& results) {
    std::map<std::string, std::string> stamps;
    for (const auto& [spec, file] : parameterFiles(results))
        stamps[file] = stampOf(file, false);
    if (results.plan.wholeJob)
        stamps[results.job.input] = stampOf(results.job.input, results.job.reading.recursive);
    return stamps;
}

std::string changedFile(const std::map<std::string, std::string>& before,
                        const std::map<std::string, std::string>& now) {
    const auto [old, fresh] = std::ranges::mismatch(before, now);
    if (old == before.end())
        return fresh == now.end() ? "" : fresh->first;
    return fresh == now.end() ? old->first : std::min(old->first, fresh->first);
}

/// A sample of data is known by its name alone.
std::string digestOf(const std::vector<Frame>& frames) {
    QCryptographicHash hash(QCryptographicHash::Md5);
    for (const Frame& frame : frames)
        hash.addData(match(
            frame.content,
            [](const Image& picture) {
                return QByteArrayView(picture.data(), static_cast<qsizetype>(picture.bytes()));
            },
            [](const DataFile& file) {
                return isSampleName(file.name) ? QByteArrayView() : QByteArrayView(*file.bytes);
            },
            [](const Generated&) { return QByteArrayView(); }));
    return hash.result().toHex().toStdString();
}

} // namespace framerace::bench
