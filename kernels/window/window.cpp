#include "kernels/window/window.h"

#include "kernels/cascade/sort.h"
#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"
#include "kernels/window/device.h"
#include "kernels/window/pipeline.h"

#include <fmt/core.h>

#include <cmath>
#include <tuple>

namespace framerace {

namespace {

void checkRange(const char* name, int value, int least, int most) {
    if (value < least || value > most)
        throw InputError(fmt::format("{} is {}, but must be from {} to {}", name, value, least, most));
}

std::unique_ptr<window::Pipeline> makePipeline(const Execution& execution) {
    if (execution.target == Target::Serial)
        return window::makeSerialPipeline();
    if (execution.target == Target::Cpu)
        return window::makeCpuPipeline(execution.threads);
    cuda::requireDevices(execution.gpus);
    std::vector<std::unique_ptr<window::Device>> devices;
#if FRAMERACE_WITH_CUDA
    devices.reserve(execution.gpus.size());
    for (const int index : execution.gpus)
        devices.push_back(window::makeCudaDevice(index));
#endif
    return window::makeDevicePipeline(std::move(devices));
}

std::unique_ptr<window::Pipeline> makePipeline(const opencl::DeviceInfo& device) {
    std::vector<std::unique_ptr<window::Device>> devices;
    devices.push_back(window::makeOpenClDevice(device));
    return window::makeDevicePipeline(std::move(devices));
}

} // namespace

void validate(const WindowOptions& options) {
    checkRange("the number of features", options.features, 1, WindowOptions::maxFeatures);
    checkRange("the stride", options.stride, 1, WindowOptions::maxStride);
    checkRange("the number of workers", options.workers, 0, WindowOptions::maxWorkers);
    if (std::isnan(options.threshold))
        throw InputError("the threshold is not a number");
    if (!std::isfinite(options.scaleFactor) || options.scaleFactor < WindowOptions::minScaleFactor)
        throw InputError(fmt::format("the scale factor is {}, but must be at least {}", options.scaleFactor,
                                     WindowOptions::minScaleFactor));
    if (options.minNeighbors < 0)
        throw InputError(
            fmt::format("the number of neighbours is {}, but cannot be negative", options.minNeighbors));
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

window::Search::Search(const ImageView& view, const Cascade& cascade, const WindowOptions& chosen)
    : image(view.size()), options(chosen) {
    // These keep the interpolation of corners within 32 bits, and offsets into an integral image within an
    // int.
    constexpr std::int64_t maxSides = 1 << 16;
    constexpr std::int64_t maxArea = 1 << 28;
    validate(view);
    validate(options);
    if (std::int64_t{image.width} + image.height > maxSides || image.area() > maxArea)
        throw InputError(fmt::format("the image of {}x{} is too large for a sliding window, which takes {} "
                                     "pixels in all and {} for width plus height",
                                     image.width, image.height, maxArea, maxSides));
    if (const std::string why = whyNoEnsemble(cascade, options.features); !why.empty())
        throw InputError(why);
    ensemble = makeEnsemble(cascade.model(), options.features);
    scales = makeScales(ensemble, image, options.stride, options.scaleFactor);
}

void window::Pipeline::prepare(const ImageView& image, const Cascade& cascade, const WindowOptions& options) {
    validate(image);
    validate(options);
    if (m_planned) {
        m_search->options.threshold = options.threshold;
        m_search->options.minNeighbors = options.minNeighbors;
    }
    if (m_planned != cascade || m_search->image != image.size() || m_search->options != options) {
        m_planned.reset();
        m_search = std::make_unique<Search>(image, cascade, options);
        plan();
        m_planned = cascade;
    }
    setImage(image);
}

WindowDetector::WindowDetector(const Execution& execution) : m_pipeline(makePipeline(execution)) {}
WindowDetector::WindowDetector(const opencl::DeviceInfo& device) : m_pipeline(makePipeline(device)) {}
WindowDetector::~WindowDetector() = default;
WindowDetector::WindowDetector(WindowDetector&&) noexcept = default;
WindowDetector& WindowDetector::operator=(WindowDetector&&) noexcept = default;

const std::vector<Detection>& WindowDetector::detect(const ImageView& image, const Cascade& cascade,
                                                     const WindowOptions& options, std::stop_token stop) {
    prepare(image, cascade, options);
    process(stop);
    return m_detections;
}

void WindowDetector::prepare(const ImageView& image, const Cascade& cascade, const WindowOptions& options) {
    m_prepared = false;
    m_pipeline->prepare(image, cascade, options);
    m_prepared = true;
}

window::Pipeline& WindowDetector::prepared() const {
    if (!m_prepared)
        throw InputError("the window detector has no image: call prepare() first");
    return *m_pipeline;
}

void WindowDetector::upload() {
    prepared().startUpload();
    prepared().finishUpload();
}

void WindowDetector::compute(std::stop_token stop) {
    m_detections = prepared().compute(stop);
    const Size image = prepared().search().image;
    for (Detection& object : m_detections) { // The mean of a group can be rounded outwards.
        object.box.width = std::min(object.box.width, image.width - object.box.x);
        object.box.height = std::min(object.box.height, image.height - object.box.y);
    }
    const auto before = [](const Detection& a, const Detection& b) {
        return std::tie(a.box, a.neighbours, a.score) < std::tie(b.box, b.neighbours, b.score);
    };
    cascade::sortUnlessStopped(m_detections.begin(), m_detections.end(), before, stop);
}

void WindowDetector::process(std::stop_token stop) {
    prepared().startUpload();
    compute(stop);
}

std::int64_t WindowDetector::windowCount() const {
    std::int64_t count = 0;
    for (const window::Scale& scale : prepared().search().scales)
        count += std::int64_t{scale.columns} * scale.rows;
    return count;
}

Traffic WindowDetector::traffic() const {
    return m_pipeline->traffic();
}

} // namespace framerace
