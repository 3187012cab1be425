#include "engine/algorithms/knn/knn_algorithm.h"

#include "engine/algorithms/knn/knn_opencv.h"
#include "engine/algorithms/knn/knn_tuning.h"
#include "engine/algorithms/python_writers.h"
#include "engine/data/problem.h"
#include "kernels/knn/knn.h"

namespace framerace {

namespace {

/// In the order of knn::Path.
std::vector<std::string> pathNames() {
    return {"auto", "batch", "single", "nearest"};
}

knn::Params toKnnParams(const Params& values) {
    const auto names = pathNames();
    const auto path = std::ranges::find(names, values.choice("path")) - names.begin();
    return {values.integer("k"), static_cast<knn::Path>(path)};
}

class KnnBackend final : public Delegating<Backend> {
public:
    explicit KnnBackend(const Execution& execution)
        : m_searcher(execution), m_onGpu(execution.target == Target::Cuda) {}

    void prepare(const Operand& operand, const Params& params, const Control& control) override {
        const auto& problem = operand.data.problem();
        if (!isIndexed(problem.training)) {
            m_indexed = {};
            Rows training = problem.training;
            m_searcher.setReferences(training.floats.view(), training.labels, control.stop);
            m_indexed = std::move(training); // Moving leaves the labels where the searcher has them.
        }
        m_data = operand.data;
        m_searcher.prepare(problem.queries.floats.view(), toKnnParams(params), control.stop);
        delegateTo(&m_searcher);
    }

    Output output() const override {
        const knn::Neighbours found = m_searcher.result();
        Labels labels = Labels::scored(found.labels, m_data.problem().queries.labels);
        labels.basis = NearestRows{Matrix<int>::copyOf(found.rows), Matrix<float>::copyOf(found.distances)};
        if (m_onGpu)
            labels.detail = pathNames().at(static_cast<std::size_t>(m_searcher.path())) + " path";
        return labels;
    }

private:
    /// m_indexed shares its numbers, so no other matrix can have their address.
    bool isIndexed(const Rows& rows) const {
        return rows.floats.data() != nullptr && rows.floats.data() == m_indexed.floats.data() &&
               rows.labels == m_indexed.labels;
    }

    Rows m_indexed;
    knn::Searcher m_searcher;
    bool m_onGpu;
    Data m_data;
};

std::vector<ParamSpec> paramSpecs() {
    return {
        {.id = "k",
         .label = "Neighbours (k)",
         .help = "How many of the nearest training rows vote. The smallest label wins a tied vote.",
         .defaultValue = knn::Params{}.k,
         .min = 1,
         .max = knn::maxK,
         .logarithmic = true},
        {.id = "path",
         .label = "GPU path",
         .help =
             "How the GPU searches; the answer is the same. batch filters for many queries at once, single "
             "splits each distance of one query across threads, and nearest, for k = 1, sorts nothing.",
         .defaultValue = pathNames().front(),
         .choices = pathNames(),
         .advanced = true,
         .tuning = true,
         .gpuOnly = true}};
}

RandomCase randomCase(Params params, std::mt19937& random) {
    const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
    const auto upTo = [&](int usualMax, int max) { return between(1, between(0, 3) == 0 ? max : usualMax); };
    const std::string path = pathNames().at(between(0, 3));
    params.set("path", path);
    params.set("k", path == "nearest" ? 1 : upTo(20, knn::maxK));
    params.set("references", upTo(3000, 12));
    params.set("dimensions", upTo(12, 200));
    params.set("queries", upTo(40, 200));
    params.set("classes", between(2, 9));
    params.set("seed", between(0, 1 << 20));
    return {params};
}

} // namespace

Algorithm knnAlgorithm() {
    std::vector<BackendSpec> backends =
        ownBackends([](const Execution& execution) { return std::make_unique<KnnBackend>(execution); });
    backends.insert(backends.end() - 1, openCvKnn());
    Algorithm algorithm{
        .id = "knn",
        .title = "Nearest neighbours",
        .summary = "k-NN: labels each query by a vote of its k nearest training rows, found exactly.",
        .params = paramSpecs(),
        .backends = backends,
        .checkTogether = [](const Params& values) { knn::validate(toKnnParams(values)); },
        .tuning = knnTuning(),
        .writePython = writeKnnInPython,
        .randomCase = randomCase,
        .usesTensorCores = true,
    };
    addDataSets(algorithm, Precision::Float);
    return algorithm;
}

} // namespace framerace
