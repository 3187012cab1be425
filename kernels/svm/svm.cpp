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

bool allFinite(const SparseView& rows) {
    return rows.rows == 0 || allFinite(std::span(rows.row(0).values, rows.entries()));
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

void validate(const SparseView& rows) {
    if (rows.isFull())
        return validate(rows.full());
    require(rows.rows >= 0 && rows.rows <= 2'000'000'000 && rows.columns >= 0,
            "an SVM takes 0 to 2,000,000,000 sparse rows");
    require(std::is_sorted(rows.starts, rows.starts + rows.rows + 1) &&
                (rows.entries() == 0 || (rows.indices != nullptr && rows.values != nullptr)),
            "the sparse rows have starts that fall, or no data");
    for (int index = 0; index < rows.rows; ++index) {
        const SparseRow row = rows.row(index);
        for (int entry = 0, previous = -1; entry < row.size; previous = row.indices[entry++])
            require(row.indices[entry] > previous && row.indices[entry] < rows.columns,
                    "the indices of a sparse row must rise, from 0 to below the number of columns");
    }
}

std::unique_ptr<Prediction> makePrediction(const Model& model, const Execution& execution,
                                           const std::stop_token& stop) {
    if (execution.target == Target::Serial)
        return makeSerialPrediction(model);
    if (execution.target == Target::Cpu)
        return suitsPanels(model) ? makeCpuPrediction(model, execution.threads, stop)
                                  : makeLeanPrediction(model, execution.threads, stop);
#if FRAMERACE_WITH_CUDA
    Model full = model;
    if (model.sparseVectors.rows() > 0) {
        full.vectors = expandedForGpu(model.sparseVectors.view());
        full.sparseVectors = {};
    }
    return makeGpuPrediction(full, execution.gpus, stop);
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

Matrix<double> expandedForGpu(const SparseView& rows) {
    validate(MatrixView<double>{nullptr, 0, rows.columns});
    return expanded(rows);
}

void validateQueries(const SparseView& queries) {
    validate(queries);
}

void validateTraining(const SparseView& rows, std::span<const int> labels) {
    validate(rows);
    require(rows.rows > 0 && rows.columns > 0, "there is nothing to train on");
    require(labels.size() == static_cast<std::size_t>(rows.rows), "each training row needs one label");
    require(allFinite(rows), "a training row has a number that is not finite");
}

void validate(const Model& model) {
    const std::size_t classes = model.labels.size();
    validate(model.kernel);
    const SparseView vectors = model.supportVectors();
    validate(vectors);
    require(vectors.isFull() || model.vectors.rows() == 0, "a model has either full or sparse vectors");
    require(classes >= 1 && classes <= maxClasses, "a model must have 1 to 1,024 classes");
    require(model.counts.size() == classes && model.rho.size() == classes * (classes - 1) / 2,
            "a model needs a count for each class and a rho for each pair of classes");
    require(*std::min_element(model.counts.begin(), model.counts.end()) >= 0 &&
                std::accumulate(model.counts.begin(), model.counts.end(), 0LL) == vectors.rows,
            "the counts of a model must add up to its number of vectors");
    require(model.coefficients.rows() == vectors.rows && model.coefficients.columns() == model.classes() - 1,
            "each vector of a model needs a coefficient for each other class");
    require(allFinite(model.rho) && allFinite(vectors) && allFinite(model.coefficients.view().values()),
            "the model has a number that is not finite");
}

void validate(const Params& params) {
    validate(params.kernel);
    require(params.kernel.gamma >= 0, "gamma must not be negative");
    require(params.cost > 0 && std::isfinite(params.cost), "the cost must be a number above 0");
    require(params.tolerance > 0, "the tolerance must be above 0");
    for (const auto& [label, weight] : params.weights)
        require(weight * params.cost > 0 && std::isfinite(weight * params.cost),
                "the weight of a class must be a number above 0");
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
    prepare(SparseView::of(queries));
}

void Predictor::prepare(const SparseView& queries) {
    setPrepared(false);
    require(implementation() != nullptr, "the SVM predictor has no model: call setModel() first");
    validate(queries);
    m_expanded = {};
    if (queries.isFull()) {
        implementation()->prepare(queries.full());
    } else if (m_execution.target == Target::Cuda) {
        m_expanded = expandedForGpu(queries);
        implementation()->prepare(m_expanded.view());
    } else {
        implementation()->prepareRows(queries);
    }
    setPrepared(true);
}

std::span<const int> Predictor::result() const {
    return implementation() != nullptr ? implementation()->result() : std::span<const int>();
}

std::span<const int> Predictor::run(const MatrixView<double>& queries, std::stop_token stop) {
    return run(SparseView::of(queries), std::move(stop));
}

std::span<const int> Predictor::run(const SparseView& queries, std::stop_token stop) {
    prepare(queries);
    process(std::move(stop));
    return result();
}

Predictor::Rechecks Predictor::rechecks() const {
    return implementation() != nullptr ? implementation()->rechecks() : Rechecks{};
}

std::vector<int> predict(const Model& model, const MatrixView<double>& queries, const Execution& execution,
                         std::stop_token stop) {
    return predict(model, SparseView::of(queries), execution, std::move(stop));
}

std::vector<int> predict(const Model& model, const SparseView& queries, const Execution& execution,
                         std::stop_token stop) {
    Predictor predictor(model, execution, stop);
    const std::span<const int> labels = predictor.run(queries, std::move(stop));
    return {labels.begin(), labels.end()};
}

/// Holds a Trainer's input and outcome around the solver of its target.
class TrainingRun final : public Phases {
public:
    struct Input {
        SparseView rows;
        std::span<const int> labels;
        Params params;
        Progress progress;
    };

    explicit TrainingRun(const Execution& execution)
        : m_solver(makeSolver(execution)), m_onGpu(execution.target == Target::Cuda) {}

    void prepare(Input input) {
        m_expanded = {};
        if (m_onGpu && !input.rows.isFull()) {
            m_expanded = expandedForGpu(input.rows);
            input.rows = SparseView::of(m_expanded.view());
        }
        m_input = std::move(input);
    }

    void compute(std::stop_token stop) override {
        m_training = {};
        Task task(m_input.rows, m_input.labels, m_input.params, m_input.progress, std::move(stop));
        m_solver->solve(task);
        m_training = task.finish();
    }

    const Training& result() const { return m_training; }

private:
    std::unique_ptr<PairSolver> m_solver;
    bool m_onGpu;
    Matrix<double> m_expanded;
    Input m_input;
    Training m_training;
};

Trainer::Trainer(const Execution& execution) : Facade(std::make_unique<TrainingRun>(execution)) {}

void Trainer::prepare(const MatrixView<double>& rows, std::span<const int> labels, const Params& params,
                      Progress progress) {
    prepare(SparseView::of(rows), labels, params, std::move(progress));
}

void Trainer::prepare(const SparseView& rows, std::span<const int> labels, const Params& params,
                      Progress progress) {
    setPrepared(false);
    validateTraining(rows, labels);
    validate(params);
    implementation()->prepare({rows, labels, params, std::move(progress)});
    setPrepared(true);
}

const Training& Trainer::result() const {
    return prepared().result();
}

const Training& Trainer::run(const MatrixView<double>& rows, std::span<const int> labels,
                             const Params& params, std::stop_token stop, Progress progress) {
    return run(SparseView::of(rows), labels, params, std::move(stop), std::move(progress));
}

const Training& Trainer::run(const SparseView& rows, std::span<const int> labels, const Params& params,
                             std::stop_token stop, Progress progress) {
    prepare(rows, labels, params, std::move(progress));
    process(std::move(stop));
    return result();
}

} // namespace framerace::svm
