#include "engine/algorithms/svm/svm_models.h"

#include "engine/core/files.h"
#include "engine/core/text.h"
#include "kernels/core/error.h"

#include <fmt/core.h>

#include <condition_variable>
#include <list>
#include <map>
#include <numeric>

namespace framerace {

namespace {

using SharedTraining = std::shared_ptr<const svm::Training>;

/// All that a model made from training rows depends on.
struct Recipe {
    Matrix<double> rows; ///< Shares the numbers, so that no other matrix can have their address.
    std::vector<int> labels;
    svm::TrainParams params;
    std::string source;

    bool operator==(const Recipe& other) const {
        return rows.data() == other.rows.data() && labels == other.labels && params == other.params &&
               source == other.source;
    }
};

/// The latest models of a problem and of the window's altered copies of it.
class Shelf {
public:
    /// Waits if another thread is making the same model.
    SharedTraining get(const Recipe& recipe, const std::function<svm::Training()>& make,
                       const std::stop_token& stop) {
        std::unique_lock lock(m_mutex);
        if (!m_finished.wait(lock, stop, [&] { return std::ranges::count(m_making, recipe) == 0; }))
            throw Cancelled();
        for (const auto& [known, training] : m_made)
            if (known == recipe)
                return training;

        const auto claim = m_making.insert(m_making.end(), recipe);
        const auto release = [&] {
            lock.lock();
            m_making.erase(claim);
            m_finished.notify_all();
        };
        lock.unlock();
        SharedTraining training;
        try {
            training = std::make_shared<svm::Training>(make());
        } catch (...) {
            release();
            throw;
        }
        release();
        m_made.emplace_front(recipe, training);
        if (m_made.size() > capacity)
            m_made.pop_back();
        return training;
    }

private:
    static constexpr std::size_t capacity = 4;
    std::mutex m_mutex;
    std::condition_variable_any m_finished;
    std::list<Recipe> m_making;
    std::list<std::pair<Recipe, SharedTraining>> m_made;
};

/// Every row becomes a support vector. Each classifier's coefficients cancel and its boundary passes through
/// the rows' mean, so close decisions are at least as common as with a trained model.
svm::Model randomModel(const Rows& rows, const svm::Kernel& kernel, int seed, const std::stop_token& stop) {
    std::map<int, std::vector<int>> members;
    for (int row = 0; row < rows.count(); ++row)
        members[rows.labels[row]].push_back(row);
    const int classes = static_cast<int>(members.size());
    if (classes > svm::maxClasses)
        throw InputError(fmt::format("a model may have {} classes, not {}", svm::maxClasses, classes));
    const int columns = rows.doubles.columns();
    svm::Model model{.kernel = kernel,
                     .rho = std::vector<double>(classes * (classes - 1) / 2),
                     .vectors = {rows.count(), columns},
                     .coefficients = {rows.count(), classes - 1}};
    std::mt19937 random(seed);
    std::vector<double> mean(columns);
    int first = 0;
    for (const auto& [label, indices] : members) {
        const int count = static_cast<int>(indices.size());
        for (int member = 0; member < count; ++member) {
            throwIfStopped(stop);
            const double* row = rows.doubles.row(indices[member]);
            std::copy_n(row, columns, model.vectors.row(first + member));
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
    model.rho = svm::decisionValues(model, mean);
    return model;
}

/// Gives the model the column of index 0, which the queries have.
void countFromZero(svm::Model& model) {
    Matrix<double> wider(model.vectors.rows(), model.vectors.columns() + 1);
    for (int vector = 0; vector < wider.rows(); ++vector) {
        *wider.row(vector) = 0;
        std::copy_n(model.vectors.row(vector), model.vectors.columns(), wider.row(vector) + 1);
    }
    model.vectors = wider;
    model.firstIndex = 0;
}

} // namespace

std::shared_ptr<const Data> loadSvmProblem(const std::string& input, const Params& params, HostMemory memory,
                                           std::stop_token stop) {
    ProblemOptions options{Precision::Double, memory};
    const std::string& path = params.text("model");
    if (path.empty()) {
        auto problem = loadProblem(input, params, options, std::move(stop));
        problem->model = std::make_shared<Shelf>();
        return problem;
    }
    const std::string text = svm::readModelText(path);
    svm::Model model = svm::parseModel(text, path, stop);
    options.model = encodingOfModel(path, text, model.vectors.columns(), model.labels, model.firstIndex);
    if (options.model->firstIndex > model.firstIndex)
        throw InputError(path + ": the vectors use index 0, and the last line says that indices begin at 1");
    auto problem = loadProblem(input, params, options, std::move(stop));
    if (problem->encoding.firstIndex < model.firstIndex)
        countFromZero(model);
    problem->bytes += model.vectors.bytes() + model.coefficients.bytes();
    problem->model = std::make_shared<const svm::Training>(svm::Training{std::move(model)});
    return problem;
}

std::string describe(const svm::Model& model) {
    return fmt::format("{} kernel, {}, {}", svm::kernelNames.at(static_cast<int>(model.kernel.type)),
                       counted(model.classes(), "class", "classes"),
                       counted(model.vectors.rows(), "support vector", "support vectors"));
}

svm::TrainParams toTrainParams(const Problem& problem, const Params& params) {
    const auto type = std::ranges::find(svm::kernelNames, params.choice("kernel")) - svm::kernelNames.begin();
    const int lastIndex = std::max(problem.encoding.firstIndex + problem.training.doubles.columns() - 1, 1);
    const double gamma = params.real("gamma") > 0 ? params.real("gamma") : 1.0 / lastIndex;
    return {{static_cast<svm::KernelType>(type), gamma, params.integer("degree"), params.real("coef0")},
            params.real("cost"),
            params.real("tolerance"),
            static_cast<std::size_t>(params.integer("cache-size")) << 20};
}

SharedTraining modelFor(const Operand& operand, const Params& params, const Resources& resources) {
    const auto& problem = operand.as<Problem>();
    if (const auto* fromFile = std::any_cast<SharedTraining>(&problem.model))
        return *fromFile;
    const Rows& rows = problem.training;
    const Recipe recipe{rows.doubles, rows.labels, toTrainParams(problem, params),
                        params.choice("model-from")};
    const auto make = [&]() -> svm::Training {
        if (recipe.source == "random")
            return {randomModel(rows, recipe.params.kernel, params.integer("seed"), operand.stop)};
        const Target target = recipe.source == "gpu-training" ? Target::Cuda : Target::Cpu;
        return svm::train(rows.doubles.view(), rows.labels, recipe.params,
                          {target, resources.threads, resources.gpus}, operand.progress, operand.stop);
    };
    const auto* shelf = std::any_cast<std::shared_ptr<Shelf>>(&problem.model);
    return shelf != nullptr ? (*shelf)->get(recipe, make, operand.stop)
                            : std::make_shared<svm::Training>(make());
}

Labels labelsOf(const Problem& problem, const svm::Training& training, std::span<const int> labels) {
    Labels output = problem.labelled(labels);
    output.detail = describe(training.model);
    if (training.unconverged > 0)
        output.detail +=
            fmt::format("; {} at the limit of iterations, short of the tolerance",
                        counted(training.unconverged, "classifier stopped", "classifiers stopped"));
    if (problem.training.count() > 0) {
        svm::Model model = training.model;
        model.firstIndex = problem.encoding.firstIndex;
        output.model = [model, encoding = problem.encoding] {
            return svm::formatModel(model) + modelTrailer(encoding);
        };
    }
    return output;
}

} // namespace framerace
