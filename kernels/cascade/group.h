#pragma once

#include "kernels/core/geometry.h"

#include <algorithm>
#include <limits>
#include <span>
#include <stop_token>
#include <vector>

namespace framerace::cascade {

/// The sums over candidates that are linked, directly or through others.
struct Cluster {
    std::int64_t x = 0;
    std::int64_t y = 0;
    std::int64_t width = 0;
    std::int64_t height = 0;
    double score = -std::numeric_limits<double>::infinity(); ///< The best.
    int count = 0;
    int cascade = 0;

    void add(const Detection& candidate) {
        x += candidate.box.x;
        y += candidate.box.y;
        width += candidate.box.width;
        height += candidate.box.height;
        score = std::max(score, candidate.score);
        ++count;
    }
};

/// cv::groupRectangles with eps 0.2, in about n log n steps however dense the candidates are. Their corners
/// must be in [0, 2^23). Each object has its number of candidates and their best score.
std::vector<Detection> groupCandidates(std::span<const Detection> candidates, int minNeighbors,
                                       const std::stop_token& stop = {});

/// The same for candidates that are clustered already.
std::vector<Detection> groupClusters(std::span<const Cluster> clusters, int minNeighbors,
                                     const std::stop_token& stop = {});

} // namespace framerace::cascade
