#pragma once

#include "engine/media/source.h"
#include "engine/media/video_module/interface.h"

namespace framerace {

/// Throws InputError, also for a file that is no video, or UnavailableError.
std::unique_ptr<Source> openVideo(const std::string& path, SourceOptions options);

/// What the header of a file with a video's name says. It is found at once, and is empty after any failure.
video::Outline outlineOfVideo(const std::string& path);

/// Extensions, without the dot, that a file dialog should offer as videos.
std::vector<std::string> videoExtensions();
/// True for a path with one of those.
bool isVideoName(const std::string& path);

} // namespace framerace
