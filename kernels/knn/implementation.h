#pragma once

#include "kernels/knn/knn.h"

namespace framerace::knn {

/// A Searcher on one target. It is given only valid input, a k no larger than the number of references, and a
/// path other than Path::Auto.
class Implementation : public Phases {
public:
    virtual void setReferences(MatrixView<float> references, std::span<const int> labels,
                               const std::stop_token& stop) = 0;
    virtual void prepare(MatrixView<float> queries, const Params& params) = 0;
    virtual Neighbours result() const = 0;
};

/// What the targets on the host have in common: the problem, and room for its answer.
class HostImplementation : public Implementation {
public:
    void setReferences(MatrixView<float> references, std::span<const int> labels,
                       const std::stop_token& stop) override;
    void prepare(MatrixView<float> queries, const Params& params) override;
    Neighbours result() const override;

protected:
    MatrixView<float> m_references;
    std::span<const int> m_labels;
    MatrixView<float> m_queries;
    int m_k = 0;
    std::vector<int> m_rows;
    std::vector<float> m_distances;
    std::vector<int> m_votes;
};

std::unique_ptr<Implementation> makeSerial();
std::unique_ptr<Implementation> makeCpu(int threads);
std::unique_ptr<Implementation> makeCuda(const std::vector<int>& gpus);

} // namespace framerace::knn
