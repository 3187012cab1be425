#pragma once

// Viola-Jones detection with the boxes of cv::CascadeClassifier::detectMultiScale.
//
//     const Cascade faces = Cascade::load("haarcascade_frontalface_default.xml");
//     for (const Detection& face : faces.detect(image))
//         ...

#include "kernels/core/execution.h"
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
} // namespace cascade

enum class Scaling {
    Image,    ///< Shrink the image for each scale, as OpenCV does.
    Features, ///< Keep the image and enlarge the features.
};

struct CascadeOptions {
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

    bool operator==(const CascadeOptions&) const = default;
};

/// Throws InputError for a value that is out of range.
void validate(const CascadeOptions& options);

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

    /// Finds objects in a gray, BGR or BGRA image. For a stream of frames, keep a CascadeDetector instead.
    std::vector<Detection> detect(const ImageView& image, const CascadeOptions& options = {},
                                  const Execution& execution = {}) const;

    /// True for copies of one another.
    bool operator==(const Cascade&) const = default;

private:
    explicit Cascade(cascade::Model model);

    std::shared_ptr<const cascade::Model> m_model;
};

/// Runs one or more cascades, keeping its tables and buffers from frame to frame. Used by one thread at a
/// time. Every call returns when its work is complete. After any exception, prepare() makes it usable again.
class CascadeDetector {
public:
    /// Throws UnavailableError if a GPU of `execution` is not there.
    explicit CascadeDetector(const Execution& execution = {});
    ~CascadeDetector();
    CascadeDetector(CascadeDetector&&) noexcept;
    CascadeDetector& operator=(CascadeDetector&&) noexcept;

    /// prepare(), process() and detections() in one call.
    const std::vector<Detection>& detect(const ImageView& image, const std::vector<Cascade>& cascades,
                                         const CascadeOptions& options = {}, std::stop_token stop = {});

    /// Cheap if only the pixels changed. They must stay valid and unchanged until the work is done.
    void prepare(const ImageView& image, const std::vector<Cascade>& cascades, const CascadeOptions& options);
    /// Copies the image to the GPUs, if there are any.
    void upload();
    /// Scans and groups; may be repeated after one upload(). Throws Cancelled.
    void compute(std::stop_token stop = {});
    /// Has nothing left to do: a GPU writes its few findings straight to the host.
    void download() {}
    /// The three phases without a wait between them.
    void process(std::stop_token stop = {});

    /// Sorted by label, which is the index of the cascade, and then by box.
    const std::vector<Detection>& detections() const { return m_detections; }
    Traffic traffic() const;

private:
    cascade::Pipeline& prepared() const;

    std::unique_ptr<cascade::Pipeline> m_pipeline;
    bool m_prepared = false;
    std::vector<Detection> m_detections;
};

/// How far the windows of a scan got.
struct CascadeTrace {
    /// Per cascade, the number of windows that entered each stage, and last the number that were accepted.
    std::vector<std::vector<std::int64_t>> funnels;
    /// Per pixel, the best share of its cascade's stages that a window centred there passed: 0 for none,
    /// 255 for an accepted window.
    Image depth;
    std::vector<Detection> candidates;
};

/// Scans every scale on the CPU, without grouping, and records what became of each window.
CascadeTrace traceCascades(const ImageView& image, const std::vector<Cascade>& cascades,
                           const CascadeOptions& options, std::stop_token stop = {});

} // namespace framerace
