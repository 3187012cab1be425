#include "engine/custom/templates.h"

#include "engine/custom/folder.h"
#include "engine/support/files.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <filesystem>

namespace framerace::custom {

std::vector<std::string> templateIds() {
    return {"cube", "blur", "sum", "histogram", "edges"};
}

std::vector<Template> templates() {
    std::vector<Template> all;
    for (const std::string& id : templateIds()) {
        const std::string folder = dataPath("templates/" + id);
        const Manifest manifest = parseManifest(readFile(fmt::format("{}/{}", folder, manifestName)));
        all.push_back({id, manifest.title, manifest.summary, folder});
    }
    return all;
}

void createFolder(const std::string& folder, const std::string& templateId) {
    namespace fs = std::filesystem;
    const std::vector<Template> all = templates();
    const auto chosen = std::ranges::find(all, templateId, &Template::id);
    if (chosen == all.end())
        throw InputError(fmt::format("there is no template '{}'; there are {}", templateId, joinIds(all)));
    std::error_code error;
    if (fs::exists(folder, error) && !(fs::is_directory(folder, error) && fs::is_empty(folder, error)))
        throw InputError(folder + ": exists already, and is not an empty folder");
    makeFolder(folder);
    for (const auto& [name, contents] : readSources(chosen->folder))
        writeFileAtomically(fs::path(folder) / name, contents);
}

} // namespace framerace::custom
