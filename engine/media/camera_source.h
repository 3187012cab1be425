#pragma once

#include "engine/media/cameras.h"
#include "engine/media/source.h"

namespace framerace {

/// Takes the preferred one of the modes that fit the request.
std::unique_ptr<Source> openCameraSource(const CameraRequest& request, HostMemory memory);

} // namespace framerace
