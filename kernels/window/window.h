#pragma once

// A boosted ensemble of Haar stumps, evaluated in full at every position and scale.
//
//     const Cascade faces = Cascade::load("haarcascade_frontalface_default.xml");
//     WindowDetector detector;
//     for (const Detection& face : detector.detect(image, faces))
//         ...

#include "kernels/cascade/cascade.h"
#include "kernels/core/matrix.h"
#include "kernels/opencl/devices.h"

namespace framerace {

namespace window {
class Pipeline;
}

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

struct WindowOptions {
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

    bool operator==(const WindowOptions&) const = default;
};

/// Throws InputError for a value that is out of range.
void validate(const WindowOptions& options);

/// The most features that `cascade` can give: its Haar stumps up to the first deeper tree.
int stumpCount(const Cascade& cascade);
/// Why it cannot give so many, or "" if it can.
std::string whyNoEnsemble(const Cascade& cascade, int features);

/// Keeps its tables and buffers from frame to frame. Used by one thread at a time. Every call returns when
/// its work is complete. After any exception, prepare() makes it usable again.
class WindowDetector {
public:
    /// Throws UnavailableError if a GPU of `execution` is not there.
    explicit WindowDetector(const Execution& execution = {});
    /// Runs on an opencl::device(), with kernels that suit its type and its local memory.
    explicit WindowDetector(const opencl::DeviceInfo& device);
    ~WindowDetector();
    WindowDetector(WindowDetector&&) noexcept;
    WindowDetector& operator=(WindowDetector&&) noexcept;

    /// prepare(), process() and detections() in one call, on a gray, BGR or BGRA image.
    const std::vector<Detection>& detect(const ImageView& image, const Cascade& cascade,
                                         const WindowOptions& options = {}, std::stop_token stop = {});

    /// Cheap if only the pixels, the threshold or the neighbours changed. The pixels must stay valid and
    /// unchanged until the work is done.
    void prepare(const ImageView& image, const Cascade& cascade, const WindowOptions& options);
    /// Copies the image to the devices, if there are any.
    void upload();
    /// Scans, fetches the hits and groups them; may be repeated after one upload(). Throws Cancelled.
    void compute(std::stop_token stop = {});
    /// Both phases without a wait between them.
    void process(std::stop_token stop = {});

    /// Sorted by box.
    const std::vector<Detection>& detections() const { return m_detections; }
    /// How many windows a scan of the prepared image evaluates.
    std::int64_t windowCount() const;
    Traffic traffic() const;

private:
    window::Pipeline& prepared() const;

    std::unique_ptr<window::Pipeline> m_pipeline;
    bool m_prepared = false;
    std::vector<Detection> m_detections;
};

/// For each pixel, the best score over all scales of the window whose centre is nearest, or minus infinity
/// where no window is centred. Computed on the CPU. The threshold and the neighbours play no part.
Matrix<float> windowScores(const ImageView& image, const Cascade& cascade, const WindowOptions& options,
                           std::stop_token stop = {});

} // namespace framerace
