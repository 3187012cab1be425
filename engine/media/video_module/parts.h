#pragma once

#include "engine/media/video_module/interface.h"

namespace framerace::video {

std::unique_ptr<FileReader> openFile(const std::string& path);
std::unique_ptr<CameraReader> openCamera(int index, const std::optional<CameraMode>& mode);
std::unique_ptr<FileWriter> createFile(const std::string& path, Size size, double fps);

} // namespace framerace::video
