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

Predictor::Predictor(const Model& model, const Execution& execution, std::stop_token stop) {
    validate(model);
    if (execution.target == Target::Serial) {
        m_prediction = makeSerialPrediction(model);
    } else if (execution.target == Target::Cpu) {
        m_prediction = makeCpuPrediction(model, execution.threads, stop);
    } else {
        cuda::requireDevices(execution.gpus);
#if FRAMERACE_WITH_CUDA
        m_prediction = makeGpuPrediction(model, execution.gpus, stop);
#endif
    }
}

Predictor::~Predictor() = default;
Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;

void Predictor::prepare(const MatrixView<double>& queries) {
    validate(queries);
    m_prediction->prepare(queries);
}

void Predictor::upload() {
    m_prediction->upload();
}

void Predictor::compute(std::stop_token stop) {
    m_prediction->compute(std::move(stop));
}

void Predictor::download() {
    m_prediction->download();
}

void Predictor::process(std::stop_token stop) {
    m_prediction->process(std::move(stop));
}

std::span<const int> Predictor::result() const {
    return m_prediction->result();
}

Traffic Predictor::traffic() const {
    return m_prediction->traffic();
}

Predictor::Rechecks Predictor::rechecks() const {
    return m_prediction->rechecks();
}

std::vector<int> predict(const Model& model, const MatrixView<double>& queries, const Execution& execution,
                         std::stop_token stop) {
    Predictor predictor(model, execution, stop);
    predictor.prepare(queries);
    predictor.process(std::move(stop));
    return {predictor.result().begin(), predictor.result().end()};
}

Trainer::Trainer(const Execution& execution) {
    if (execution.target == Target::Serial) {
        m_solver = makeSerialSolver();
    } else if (execution.target == Target::Cpu) {
        m_solver = makeCpuSolver(execution.threads);
    } else {
        cuda::requireDevices(execution.gpus);
#if FRAMERACE_WITH_CUDA
        m_solver = makeGpuSolver(execution.gpus);
#endif
    }
}

Trainer::~Trainer() = default;
Trainer::Trainer(Trainer&&) noexcept = default;
Trainer& Trainer::operator=(Trainer&&) noexcept = default;

Training Trainer::train(const MatrixView<double>& rows, std::span<const int> labels,
                        const TrainParams& params, const Progress& progress, std::stop_token stop) {
    validate(rows);
    validate(params.kernel);
    require(params.kernel.gamma >= 0, "gamma must not be negative");
    require(params.cost > 0 && std::isfinite(params.cost), "the cost must be a number above 0");
    require(params.tolerance > 0, "the tolerance must be above 0");
    require(rows.size() > 0, "there is nothing to train on");
    require(labels.size() == static_cast<std::size_t>(rows.rows), "each training row needs one label");
    require(allFinite(rows.values()), "a training row has a number that is not finite");

    Task task(rows, labels, params, progress, std::move(stop));
    m_solver->solve(task);
    return task.finish();
}

} // namespace framerace::svm
