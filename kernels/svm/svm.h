#pragma once

// Multiclass support vector machines with LIBSVM's model files and exactly its predictions.

#include "kernels/core/facade.h"
#include "kernels/core/sparse.h"

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace framerace::svm {

enum class KernelType {
    Linear,     ///< x·v
    Polynomial, ///< (gamma x·v + coef0)^degree
    Rbf,        ///< exp(-gamma |x - v|²)
    Sigmoid,    ///< tanh(gamma x·v + coef0)
};

/// As model files spell them, in the order of KernelType.
constexpr std::array<std::string_view, 4> kernelNames{"linear", "polynomial", "rbf", "sigmoid"};

struct Kernel {
    KernelType type = KernelType::Rbf;
    double gamma = 0; ///< For training, 0 stands for 1 / columns.
    int degree = 3;
    double coef0 = 0;

    bool operator==(const Kernel&) const = default;
};

constexpr int maxClasses = 1024;

/// One binary classifier for each pair of classes i < j, in the order (0, 1), (0, 2), ..., (1, 2), ...
/// Copies share the matrices.
struct Model {
    Kernel kernel;
    bool nu = false;         ///< Trained as nu-SVC, which predicts like C-SVC.
    std::vector<int> labels; ///< Of each class. A tied vote goes to the earliest.
    std::vector<int> counts; ///< Support vectors of each class.
    std::vector<double> rho; ///< Of each pair.
    Matrix<double> vectors;  ///< Grouped by class.
    /// A row for each vector. Against class j, class i has column j - 1 if i < j, and otherwise column j.
    Matrix<double> coefficients;
    int firstIndex = 1;         ///< The index that column 0 has in the file: 0 if the file uses that index.
    SparseMatrix sparseVectors; ///< If it has rows, it takes the place of `vectors`, which is then empty.

    int classes() const { return static_cast<int>(labels.size()); }
    /// The support vectors, in whichever way they are held.
    SparseView supportVectors() const {
        return sparseVectors.rows() > 0 ? sparseVectors.view() : SparseView::of(vectors.view());
    }
};

/// Throws InputError unless the parts fit each other and every number is finite.
void validate(const Model& model);

/// How parseModel() holds the support vectors.
enum class Storage {
    Full,    ///< In `vectors`, unless they would take more than both 256 MiB and 512 times the file's size.
    Compact, ///< In `sparseVectors` if they are mostly zeros.
};

/// Reads a C-SVC or nu-SVC model. Throws InputError with `name` and the line. The locale changes nothing.
Model parseModel(std::string_view text, const std::string& name, std::stop_token stop = {},
                 Storage storage = Storage::Full);
/// The file's contents; of a binary file, only enough for parseModel() to refuse. Throws InputError.
std::string readModelText(const std::string& path);

inline Model readModel(const std::string& path, Storage storage = Storage::Full) {
    return parseModel(readModelText(path), path, {}, storage);
}

/// The text of a model file, with enough digits to read back the same numbers.
std::string formatModel(const Model& model);

class Prediction;

/// Labels query after query with one model, which stays on the GPUs. The model holds all the parameters.
/// The CPU targets keep sparse vectors and queries sparse; the GPU gets copies with the zeros filled in.
class Predictor : public Facade<Prediction> {
public:
    /// Throws UnavailableError if a GPU of the execution is absent.
    explicit Predictor(const Execution& execution = {});
    /// Also calls setModel().
    explicit Predictor(const Model& model, const Execution& execution = {}, std::stop_token stop = {});

    /// Frees the memory of the earlier model first. Throws InputError, UnavailableError or Cancelled.
    void setModel(const Model& model, std::stop_token stop = {});

    /// `queries` must stay valid until the next prepare(). They may have more or fewer columns than the
    /// model; what either lacks is 0. For Target::Cuda, full rows may be in the memory of a GPU.
    void prepare(const MatrixView<double>& queries);
    void prepare(const SparseView& queries);

    /// The labels after download() or process(). Valid until the next call of another function.
    std::span<const int> result() const;

    /// prepare(), process() and result() in one call.
    std::span<const int> run(const MatrixView<double>& queries, std::stop_token stop = {});
    std::span<const int> run(const SparseView& queries, std::stop_token stop = {});

    /// Queries of the last run whose vote was too close for the fast arithmetic.
    struct Rechecks {
        int inDouble = 0;
        int exactly = 0; ///< On the host, in LIBSVM's order.
    };
    Rechecks rechecks() const;

private:
    Execution m_execution;
    Matrix<double> m_expanded; ///< Sparse queries as the GPU takes them.
};

/// The label of each query. Throws InputError, UnavailableError or Cancelled.
std::vector<int> predict(const Model& model, const MatrixView<double>& queries,
                         const Execution& execution = {}, std::stop_token stop = {});
std::vector<int> predict(const Model& model, const SparseView& queries, const Execution& execution = {},
                         std::stop_token stop = {});

/// The value of each pair's classifier, bit for bit that of LIBSVM. Above 0 votes for the earlier class.
std::vector<double> decisionValues(const Model& model, std::span<const double> query);
std::vector<double> decisionValues(const Model& model, const SparseRow& query);

/// The parameters of a training.
struct Params {
    Kernel kernel;
    double cost = 1;
    double tolerance = 1e-3;
    /// The most memory for kernel values: on each GPU, or over all threads. 0 is half of what is free on a
    /// GPU, and on the CPU 1 GiB, or at most 128 MiB for sparse rows.
    std::size_t cacheBytes = 0;
    /// Factors on the cost of the rows with these labels, as LIBSVM's -w. Other labels have the factor 1.
    std::map<int, double> weights;

    bool operator==(const Params&) const = default;
};

/// Throws InputError, naming the parameter, if one is out of range.
void validate(const Params& params);

struct Training {
    Model model;
    std::vector<double> objectives; ///< The dual objective of each pair.
    long long iterations = 0;
    int unconverged = 0; ///< Pairs that reached LIBSVM's limit of iterations before the tolerance.
};

/// Receives a rising share of the work, from 0 to 1. Called on any thread, but by one at a time.
using Progress = std::function<void(double)>;

class TrainingRun;

/// Trains C-SVC models. Targets agree to the tolerance, not bit for bit; each repeats its own result.
/// Keeps its buffers from one training to the next. A training is all compute(), its copies included.
class Trainer : public Facade<TrainingRun> {
public:
    /// Throws UnavailableError if a GPU of the execution is absent.
    explicit Trainer(const Execution& execution = {});

    /// `labels` has one entry for each row. Both must stay valid and unchanged until the work is done.
    void prepare(const MatrixView<double>& rows, std::span<const int> labels, const Params& params = {},
                 Progress progress = {});
    /// On the CPU the model is sparse too. The GPU gets a copy of the rows with the zeros filled in.
    void prepare(const SparseView& rows, std::span<const int> labels, const Params& params = {},
                 Progress progress = {});

    /// The outcome after compute() or process(). Valid until the next call of another function.
    const Training& result() const;

    /// prepare(), process() and result() in one call.
    const Training& run(const MatrixView<double>& rows, std::span<const int> labels,
                        const Params& params = {}, std::stop_token stop = {}, Progress progress = {});
    const Training& run(const SparseView& rows, std::span<const int> labels, const Params& params = {},
                        std::stop_token stop = {}, Progress progress = {});

    /// The earlier name of run().
    Training train(const MatrixView<double>& rows, std::span<const int> labels, const Params& params,
                   const Progress& progress = {}, std::stop_token stop = {}) {
        return run(rows, labels, params, std::move(stop), progress);
    }
};

/// One training. Throws InputError, UnavailableError or Cancelled.
inline Training train(const MatrixView<double>& rows, std::span<const int> labels, const Params& params,
                      const Execution& execution = {}, const Progress& progress = {},
                      std::stop_token stop = {}) {
    return Trainer(execution).run(rows, labels, params, std::move(stop), progress);
}
inline Training train(const SparseView& rows, std::span<const int> labels, const Params& params,
                      const Execution& execution = {}, const Progress& progress = {},
                      std::stop_token stop = {}) {
    return Trainer(execution).run(rows, labels, params, std::move(stop), progress);
}

/// The earlier name, for programs written against version 0.1.
using TrainParams = Params;

} // namespace framerace::svm
