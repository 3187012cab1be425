#pragma once

// What stands behind a window::Detector.

#include "kernels/cascade/detection_pipeline.h"
#include "kernels/window/ensemble.h"
#include "kernels/window/window.h"

#include <optional>

namespace framerace::window {

/// What is to be found in images of one size.
struct Search {
    Ensemble ensemble;
    std::vector<Scale> scales;
    Size image;
    Params params;

    /// Throws InputError unless a detector can work with these.
    Search(const ImageView& view, const Cascade& cascade, const Params& chosen);

    Box boxOf(const Scale& scale, int column, int row) const {
        return {scale.pixelAt(column * params.stride), scale.pixelAt(row * params.stride),
                scale.lengthOf(ensemble.window.width), scale.lengthOf(ensemble.window.height)};
    }
};

class Pipeline : public cascade::DetectionPipeline {
public:
    /// Calls plan() if more than the pixels, the threshold or the neighbours changed.
    void prepare(const ImageView& image, const Cascade& cascade, const Params& params);
    const Search& search() const { return *m_search; }

    std::vector<Detection> detect(const std::stop_token& stop) final;

protected:
    /// Takes up a new search().
    virtual void plan() {}
    virtual void setImage(const ImageView& image) = 0;
    /// The detections in any order, before they are clipped to the image.
    virtual std::vector<Detection> findObjects(const std::stop_token& stop) = 0;

private:
    std::unique_ptr<Search> m_search;
    std::optional<Cascade> m_planned;
};

std::unique_ptr<Pipeline> makeSerialPipeline();
std::unique_ptr<Pipeline> makeCpuPipeline(int threads);

} // namespace framerace::window
