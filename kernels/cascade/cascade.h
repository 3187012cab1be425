#pragma once

// Viola-Jones detection with the boxes of cv::CascadeClassifier::detectMultiScale.
//
//     const Cascade faces = Cascade::load("haarcascade_frontalface_default.xml");
//     for (const Detection& face : faces.detect(image))
//         ...

#include "kernels/core/facade.h"
#include "kernels/core/image.h"

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace framerace {

namespace cascade {

struct Model;
class Pipeline;

enum class Scaling {
    Image,    ///< Shrink the image for each scale, as OpenCV does.
    Features, ///< Keep the image and enlarge the features.
};

struct Params {
    /// The least scale factors. They bound the number of scales, each of which has its own tables.
    static constexpr double minScaleFactor = 1.001;
    static constexpr double minFeatureScaleFactor = 1.01;

    double scaleFactor = 1.1;
    int minNeighbors = 3; ///< A box needs more candidates than this; 0 returns the candidates themselves.
    Size minSize{};
    Size maxSize{};        ///< No limit if either side is 0.
    bool equalize = false; ///< Apply cv::equalizeHist first.

    // The rest have no counterpart in OpenCV 4.
    bool cannyPruning = false;  ///< Pass over windows that have no edge in their centre.
    bool biggestObject = false; ///< Search from large to small, and return one object per cascade.
    bool roughSearch = false;   ///< With `biggestObject`: stop sooner after the first find.
    Scaling scaling = Scaling::Image;
    bool followStageTree =
        false; ///< Follow an old file's <parent> and <next> instead of demanding every stage.

    bool operator==(const Params&) const = default;
};

/// Throws InputError for a value that is out of range.
void validate(const Params& params);

} // namespace cascade

/// A loaded Haar or LBP cascade. It never changes, copies are cheap, and threads may share it.
class Cascade {
public:
    /// Reads new or old XML, gzipped or not. Throws InputError with the file, the line and the cause.
    static Cascade load(const std::string& path);
    /// The same for a file's contents; `name` is for messages.
    static Cascade parse(std::string_view contents, const std::string& name);

    Size window() const;
    int stageCount() const;
    /// Such as "Haar, 24×24, 25 stages".
    std::string describe() const;
    const cascade::Model& model() const { return *m_model; }

    /// Finds objects in a gray, BGR or BGRA image. For a stream of frames, keep a cascade::Detector.
    std::vector<Detection> detect(const ImageView& image, const cascade::Params& params = {},
                                  const Execution& execution = {}) const;

    /// True for copies of one another.
    bool operator==(const Cascade&) const = default;

private:
    explicit Cascade(cascade::Model model);

    std::shared_ptr<const cascade::Model> m_model;
};

namespace cascade {

/// Runs one or more cascades, keeping its tables and buffers from frame to frame. compute() scans and groups,
/// and leaves nothing for download() to do.
class Detector : public Facade<Pipeline> {
public:
    /// Throws UnavailableError if a GPU of the execution is absent.
    explicit Detector(const Execution& execution = {});

    /// Cheap if only the pixels changed. They must stay valid and unchanged until the work is done.
    void prepare(const ImageView& image, const std::vector<Cascade>& cascades, const Params& params = {});

    /// Sorted by label, which is the index of the cascade, and then by box.
    const std::vector<Detection>& result() const;

    /// prepare(), process() and result() in one call.
    const std::vector<Detection>& run(const ImageView& image, const std::vector<Cascade>& cascades,
                                      const Params& params = {}, std::stop_token stop = {});

    // The earlier names of result() and run().
    const std::vector<Detection>& detections() const { return result(); }
    const std::vector<Detection>& detect(const ImageView& image, const std::vector<Cascade>& cascades,
                                         const Params& params = {}, std::stop_token stop = {}) {
        return run(image, cascades, params, std::move(stop));
    }

private:
    Target m_target = Target::Cpu;
};

/// How far the windows of a scan got.
struct Trace {
    /// Per cascade, the number of windows that entered each stage, and last the number that were accepted.
    std::vector<std::vector<std::int64_t>> funnels;
    /// Per pixel, the best share of its cascade's stages that a window centred there passed: 0 for none,
    /// 255 for an accepted window.
    Image depth;
    std::vector<Detection> candidates;
};

/// Scans every scale on the CPU, without grouping, and records what became of each window.
Trace traceScan(const ImageView& image, const std::vector<Cascade>& cascades, const Params& params,
                std::stop_token stop = {});

} // namespace cascade

// The earlier names, for programs written against version 0.1.

using cascade::Scaling;
using cascade::validate;
using CascadeOptions = cascade::Params;
using CascadeDetector = cascade::Detector;
using CascadeTrace = cascade::Trace;

inline CascadeTrace traceCascades(const ImageView& image, const std::vector<Cascade>& cascades,
                                  const CascadeOptions& options, std::stop_token stop = {}) {
    return cascade::traceScan(image, cascades, options, std::move(stop));
}

} // namespace framerace
