#include "engine/algorithms/knn/knn_tuning.h"

#include "engine/algorithms/tuning/divisible_rows.h"
#include "engine/algorithms/tuning/one_by_one.h"

namespace framerace {

namespace {

/// Searches once, for the largest k. The neighbours come nearest first, so a smaller k takes the first ones.
class SharedSearch final : public OneByOne {
public:
    using OneByOne::OneByOne;

    Params commonPart(Params params) const override {
        params.set("k", 1);
        return params;
    }

    void run(const Operand& operand, std::span<const Params> settings, const Control& control,
             const Take& take) override {
        const Problem& problem = operand.data.problem();
        const auto [output, ms] = answer(operand, *std::ranges::max_element(settings, {}, kOf), control);
        const Matrix<int>& nearest = std::get<Labels>(output).nearest()->rows;
        const Classes& classes = problem.encoding.classes;
        std::vector<int> classOfRow = problem.training.labels;
        for (int& label : classOfRow)
            label = classes.indexOf(label);

        std::vector<std::vector<int>> given(settings.size(), std::vector<int>(nearest.rows()));
        std::vector<int> ks;
        for (const Params& params : settings)
            ks.push_back(std::min(kOf(params), nearest.columns()));
        std::vector<int> votes(classes.count());
        std::vector<int> leaders(nearest.columns()); // After each neighbour.
        for (int query = 0; query < nearest.rows(); ++query) {
            throwIfStopped(control.stop);
            const std::span<const int> rows(nearest.row(query), leaders.size());
            int leader = 0;
            for (std::size_t rank = 0; rank < rows.size(); ++rank) {
                const int own = classOfRow[rows[rank]];
                ++votes[own];
                if (std::pair(votes[own], leader) > std::pair(votes[leader], own)) // The smallest wins a tie.
                    leader = own;
                leaders[rank] = leader;
            }
            for (const int row : rows)
                votes[classOfRow[row]] = 0;
            for (std::size_t index = 0; index < ks.size(); ++index)
                given[index][query] = classes.labels[leaders[ks[index] - 1]];
        }
        for (std::size_t index = 0; index < settings.size(); ++index)
            take(index, Labels::scored(given[index], problem.queries.labels), ms);
    }

private:
    static int kOf(const Params& params) { return params.integer("k"); }
};

} // namespace

Tuning knnTuning() {
    Tuning tuning = dataSetTuning(Precision::Float);
    tuning.sweeps = [](const Params&) { return std::vector<ParamSweep>{{"k", {"1..30"}}}; };
    tuning.createBatch = [](const BackendSpec& spec,
                            const Resources& resources) -> std::unique_ptr<BatchBackend> {
        if (spec.kind == BackendKind::Peer) // It does not say which rows it found.
            return std::make_unique<OneByOne>(spec.create(resources));
        return std::make_unique<SharedSearch>(spec.create(resources));
    };
    return tuning;
}

} // namespace framerace
