#pragma once

#include "kernels/core/geometry.h"

#include <span>
#include <stop_token>
#include <vector>

namespace framerace::cascade {

/// cv::groupRectangles with eps 0.2, in about n log n steps however dense the candidates are. Their corners
/// must be in [0, 2^23). Each object has its number of candidates and their best score.
std::vector<Detection> groupCandidates(std::span<const Detection> candidates, int minNeighbors,
                                       const std::stop_token& stop = {});

/// The same for candidates whose clusters are known. Memory grows with the highest cluster's number.
std::vector<Detection> groupClusters(std::span<const Detection> candidates, std::span<const int> clusters,
                                     int minNeighbors, const std::stop_token& stop = {});

} // namespace framerace::cascade
