#pragma once

#include "kernels/svm/svm.h"

namespace framerace::svm {

/// What each target implements of Predictor.
class Prediction : public Phases {
public:
    explicit Prediction(Model model) : m_model(std::move(model)) {}

    virtual void prepare(const MatrixView<double>& queries) {
        prepareRows(SparseView::of(queries));
        m_queries = queries;
    }

    /// Enough for the targets on the CPU, which take rows of both kinds.
    void prepareRows(const SparseView& queries) {
        m_queries = {};
        m_rows = {};
        m_labels.resize(queries.rows);
        m_rows = queries;
    }

    std::span<const int> result() const { return m_labels; }
    Predictor::Rechecks rechecks() const { return m_rechecks; }

protected:
    Model m_model;
    SparseView m_rows;            ///< The queries.
    MatrixView<double> m_queries; ///< The same, if they are held in full.
    std::vector<int> m_labels;
    Predictor::Rechecks m_rechecks;
};

std::unique_ptr<Prediction> makeSerialPrediction(const Model& model);
/// False for sparse vectors, and for so many classes that makeCpuPrediction() would multiply the model's
/// size.
bool suitsPanels(const Model& model);
std::unique_ptr<Prediction> makeCpuPrediction(const Model& model, int threads, const std::stop_token& stop);
std::unique_ptr<Prediction> makeLeanPrediction(const Model& model, int threads, const std::stop_token& stop);
std::unique_ptr<Prediction> makeGpuPrediction(const Model& model, const std::vector<int>& gpus,
                                              const std::stop_token& stop);

/// The reference's kernel value. The shorter vector goes on with zeros.
double kernelValue(const Kernel& kernel, const SparseRow& x, const SparseRow& v);

/// The reference's label. It is also the other targets' last resort, for a vote that hangs on the last bits.
int exactLabel(const Model& model, const SparseRow& query);

} // namespace framerace::svm
