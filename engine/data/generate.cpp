#include "engine/data/generate.h"

#include "engine/data/table.h"
#include "engine/support/random.h"
#include "engine/support/text.h"

#include <numbers>
#include <numeric>

namespace framerace {

namespace {

constexpr int usualReferences = 4096;
constexpr int usualDimensions = 16;
constexpr int usualQueries = 1024;
constexpr int usualClasses = 4;

int classAt(double x, double y, int classes) {
    const double turns =
        std::atan2(y - 0.5, x - 0.5) / (2 * std::numbers::pi) + std::hypot(x - 0.5, y - 0.5) / 2;
    return std::min(classes - 1, static_cast<int>((turns - std::floor(turns)) * classes));
}

template <typename T>
void fill(Matrix<T>& values, std::vector<int>& labels, std::uint64_t stream, int classes,
          const std::stop_token& stop) {
    const int dimensions = values.columns();
    forBlocks(values.rows(), dimensions, stop, [&](int first, int end) {
        for (int index = first; index < end; ++index) {
            T* row = values.row(index);
            const std::uint64_t seed = mixBits(stream + index);
            for (int feature = 0; feature < dimensions; ++feature)
                row[feature] = randomFloat(seed, feature);
            labels[index] = dimensions > 1 ? classAt(row[0], row[1], classes)
                                           : static_cast<int>(static_cast<double>(row[0]) * classes);
        }
    });
}

} // namespace

Rows allocateRows(int count, int dimensions, Precision precision, HostMemory memory,
                  const std::string& what) {
    const bool single = precision == Precision::Float;
    if (count == 0)
        memory = HostMemory::Pageable;
    Rows rows;
    withRoom((single ? sizeof(float) : sizeof(double)) * count * dimensions, what,
             counted(count, "row", "rows") + " of " + counted(dimensions, "feature", "features"), [&] {
                 rows = single ? Rows{.floats = {count, dimensions, memory}}
                               : Rows{.doubles = {count, dimensions, memory}};
             });
    return rows;
}

void generateProblem(Problem& problem, const Params& params, const DataRequest& request,
                     Precision precision) {
    const auto given = [&](const char* id, int usual) {
        return params.integer(id) > 0 ? params.integer(id) : usual;
    };
    const int classes = given("classes", usualClasses);
    Encoding& encoding = problem.encoding;
    const bool trains = encoding.dimensions() == 0;
    if (trains) {
        std::vector<int> labels(classes);
        std::iota(labels.begin(), labels.end(), 0);
        encoding.features.resize(given("dimensions", usualDimensions));
        encoding.classes = Classes::ofNumbers(labels);
    }
    const auto make = [&](int count, int part, HostMemory memory) {
        Rows rows = allocateRows(count, problem.dimensions(), precision, memory, generatedInput);
        rows.labels.resize(count);
        const std::uint64_t stream = mixBits(std::uint64_t{2} * params.integer("seed") + part);
        fill(rows.floats, rows.labels, stream, classes, request.stop);
        fill(rows.doubles, rows.labels, stream, classes, request.stop);
        return rows;
    };
    if (trains)
        problem.training = make(given("references", usualReferences), 1, HostMemory::Pageable);
    problem.queries = make(given("queries", request.trainingOnly ? 0 : usualQueries), 2, request.memory);
    if (!trains)
        problem.queries.labels.clear(); // Someone else's classes know nothing of the spiral.
}

} // namespace framerace
