#pragma once

// A boosted ensemble of Haar stumps, evaluated in full at every position and scale.
//
//     const Cascade faces = Cascade::load("haarcascade_frontalface_default.xml");
//     window::Detector detector;
//     for (const Detection& face : detector.run(image, faces))
//         ...

#include "kernels/cascade/cascade.h"
#include "kernels/core/matrix.h"
#include "kernels/opencl/devices.h"

namespace framerace::window {

/// How tiles of windows are dealt out to the workers.
enum class Balancing {
    Static,  ///< Equally many to each, beforehand.
    Dynamic, ///< A worker takes the next one when it is free.
};

/// Where the workers put their hits.
enum class HitBuffer {
    Split,  ///< Each in a part of its own. The parts are joined in the order of the workers.
    Atomic, ///< All in one list, whose length is an atomic counter.
};

struct Params {
    static constexpr int maxFeatures = 10000;
    static constexpr int maxStride = 16;
    static constexpr int maxWorkers = 4096;
    static constexpr double minScaleFactor = 1.01;

    int features = 200; ///< The ensemble is the first stumps of the cascade.
    /// The least score of a hit. A window scores 0 if its votes add up to what the cascade's stages demand of
    /// these stumps, and the unit is the standard deviation of random votes.
    double threshold = 4.75;
    int stride = 2; ///< In pixels at the smallest scale. It grows with the window.
    double scaleFactor = 1.1;
    int minNeighbors = 3; ///< A box needs more hits than this; 0 returns the hits themselves.

    // The rest change only the time that it takes.
    /// Threads, CUDA blocks on each GPU, or OpenCL work-groups. 0 takes as many as can run at once.
    int workers = 0;
    Balancing balancing = Balancing::Dynamic;
    HitBuffer output = HitBuffer::Split;

    bool operator==(const Params&) const = default;
};

/// Throws InputError for a value that is out of range.
void validate(const Params& params);

/// The most features that `cascade` can give: its Haar stumps up to the first deeper tree.
int stumpCount(const Cascade& cascade);
/// Why it cannot give so many, or "" if it can.
std::string whyNoEnsemble(const Cascade& cascade, int features);

class Pipeline;

/// Keeps its tables and buffers from frame to frame. compute() scans, fetches the hits and groups them, and
/// leaves nothing for download() to do.
class Detector : public Facade<Pipeline> {
public:
    /// Throws UnavailableError if a GPU of the execution is absent.
    explicit Detector(const Execution& execution = {});
    /// Runs on an opencl::device(), with kernels that suit its type and its local memory.
    explicit Detector(const opencl::DeviceInfo& device);

    /// Takes a gray, BGR or BGRA image, whose pixels must stay valid and unchanged until the work is done.
    /// Cheap if only the pixels, the threshold or the neighbours changed.
    void prepare(const ImageView& image, const Cascade& cascade, const Params& params = {});

    /// Sorted by box.
    const std::vector<Detection>& result() const;

    /// prepare(), process() and result() in one call.
    const std::vector<Detection>& run(const ImageView& image, const Cascade& cascade,
                                      const Params& params = {}, std::stop_token stop = {});

    /// How many windows a scan of the prepared image evaluates.
    std::int64_t windowCount() const;

    // The earlier names of result() and run().
    const std::vector<Detection>& detections() const { return result(); }
    const std::vector<Detection>& detect(const ImageView& image, const Cascade& cascade,
                                         const Params& params = {}, std::stop_token stop = {}) {
        return run(image, cascade, params, std::move(stop));
    }

private:
    Target m_target = Target::Cpu;
};

/// For each pixel, the best score over all scales of the window whose centre is nearest, or minus infinity
/// where no window is centred. Computed on the CPU. The threshold and the neighbours play no part.
Matrix<float> scoreMap(const ImageView& image, const Cascade& cascade, const Params& params,
                       std::stop_token stop = {});

} // namespace framerace::window

// The earlier names, for programs written against version 0.1.
namespace framerace {

using window::Balancing;
using window::HitBuffer;
using window::stumpCount;
using window::validate;
using window::whyNoEnsemble;
using WindowOptions = window::Params;
using WindowDetector = window::Detector;

inline Matrix<float> windowScores(const ImageView& image, const Cascade& cascade,
                                  const WindowOptions& options, std::stop_token stop = {}) {
    return window::scoreMap(image, cascade, options, std::move(stop));
}

} // namespace framerace
