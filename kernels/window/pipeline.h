#pragma once

// What stands behind a WindowDetector.

#include "kernels/window/ensemble.h"
#include "kernels/window/window.h"

#include <optional>

namespace framerace::window {

/// What is to be found in images of one size.
struct Search {
    Ensemble ensemble;
    std::vector<Scale> scales;
    Size image;
    WindowOptions options;

    /// Throws InputError unless a detector can work with these.
    Search(const ImageView& view, const Cascade& cascade, const WindowOptions& chosen);

    Box boxOf(const Scale& scale, int column, int row) const {
        return {scale.pixelAt(column * options.stride), scale.pixelAt(row * options.stride),
                scale.lengthOf(ensemble.window.width), scale.lengthOf(ensemble.window.height)};
    }
};

class Pipeline {
public:
    virtual ~Pipeline() = default;

    /// Calls plan() if more than the pixels, the threshold or the neighbours changed.
    void prepare(const ImageView& image, const Cascade& cascade, const WindowOptions& options);
    const Search& search() const { return *m_search; }

    virtual void startUpload() {}
    virtual void finishUpload() {}
    /// The detections in any order. Follows startUpload().
    virtual std::vector<Detection> compute(const std::stop_token& stop) = 0;
    virtual Traffic traffic() const { return {}; }

protected:
    /// Takes up a new search().
    virtual void plan() {}
    virtual void setImage(const ImageView& image) = 0;

private:
    std::unique_ptr<Search> m_search;
    std::optional<Cascade> m_planned;
};

std::unique_ptr<Pipeline> makeSerialPipeline();
std::unique_ptr<Pipeline> makeCpuPipeline(int threads);

} // namespace framerace::window
