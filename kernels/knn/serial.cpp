// The reference: every distance, then a partial sort.

#include "kernels/core/error.h"
#include "kernels/knn/implementation.h"

#include <map>

namespace framerace::knn {

namespace {

/// Rounds as OpenCV does: four features are summed before they join the total, and the last few join singly.
float squaredDistance(const float* a, const float* b, int features) {
    const auto squared = [&](int feature) { return (a[feature] - b[feature]) * (a[feature] - b[feature]); };
    float total = 0;
    int feature = 0;
    for (; feature + 4 <= features; feature += 4)
        total += squared(feature) + squared(feature + 1) + squared(feature + 2) + squared(feature + 3);
    for (; feature < features; ++feature)
        total += squared(feature);
    return total;
}

/// The most frequent label of `rows`, and the smallest of several.
int vote(std::span<const int> rows, std::span<const int> labels) {
    std::map<int, int> counts;
    for (const int row : rows)
        ++counts[labels[row]];
    const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
    return std::max_element(counts.begin(), counts.end(), fewer)->first;
}

class Serial final : public HostImplementation {
public:
    void compute(std::stop_token stop) override {
        std::vector<std::pair<float, int>> ranking(m_references.rows); // By distance, then by row.
        for (int query = 0; query < m_queries.rows; ++query) {
            for (int row = 0; row < m_references.rows; ++row) {
                throwIfStopped(stop);
                ranking[row] = {
                    squaredDistance(m_queries.row(query), m_references.row(row), m_references.columns), row};
            }
            std::partial_sort(ranking.begin(), ranking.begin() + m_k, ranking.end());

            const std::size_t first = static_cast<std::size_t>(query) * m_k;
            for (int rank = 0; rank < m_k; ++rank)
                std::tie(m_distances[first + rank], m_rows[first + rank]) = ranking[rank];
            if (!m_labels.empty())
                m_votes[query] = vote(std::span(m_rows).subspan(first, m_k), m_labels);
        }
    }
};

} // namespace

std::unique_ptr<Implementation> makeSerial() {
    return std::make_unique<Serial>();
}

} // namespace framerace::knn
