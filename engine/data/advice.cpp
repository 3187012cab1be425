#include "engine/data/advice.h"

#include <algorithm>
#include <numeric>

namespace framerace {

namespace {

constexpr int mostRowsRead = 1000;

constexpr double largestShareOfVariance = 0.95;

} // namespace

std::vector<double> unscaledVariances(const Problem& problem, const Params& params) {
    const Rows& rows = problem.training;
    // Generated rows have no lines, and a model has no training rows.
    if (rows.lines.empty() || rows.isSparse() || params.choice("scale") != "none")
        return {};
    const int dimensions = problem.dimensions();
    const int stride = rows.count() / mostRowsRead + 1;
    std::vector<double> means(dimensions);
    std::vector<double> variances(dimensions);
    for (int row = 0, seen = 1; row < rows.count(); row += stride, ++seen) {
        for (int feature = 0; feature < dimensions; ++feature) {
            const double value = rows.at(row, feature);
            const double step = value - means[feature];
            means[feature] += step / seen;
            variances[feature] += (step * (value - means[feature]) - variances[feature]) / seen;
        }
    }
    return variances;
}

Message scalingAdvice(const Problem& problem, const Params& params) {
    if (problem.withheld)
        return {};
    const std::vector<double> variances = unscaledVariances(problem, params);
    const double total = std::accumulate(variances.begin(), variances.end(), 0.0);
    const auto widest = std::ranges::max_element(variances);
    if (variances.size() < 2 || *widest <= largestShareOfVariance * total)
        return {};
    return {problem.encoding.featureName(static_cast<int>(widest - variances.begin())) +
                " outweighs all other features",
            {{{"scale", "standard"}, "gives each the same weight"}}};
}

} // namespace framerace
