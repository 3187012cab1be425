#include "engine/run/keep_up.h"

#include <fmt/format.h>

#include <cmath>

namespace framerace {

Message adviceToKeepUp(const Job& job, Size working, double frameMs, double cameraFps) {
    constexpr double tolerated = 1.25;
    constexpr double headroom = 1.6; // Decoding and drawing need their share of each frame's time.
    const double lag = frameMs * cameraFps / 1000;
    if (lag < tolerated)
        return {};
    Message advice(fmt::format("these settings manage {:.1f} of the camera's {:.0f} frames/s", 1000 / frameMs,
                               cameraFps));
    if (job.algorithm->quicker)
        if (auto remedy = job.algorithm->quicker(job.params, working, lag * headroom))
            advice.remedies.push_back(std::move(*remedy));
    const int longest = std::max(working.width, working.height);
    const auto* enough = std::ranges::find_if(
        workingSides, [&](int side) { return side <= longest / std::sqrt(lag * headroom); });
    if (const int side = *std::min(enough, std::end(workingSides) - 1); side < longest && !job.framing.size)
        advice.remedies.push_back({{"max-side", side}, "works on a smaller picture"});
    return advice;
}

} // namespace framerace
