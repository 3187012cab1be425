#include "engine/custom/project.h"

#include "engine/support/text.h"

#include <QRegularExpression>
#include <fmt/format.h>

namespace framerace::custom {

std::vector<std::string> contendersIn(const Sources& sources, const std::vector<std::string>& backends) {
    if (!sources.contains(referenceName))
        throw InputError(fmt::format("there is no {}, which gives the right answer", referenceName));
    // nvcc hands file names to a shell.
    static const QRegularExpression plain(R"(^\w[\w .+()-]*\z)",
                                          QRegularExpression::UseUnicodePropertiesOption);
    std::map<std::string, std::string> byBackend;
    std::vector<std::string> files;
    for (const auto& [name, contents] : sources) {
        if (!isSourceName(name) || !plain.match(QString::fromStdString(name)).hasMatch())
            throw InputError(fmt::format(
                "rename '{}': a source's name holds letters, digits, spaces and _-+.() only", name));
        if (!isContender(name))
            continue;
        const std::string backend = backendOfFile(name);
        if (backend == "auto" || backend == "fastest" || backend == "itself")
            throw InputError(
                fmt::format("rename {}: '{}' has a meaning of its own among back ends", name, backend));
        if (const auto [other, isNew] = byBackend.emplace(backend, name); !isNew)
            throw InputError(fmt::format("rename {} or {}: both would be the back end '{}'", other->second,
                                         name, backend));
        if (backends.empty() || std::ranges::count(backends, backend) > 0)
            files.push_back(name);
    }
    std::ranges::stable_sort(
        files, {}, [](const std::string& file) { return std::pair(file != referenceName, isGpuFile(file)); });
    return files;
}

ProjectPtr projectOf(Sources sources) {
    // Compilers read UTF-8, but an editor on Windows may have saved another encoding.
    for (auto& [name, contents] : sources)
        contents = *decodeText(std::make_shared<const std::string>(contents)).utf8;
    if (!sources.contains(manifestName))
        throw InputError("there is no " + manifestName);
    try {
        Manifest manifest = parseManifest(sources.at(manifestName));
        return std::make_shared<const Project>(Project{std::move(sources), std::move(manifest)});
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", manifestName, error.what()));
    }
}

} // namespace framerace::custom
