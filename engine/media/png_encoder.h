#pragma once

#include "kernels/core/image.h"

#include <string>

namespace framerace {

/// The bytes of an 8-bit PNG file, for a gray or BGR picture. It takes a tenth of the time of Qt's writer,
/// which would otherwise set the pace of a job that writes a picture for each frame.
std::string encodePng(const ImageView& image);

} // namespace framerace
