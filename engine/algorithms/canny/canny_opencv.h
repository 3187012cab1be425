#pragma once

#include "engine/model/backend.h"

namespace framerace {

/// cv::GaussianBlur or cv::blur, then cv::Canny.
BackendSpec openCvCanny();

} // namespace framerace
