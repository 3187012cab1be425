#pragma once

// Makes detections hold still: it merges the boxes of several models, and follows boxes from frame to frame.

#include "engine/run/runner.h"

#include <span>

namespace framerace {

/// For each of `a`, the index of its partner in `b`, or -1. Partners overlap by `least` or more, and the
/// closer ones are paired first. No box has two.
std::vector<int> pairByOverlap(std::span<const Detection> a, std::span<const Detection> b, double least,
                               bool sameLabel = false);

/// Of the boxes that different models found on one object, keeps the one with most neighbours, and gives it
/// the neighbours of all.
Detections mergeAcrossLabels(const Detections& found);

/// Follows objects through the frames of one input. An object shows once it has been found a few times, and
/// goes on along its path for a moment if it is not found.
class Tracker {
public:
    /// With `acrossLabels`, an object stays the same one when another model finds it.
    explicit Tracker(bool acrossLabels = false) : m_acrossLabels(acrossLabels) {}

    /// Frames may be left out. After a step back, a long leap or a change of size, all objects are new, and
    /// show at once.
    Detections follow(const Detections& found, const Frame& frame, Size region);

private:
    struct Object {
        Detection last;
        double x = 0; ///< The smoothed centre and size when it was last found.
        double y = 0;
        double width = 0;
        double height = 0;
        double speedX = 0; ///< Pixels per second.
        double speedY = 0;
        double foundAt = 0;
        int finds = 1;
        int misses = 0; ///< In a row.
        int credit = 1; ///< Each find adds one, and each miss takes one.
        int id = 0;     ///< 0 until it shows.

        Detection expectedAt(double seconds) const;
        void correct(const Detection& found, double seconds);
    };

    bool m_acrossLabels;
    std::vector<Object> m_objects;
    int m_lastId = 0;
    std::int64_t m_index = 0;
    double m_seconds = 0;
    Size m_region;
};

/// Applies a job's Steadying to the results of one input, in the order of their frames.
class Steadier {
public:
    explicit Steadier(Steadying steadying = {}) : m_steadying(steadying), m_tracker(steadying.merge) {}

    /// Leaves a result without boxes as it is.
    void apply(Result& result);

private:
    Steadying m_steadying;
    Tracker m_tracker;
};

} // namespace framerace
