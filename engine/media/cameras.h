#pragma once

#include "kernels/core/geometry.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace framerace {

struct CameraMode {
    Size size;
    double fps = 0;
    std::string format; ///< Four letters, such as "MJPG" or "YUYV".

    bool operator==(const CameraMode&) const = default;
};

struct Camera {
    int index = 0; ///< N of /dev/videoN.
    std::string name;
    std::vector<CameraMode> modes; ///< The preferred one first.
    std::string problem;           ///< Why it cannot be used, such as no permission; mostly empty.
};

/// The letters of a V4L2 pixel format.
inline std::string formatName(std::uint32_t code) {
    std::string name;
    for (; code != 0; code >>= 8)
        name += static_cast<char>(code & 0x7F);
    return name;
}

/// Puts first the mode that a user would want: a smooth frame rate, then the largest picture up to 1080p.
void sortByPreference(std::vector<CameraMode>& modes);

/// A camera that is ready to be opened. Throws UnavailableError, which tells apart no such camera, no
/// permission and in use.
Camera probeCamera(int index);

/// Asks each video device, which can take a moment.
std::vector<Camera> listCameras();

/// Such as "1920×1080, 30 fps, MJPG".
std::string describe(const CameraMode& mode);

/// The input that names a camera: "camera:0", or with a mode "camera:0:1920x1080@30:MJPG".
std::string cameraInput(int index, const std::optional<CameraMode>& mode = {});

struct CameraRequest {
    int index = 0;
    std::optional<CameraMode> mode; ///< Its rate and format may be left open.
};

/// Reads a cameraInput(), in which rate and format are optional, or "/dev/videoN". Gives nothing for any
/// other input, and throws InputError for a malformed one.
std::optional<CameraRequest> parseCameraInput(const std::string& input);

} // namespace framerace
