#include "engine/algorithms/cascade/cascade_algorithm.h"

#include "engine/algorithms/cascade/cascade_files.h"
#include "engine/algorithms/cascade/cascade_peer.h"
#include "engine/algorithms/cascade/scan_params.h"
#include "engine/algorithms/cascade/scan_tuning.h"
#include "engine/algorithms/python_writers.h"
#include "kernels/core/error.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace framerace {

namespace {

using Strings = std::vector<std::string>;

std::vector<Cascade> cascadesOf(const Params& params) {
    std::vector<Cascade> cascades;
    for (const std::string& value : params.files("cascade"))
        cascades.push_back(openCascade(value).cascade);
    return cascades;
}

class CascadeBackend final : public Delegating<Backend> {
public:
    explicit CascadeBackend(const Execution& execution) : m_detector(execution) {}

    void prepare(const Operand& operand, const Params& params, const Control& /*control*/) override {
        m_detector.prepare(operand.image, cascadesOf(params), toCascadeParams(params));
        delegateTo(&m_detector);
        m_files = params.files("cascade");
    }
    Output output() const override { return Detections{m_detector.result(), cascadeLabels(m_files)}; }

private:
    cascade::Detector m_detector;
    Strings m_files;
};

std::vector<ParamSpec> paramSpecs() {
    return {
        {.id = "cascade",
         .label = "Cascade",
         .help = "A Haar or LBP cascade: a stock name, or an XML file in OpenCV's new or old layout. Several "
                 "run at once, each with its own label.",
         .defaultValue = Strings{"haarcascade_frontalface_default"},
         .files = {"Cascades (*.xml *.xml.gz)",
                   stockCascades,
                   [](const std::string& value) { return openCascade(value).cascade.describe(); },
                   {},
                   stockCascadeName}},
        scaleFactorParam(1.1, cascade::Params::minScaleFactor),
        minNeighborsParam(3),
        {.id = "min-size",
         .label = "Min. size",
         .help =
             "Smaller boxes are not looked for, which saves much time. 0x0 starts at the cascade's window.",
         .defaultValue = Size{}},
        {.id = "max-size",
         .label = "Max. size",
         .help = "Larger boxes are not looked for. 0x0 sets no limit.",
         .defaultValue = Size{}},
        {.id = "equalize",
         .label = "Equalise histogram",
         .help = "Spreads the gray values first, which helps with dark or flat pictures.",
         .defaultValue = false},
        {.id = "canny-pruning",
         .label = "Canny pruning",
         .help = "Passes over windows with no edge in their centre, which saves time on plain backgrounds. "
                 "Not in OpenCV 4.",
         .defaultValue = false,
         .advanced = true},
        {.id = "biggest-object",
         .label = "Biggest object only",
         .help = "Searches from large to small and returns one object per cascade. Not in OpenCV 4.",
         .defaultValue = false,
         .advanced = true},
        {.id = "rough-search",
         .label = "Rough search",
         .help = "Ends the search for the biggest object at 60 % of the first find's size instead of 40 %. "
                 "Not in OpenCV 4.",
         .defaultValue = false,
         .advanced = true,
         .activeWhen = {{"biggest-object", true}}},
        {.id = "scaling",
         .label = "What is scaled",
         .help =
             "Shrink the image for each scale, or keep it and enlarge the features. OpenCV 4 only shrinks "
             "the image.",
         .defaultValue = std::string("image"),
         .choices = {"image", "features"},
         .advanced = true},
        {.id = "follow-stage-tree",
         .label = "Follow stage tree",
         .help = "Accepts a window that passes any branch of an old file's stage tree, instead of demanding "
                 "every stage. Not in OpenCV 4.",
         .defaultValue = false,
         .advanced = true},
    };
}

/// Exact, except that scores do not count against a back end that has none.
Agreement compareDetections(const Output& a, const Output& b) {
    const auto lacksScores = [](const Output& output) {
        const auto* found = std::get_if<Detections>(&output);
        return found != nullptr && !found->items.empty() && std::isnan(found->items.front().score);
    };
    const auto withoutScores = [](Output output) {
        if (auto* found = std::get_if<Detections>(&output))
            for (Detection& item : found->items)
                item.score = 0;
        return output;
    };
    return lacksScores(a) || lacksScores(b) ? compareOutputs(withoutScores(a), withoutScores(b))
                                            : compareOutputs(a, b);
}

Inspection inspect(const Operand& operand, const Params& params, const std::string& view,
                   std::stop_token stop) {
    if (view != "candidates" && view != "depth" && view != "funnel")
        throw InputError("cascade has no view '" + view + "'; there are candidates, depth and funnel");
    cascade::Trace trace =
        cascade::traceScan(operand.image, cascadesOf(params), toCascadeParams(params), stop);
    const Strings labels = cascadeLabels(params.files("cascade"));
    Inspection inspection;
    for (std::size_t index = 0; index < labels.size(); ++index)
        inspection.funnels.push_back({labels[index], std::move(trace.funnels[index])});
    if (view == "candidates")
        inspection.boxes = Detections{std::move(trace.candidates), labels};
    if (view == "depth")
        inspection.map = ScalarMap{trace.depth, Palette::Heat, "first stage", "every stage"};
    return inspection;
}

/// The windows to try fall with the square of the smallest size. The first scales are scanned in wider steps,
/// so a stock cascade without a limit costs as much as if it began at 36 pixels.
std::optional<Remedy> largerMinSize(const Params& params, Size picture, double factor) {
    constexpr int unlimited = 36;
    constexpr int roundTo = 10;
    const Size now = params.size("min-size");
    const double wanted = std::max({now.width, now.height, unlimited}) * std::sqrt(factor);
    const int side = static_cast<int>(std::ceil(wanted / roundTo)) * roundTo;
    const Size most = params.size("max-size");
    if (side > std::min(picture.width, picture.height) / 3 ||
        (!most.empty() && side >= std::min(most.width, most.height)))
        return std::nullopt;
    return Remedy{{"min-size", Size{side, side}}, "passes over smaller objects"};
}

/// The smile cascade fires on almost any texture, so most cases have boxes to compare.
RandomCase randomCase(Params params, std::mt19937& random) {
    const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
    const auto oneIn = [&](int cases) { return between(1, cases) == 1; };
    constexpr std::array others{"haarcascade_frontalface_default", "haarcascade_frontalface_alt2",
                                "haarcascade_eye", "haarcascade_lefteye_2splits", "lbpcascade_frontalface"};
    Strings files{others[between(0, others.size() - 1)]};
    if (!oneIn(4))
        files.emplace_back("haarcascade_smile");
    params.set("cascade", files);
    params.set("scale-factor", between(110, 150) / 100.0);
    params.set("min-neighbors", oneIn(2) ? 0 : between(1, 3));
    if (oneIn(4))
        params.set("min-size", Size{between(0, 50), between(0, 30)});
    if (oneIn(4))
        params.set("max-size", Size{between(30, 150), between(30, 150)});
    params.set("equalize", oneIn(3));
    if (oneIn(2)) { // The other half can be held against OpenCV.
        for (const char* flag : {"canny-pruning", "biggest-object", "rough-search", "follow-stage-tree"})
            params.set(flag, oneIn(2));
        params.set("scaling", std::string(oneIn(2) ? "features" : "image"));
    }
    return {params, {between(130, 240), between(130, 200)}};
}

} // namespace

cascade::Params toCascadeParams(const Params& params) {
    return {.scaleFactor = params.real("scale-factor"),
            .minNeighbors = params.integer("min-neighbors"),
            .minSize = params.size("min-size"),
            .maxSize = params.size("max-size"),
            .equalize = params.flag("equalize"),
            .cannyPruning = params.flag("canny-pruning"),
            .biggestObject = params.flag("biggest-object"),
            .roughSearch = params.flag("rough-search"),
            .scaling =
                params.choice("scaling") == "features" ? cascade::Scaling::Features : cascade::Scaling::Image,
            .followStageTree = params.flag("follow-stage-tree")};
}

Algorithm cascadeAlgorithm() {
    std::vector<BackendSpec> backends =
        ownBackends([](const Execution& execution) { return std::make_unique<CascadeBackend>(execution); });
    backends.insert(std::ranges::find(backends, BackendKind::Gpu, &BackendSpec::kind), cascadePeer());
    return {
        .id = "cascade",
        .title = "Cascade detector",
        .summary = "Finds faces and other objects with any Haar or LBP cascade, with OpenCV's exact boxes.",
        .sample = "sample:astronaut",
        .params = paramSpecs(),
        .backends = std::move(backends),
        .quicker = largerMinSize,
        .worksOnGray = [](const Params&) { return true; },
        .checkTogether = [](const Params& params) { validate(toCascadeParams(params)); },
        .compare = compareDetections,
        .views = {{"candidates", "Raw candidates", "Every window that passed all stages, before grouping."},
                  {"depth", "Stage depth", "How many stages the best window centred on each pixel passed."},
                  {"funnel", "Stage funnel", "How many windows entered each stage."}},
        .inspect = inspect,
        // The search for the biggest object ends where the grouping first finds one.
        .tuning = scanTuning({{"scale-factor", {"1.05", "1.1", "1.2", "1.3"}}, {"min-neighbors", {"1..8"}}},
                             [](const Params& params) { return !params.flag("biggest-object"); }),
        .writePython = writeCascadeInPython,
        .randomCase = randomCase,
    };
}

} // namespace framerace
