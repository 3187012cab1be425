#pragma once

// What a classifier makes of the plane of two features.

#include "engine/run/runner.h"

namespace framerace {

inline constexpr std::chrono::seconds longestMapTime{4};

/// Two features; -1 leaves one to be chosen by how well it parts the classes.
struct Plane {
    int x = -1;
    int y = -1;

    bool operator==(const Plane&) const = default;
};

struct RegionMap {
    /// Positions run from 0 to 1 over the map, from the bottom left.
    struct Point {
        float x = 0;
        float y = 0;
        int label = 0;
    };
    struct Axis {
        int feature = 0;
        double low = 0; ///< As the back ends see it, after scaling.
        double high = 1;

        float share(double value) const { return static_cast<float>((value - low) / (high - low)); }
    };

    Axis x;
    Axis y;
    Matrix<int> labels;        ///< The answer at each place; the first row is the top.
    std::vector<Point> points; ///< The rows that it learnt from, or a model's queries with their answers.
    /// A model cannot learn anew from two features, so it is cut through where the others are at their mean.
    bool slice = false;
};

/// Runs the job on a grid of queries, with up to a thousand of the training rows and only the plane's
/// features. Nothing if `result` is not of a data set of two features or more, if the classifier refuses
/// those rows, or if it takes longer than longestMapTime.
std::optional<RegionMap> mapRegions(Runner& runner, Job job, const Result& result, Plane plane,
                                    const std::stop_token& stop);

} // namespace framerace
