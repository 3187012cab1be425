#pragma once

#include "engine/media/video_module/interface.h"

namespace framerace {

/// Loads the video module on first use. Throws UnavailableError, saying what is missing.
const video::Module& videoModule();

} // namespace framerace
