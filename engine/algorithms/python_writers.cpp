#include "engine/algorithms/python_writers.h"

#include "engine/algorithms/cascade/cascade_files.h"
#include "engine/algorithms/svm/class_weights.h"
#include "engine/algorithms/svm/svm_models.h"
#include "engine/model/python_script.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <filesystem>

namespace framerace {

namespace {

void requireOpenCv(const PythonScript& script) {
    if (!script.forOpenCv())
        throw InputError("Framerace's package does not have this operation, but OpenCV does");
}

std::string absoluteLiteral(const std::string& path) {
    return pythonString(std::filesystem::absolute(path).string());
}

} // namespace

void writeCannyInPython(PythonScript& script) {
    const Params& params = script.params();
    if (!script.forOpenCv()) {
        std::vector<std::string> arguments{
            "image", "low=" + script.literal("low"), "high=" + script.literal("high"),
            "filter_size=" + script.literal("filter-size"), "norm=" + script.literal("norm")};
        std::ranges::copy(script.changed({"smoothing", "sigma", "gradient", "aperture", "color"}),
                          std::back_inserter(arguments));
        return script.addStep(pythonCall("return framerace.canny", arguments, script.device("threads")));
    }
    script.requireSupportBy("opencv");
    const int size = params.integer("filter-size");
    if (size > 1 && params.choice("smoothing") == "box")
        script.addStep(fmt::format("image = cv2.blur(image, ({0}, {0}))", size));
    else if (size > 1)
        script.addStep(
            fmt::format("image = cv2.GaussianBlur(image, ({0}, {0}), {1})", size, script.literal("sigma")));
    script.addStep(pythonCall("return cv2.Canny",
                              {"image", script.literal("low"), script.literal("high"),
                               "apertureSize=" + script.literal("aperture"),
                               params.choice("norm") == "l2" ? "L2gradient=True" : "L2gradient=False"}));
}

void writeCascadeInPython(PythonScript& script) {
    const Params& params = script.params();
    const bool openCv = script.forOpenCv();
    std::vector<std::string> detectors;
    for (const std::string& value : params.files("cascade")) {
        const bool stock =
            !openCv && std::ranges::count(stockCascades(), value) > 0 && !std::filesystem::exists(value);
        detectors.push_back(
            pythonCall(openCv ? "cv2.CascadeClassifier" : "framerace.CascadeClassifier",
                       {stock ? pythonString(value) : absoluteLiteral(openCascade(value).path)},
                       openCv ? std::vector<std::string>() : script.device("threads")));
    }
    std::vector<std::string> arguments{"image", "scaleFactor=" + script.literal("scale-factor"),
                                       "minNeighbors=" + script.literal("min-neighbors")};
    for (const auto& [id, name] : {std::pair("min-size", "minSize="), std::pair("max-size", "maxSize=")})
        if (params.size(id) != Size())
            arguments.push_back(name + script.literal(id));
    if (openCv) {
        script.requireSupportBy("opencv");
        script.addNote("This needs OpenCV 4, since version 5 has no CascadeClassifier.");
        if (params.flag("equalize"))
            script.addStep("image = cv2.equalizeHist(image)");
    } else {
        std::ranges::copy(script.changed({"equalize", "canny-pruning", "biggest-object", "rough-search",
                                          "scaling", "follow-stage-tree"}),
                          std::back_inserter(arguments));
    }
    if (detectors.size() == 1) {
        script.addSetUp("detector = " + detectors.front());
        script.addStep(pythonCall("return detector.detectMultiScale", arguments));
    } else {
        script.addSetUp("detectors = [\n    " + join(detectors, ",\n    ") + ",\n]");
        script.addStep(pythonCall("return [detector.detectMultiScale", arguments) +
                       " for detector in detectors]");
    }
}

void writeKnnInPython(PythonScript& script) {
    if (!script.forOpenCv()) {
        script.addStep(pythonCall("model = framerace.KNeighborsClassifier",
                                  {"n_neighbors=" + script.literal("k")}, script.device("n_jobs")));
        return script.addStep("return model.fit(train, labels).predict(queries)");
    }
    script.requireSupportBy("opencv");
    script.addImport("numpy as np");
    script.addStep("classes, numbers = np.unique(labels, return_inverse=True)");
    script.addStep("model = cv2.ml.KNearest_create()");
    script.addStep("model.train(train.astype(np.float32), cv2.ml.ROW_SAMPLE, numbers.astype(np.int32))");
    script.addStep(
        fmt::format("votes = model.findNearest(queries.astype(np.float32), {})[1]", script.literal("k")));
    script.addStep("return classes[votes.ravel().astype(int)]");
}

void writeSvmInPython(PythonScript& script) {
    if (script.forOpenCv())
        throw InputError("OpenCV's SVM gives other answers than LIBSVM and Framerace");
    const Params& params = script.params();
    const Problem& problem = script.data().problem();
    if (problem.model) {
        std::vector<std::string> arguments{absoluteLiteral(params.text("model"))};
        if (problem.encoding.firstIndex == 0)
            arguments.emplace_back("zero_based=True");
        script.addSetUp(pythonCall("model = framerace.load_svm", arguments, script.device("n_jobs")));
        return script.addStep("return model.predict(queries)");
    }
    if (params.values().contains("model-from") && params.choice("model-from") == "random")
        throw InputError("a random model is only for timing");
    const std::string& kernel = params.choice("kernel");
    std::vector<std::string> arguments{"C=" + script.literal("cost"),
                                       "kernel=" + pythonString(kernel == "polynomial" ? "poly" : kernel)};
    if (kernel != "linear")
        arguments.push_back(fmt::format("gamma={}", toTrainParams(problem, params).kernel.gamma));
    std::ranges::copy(script.changed({"degree", "coef0", "cache-size"}), std::back_inserter(arguments));
    arguments.push_back("tol=" + script.literal("tolerance"));
    const Classes& classes = problem.encoding.classes;
    std::vector<std::string> weights;
    for (const auto& [label, factor] : weightsOf(params.text("weight"), classes)) {
        const std::string name = classes.nameOf(label);
        const std::optional<double> number = classes.numeric ? toNumber<double>(name) : std::nullopt;
        weights.push_back(
            fmt::format("{}: {}", number ? fmt::format("{}", *number) : pythonString(name), factor));
    }
    if (!weights.empty())
        arguments.push_back("class_weight={" + join(weights, ", ") + '}');
    script.addStep(pythonCall("model = framerace.SVC", arguments, script.device("n_jobs")));
    script.addStep("return model.fit(train, labels).predict(queries)");
}

void writeIntegralInPython(PythonScript& script) {
    requireOpenCv(script);
    const std::string& table = script.params().choice("table");
    const bool narrow = script.params().choice("bits") == "32";
    script.addStep(fmt::format(fmt::runtime(table == "upright" ? "return cv2.integral(image, sdepth={0})"
                                            : table == "squared"
                                                ? "return cv2.integral2(image, sdepth={0}, sqdepth={0})[1]"
                                                : "return cv2.integral3(image, sdepth={0}, sqdepth={0})[2]"),
                               narrow ? "cv2.CV_32S" : "cv2.CV_64F"));
}

void writeEqualizeInPython(PythonScript& script) {
    requireOpenCv(script);
    script.addStep("return cv2.equalizeHist(image)");
}

} // namespace framerace
