#pragma once

// What our SVM back ends and the peer's have in common.

#include "engine/algorithms/svm/svm_models.h"

namespace framerace {

class SvmPredictBackend : public Backend {
public:
    SvmPredictBackend(Resources resources, std::shared_ptr<ModelCache> cache)
        : m_resources(std::move(resources)), m_cache(std::move(cache)) {}

    void prepare(const Operand& operand, const Params& params, const Control& control) final {
        if (auto training = modelFor(operand.data, params, m_resources, control, *m_cache);
            training != m_training) {
            m_training.reset();
            load(training->model, control.stop);
            m_training = std::move(training);
        }
        m_problem = operand.data.sharedProblem();
        setQueries(m_problem->queries.view());
    }

    Output output() const final { return labelsOf(*m_problem, *m_training, labels()); }

protected:
    virtual void load(const svm::Model& model, const std::stop_token& stop) = 0;
    virtual void setQueries(const SparseView& queries) = 0;
    virtual std::span<const int> labels() const = 0;

private:
    Resources m_resources;
    std::shared_ptr<ModelCache> m_cache;
    std::shared_ptr<const svm::Training> m_training;
    std::shared_ptr<const Problem> m_problem;
};

/// All of a training is its compute(), copies included, since host and device take turns throughout.
class SvmTrainBackend : public Backend {
public:
    /// `judge` labels the queries for output(), outside the timings.
    explicit SvmTrainBackend(Execution judge) : m_judge(std::move(judge)) {}

    void prepare(const Operand& operand, const Params& params, const Control& control) override {
        m_data = operand.data;
        m_control = control;
        m_params = toTrainParams(operand.data.problem(), params);
    }

    void compute(std::stop_token stop) final {
        m_training = train(m_data.problem().training, m_params, m_control.progress, std::move(stop));
    }

    Output output() const final {
        const auto& problem = m_data.problem();
        std::vector<int> labels;
        if (problem.queries.count() > 0)
            labels = svm::predict(m_training.model, problem.queries.view(), m_judge, m_control.stop);
        return labelsOf(problem, m_training, labels);
    }

protected:
    virtual svm::Training train(const Rows& rows, const svm::Params& params, const svm::Progress& progress,
                                std::stop_token stop) = 0;

private:
    Execution m_judge;
    Data m_data;
    Control m_control;
    svm::Params m_params;
    svm::Training m_training;
};

/// svm_predict, with the queries divided over the threads.
BackendSpec libsvmPrediction(const std::shared_ptr<ModelCache>& cache);
/// svm_train, with the pairs of classes divided over the threads.
BackendSpec libsvmTraining();

} // namespace framerace
