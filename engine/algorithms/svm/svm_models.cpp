#include "engine/algorithms/svm/svm_models.h"

#include "engine/algorithms/svm/class_weights.h"
#include "engine/data/model_file.h"
#include "engine/support/files.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"
#include "kernels/svm/training.h"

#include <fmt/format.h>

#include <map>
#include <numeric>

namespace framerace {

namespace {

/// Every row becomes a support vector. Each classifier's coefficients cancel and its boundary passes through
/// the rows' mean, so close decisions are at least as common as with a trained model.
svm::Model randomModel(const Rows& rows, const svm::Kernel& kernel, int seed, const std::stop_token& stop) {
    std::map<int, std::vector<int>> members;
    for (int row = 0; row < rows.count(); ++row)
        members[rows.labels[row]].push_back(row);
    const int classes = static_cast<int>(members.size());
    if (classes > svm::maxClasses)
        throw InputError(fmt::format("a model may have {} classes, not {}", svm::maxClasses, classes));
    const int columns = rows.doubles.columns(); // None if they are sparse, which leaves the mean at 0.
    svm::Model model{.kernel = kernel,
                     .rho = std::vector<double>(classes * (classes - 1) / 2),
                     .coefficients = {rows.count(), classes - 1}};
    std::mt19937 random(seed);
    std::vector<double> mean(columns);
    std::vector<int> order;
    int first = 0;
    for (const auto& [label, indices] : members) {
        const int count = static_cast<int>(indices.size());
        for (int member = 0; member < count; ++member) {
            throwIfStopped(stop);
            const double* row = rows.doubles.row(indices[member]);
            order.push_back(indices[member]);
            for (int k = 0; k < columns; ++k)
                mean[k] += row[k] / rows.count();
        }
        std::vector<double> alphas(count);
        for (int column = 0; column < classes - 1; ++column) {
            std::ranges::generate(alphas, [&] { return static_cast<double>(random()) + 1; });
            const double sign = column < model.classes() ? -1 : 1;
            const double scale = sign / std::accumulate(alphas.begin(), alphas.end(), 0.0);
            for (int member = 0; member < count; ++member)
                model.coefficients.row(first + member)[column] = scale * alphas[member];
        }
        model.labels.push_back(label);
        model.counts.push_back(count);
        first += count;
    }
    svm::setVectors(model, rows.view(), order);
    model.rho = svm::decisionValues(model, mean);
    return model;
}

/// Gives the model the column of index 0, which the queries have.
void countFromZero(svm::Model& model) {
    const SparseMatrix moved = SparseMatrix::copyOf(model.supportVectors(), 1);
    if (model.supportVectors().isFull())
        model.vectors = expanded(moved.view());
    else
        model.sparseVectors = moved;
    model.firstIndex = 0;
}

/// The file's text is gone by the time that the queries are read.
std::pair<svm::Model, Encoding> readModelFile(const std::string& path, const std::stop_token& stop) {
    const std::string text = svm::readModelText(path);
    svm::Model model = svm::parseModel(text, path, stop, svm::Storage::Compact);
    Encoding encoding =
        encodingOfModel(path, text, model.supportVectors().columns, model.labels, model.firstIndex);
    if (encoding.firstIndex > model.firstIndex)
        throw InputError(path + ": the vectors use index 0, and the last line says that indices begin at 1");
    return {std::move(model), std::move(encoding)};
}

} // namespace

Problem loadSvmProblem(const DataRequest& request, const Params& params) {
    const std::string& path = params.text("model");
    if (path.empty())
        return loadProblem(request, params, Precision::Double);
    auto [model, encoding] = readModelFile(path, request.stop);
    Problem problem = loadProblem(request, params, Precision::Double, encoding);
    if (problem.encoding.firstIndex < model.firstIndex)
        countFromZero(model);
    problem.bytes += model.vectors.bytes() + model.sparseVectors.bytes() + model.coefficients.bytes();
    problem.model = std::make_shared<const svm::Training>(svm::Training{std::move(model)});
    return problem;
}

std::string describe(const svm::Model& model) {
    return fmt::format("{} kernel, {}, {}", svm::kernelNames.at(static_cast<int>(model.kernel.type)),
                       counted(model.classes(), "class", "classes"),
                       counted(model.supportVectors().rows, "support vector", "support vectors"));
}

svm::Params toTrainParams(const Problem& problem, const Params& params) {
    const auto type = std::ranges::find(svm::kernelNames, params.choice("kernel")) - svm::kernelNames.begin();
    const int lastIndex =
        std::max(problem.encoding.firstIndex + problem.dimensions() - problem.queryOnlyFeatures - 1, 1);
    const double gamma = params.real("gamma") > 0 ? params.real("gamma") : 1.0 / lastIndex;
    return {{static_cast<svm::KernelType>(type), gamma, params.integer("degree"), params.real("coef0")},
            params.real("cost"),
            params.real("tolerance"),
            static_cast<std::size_t>(params.integer("cache-size")) << 20,
            weightsOf(params.text("weight"), problem.encoding.classes)};
}

std::shared_ptr<const svm::Training> modelFor(const Data& data, const Params& params,
                                              const Resources& resources, const Control& control,
                                              ModelCache& cache) {
    const Problem& problem = data.problem();
    if (problem.model)
        return problem.model;
    const Rows& rows = problem.training;
    const ModelCache::Key key{data.sharedProblem(), toTrainParams(problem, params),
                              params.choice("model-from")};
    const auto make = [&]() -> svm::Training {
        if (key.source == "random")
            return {randomModel(rows, key.params.kernel, params.integer("seed"), control.stop)};
        const Target target = key.source == "gpu-training" ? Target::Cuda : Target::Cpu;
        return svm::train(rows.view(), rows.labels, key.params, {target, resources.threads, resources.gpus},
                          control.progress, control.stop);
    };
    return cache.get(key, make, control.stop);
}

Labels labelsOf(const Problem& problem, const svm::Training& training, std::span<const int> labels) {
    Labels output = Labels::scored(labels, problem.queries.labels);
    output.detail = describe(training.model);
    output.converged = training.unconverged == 0;
    if (training.unconverged > 0)
        output.detail +=
            fmt::format("; {} at the limit of iterations, short of the tolerance",
                        counted(training.unconverged, "classifier stopped", "classifiers stopped"));
    if (problem.training.count() > 0) {
        TrainedModel trained{training.model, problem.encoding, training.objectives};
        trained.model.firstIndex = problem.encoding.firstIndex;
        output.basis = std::move(trained);
    }
    return output;
}

} // namespace framerace
