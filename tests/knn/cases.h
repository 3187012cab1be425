#pragma once

#include "kernels/knn/knn.h"

#include <QString>

#include <array>
#include <random>

namespace framerace::knn::cases {

enum class Kind {
    Uniform,
    Grid,       ///< Small integers: many ties.
    Duplicates, ///< Copies of a few points.
    Offset,     ///< Uniform, plus 10,000.
    AllEqual,
    Huge,        ///< The distances nearly overflow.
    Overflowing, ///< Most do.
    Tiny,        ///< The squares are subnormal.
    Vanishing,   ///< The squares are 0.
    WildFeature, ///< One feature is a million times the others.
    Outliers,    ///< A few numbers are 10^15.
    Sorted,      ///< Each reference is nearer to the queries than the one before.
    Clusters,    ///< Tight, and far apart: half precision sees each as one point.
    FarQueries,
};

constexpr std::array kindNames{"uniform",  "grid",        "duplicates", "offset",     "all equal",
                               "huge",     "overflowing", "tiny",       "vanishing",  "wild feature",
                               "outliers", "sorted",      "clusters",   "far queries"};
constexpr int kindCount = kindNames.size();

struct Shape {
    int references = 0;
    int dimensions = 0;
    int queries = 0;
    int k = 0;
};

struct Case {
    Matrix<float> references;
    Matrix<float> queries;
    std::vector<int> labels;
    int k = 0;
    QString name;
};

Case make(Kind kind, const Shape& shape, std::mt19937& random);

/// A case of any kind and awkward sizes, with at most about `work` features to compare.
Case randomCase(double work, std::mt19937& random);

/// Empty if the two are equal to the bit, else the first difference.
QString difference(const Neighbours& found, const Neighbours& expected);

/// Searches with both and returns difference(), with the case's name.
QString disagreement(const Case& problem, Searcher& tested, Searcher& reference);

} // namespace framerace::knn::cases
