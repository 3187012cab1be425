#pragma once

// What our SVM back ends and the peer's have in common.

#include "engine/algorithms/svm/svm_models.h"

namespace framerace {

class SvmPredictBackend : public Backend {
public:
    explicit SvmPredictBackend(Resources resources) : m_resources(std::move(resources)) {}

    void prepare(const Operand& operand, const Params& params) final {
        if (auto training = modelFor(operand, params, m_resources); training != m_training) {
            m_training.reset();
            load(training->model, operand.stop);
            m_training = std::move(training);
        }
        m_problem = &operand.as<Problem>();
        setQueries(m_problem->queries.doubles.view());
    }

    Output output() const final { return labelsOf(*m_problem, *m_training, labels()); }

protected:
    virtual void load(const svm::Model& model, const std::stop_token& stop) = 0;
    virtual void setQueries(const MatrixView<double>& queries) = 0;
    virtual std::span<const int> labels() const = 0;

private:
    Resources m_resources;
    std::shared_ptr<const svm::Training> m_training;
    const Problem* m_problem = nullptr;
};

/// All of a training is its compute(), copies included, since host and device take turns throughout.
class SvmTrainBackend : public Backend {
public:
    /// `judge` labels the queries for output(), outside the timings.
    explicit SvmTrainBackend(Execution judge) : m_judge(std::move(judge)) {}

    void prepare(const Operand& operand, const Params& params) override {
        m_operand = operand;
        m_params = toTrainParams(operand.as<Problem>(), params);
    }

    void compute(std::stop_token stop) final {
        m_training = train(m_operand.as<Problem>().training, m_params, m_operand.progress, std::move(stop));
    }

    Output output() const final {
        const auto& problem = m_operand.as<Problem>();
        std::vector<int> labels;
        if (problem.queries.count() > 0)
            labels = svm::predict(m_training.model, problem.queries.doubles.view(), m_judge, m_operand.stop);
        Labels output = labelsOf(problem, m_training, labels);
        output.objectives = m_training.objectives;
        return output;
    }

protected:
    virtual svm::Training train(const Rows& rows, const svm::TrainParams& params,
                                const svm::Progress& progress, std::stop_token stop) = 0;

private:
    Execution m_judge;
    Operand m_operand;
    svm::TrainParams m_params;
    svm::Training m_training;
};

/// svm_predict, with the queries divided over the threads.
BackendSpec libsvmPrediction();
/// svm_train, with the pairs of classes divided over the threads.
BackendSpec libsvmTraining();

} // namespace framerace
