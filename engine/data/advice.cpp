#include "engine/data/advice.h"

#include "engine/data/problem.h"

#include <algorithm>
#include <numeric>

namespace framerace {

namespace {

constexpr int mostRowsRead = 1000;
/// Under a gamma of 1 / features, the kernel of two typical rows is then below exp(-20).
constexpr double largestMeanVariance = 10;
constexpr double largestShareOfVariance = 0.95;

/// Of each feature, from evenly spaced rows.
std::vector<double> variancesOf(const Rows& rows, int dimensions) {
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

bool usesDefaultGamma(const Params& params) {
    return params.values().contains("gamma") && params.real("gamma") == 0 &&
           params.choice("kernel") != "linear";
}

} // namespace

std::string scalingAdvice(const Data* data, const Params& params) {
    const auto* problem = dynamic_cast<const Problem*>(data);
    // Generated rows have no lines, and a model has no training rows.
    if (problem == nullptr || problem->training.lines.empty() || params.choice("scale") != "none")
        return "";
    const std::vector<double> variances = variancesOf(problem->training, problem->dimensions());
    const double total = std::accumulate(variances.begin(), variances.end(), 0.0);
    if (usesDefaultGamma(params) && total > largestMeanVariance * problem->dimensions())
        return "the features spread too widely for the default gamma; --scale standard evens them out";
    const auto widest = std::ranges::max_element(variances);
    if (variances.size() > 1 && *widest > largestShareOfVariance * total)
        return problem->encoding.featureName(static_cast<int>(widest - variances.begin())) +
               " outweighs all other features; --scale standard gives each the same weight";
    return "";
}

} // namespace framerace
