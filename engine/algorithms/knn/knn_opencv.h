#pragma once

#include "engine/core/backend.h"

namespace framerace {

/// cv::ml::KNearest by brute force.
BackendSpec openCvKnn();

} // namespace framerace
