#pragma once

// The state of the Explore tab as plain values.

#include "engine/live/live_session.h"

namespace framerace::ui {

/// What is computed.
struct Setup {
    Job job;
    bool race = true;
    std::string view;             ///< One of the algorithm's views, or empty for the result.
    std::string comparedBackend;  ///< At most one of this and the next two is set.
    std::optional<Params> pinned; ///< Parameters to compare with.
    AlgorithmPtr comparedVersion; ///< An earlier one of a user's algorithm. Its title names it.
    Plane plane;                  ///< Of a classifier's map.

    bool compares() const { return !comparedBackend.empty() || pinned || comparedVersion; }
    bool operator==(const Setup&) const = default;
};

enum class CompareMode { Wipe, Difference };

/// How it is drawn.
struct Look {
    OverlayStyle overlay;
    double dimming = 0.4; ///< 0 leaves the picture as it is, 1 makes it black.
    CompareMode compareMode = CompareMode::Wipe;
    double boxDimming = 0; ///< In the place of `dimming` behind boxes, where it would hide what was missed.

    bool operator==(const Look&) const = default;
};

enum class GpuState { Starting, Absent, Ready };

/// Names every back end outright, and picks the rivals. It never waits for the driver: until a GPU is ready,
/// "auto" stands for the CPU.
LiveSetup toLiveSetup(const Setup& setup, GpuState gpu, bool hasOpenCl = false);

/// What tells the two sides of a comparison apart, such as "low 30" and "low 50".
std::pair<std::string, std::string> sideNames(const LiveSetup& setup);

/// The "view" object of a preset: everything but the job.
Json viewToJson(const Setup& setup, const Look& look);
/// Absent keys leave `setup` and `look` as they are. `setup.job` must be set. Throws InputError.
void applyViewJson(const Json& view, Setup& setup, Look& look);

} // namespace framerace::ui
