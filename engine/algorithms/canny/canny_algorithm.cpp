#include "engine/algorithms/canny/canny_algorithm.h"

#include "engine/algorithms/canny/canny_opencv.h"
#include "engine/algorithms/python_writers.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

namespace framerace {

namespace {

class CannyBackend final : public Delegating<Backend> {
public:
    explicit CannyBackend(const Execution& execution) : m_detector(execution) {}

    void prepare(const Operand& operand, const Params& params, const Control& /*control*/) override {
        m_detector.prepare(operand.image, toCannyParams(params));
        delegateTo(&m_detector);
    }
    Output output() const override { return Mask{m_detector.result().toImage()}; }

private:
    canny::Detector m_detector;
};

/// The first choice is the default.
ParamSpec choice(const char* id, const char* label, const char* help, const std::vector<std::string>& choices,
                 bool advanced = false) {
    return {.id = id,
            .label = label,
            .help = help,
            .defaultValue = choices.front(),
            .choices = choices,
            .advanced = advanced};
}

ParamSpec threshold(const char* id, const char* label, const char* help, double value) {
    constexpr double aboveEveryGradient = 200'000;
    return {.id = id,
            .label = label,
            .help = help,
            .defaultValue = value,
            .max = aboveEveryGradient,
            .sliderMax = 500};
}

std::vector<ParamSpec> paramSpecs() {
    const canny::Params defaults;
    return {
        {.id = "filter-size",
         .label = "Filter size",
         .help =
             "Width of the smoothing filter in pixels. Larger keeps only coarser edges; 1 does not smooth.",
         .defaultValue = defaults.filterSize,
         .min = 1,
         .max = canny::maxFilterSize,
         .sliderMax = 63,
         .step = 2,
         .odd = true},
        threshold("low", "Low threshold", "An edge continues while its gradient stays above this.",
                  defaults.low),
        threshold("high", "High threshold", "An edge needs one pixel with a gradient above this.",
                  defaults.high),
        choice("smoothing", "Smoothing", "A Gaussian bell, or the plain mean of the window.",
               {"gaussian", "box"}),
        {.id = "sigma",
         .label = "Sigma",
         .help = "Standard deviation of the Gaussian in pixels; 0 derives it from the filter size.",
         .defaultValue = defaults.sigma,
         .max = 1000,
         .sliderMax = 20,
         .step = 0.1,
         .activeWhen = {{"smoothing", std::string("gaussian")}}},
        choice("gradient", "Gradient",
               "Sobel as in OpenCV, or wide: a window's last column minus its first, and likewise for rows.",
               {"sobel", "wide"}),
        {.id = "aperture",
         .label = "Aperture",
         .help = "Width of the gradient's window: 3, 5 or 7 for sobel, any odd size for wide. A larger one "
                 "gives larger gradients and needs higher thresholds.",
         .defaultValue = defaults.aperture,
         .min = 1,
         .max = canny::maxAperture,
         .sliderMax = 35,
         .step = 2,
         .odd = true},
        choice("norm", "Norm", "The size of a gradient: l2 is its length, l1 is |x| + |y|.", {"l2", "l1"}),
        choice("color", "Colour",
               "Convert to gray first, or let each pixel use the channel with the largest gradient.",
               {"gray", "channels"}),
        choice(
            "mask", "Mask format",
            "How the timed result reaches host memory: a byte per pixel as from OpenCV, or a bit per "
            "pixel, which is less to copy. The edges are the same. The opencv back end always makes bytes.",
            {"bytes", "bits"}, true),
    };
}

std::vector<ViewSpec> views() {
    return {
        {"blurred", "Blurred", "The picture after smoothing."},
        {"magnitude", "Gradient magnitude", "The size of the gradient, up to twice the high threshold."},
        {"direction", "Gradient direction", "Where brightness rises, for gradients above the low threshold."},
        {"suppressed", "Suppressed", "The weak and strong peaks of the gradient, before hysteresis."},
    };
}

Inspection inspect(const Operand& operand, const Params& values, const std::string& view,
                   std::stop_token stop) {
    using canny::Step;
    const canny::Params params = toCannyParams(values);
    const auto show = [&](Step step, Palette palette, const std::string& low, const std::string& high) {
        return Inspection{
            .map = ScalarMap{canny::drawStep(operand.image, params, step, stop), palette, low, high}};
    };
    if (view == "blurred")
        return show(Step::Blurred, Palette::Gray, "", "");
    if (view == "magnitude")
        return show(Step::Magnitude, Palette::Heat, "0", fmt::format("{:g}+", canny::magnitudeRange(params)));
    if (view == "direction")
        return show(Step::Direction, Palette::Cyclic, "0°", "360°");
    if (view == "suppressed")
        return show(Step::Suppressed, Palette::Heat, "weak", "strong");
    throw InputError(fmt::format("canny has no view '{}'", view));
}

RandomCase randomCase(Params params, std::mt19937& random) {
    const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
    const auto oneIn = [&](int count) { return between(1, count) == 1; };
    const auto odd = [&](int usualMax, int max) {
        return 2 * between(0, (oneIn(6) ? max : usualMax) / 2) + 1;
    };
    const auto choose = [&](const char* id, bool condition, const char* ifTrue, const char* ifFalse) {
        params.set(id, std::string(condition ? ifTrue : ifFalse));
    };

    const bool wide = oneIn(4);
    const int filterSize = odd(15, canny::maxFilterSize);
    const int aperture = wide ? odd(15, canny::maxAperture) : 2 * between(1, 3) + 1;
    params.set("filter-size", filterSize);
    params.set("sigma", oneIn(2) ? 0.0 : between(1, 400) / 50.0);
    params.set("aperture", aperture);
    choose("gradient", wide, "wide", "sobel");
    choose("smoothing", oneIn(4), "box", "gaussian");
    choose("norm", oneIn(2), "l1", "l2");
    choose("color", oneIn(2), "channels", "gray");
    choose("mask", oneIn(3), "bits", "bytes");

    // Thresholds near the gradients that these sizes give, so that hysteresis has something to decide.
    constexpr int sobelGain[] = {4, 48, 640};
    const double unit = (wide ? aperture : sobelGain[aperture / 2 - 1]) / (4.0 + filterSize);
    params.set("low", unit * between(0, 40));
    params.set("high", unit * between(20, 160));

    const auto side = [&](int max) { return between(1, oneIn(6) ? 8 : max); };
    return {params, {side(300), side(200)}};
}

} // namespace

canny::Params toCannyParams(const Params& values) {
    using namespace canny;
    return {
        .filterSize = values.integer("filter-size"),
        .sigma = values.real("sigma"),
        .smoothing = values.choice("smoothing") == "box" ? Smoothing::Box : Smoothing::Gaussian,
        .gradient = values.choice("gradient") == "wide" ? Gradient::Wide : Gradient::Sobel,
        .aperture = values.integer("aperture"),
        .low = values.real("low"),
        .high = values.real("high"),
        .norm = values.choice("norm") == "l1" ? Norm::L1 : Norm::L2,
        .color = values.choice("color") == "channels" ? Color::Channels : Color::Gray,
        .mask = values.choice("mask") == "bits" ? MaskFormat::Bits : MaskFormat::Bytes,
    };
}

Algorithm cannyAlgorithm() {
    std::vector<BackendSpec> backends =
        ownBackends([](const Execution& execution) { return std::make_unique<CannyBackend>(execution); });
    backends.insert(backends.end() - 1, openCvCanny());
    return {
        .id = "canny",
        .title = "Canny edges",
        .summary = "Thin, connected edges, with a smoothing filter of any size up to 255.",
        .sample = "sample:astronaut",
        .params = paramSpecs(),
        .backends = backends,
        .worksOnGray = [](const Params& values) { return values.choice("color") == "gray"; },
        .checkTogether = [](const Params& values) { canny::validate(toCannyParams(values)); },
        .views = views(),
        .inspect = inspect,
        .writePython = writeCannyInPython,
        .randomCase = randomCase,
    };
}

} // namespace framerace
