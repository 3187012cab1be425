#include "tests/knn/cases.h"

#include <bit>
#include <cmath>

namespace framerace::knn::cases {

namespace {

float uniform(std::mt19937& random) {
    return static_cast<float>(random() >> 8) * 0x1p-24F;
}

/// A number in [0, 1) that is the same wherever a point and a feature are.
float fixedFor(unsigned point, int feature) {
    return static_cast<float>((point + 1) * (feature + 7) * 2654435761U >> 8) * 0x1p-24F;
}

Matrix<float> makeRows(Kind kind, int rows, int columns, bool areQueries, std::mt19937& random) {
    const auto value = [&](int row, int column, unsigned draw) -> float {
        const float noise = uniform(random);
        switch (kind) {
        case Kind::Uniform:
            return noise;
        case Kind::Grid:
            return std::floor(3 * noise);
        case Kind::Duplicates:
            return areQueries && row % 2 == 0 ? noise : fixedFor(draw % 7, column);
        case Kind::Offset:
            return noise + 10000;
        case Kind::AllEqual:
            return areQueries && row % 2 == 0 ? noise : 0.25F;
        case Kind::Huge:
            return noise * 1e19F / std::sqrt(static_cast<float>(columns));
        case Kind::Overflowing:
            return (2 * noise - 1) * (draw % 512 == 0 ? 1 : 3e38F);
        case Kind::Tiny:
            return noise * 1e-20F;
        case Kind::Vanishing:
            return noise * 1e-39F;
        case Kind::WildFeature:
            return column == columns / 2 ? noise * 1e6F : noise;
        case Kind::Outliers:
            return draw % 50 == 0 && column == row % columns ? 1e15F : noise;
        case Kind::Sorted:
            return areQueries ? noise
                              : noise + 8.0F * static_cast<float>(rows - row) / static_cast<float>(rows);
        case Kind::Clusters:
            return noise + 1e4F * fixedFor(draw % 2, column);
        case Kind::FarQueries:
            return areQueries ? noise * 1e5F : noise;
        }
        return 0;
    };
    Matrix<float> matrix(rows, columns);
    for (int row = 0; row < rows; ++row) {
        const unsigned draw = random();
        for (int column = 0; column < columns; ++column)
            matrix.row(row)[column] = value(row, column, draw);
    }
    return matrix;
}

} // namespace

Case make(Kind kind, const Shape& shape, std::mt19937& random) {
    Case made{makeRows(kind, shape.references, shape.dimensions, false, random),
              makeRows(kind, shape.queries, shape.dimensions, true, random),
              std::vector<int>(shape.references), shape.k,
              QString::asprintf("%s, %d x %d, %d queries, k %d", kindNames.at(static_cast<int>(kind)),
                                shape.references, shape.dimensions, shape.queries, shape.k)};
    for (int& label : made.labels)
        label = static_cast<int>(random() % 7) * 10 - 30;
    return made;
}

Case randomCase(double work, std::mt19937& random) {
    const auto upTo = [&](double most) {
        return std::max(1, static_cast<int>(std::pow(most + 1, uniform(random))));
    };
    Shape shape;
    shape.dimensions = upTo(300);
    shape.queries = upTo(300);
    const int room = static_cast<int>(std::min(work / shape.dimensions / shape.queries, 20000.0));
    shape.references = random() % 4 == 0 ? upTo(room) : 1 + static_cast<int>(random() % (room + 1));
    shape.k = random() % 4 == 0 ? 1 : upTo(maxK);
    return make(static_cast<Kind>(random() % kindCount), shape, random);
}

QString difference(const Neighbours& found, const Neighbours& expected) {
    if (found.rows.rows != expected.rows.rows || found.rows.columns != expected.rows.columns ||
        found.labels.size() != expected.labels.size())
        return "the answers have different sizes";
    const std::size_t k = expected.rows.columns;
    for (std::size_t i = 0; i < expected.rows.size(); ++i)
        if (found.rows.data[i] != expected.rows.data[i] ||
            std::bit_cast<int>(found.distances.data[i]) != std::bit_cast<int>(expected.distances.data[i]))
            return QString::asprintf("neighbour %zu of query %zu is row %d at %.9g, not row %d at %.9g",
                                     i % k, i / k, found.rows.data[i], found.distances.data[i],
                                     expected.rows.data[i], expected.distances.data[i]);
    for (std::size_t i = 0; i < expected.labels.size(); ++i)
        if (found.labels[i] != expected.labels[i])
            return QString::asprintf("query %zu has label %d, not %d", i, found.labels[i],
                                     expected.labels[i]);
    return {};
}

QString disagreement(const Case& problem, Searcher& tested, Searcher& reference) {
    tested.setReferences(problem.references.view(), problem.labels);
    reference.setReferences(problem.references.view(), problem.labels);
    const QString found = difference(tested.run(problem.queries.view(), {problem.k}),
                                     reference.run(problem.queries.view(), {problem.k}));
    return found.isEmpty() ? found : problem.name + ": " + found;
}

} // namespace framerace::knn::cases
