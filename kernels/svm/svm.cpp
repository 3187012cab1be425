#include "kernels/svm/svm.h"

#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"
#include "kernels/svm/prediction.h"
#include "kernels/svm/training.h"

#include <cmath>
#include <numeric>

namespace framerace::svm {

namespace {

bool allFinite(std::span<const double> values) {
    return std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
}

void require(bool condition, const char* message) {
    if (!condition)
        throw InputError(message);
}

void validate(const Kernel& kernel) {
    require(std::isfinite(kernel.gamma) && std::isfinite(kernel.coef0), "gamma and coef0 must be finite");
    require(kernel.degree >= 0, "the degree must not be negative");
}

void validate(const MatrixView<double>& rows) {
    require(rows.rows >= 0 && rows.columns >= 0 && (rows.data != nullptr || rows.size() == 0),
            "the rows have a negative size or no data");
    // These leave room for padding in an int.
    require(rows.rows <= 2'000'000'000 && rows.columns <= 50'000'000,
            "an SVM takes at most 2,000,000,000 rows of 50,000,000 features");
}

std::unique_ptr<Prediction> makePrediction(const Model& model, const Execution& execution,
                                           const std::stop_token& stop) {
    if (execution.target == Target::Serial)
        return makeSerialPrediction(model);
    if (execution.target == Target::Cpu)
        return makeCpuPrediction(model, execution.threads, stop);
#if FRAMERACE_WITH_CUDA
    return makeGpuPrediction(model, execution.gpus, stop);
#else
    throw UnavailableError(cuda::platform().whyOff);
#endif
}

std::unique_ptr<PairSolver> makeSolver(const Execution& execution) {
    if (execution.target == Target::Serial)
        return makeSerialSolver();
    if (execution.target == Target::Cpu)
        return makeCpuSolver(execution.threads);
    cuda::requireDevices(execution.gpus);
#if FRAMERACE_WITH_CUDA
    return makeGpuSolver(execution.gpus);
#else
    throw UnavailableError(cuda::platform().whyOff);
#endif
}

} // namespace

void validate(const Model& model) {
    const std::size_t classes = model.labels.size();
    validate(model.kernel);
    validate(model.vectors.view());
    require(classes >= 1 && classes <= maxClasses, "a model must have 1 to 1,024 classes");
    require(model.counts.size() == classes && model.rho.size() == classes * (classes - 1) / 2,
            "a model needs a count for each class and a rho for each pair of classes");
    require(*std::min_element(model.counts.begin(), model.counts.end()) >= 0 &&
                std::accumulate(model.counts.begin(), model.counts.end(), 0LL) == model.vectors.rows(),
            "the counts of a model must add up to its number of vectors");
    require(model.coefficients.rows() == model.vectors.rows() &&
                model.coefficients.columns() == model.classes() - 1,
            "each vector of a model needs a coefficient for each other class");
    require(allFinite(model.rho) && allFinite(model.vectors.view().values()) &&
                allFinite(model.coefficients.view().values()),
            "the model has a number that is not finite");
}

void validate(const Params& params) {
    validate(params.kernel);
    require(params.kernel.gamma >= 0, "gamma must not be negative");
    require(params.cost > 0 && std::isfinite(params.cost), "the cost must be a number above 0");
    require(params.tolerance > 0, "the tolerance must be above 0");
}

Predictor::Predictor(const Execution& execution) : m_execution(execution) {
    if (execution.target == Target::Cuda)
        cuda::requireDevices(execution.gpus);
}

Predictor::Predictor(const Model& model, const Execution& execution, std::stop_token stop)
    : Predictor(execution) {
    setModel(model, std::move(stop));
}

void Predictor::setModel(const Model& model, std::stop_token stop) {
    setImplementation(nullptr);
    validate(model);
    setImplementation(makePrediction(model, m_execution, stop));
}

void Predictor::prepare(const MatrixView<double>& queries) {
    setPrepared(false);
    require(implementation() != nullptr, "the SVM predictor has no model: call setModel() first");
    validate(queries);
    implementation()->prepare(queries);
    setPrepared(true);
}

std::span<const int> Predictor::result() const {
    return implementation() != nullptr ? implementation()->result() : std::span<const int>();
}

std::span<const int> Predictor::run(const MatrixView<double>& queries, std::stop_token stop) {
    prepare(queries);
    process(std::move(stop));
    return result();
}

Predictor::Rechecks Predictor::rechecks() const {
    return implementation() != nullptr ? implementation()->rechecks() : Rechecks{};
}

std::vector<int> predict(const Model& model, const MatrixView<double>& queries, const Execution& execution,
                         std::stop_token stop) {
    Predictor predictor(model, execution, stop);
    const std::span<const int> labels = predictor.run(queries, std::move(stop));
    return {labels.begin(), labels.end()};
}

/// Holds a Trainer's input and outcome around the solver of its target.
class TrainingRun final : public Phases {
public:
    struct Input {
        MatrixView<double> rows;
        std::span<const int> labels;
        Params params;
        Progress progress;
    };

    explicit TrainingRun(const Execution& execution) : m_solver(makeSolver(execution)) {}

    void prepare(Input input) { m_input = std::move(input); }

    void compute(std::stop_token stop) override {
        m_training = {};
        Task task(m_input.rows, m_input.labels, m_input.params, m_input.progress, std::move(stop));
        m_solver->solve(task);
        m_training = task.finish();
    }

    const Training& result() const { return m_training; }

private:
    std::unique_ptr<PairSolver> m_solver;
    Input m_input;
    Training m_training;
};

Trainer::Trainer(const Execution& execution) : Facade(std::make_unique<TrainingRun>(execution)) {}

void Trainer::prepare(const MatrixView<double>& rows, std::span<const int> labels, const Params& params,
                      Progress progress) {
    setPrepared(false);
    validate(rows);
    validate(params);
    require(rows.size() > 0, "there is nothing to train on");
    require(labels.size() == static_cast<std::size_t>(rows.rows), "each training row needs one label");
    require(allFinite(rows.values()), "a training row has a number that is not finite");
    implementation()->prepare({rows, labels, params, std::move(progress)});
    setPrepared(true);
}

const Training& Trainer::result() const {
    return prepared().result();
}

const Training& Trainer::run(const MatrixView<double>& rows, std::span<const int> labels,
                             const Params& params, std::stop_token stop, Progress progress) {
    prepare(rows, labels, params, std::move(progress));
    process(std::move(stop));
    return result();
}

} // namespace framerace::svm
