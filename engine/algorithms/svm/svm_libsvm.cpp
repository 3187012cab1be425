// The peer. LIBSVM has no threads of its own, so we give it ours.

#include "engine/algorithms/svm/svm_backends.h"
#include "kernels/core/error.h"
#include "kernels/core/thread_pool.h"
#include "kernels/svm/training.h"

#include <libsvm/svm.h>

#include <cstdlib>
#include <cstring>

namespace framerace {

namespace {

/// Rows as LIBSVM takes them: without their zeros, each ended by index -1.
class SparseRows {
public:
    void assign(const SparseView& rows) {
        m_nodes.clear();
        m_rows.clear();
        m_nodes.reserve(rows.rows + rows.entries() -
                        (rows.isFull() ? std::ranges::count(rows.full().values(), 0.0) : 0));
        for (int index = 0; index < rows.rows; ++index) {
            const SparseRow row = rows.row(index);
            m_rows.push_back(m_nodes.data() + m_nodes.size());
            for (int entry = 0; entry < row.size; ++entry)
                if (row.values[entry] != 0)
                    m_nodes.push_back({row.column(entry) + 1, row.values[entry]});
            m_nodes.push_back({-1, 0});
        }
    }

    svm_node** rows() { return m_rows.data(); }

private:
    std::vector<svm_node> m_nodes;
    std::vector<svm_node*> m_rows;
};

svm_parameter parameterOf(const svm::Kernel& kernel) {
    return {.svm_type = C_SVC,
            .kernel_type = static_cast<int>(kernel.type),
            .degree = kernel.degree,
            .gamma = kernel.gamma,
            .coef0 = kernel.coef0,
            .shrinking = 1};
}

class LibsvmPrediction final : public SvmPredictBackend {
public:
    LibsvmPrediction(const Resources& resources, std::shared_ptr<ModelCache> cache)
        : SvmPredictBackend(resources, std::move(cache)), m_pool(resources.threads) {}

    void compute(std::stop_token stop) override {
        const auto predict = [&](int query, int) {
            m_labels[query] = static_cast<int>(svm_predict(&m_peer, m_queries.rows()[query]));
        };
        m_pool.forEach(static_cast<int>(m_labels.size()), predict, stop);
    }

private:
    void load(const svm::Model& model, const std::stop_token& /*stop*/) override {
        m_model = model;
        m_vectors.assign(model.supportVectors());
        m_coefficients = Matrix<double>(model.classes() - 1, model.coefficients.rows());
        m_columns.clear();
        for (int column = 0; column < model.classes() - 1; ++column) {
            m_columns.push_back(m_coefficients.row(column));
            for (int vector = 0; vector < model.coefficients.rows(); ++vector)
                m_columns.back()[vector] = model.coefficients.row(vector)[column];
        }
        m_peer = {.param = parameterOf(model.kernel),
                  .nr_class = model.classes(),
                  .l = model.coefficients.rows(),
                  .SV = m_vectors.rows(),
                  .sv_coef = m_columns.data(),
                  .rho = m_model.rho.data(),
                  .label = m_model.labels.data(),
                  .nSV = m_model.counts.data()};
    }

    void setQueries(const SparseView& queries) override {
        m_queries.assign(queries);
        m_labels.resize(queries.rows);
    }

    std::span<const int> labels() const override { return m_labels; }

    ThreadPool m_pool;
    svm::Model m_model;
    SparseRows m_vectors;
    Matrix<double> m_coefficients;
    std::vector<double*> m_columns;
    svm_model m_peer{};
    SparseRows m_queries;
    std::vector<int> m_labels;
};

/// What svm_train tells only through its messages, for the training on this thread.
struct Listener {
    std::stop_token stop;
    svm::PairOutcome outcome;
};
thread_local Listener listener;

void listen(const char* message) {
    // A dot comes every 1,000 iterations, and is the only chance to stop. Unwinding frees the kernel cache,
    // but not LIBSVM's few arrays of one number for each row.
    if (std::strcmp(message, ".") == 0)
        throwIfStopped(listener.stop);
    else if (const char* objective = std::strstr(message, "obj = "))
        listener.outcome.objective = std::strtod(objective + std::strlen("obj = "), nullptr);
    else if (std::strstr(message, "max number of iterations") != nullptr)
        listener.outcome.converged = false;
}

class LibsvmTraining final : public SvmTrainBackend {
public:
    explicit LibsvmTraining(const Resources& resources)
        : SvmTrainBackend({Target::Cpu, resources.threads}), m_pool(resources.threads) {
        static std::once_flag once;
        std::call_once(once, svm_set_print_string_function, listen);
    }

    void prepare(const Operand& operand, const Params& params, const Control& control) override {
        SvmTrainBackend::prepare(operand, params, control);
        m_rows.assign(operand.data.problem().training.view());
    }

private:
    svm::Training train(const Rows& rows, const svm::Params& params, const svm::Progress& progress,
                        std::stop_token stop) override {
        svm::Task task(rows.view(), rows.labels, params, progress, stop);
        const int pairs = static_cast<int>(task.pairs().size());
        svm_parameter parameter = parameterOf(task.params().kernel);
        parameter.eps = params.tolerance;
        parameter.cache_size =
            static_cast<double>(task.hostCacheBytes()) / (1 << 20) / std::min(pairs, m_pool.threads());
        m_pool.forEach(
            pairs, [&](int index, int) { trainPair(task, index, parameter); }, stop);
        return task.finish();
    }

    void trainPair(svm::Task& task, int index, svm_parameter parameter) {
        const svm::Pair& pair = task.pairs()[index];
        std::vector<svm_node*> x(pair.size);
        std::vector<double> y(pair.size);
        for (int row = 0; row < pair.size; ++row) {
            x[row] = m_rows.rows()[task.order()[task.position(pair, row)]];
            y[row] = row < pair.positives ? 1 : -1;
        }
        std::array sides{1, -1};
        std::array costs{pair.firstCost, pair.secondCost};
        parameter.C = 1;
        parameter.nr_weight = 2;
        parameter.weight_label = sides.data();
        parameter.weight = costs.data();
        const svm_problem problem{pair.size, y.data(), x.data()};
        std::vector<double> beta(pair.size);
        listener = {task.stop()};
        svm_model* model = svm_train(&problem, &parameter);
        for (int vector = 0; vector < model->l; ++vector)
            beta[model->sv_indices[vector] - 1] = model->sv_coef[0][vector];
        listener.outcome.rho = model->rho[0];
        svm_free_and_destroy_model(&model);
        task.submit(index, beta, listener.outcome);
    }

    ThreadPool m_pool;
    SparseRows m_rows;
};

} // namespace

BackendSpec libsvmPrediction(const std::shared_ptr<ModelCache>& cache) {
    return {"libsvm", BackendKind::Peer, [cache](const Resources& resources) {
                return std::make_unique<LibsvmPrediction>(resources, cache);
            }};
}

BackendSpec libsvmTraining() {
    return {"libsvm", BackendKind::Peer,
            [](const Resources& resources) { return std::make_unique<LibsvmTraining>(resources); }};
}

} // namespace framerace
