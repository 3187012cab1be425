#include "kernels/window/window.h"

#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"
#include "kernels/window/device.h"
#include "kernels/window/pipeline.h"

#include <fmt/format.h>

#include <cmath>

namespace framerace::window {

namespace {

void checkRange(const char* name, int value, int least, int most) {
    if (value < least || value > most)
        throw InputError(fmt::format("{} is {}, but must be from {} to {}", name, value, least, most));
}

std::unique_ptr<Pipeline> makePipeline(const Execution& execution) {
    if (execution.target == Target::Serial)
        return makeSerialPipeline();
    if (execution.target == Target::Cpu)
        return makeCpuPipeline(execution.threads);
    cuda::requireDevices(execution.gpus);
    std::vector<std::unique_ptr<Device>> devices;
#if FRAMERACE_WITH_CUDA
    devices.reserve(execution.gpus.size());
    for (const int index : execution.gpus)
        devices.push_back(makeCudaDevice(index));
#endif
    return makeDevicePipeline(std::move(devices));
}

std::unique_ptr<Pipeline> makePipeline(const opencl::DeviceInfo& device) {
    std::vector<std::unique_ptr<Device>> devices;
    devices.push_back(makeOpenClDevice(device));
    return makeDevicePipeline(std::move(devices));
}

} // namespace

void validate(const Params& params) {
    checkRange("the number of features", params.features, 1, Params::maxFeatures);
    checkRange("the stride", params.stride, 1, Params::maxStride);
    checkRange("the number of workers", params.workers, 0, Params::maxWorkers);
    if (std::isnan(params.threshold))
        throw InputError("the threshold is not a number");
    if (!std::isfinite(params.scaleFactor) || params.scaleFactor < Params::minScaleFactor)
        throw InputError(fmt::format("the scale factor is {}, but must be at least {}", params.scaleFactor,
                                     Params::minScaleFactor));
    if (params.minNeighbors < 0)
        throw InputError(
            fmt::format("the number of neighbours is {}, but cannot be negative", params.minNeighbors));
}

int stumpCount(const Cascade& cascade) {
    const cascade::Model& model = cascade.model();
    int count = 0;
    for (const cascade::Stage& stage : model.stages) {
        for (const cascade::Tree& tree : stage.trees) {
            if (model.type != cascade::FeatureType::Haar || tree.nodes.size() > 1)
                return count;
            ++count;
        }
    }
    return count;
}

std::string whyNoEnsemble(const Cascade& cascade, int features) {
    const int stumps = stumpCount(cascade);
    if (cascade.model().type != cascade::FeatureType::Haar)
        return "a sliding window needs a Haar cascade, and this one has LBP features";
    if (stumps == 0)
        return "a sliding window needs a cascade of stumps, and this one has deeper trees";
    if (features > stumps)
        return fmt::format("features is {}, but the cascade has only {} stump{}", features, stumps,
                           stumps == 1 ? "" : "s");
    return "";
}

Search::Search(const ImageView& view, const Cascade& cascade, const Params& chosen)
    : image(view.size()), params(chosen) {
    // These keep the interpolation of corners within 32 bits, and offsets into an integral image within an
    // int.
    constexpr std::int64_t maxSides = 1 << 16;
    constexpr std::int64_t maxArea = 1 << 28;

    validate(params);
    if (std::int64_t{image.width} + image.height > maxSides || image.area() > maxArea)
        throw InputError(fmt::format("the image of {}x{} is too large for a sliding window, which takes {} "
                                     "pixels in all and {} for width plus height",
                                     image.width, image.height, maxArea, maxSides));
    if (const std::string why = whyNoEnsemble(cascade, params.features); !why.empty())
        throw InputError(why);
    ensemble = makeEnsemble(cascade.model(), params.features);
    scales = makeScales(ensemble, image, params.stride, params.scaleFactor);
}

void Pipeline::prepare(const ImageView& image, const Cascade& cascade, const Params& params) {
    validate(params);
    if (m_planned) {
        m_search->params.threshold = params.threshold;
        m_search->params.minNeighbors = params.minNeighbors;
    }
    if (m_planned != cascade || m_search->image != image.size() || m_search->params != params) {
        m_planned.reset();
        m_search = std::make_unique<Search>(image, cascade, params);
        plan();
        m_planned = cascade;
    }
    setImage(image);
}

std::vector<Detection> Pipeline::detect(const std::stop_token& stop) {
    std::vector<Detection> objects = findObjects(stop);
    const Size image = search().image;
    for (Detection& object : objects) { // The mean of a group can be rounded outwards.
        object.box.width = std::min(object.box.width, image.width - object.box.x);
        object.box.height = std::min(object.box.height, image.height - object.box.y);
    }
    return objects;
}

Detector::Detector(const Execution& execution)
    : Facade(makePipeline(execution)), m_target(execution.target) {}
Detector::Detector(const opencl::DeviceInfo& device) : Facade(makePipeline(device)) {}

void Detector::prepare(const ImageView& image, const Cascade& cascade, const Params& params) {
    setPrepared(false);
    validate(image, m_target);
    implementation()->prepare(image, cascade, params);
    setPrepared(true);
}

const std::vector<Detection>& Detector::result() const {
    return implementation()->result();
}

const std::vector<Detection>& Detector::run(const ImageView& image, const Cascade& cascade,
                                            const Params& params, std::stop_token stop) {
    prepare(image, cascade, params);
    process(std::move(stop));
    return result();
}

std::int64_t Detector::windowCount() const {
    std::int64_t count = 0;
    for (const Scale& scale : prepared().search().scales)
        count += std::int64_t{scale.columns} * scale.rows;
    return count;
}

} // namespace framerace::window
