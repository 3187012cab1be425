#pragma once

#include "engine/model/backend.h"

namespace framerace {

/// The back end `opencv`: cv::CascadeClassifier. The call that returns neighbour counts returns no scores, so
/// its boxes have NaN there.
BackendSpec cascadePeer();

} // namespace framerace
