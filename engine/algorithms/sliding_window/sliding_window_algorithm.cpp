#include "engine/algorithms/sliding_window/sliding_window_algorithm.h"

#include "engine/algorithms/cascade/cascade_files.h"
#include "engine/algorithms/cascade/scan_params.h"
#include "engine/algorithms/cascade/scan_tuning.h"
#include "kernels/core/error.h"
#include "kernels/window/window.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>

namespace framerace {

namespace {

window::Params toWindowParams(const Params& params) {
    return {.features = params.integer("features"),
            .threshold = params.real("threshold"),
            .stride = params.integer("stride"),
            .scaleFactor = params.real("scale-factor"),
            .minNeighbors = params.integer("min-neighbors"),
            .workers = params.integer("workers"),
            .balancing = params.choice("balancing") == "static" ? window::Balancing::Static
                                                                : window::Balancing::Dynamic,
            .output = params.choice("output-buffer") == "atomic" ? window::HitBuffer::Atomic
                                                                 : window::HitBuffer::Split};
}

/// Throws InputError, naming the file, unless it has that many stumps.
Cascade openEnsemble(const std::string& file, int features) {
    Cascade cascade = openCascade(file).cascade;
    if (const std::string why = window::whyNoEnsemble(cascade, features); !why.empty())
        throw InputError(file + ": " + why);
    return cascade;
}

std::string describeEnsemble(const std::string& file) {
    const Cascade cascade = openEnsemble(file, 1);
    return fmt::format("Haar, {}×{}, {} stumps", cascade.window().width, cascade.window().height,
                       window::stumpCount(cascade));
}

class WindowBackend final : public Delegating<Backend> {
public:
    explicit WindowBackend(window::Detector detector) : m_detector(std::move(detector)) {}

    void prepare(const Operand& operand, const Params& params, const Control& /*control*/) override {
        const window::Params options = toWindowParams(params);
        m_file = params.text("cascade");
        m_detector.prepare(operand.image, openEnsemble(m_file, options.features), options);
        delegateTo(&m_detector);
    }
    Output output() const override { return Detections{m_detector.result(), cascadeLabels({m_file})}; }

private:
    window::Detector m_detector;
    std::string m_file;
};

std::vector<ParamSpec> paramSpecs() {
    const window::Params usual;
    const std::string parallel = "Parallel work";
    return {
        {.id = "cascade",
         .label = "Cascade",
         .help = "A Haar cascade of stumps to take the features from: a stock name, or an XML file.",
         .defaultValue = std::string("haarcascade_frontalface_default"),
         .files = {"Cascades (*.xml *.xml.gz)", stockCascades, describeEnsemble, {}, stockCascadeName}},
        {.id = "features",
         .label = "Features",
         .help = "How many of the cascade's first stumps vote on every window. The time grows in proportion.",
         .defaultValue = usual.features,
         .min = 1,
         .max = window::Params::maxFeatures,
         .sliderMax = 1000},
        {.id = "threshold",
         .label = "Threshold",
         .help =
             "The least score of a hit. 0 is what the cascade's own stages demand of these stumps, and the "
             "unit is the standard deviation of random votes.",
         .defaultValue = usual.threshold,
         .min = 0,
         .max = 100,
         .sliderMax = 8,
         .step = 0.05},
        {.id = "stride",
         .label = "Stride",
         .help = "The step from one window to the next, in pixels at the smallest scale. It grows with the "
                 "window.",
         .defaultValue = usual.stride,
         .min = 1,
         .max = window::Params::maxStride,
         .sliderMax = 8},
        scaleFactorParam(usual.scaleFactor, window::Params::minScaleFactor),
        minNeighborsParam(usual.minNeighbors),
        {.id = "workers",
         .label = "Workers",
         .help = "Threads on the CPU, blocks on each CUDA GPU, or OpenCL work-groups. 0 takes as many as can "
                 "run at once.",
         .defaultValue = usual.workers,
         .min = 0,
         .max = window::Params::maxWorkers,
         .logarithmic = true,
         .unset = "all",
         .group = parallel,
         .singular = "worker",
         .tuning = true,
         .countsWorkers = true},
        {.id = "balancing",
         .label = "Balancing",
         .help =
             "Whether a free worker takes the next tile of windows, or each gets an equal share beforehand.",
         .defaultValue = std::string("dynamic"),
         .choices = {"dynamic", "static"},
         .group = parallel,
         .tuning = true},
        {.id = "output-buffer",
         .label = "Output buffer",
         .help = "Whether each worker writes its hits to a part of its own, or all share one list and its "
                 "atomic counter.",
         .defaultValue = std::string("split"),
         .choices = {"split", "atomic"},
         .group = parallel,
         .tuning = true},
    };
}

bool samePixels(const ImageView& a, const ImageView& b) {
    bool same = a.size() == b.size() && a.channels == b.channels;
    for (int y = 0; same && y < a.height; ++y)
        same = std::equal(a.row(y), a.row(y) + a.rowBytes(), b.row(y));
    return same;
}

/// Keeps the latest map, so that a move of the threshold only colours it anew.
Matrix<float> scoresOf(const ImageView& image, const Params& params, const std::stop_token& stop) {
    struct Kept {
        Image pixels;
        Cascade cascade;
        window::Params options;
        Matrix<float> scores;
    };
    static std::mutex mutex;
    static std::optional<Kept> kept;

    const window::Params all = toWindowParams(params);
    const window::Params options{
        .features = all.features, .stride = all.stride, .scaleFactor = all.scaleFactor};
    const Cascade cascade = openEnsemble(params.text("cascade"), options.features);
    {
        const std::scoped_lock lock(mutex);
        if (kept && kept->cascade == cascade && kept->options == options &&
            samePixels(kept->pixels.view(), image))
            return kept->scores;
    }
    Kept made{Image::copyOf(image), cascade, options, window::scoreMap(image, cascade, options, stop)};
    const std::scoped_lock lock(mutex);
    return kept.emplace(std::move(made)).scores;
}

/// The colours end at the threshold, so they show how nearly a place became a hit.
Inspection inspect(const Operand& operand, const Params& params, const std::string& view,
                   std::stop_token stop) {
    constexpr double span = 2;
    if (view != "scores")
        throw InputError("window has no view '" + view + "'; there is only scores");
    const double threshold = params.real("threshold");
    const Matrix<float> scores = scoresOf(operand.image, params, stop);
    Image heat(operand.image.size(), 1);
    std::ranges::transform(scores.view().values(), heat.data(),
                           [top = static_cast<float>(threshold)](float score) {
                               return static_cast<std::uint8_t>(
                                   std::clamp(255 + (score - top) * float{255 / span}, 0.0F, 255.0F));
                           });
    return {.map = ScalarMap{heat, Palette::Heat, fmt::format("score {:.3g}", threshold - span),
                             fmt::format("{:.3g}: a hit", threshold)}};
}

/// The thresholds are so low that most cases have boxes to compare. The smile cascade has tilted features.
RandomCase randomCase(Params params, std::mt19937& random) {
    const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
    const auto oneOf = [&](const auto& words) { return std::string(words[between(0, words.size() - 1)]); };
    params.set("cascade",
               oneOf(std::array{"haarcascade_frontalface_default", "haarcascade_smile", "haarcascade_eye"}));
    params.set("features", between(1, 60));
    params.set("threshold", between(0, 250) / 100.0);
    params.set("stride", between(1, 5));
    params.set("scale-factor", between(110, 160) / 100.0);
    params.set("min-neighbors", between(0, 2));
    params.set("workers", between(0, 1) * between(1, 30));
    params.set("balancing", oneOf(std::array{"dynamic", "static"}));
    params.set("output-buffer", oneOf(std::array{"split", "atomic"}));
    return {params, {between(15, 200), between(15, 140)}};
}

} // namespace

Algorithm slidingWindowAlgorithm() {
    std::vector<BackendSpec> backends = ownBackends([](const Execution& execution) {
        return std::make_unique<WindowBackend>(window::Detector(execution));
    });
    backends.push_back({"opencl", BackendKind::OpenCl, [](const Resources& resources) {
                            return std::make_unique<WindowBackend>(
                                window::Detector(openClDeviceOf(resources)));
                        }});
    return {
        .id = "window",
        .title = "Sliding window",
        .summary = "Scores every window with the same boosted Haar stumps. With no early exit, it shows "
                   "parallel scaling at its cleanest.",
        .sample = "sample:astronaut",
        .params = paramSpecs(),
        .backends = std::move(backends),
        .worksOnGray = [](const Params&) { return true; },
        .views = {{"scores", "Score heat map",
                   "The best score of any window centred on each pixel, coloured up to the threshold."}},
        .inspect = inspect,
        .tuning = scanTuning({{"threshold", {"3.75..5.75:0.5"}}, {"min-neighbors", {"1..8"}}},
                             [](const Params&) { return true; }),
        .randomCase = randomCase,
    };
}

} // namespace framerace
