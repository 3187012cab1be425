#pragma once

#include "engine/custom/folder.h"

namespace framerace::custom {

/// One version of a user's algorithm, which all its back ends share.
struct Project {
    Sources sources;
    Manifest manifest;
};

using ProjectPtr = std::shared_ptr<const Project>;

inline bool isGpuFile(const std::string& file) {
    return file.ends_with(".cu");
}

inline bool isContender(const std::string& file) {
    return file.ends_with(".cpp") || isGpuFile(file);
}

inline std::string backendOfFile(const std::string& file) {
    return file.substr(0, file.rfind('.'));
}

/// Throws InputError for a wrong manifest.
ProjectPtr projectOf(Sources sources);

/// The files of those back ends, or of all if none is named. The reference comes first and the GPU's come
/// last, each kind by name. Throws InputError if the set of files is wrong.
std::vector<std::string> contendersIn(const Sources& sources, const std::vector<std::string>& backends);

} // namespace framerace::custom
