#pragma once

#include "engine/model/job.h"

namespace framerace {

/// Empty unless a job that takes `frameMs` on pictures of that working size falls well behind a camera. Else
/// it says so, with remedies that should each be enough: the algorithm's own, and a smaller "max-side".
Message adviceToKeepUp(const Job& job, Size working, double frameMs, double cameraFps);

/// The longest sides that are offered as working sizes, from the largest down.
inline constexpr int workingSides[] = {3840, 2560, 1920, 1280, 960, 640, 480, 320, 240};

} // namespace framerace
