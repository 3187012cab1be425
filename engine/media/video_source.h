#pragma once

#include "engine/media/source.h"

namespace framerace {

/// Throws InputError, also for a file that is no video, or UnavailableError.
std::unique_ptr<Source> openVideo(const std::string& path, SourceOptions options);

/// Extensions, without the dot, that a file dialog should offer as videos.
std::vector<std::string> videoExtensions();
/// True for a path with one of those.
bool isVideoName(const std::string& path);

} // namespace framerace
