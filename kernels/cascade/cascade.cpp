#include "kernels/cascade/cascade.h"

#include "kernels/cascade/model.h"
#include "kernels/cascade/pipeline.h"
#include "kernels/cascade/sort.h"
#include "kernels/core/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace framerace {

void validate(const CascadeOptions& options) {
    const bool features = options.scaling == Scaling::Features;
    const double least = features ? CascadeOptions::minFeatureScaleFactor : CascadeOptions::minScaleFactor;
    if (!std::isfinite(options.scaleFactor) || options.scaleFactor < least)
        throw InputError(fmt::format("the scale factor is {}, but must be at least {}{}", options.scaleFactor,
                                     least, features ? " when features are scaled" : ""));
    if (options.minNeighbors < 0)
        throw InputError(
            fmt::format("the number of neighbours is {}, but cannot be negative", options.minNeighbors));
    for (const Size size : {options.minSize, options.maxSize})
        if (size.width < 0 || size.height < 0)
            throw InputError(fmt::format("the size limit {}x{} is negative", size.width, size.height));
}

void cascade::validate(const ImageView& image, const std::vector<Cascade>& cascades,
                       const CascadeOptions& options) {
    // These keep coordinates exact in a float, and offsets into two padded integral images within an int.
    constexpr int maxSide = 1 << 22;
    constexpr std::int64_t maxArea = 1 << 28;
    framerace::validate(image);
    framerace::validate(options);
    if (std::max(image.width, image.height) > maxSide || image.size().area() > maxArea)
        throw InputError(
            fmt::format("the image of {}x{} is too large for a cascade, which takes {} pixels in "
                        "all and {} on a side",
                        image.width, image.height, maxArea, maxSide));
    if (cascades.empty())
        throw InputError("no cascade was given");
}

Cascade::Cascade(cascade::Model model) : m_model(std::make_shared<cascade::Model>(std::move(model))) {}

Cascade Cascade::load(const std::string& path) {
    return Cascade(cascade::readModel(path));
}

Cascade Cascade::parse(std::string_view contents, const std::string& name) {
    return Cascade(cascade::parseModel(contents, name));
}

Size Cascade::window() const {
    return m_model->window;
}

int Cascade::stageCount() const {
    return static_cast<int>(m_model->stages.size());
}

std::string Cascade::describe() const {
    return fmt::format("{}, {}×{}, {} stage{}", m_model->type == cascade::FeatureType::Lbp ? "LBP" : "Haar",
                       window().width, window().height, stageCount(), stageCount() == 1 ? "" : "s");
}

std::vector<Detection> Cascade::detect(const ImageView& image, const CascadeOptions& options,
                                       const Execution& execution) const {
    return CascadeDetector(execution).detect(image, {*this}, options);
}

CascadeDetector::CascadeDetector(const Execution& execution)
    : m_pipeline(execution.target == Target::Serial ? cascade::makeSerialPipeline()
                                                    : cascade::makeTunedPipeline(execution)) {}

CascadeDetector::~CascadeDetector() = default;
CascadeDetector::CascadeDetector(CascadeDetector&&) noexcept = default;
CascadeDetector& CascadeDetector::operator=(CascadeDetector&&) noexcept = default;

const std::vector<Detection>& CascadeDetector::detect(const ImageView& image,
                                                      const std::vector<Cascade>& cascades,
                                                      const CascadeOptions& options, std::stop_token stop) {
    prepare(image, cascades, options);
    process(stop);
    return m_detections;
}

void CascadeDetector::prepare(const ImageView& image, const std::vector<Cascade>& cascades,
                              const CascadeOptions& options) {
    m_prepared = false;
    cascade::validate(image, cascades, options);
    m_pipeline->prepare(image, cascades, options);
    m_prepared = true;
}

cascade::Pipeline& CascadeDetector::prepared() const {
    if (!m_prepared)
        throw InputError("the cascade detector has no image: call prepare() first");
    return *m_pipeline;
}

void CascadeDetector::upload() {
    prepared().startUpload();
    prepared().finishUpload();
}

void CascadeDetector::compute(std::stop_token stop) {
    m_detections = prepared().compute(stop);
    const auto before = [](const Detection& a, const Detection& b) {
        return std::tie(a.label, a.box, a.neighbours, a.score) <
               std::tie(b.label, b.box, b.neighbours, b.score);
    };
    cascade::sortUnlessStopped(m_detections.begin(), m_detections.end(), before, stop);
}

void CascadeDetector::process(std::stop_token stop) {
    prepared().startUpload();
    compute(stop);
}

Traffic CascadeDetector::traffic() const {
    return m_pipeline->traffic();
}

} // namespace framerace
