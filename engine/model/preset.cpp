#include "engine/model/preset.h"

#include "engine/support/files.h"
#include "engine/support/json.h"

#include <algorithm>
#include <filesystem>

namespace framerace {

namespace fs = std::filesystem;

namespace {

constexpr int presetFormat = 1;

std::string stockPath(const std::string& id) {
    return dataPath("presets/" + id + ".json");
}

bool present(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
}

bool isStock(const std::string& id) {
    return id.find('/') == std::string::npos && present(stockPath(id));
}

/// A relative path in a preset is looked for beside the preset first, so a folder of both can be moved.
void resolvePaths(Job& job, const fs::path& folder) {
    const auto resolve = [&](std::string& path) {
        if (!path.empty() && present(folder / path))
            path = (folder / path).string();
    };
    resolve(job.input);
    for (const ParamSpec& spec : job.algorithm->params) {
        ParamValue value = job.params.at(spec.id);
        if (spec.type() == ParamType::Files)
            std::ranges::for_each(std::get<std::vector<std::string>>(value), resolve);
        else if (spec.type() == ParamType::File)
            resolve(std::get<std::string>(value));
        job.params.set(spec.id, value);
    }
}

/// A relative folder lies beside the preset.
std::optional<std::string> folderIn(const Json& preset, const fs::path& path) {
    const Json::json_pointer key("/job/algorithm");
    if (!preset.contains(key) || !preset[key].is_string())
        return std::nullopt;
    const auto id = preset[key].get<std::string>();
    if (id.find('/') == std::string::npos)
        return std::nullopt;
    return canonicalPath(path.parent_path() / id);
}

} // namespace

std::optional<std::string> folderOfPreset(const std::string& pathOrId) {
    return isStock(pathOrId) ? std::nullopt : folderIn(readJsonFile(pathOrId), pathOrId);
}

Preset loadPreset(const std::string& pathOrId, const Catalog& catalog) {
    const fs::path path = isStock(pathOrId) ? stockPath(pathOrId) : pathOrId;
    Json json = readJsonFile(path);
    try {
        if (const auto folder = folderIn(json, path)) {
            if (!catalog.find(*folder))
                throw InputError("it runs the code in " + *folder + ", which has not been opened");
            json["job"]["algorithm"] = *folder;
        }
        requireFormat(json, presetFormat);
        requireKnownKeys(json, {"format", "name", "description", "job", "bench", "view"}, "the preset");
        Preset preset{.id = path.stem(),
                      .name = field(json, "name", path.stem().string()),
                      .description = field<std::string>(json, "description", ""),
                      .job = jobFromJson(field(json, "job", Json()), catalog),
                      .bench = field(json, "bench", Json()),
                      .view = field(json, "view", Json())};
        resolvePaths(preset.job, path.parent_path());
        return preset;
    } catch (const InputError& error) {
        throw ParamError(explain(error).after(path.string() + ": "));
    }
}

void savePreset(const Preset& preset, const std::string& path) {
    Json json{{"format", presetFormat},
              {"name", preset.name},
              {"description", preset.description},
              {"job", toJson(preset.job)}};
    // A folder at or below the preset's own is named from there, so that both can be moved together.
    if (const fs::path id = preset.job.algorithm->id; id.is_absolute())
        if (const fs::path below = id.lexically_relative(fs::path(canonicalPath(path)).parent_path());
            !below.empty() && *below.begin() != "..")
            json["job"]["algorithm"] = ("." / below).string();
    if (!preset.bench.is_null())
        json["bench"] = preset.bench;
    if (!preset.view.is_null())
        json["view"] = preset.view;
    writeFileAtomically(path, dumpJson(json, 2) + "\n");
}

bool looksLikePreset(const std::string& pathOrId) {
    return extensionOf(pathOrId) == "json" || isStock(pathOrId);
}

std::vector<Preset> stockPresets(const Catalog& catalog) {
    std::vector<Preset> presets;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(dataPath("presets"), ignored))
        if (entry.path().extension() == ".json")
            presets.push_back(loadPreset(entry.path(), catalog));
    std::ranges::sort(presets, {}, &Preset::id);
    return presets;
}

} // namespace framerace
