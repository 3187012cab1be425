#pragma once

#include "engine/model/job.h"

#include <nlohmann/json.hpp>

namespace framerace {

/// A saved set-up.
struct Preset {
    std::string id; ///< The file's name without ".json".
    std::string name;
    std::string description;
    Job job;
    Json bench; ///< The sweep of a benchmark preset, else null.
    Json view;  ///< The window's own settings, or null.
};

/// Reads a preset file, or a stock preset by its id. Throws InputError, naming the file.
Preset loadPreset(const std::string& pathOrId, const Catalog& catalog);
/// If the preset's algorithm is a user's folder: its absolute path, which is also its id. A preset may come
/// from anyone, so loadPreset() never opens the folder. Ask the user, and then add it to the catalog. Throws
/// InputError.
std::optional<std::string> folderOfPreset(const std::string& pathOrId);
void savePreset(const Preset& preset, const std::string& path);

/// True for a stock id or a path that ends in ".json".
bool looksLikePreset(const std::string& pathOrId);

/// The presets that come with the program, ordered by id.
std::vector<Preset> stockPresets(const Catalog& catalog);

} // namespace framerace
