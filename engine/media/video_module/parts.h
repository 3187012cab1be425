#pragma once

#include "engine/media/video_module/interface.h"

namespace framerace::video {

std::unique_ptr<FileReader> openFile(const std::string& path, const ReadSettings& settings);
Outline outlineOf(const std::string& path);
std::unique_ptr<NetworkCamera> openAddress(const std::string& address, std::stop_token stop);
std::unique_ptr<CameraDecoder> makeCameraDecoder(const BufferFormat& format);
std::unique_ptr<FileWriter> createFile(const WriteSettings& settings);

} // namespace framerace::video
