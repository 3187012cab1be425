#include "engine/algorithms/svm/svm_tuning.h"

#include "engine/algorithms/svm/svm_backends.h"
#include "engine/algorithms/tuning/divisible_rows.h"
#include "engine/algorithms/tuning/one_by_one.h"
#include "kernels/svm/grid.h"

namespace framerace {

namespace {

class GridBackend final : public BatchBackend {
public:
    explicit GridBackend(const Execution& execution) : m_grid(execution), m_execution(execution) {}

    Params commonPart(Params params) const override {
        for (const char* id : {"cost", "gamma", "degree", "coef0", "weight"})
            params.set(id, false);
        return params;
    }

    /// Enough to fill a GPU, and few enough that results keep arriving. The CPU gains nothing from a batch.
    std::size_t largestBatch() const override {
        constexpr std::size_t settingsPerGpu = 32;
        return m_execution.target == Target::Cuda ? settingsPerGpu * m_execution.gpus.size() : 1;
    }

    /// A batch ends with its slowest classifier, so the GPU waits least if the high costs are together.
    double effortOf(const Params& params) const override {
        return largestBatch() > 1 ? params.real("cost") : 0;
    }

    void run(const Operand& operand, std::span<const Params> settings, const Control& control,
             const Take& take) override {
        const Problem& problem = operand.data.problem();
        std::vector<svm::Params> grid;
        for (const Params& params : settings)
            grid.push_back(toTrainParams(problem, params));
        const auto start = Clock::now();
        const std::vector<svm::GridAnswer> answers =
            m_grid.run(problem.training.view(), problem.training.labels, problem.queries.view(), grid,
                       control.stop, control.progress);
        const double ms = millisecondsBetween(start, Clock::now());

        // Settings that were solved together divide their time by the steps that each took.
        const auto stepsOf = [](const svm::GridAnswer& answer) {
            return static_cast<double>(answer.iterations + 1);
        };
        double steps = 0;
        for (const svm::GridAnswer& answer : answers)
            steps += stepsOf(answer);
        for (std::size_t index = 0; index < answers.size(); ++index) {
            Labels labels = Labels::scored(answers[index].labels, problem.queries.labels);
            labels.converged = answers[index].unconverged == 0;
            take(index, std::move(labels), ms * stepsOf(answers[index]) / steps);
        }
    }

private:
    svm::Grid m_grid;
    Execution m_execution;
};

/// The grid of LIBSVM's grid.py.
std::vector<ParamSweep> usualGrid(const Params& params) {
    std::vector<ParamSweep> sweeps{{"cost", {"2^-5..2^15:x4"}}};
    if (params.choice("kernel") != "linear")
        sweeps.push_back({"gamma", {"2^-15..2^3:x4"}});
    return sweeps;
}

std::unique_ptr<BatchBackend> createGrid(const BackendSpec& spec, const Resources& resources) {
    if (spec.kind == BackendKind::Peer)
        return std::make_unique<OneByOne>(libsvmTraining().create(resources));
    const Target target = spec.kind == BackendKind::Gpu   ? Target::Cuda
                          : spec.kind == BackendKind::Cpu ? Target::Cpu
                                                          : Target::Serial;
    return std::make_unique<GridBackend>(Execution{target, resources.threads, resources.gpus});
}

} // namespace

Tuning svmTuning() {
    Tuning tuning = dataSetTuning(Precision::Double);
    tuning.sweeps = usualGrid;
    tuning.createBatch = createGrid;
    tuning.loadDivisible = [load = tuning.loadDivisible](const DataRequest& request, const Params& params) {
        if (!params.text("model").empty())
            throw ParamError(
                Message::of({ParamRef{"model"}, " does not go with a search, which trains its own"}));
        if (params.choice("model-from") == "random")
            throw ParamError(Message::of({ParamRef{"model-from", "random"}, " does not go with a search"}));
        return load(request, params);
    };
    return tuning;
}

} // namespace framerace
