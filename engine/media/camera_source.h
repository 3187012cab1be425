#pragma once

#include "engine/media/cameras.h"
#include "engine/media/source.h"

namespace framerace {

/// Takes the preferred one of the modes that fit the request.
std::unique_ptr<Source> openCameraSource(const CameraRequest& request, HostMemory memory);

/// Opens what admitAddress() returned, and waits for the first frame. Throws InputError for any other
/// address, and UnavailableError.
std::unique_ptr<Source> openNetworkCamera(const std::string& address, const SourceOptions& options);

} // namespace framerace
