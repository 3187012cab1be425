#pragma once

#include "engine/core/backend.h"

namespace framerace {

/// cv::GaussianBlur or cv::blur, then cv::Canny.
BackendSpec openCvCanny();

} // namespace framerace
