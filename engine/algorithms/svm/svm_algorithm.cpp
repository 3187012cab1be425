#include "engine/algorithms/svm/svm_algorithm.h"

#include "engine/algorithms/python_writers.h"
#include "engine/algorithms/svm/class_weights.h"
#include "engine/algorithms/svm/svm_backends.h"
#include "engine/algorithms/svm/svm_tuning.h"
#include "engine/data/advice.h"
#include "engine/data/table.h"
#include "engine/support/text.h"

#include <fmt/format.h>
#include <numeric>

namespace framerace {

namespace {

using namespace std::string_literals;

class Prediction final : public Delegating<SvmPredictBackend> {
public:
    Prediction(const Execution& execution, std::shared_ptr<ModelCache> cache)
        : Delegating(Resources{execution.threads, execution.gpus}, std::move(cache)),
          m_predictor(execution) {}

private:
    void load(const svm::Model& model, const std::stop_token& stop) override {
        m_predictor.setModel(model, stop);
    }
    void setQueries(const SparseView& queries) override {
        m_predictor.prepare(queries);
        delegateTo(&m_predictor);
    }
    std::span<const int> labels() const override { return m_predictor.result(); }

    svm::Predictor m_predictor;
};

class Training final : public SvmTrainBackend {
public:
    explicit Training(const Execution& execution) : SvmTrainBackend(execution), m_trainer(execution) {}

private:
    svm::Training train(const Rows& rows, const svm::Params& params, const svm::Progress& progress,
                        std::stop_token stop) override {
        return m_trainer.run(rows.view(), rows.labels, params, std::move(stop), progress);
    }

    svm::Trainer m_trainer;
};

/// The first of the problem's matrices that is sparse and passes the test.
std::optional<SparseView> findSparse(const Problem& problem, bool (*test)(const SparseView&)) {
    for (const SparseView& rows : {problem.training.view(), problem.queries.view(),
                                   problem.model ? problem.model->model.supportVectors() : SparseView()})
        if (!rows.isFull() && test(rows))
            return rows;
    return std::nullopt;
}

std::string whyNotOnGpu(const Operand& operand) {
    const auto large = findSparse(operand.data.problem(), [](const SparseView& rows) {
        return rows.columns > maxDimensions + 1 || std::int64_t{rows.rows} * rows.columns > maxTableValues;
    });
    return !large ? ""
                  : fmt::format(
                        "it holds rows with all their zeros, and {} of {} are too many for that; the CPU "
                        "keeps them sparse",
                        counted(large->rows, "row", "rows"), counted(large->columns, "feature", "features"));
}

/// The GPU multiplies every zero, while the CPU's work falls with the square of the share of non-zeros.
bool isTooEmptyForGpu(const Operand& operand) {
    const auto isNearlyEmpty = [](const SparseView& rows) {
        constexpr std::size_t valuesPerEntry = 32;
        return rows.entries() * valuesPerEntry < static_cast<std::size_t>(rows.rows) * rows.columns;
    };
    return findSparse(operand.data.problem(), isNearlyEmpty).has_value();
}

template <typename Own>
std::vector<BackendSpec> backendsWith(const BackendSpec& peer, const auto&... arguments) {
    std::vector<BackendSpec> backends = ownBackends(
        [=](const Execution& execution) { return std::make_unique<Own>(execution, arguments...); });
    backends.back().whyRefused = whyNotOnGpu;
    backends.back().isSlowOn = isTooEmptyForGpu;
    backends.insert(backends.end() - 1, peer);
    return backends;
}

std::vector<ParamSpec> trainingParams() {
    const svm::Params usual;
    return {
        {.id = "kernel",
         .label = "Kernel",
         .help = "linear: x·v. polynomial: (gamma x·v + coef0)^degree. rbf: exp(-gamma |x - v|²). sigmoid: "
                 "tanh(gamma x·v + coef0).",
         .defaultValue = "rbf"s,
         .choices = {svm::kernelNames.begin(), svm::kernelNames.end()}},
        {.id = "cost",
         .label = "Cost (C)",
         .help = "The price of a training row on the wrong side of the margin. Higher fits the rows closer.",
         .defaultValue = usual.cost,
         .min = 1e-6,
         .max = 1e9,
         .sliderMax = 1e4,
         .logarithmic = true},
        {.id = "gamma",
         .label = "Gamma",
         .help = "Higher makes each support vector's reach shorter. Unless given, it is 1 / features. The "
                 "linear kernel has none.",
         .defaultValue = 0.0,
         .max = 1e9,
         .sliderMax = 100,
         .step = 1e-4,
         .logarithmic = true,
         .unset = "auto"},
        {.id = "degree",
         .label = "Degree",
         .help = "Of the polynomial kernel.",
         .defaultValue = usual.kernel.degree,
         .min = 1,
         .max = 100,
         .sliderMax = 10,
         .activeWhen = {{"kernel", "polynomial"s}}},
        {.id = "coef0",
         .label = "Constant (coef0)",
         .help = "Of the polynomial and sigmoid kernels.",
         .defaultValue = usual.kernel.coef0,
         .min = -1e6,
         .max = 1e6,
         .step = 0.1,
         .advanced = true},
        {.id = "weight",
         .label = "Class weights",
         .help = "LABEL=FACTOR, such as 2=10, multiplies a class's cost. Several may be given, with commas.",
         .defaultValue = ""s,
         .advanced = true,
         .unset = "equal",
         .repeatable = true},
        {.id = "tolerance",
         .label = "Tolerance",
         .help = "Training ends when no two rows violate the optimum by more; LIBSVM's epsilon.",
         .defaultValue = usual.tolerance,
         .min = 1e-6,
         .max = 1,
         .logarithmic = true,
         .advanced = true},
        {.id = "cache-size",
         .label = "Kernel cache (MiB)",
         .help = "The most memory for kernel values in training. Unless given, 1,024 on the CPU, or 128 for "
                 "sparse rows, and half of what is free on each GPU.",
         .defaultValue = 0,
         .max = 1 << 20,
         .logarithmic = true,
         .advanced = true,
         .unset = "auto"}};
}

std::vector<ParamSpec> predictionParams() {
    std::vector<ParamSpec> specs = trainingParams();
    specs.push_back(
        {.id = "model-from",
         .label = "Model from",
         .help = "Without a model file, all back ends share one model, made beforehand and not timed. random "
                 "makes each training row a support vector, for timing a model of a chosen size.",
         .defaultValue = "cpu-training"s,
         .choices = {"cpu-training", "gpu-training", "random"},
         .advanced = true});
    for (ParamSpec& spec : specs)
        if (!spec.activeWhen)
            spec.activeWhen = {"model", ""s};
    const FileKind models{
        "LIBSVM models (*.model *.txt)",
        {},
        [](const std::string& path) { return describe(svm::readModel(path, svm::Storage::Compact)); },
        [](std::string_view start) { return start.starts_with("svm_type"); }};
    specs.insert(specs.begin(),
                 {.id = "model",
                  .label = "Model",
                  .help = "A LIBSVM model of type C-SVC or nu-SVC; every row of the input is then "
                          "a query. Without it, one is trained.",
                  .defaultValue = ""s,
                  .files = models,
                  .unset = "none",
                  .replaces = {"train", "scale", "test-share", "references", "dimensions", "classes"}});
    return specs;
}

/// Solvers stop at different points within the tolerance, so their models are compared and not their labels.
Agreement compareTrainings(const Output& first, const Output& second) {
    constexpr double objectiveShare = 0.001;
    constexpr double accuracyShare = 0.002;
    constexpr double printedDigits = 1e-6; // LIBSVM gives its objective with six decimals.
    const auto& a = std::get<Labels>(first);
    const auto& b = std::get<Labels>(second);
    const auto& own = std::get<TrainedModel>(a.basis).objectives;
    const auto& other = std::get<TrainedModel>(b.basis).objectives;
    if (own.size() != other.size())
        return {1, "the classifiers differ in count"};
    for (std::size_t pair = 0; pair < own.size(); ++pair) {
        const double expected = own[pair];
        if (!(std::abs(other[pair] - expected) <= objectiveShare * std::abs(expected) + printedDigits))
            return {1, fmt::format("the dual objective of classifier {} is {:.6g} against {:.6g}", pair + 1,
                                   other[pair], expected)};
    }
    const int difference = std::abs(a.correct - b.correct);
    if (difference > std::max(1.0, accuracyShare * a.known))
        return {difference,
                fmt::format("{} against {} of {} labels are correct", b.correct, a.correct, a.known)};
    return {};
}

Message advise(const Data& data, const Params& params) {
    // Under a gamma of 1 / features, the kernel of two typical rows is below exp(-20) beyond this.
    constexpr double largestMeanVariance = 10;
    const Problem& problem = data.problem();
    const std::vector<double> variances = unscaledVariances(problem, params);
    const bool usesDefaultGamma = params.real("gamma") == 0 && params.choice("kernel") != "linear";
    if (usesDefaultGamma &&
        std::reduce(variances.begin(), variances.end()) > largestMeanVariance * problem.dimensions())
        return {"the features spread too widely for the default gamma",
                {{{"scale", "standard"}, "evens them out"}}};
    return scalingAdvice(problem, params);
}

void addSvmDataSets(Algorithm& algorithm) {
    addDataSets(algorithm, Precision::Double);
    algorithm.advise = advise;
    algorithm.writePython = writeSvmInPython;
    algorithm.checkTogether = [](const Params& params) { parseWeights(params.text("weight")); };
    // LIBSVM's default gamma suits features near 1, and gets under half of the unscaled sample right.
    algorithm.sampleParams = {{"scale", "0..1"s}};
}

int between(int low, int high, std::mt19937& random) {
    return std::uniform_int_distribution(low, high)(random);
}

RandomCase randomTraining(Params params, std::mt19937& random) {
    // Not sigmoid: its problem is not convex, so solvers may end in different optima.
    params.set("kernel", std::string(svm::kernelNames.at(between(0, 2, random))));
    params.set("cost", 0.5 * between(2, 8, random));
    params.set("gamma", 0.25 * between(1, 4, random));
    params.set("degree", between(1, 3, random));
    params.set("coef0", 1.0 * between(0, 1, random));
    params.set("tolerance", 1e-5);
    params.set("references", between(30, 200, random));
    params.set("dimensions", between(2, 12, random));
    params.set("queries", between(1, 200, random));
    params.set("classes", between(2, 6, random));
    params.set("seed", between(0, 1 << 20, random));
    params.set("weight", params.integer("seed") % 2 == 0 ? "0=2,1=0.5"s : ""s);
    return {params};
}

RandomCase randomPrediction(Params params, std::mt19937& random) {
    params = randomTraining(std::move(params), random).params;
    params.set("kernel", std::string(svm::kernelNames.at(between(0, 3, random))));
    if (between(0, 1, random) == 1) {
        params.set("model-from", "random"s);
        params.set("dimensions", between(1, 150, random));
        params.set("classes", between(2, 40, random));
        params.set("gamma", 0.0);
    }
    return {params};
}

} // namespace

Algorithm svmAlgorithm() {
    const auto cache = std::make_shared<ModelCache>();
    Algorithm algorithm{
        .id = "svm",
        .title = "Support vector machine",
        .summary =
            "Labels each query by a vote of one classifier for each pair of classes, exactly as LIBSVM does.",
        .params = predictionParams(),
        .backends = backendsWith<Prediction>(libsvmPrediction(cache), cache),
        .trainedBy = "svm-train",
        .tuning = svmTuning(),
        .randomCase = randomPrediction,
        .usesTensorCores = true,
    };
    addSvmDataSets(algorithm);
    algorithm.dataParams.emplace_back("model");
    algorithm.loadData = loadSvmProblem;
    return algorithm;
}

Algorithm svmTrainAlgorithm() {
    Algorithm algorithm{
        .id = "svm-train",
        .title = "SVM training",
        .summary =
            "Trains a multiclass C-SVC by sequential minimal optimisation, and tests it on the queries.",
        .params = trainingParams(),
        .backends = backendsWith<Training>(libsvmTraining()),
        .compare = compareTrainings,
        .tolerance = "within 0.1 % in dual objective and 0.2 points in accuracy",
        .randomCase = randomTraining,
    };
    addSvmDataSets(algorithm);
    algorithm.items = "training rows";
    algorithm.loadData = [](const DataRequest& request, const Params& params) {
        Problem problem = loadProblem(request, params, Precision::Double);
        problem.items = problem.training.count();
        problem.bytes = problem.training.bytes();
        return problem;
    };
    return algorithm;
}

} // namespace framerace
