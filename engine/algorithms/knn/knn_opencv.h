#pragma once

#include "engine/model/backend.h"

namespace framerace {

/// cv::ml::KNearest by brute force.
BackendSpec openCvKnn();

} // namespace framerace
