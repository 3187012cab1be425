#include "kernels/cascade/cascade.h"

#include "kernels/cascade/model.h"
#include "kernels/cascade/pipeline.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace framerace {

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

std::vector<Detection> Cascade::detect(const ImageView& image, const cascade::Params& params,
                                       const Execution& execution) const {
    return cascade::Detector(execution).run(image, {*this}, params);
}

namespace cascade {

void validate(const Params& params) {
    const bool features = params.scaling == Scaling::Features;
    const double least = features ? Params::minFeatureScaleFactor : Params::minScaleFactor;
    if (!std::isfinite(params.scaleFactor) || params.scaleFactor < least)
        throw InputError(fmt::format("the scale factor is {}, but must be at least {}{}", params.scaleFactor,
                                     least, features ? " when features are scaled" : ""));
    if (params.minNeighbors < 0)
        throw InputError(
            fmt::format("the number of neighbours is {}, but cannot be negative", params.minNeighbors));
    for (const Size size : {params.minSize, params.maxSize})
        if (size.width < 0 || size.height < 0)
            throw InputError(fmt::format("the size limit {}x{} is negative", size.width, size.height));
}

void validateInput(const ImageView& image, const std::vector<Cascade>& cascades, const Params& params,
                   Target target) {
    // These keep coordinates exact in a float, and offsets into two padded integral images within an int.
    constexpr int maxSide = 1 << 22;
    constexpr std::int64_t maxArea = 1 << 28;
    validate(image, target);
    validate(params);
    if (std::max(image.width, image.height) > maxSide || image.size().area() > maxArea)
        throw InputError(
            fmt::format("the image of {}x{} is too large for a cascade, which takes {} pixels in "
                        "all and {} on a side",
                        image.width, image.height, maxArea, maxSide));
    if (cascades.empty())
        throw InputError("no cascade was given");
}

Detector::Detector(const Execution& execution)
    : Facade(execution.target == Target::Serial ? makeSerialPipeline() : makeTunedPipeline(execution)),
      m_target(execution.target) {}

void Detector::prepare(const ImageView& image, const std::vector<Cascade>& cascades, const Params& params) {
    setPrepared(false);
    validateInput(image, cascades, params, m_target);
    implementation()->prepare(image, cascades, params);
    setPrepared(true);
}

const std::vector<Detection>& Detector::result() const {
    return implementation()->result();
}

const std::vector<Detection>& Detector::run(const ImageView& image, const std::vector<Cascade>& cascades,
                                            const Params& params, std::stop_token stop) {
    prepare(image, cascades, params);
    process(std::move(stop));
    return result();
}

} // namespace cascade

} // namespace framerace
