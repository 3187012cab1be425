#pragma once

#include "kernels/core/geometry.h"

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

/// Asks each video device, which can take a moment.
std::vector<Camera> listCameras();

/// Such as "1920×1080, 30 fps, MJPG".
std::string describe(const CameraMode& mode);

/// The input that names a camera: "camera:0", or with a mode "camera:0:1920x1080@30:MJPG".
std::string cameraInput(int index, const std::optional<CameraMode>& mode = {});

} // namespace framerace
