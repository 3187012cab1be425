#pragma once

// A user's own algorithm: a folder with algorithm.json, reference.cpp and a source file for each contender.
// Nothing here compiles or runs any of it.

#include "engine/custom/manifest.h"
#include "engine/model/algorithm.h"

namespace framerace::custom {

/// The contents of an algorithm's files by their names, as in Algorithm::sources.
using Sources = std::map<std::string, std::string>;

inline const std::string manifestName = "algorithm.json";
inline const std::string referenceName = "reference.cpp";

/// True if the path is a folder with a manifest in it.
bool isAlgorithmFolder(const std::string& path);

/// True for the name of the manifest, a contender or a header. Hidden files and editors' backups are not.
bool isSourceName(const std::string& name);

/// The folder's files for which isSourceName() holds. Throws InputError.
Sources readSources(const std::string& folder);

/// The id of the folder's algorithm, which is its absolute path. No built-in id has a slash.
std::string idOfFolder(const std::string& folder);

/// Where the back ends of an algorithm run.
enum class Place {
    Worker,      ///< In a process of their own, which is started on demand.
    ThisWorker,  ///< Here, since this is that process.
    ThisProcess, ///< Here and without any checks, for a debugger or a profiler.
};

/// Each source file is a back end, named after the file without its extension. Back ends run in a worker
/// process, which all versions with the same id share. Throws InputError for a wrong manifest or set of
/// files.
Algorithm openSources(const std::string& id, Sources sources, Place place = Place::Worker);
/// The same for the folder as it is now.
Algorithm openFolder(const std::string& folder, Place place = Place::Worker);

/// True if it came from one of the two functions above.
inline bool isCustom(const Algorithm& algorithm) {
    return !algorithm.sources.empty();
}

/// These two need isCustom().
Manifest manifestOf(const Algorithm& algorithm);
/// Such as "tiled.cu" for "tiled".
std::string fileOfBackend(const Algorithm& algorithm, const std::string& backend);

} // namespace framerace::custom
