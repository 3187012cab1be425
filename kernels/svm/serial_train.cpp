// The reference training: sequential minimal optimisation with second-order selection, one pair at a time.

#include "kernels/svm/prediction.h"
#include "kernels/svm/row_cache.h"
#include "kernels/svm/training.h"

#include <cmath>

namespace framerace::svm {

namespace {

void solvePair(Task& task, int index, std::size_t cacheBytes) {
    const Pair& pair = task.pairs()[index];
    const Params& params = task.params();
    const auto kernel = [&](int a, int b) {
        return static_cast<float>(kernelValue(params.kernel, task.row(pair, a), task.row(pair, b)));
    };
    RowCache cache(pair.size, cacheBytes);
    const auto kernelRow = [&](int row) {
        return cache.row(row, [&](float* values) {
            for (int t = 0; t < pair.size; ++t)
                values[t] = kernel(row, t);
        });
    };

    std::vector<double> beta(pair.size);
    std::vector<double> residuals(pair.size);
    std::vector<double> diagonal(pair.size);
    for (int t = 0; t < pair.size; ++t) {
        residuals[t] = t < pair.positives ? 1 : -1;
        diagonal[t] = kernel(t, t);
    }

    long long iterations = 0;
    for (; iterations < pair.iterationLimit(); ++iterations) {
        // The row that most wants to rise.
        int i = -1;
        for (int t = 0; t < pair.size; ++t)
            if (beta[t] < pair.ceiling(t) && (i < 0 || residuals[t] >= residuals[i]))
                i = t;
        if (i < 0)
            break;
        const float* rowI = kernelRow(i);

        // Its partner: the row whose fall would gain the most.
        int j = -1;
        double gap = 0;
        double bestGain = 0;
        double step = 0;
        for (int t = 0; t < pair.size; ++t) {
            const double slope = residuals[i] - residuals[t];
            if (beta[t] <= pair.floor(t) || slope <= 0)
                continue;
            gap = std::max(gap, slope);
            const double curvature = std::max(diagonal[i] + diagonal[t] - 2.0 * rowI[t], leastCurvature);
            if (const double gain = slope * slope / curvature; gain >= bestGain) {
                j = t;
                bestGain = gain;
                step = slope / curvature;
            }
        }
        if (j < 0 || gap < params.tolerance || !(step > 0))
            break;
        task.report(index, gap);

        const double roomI = pair.ceiling(i) - beta[i];
        const double roomJ = beta[j] - pair.floor(j);
        step = std::min({step, roomI, roomJ});
        beta[i] = step == roomI ? pair.ceiling(i) : beta[i] + step;
        beta[j] = step == roomJ ? pair.floor(j) : beta[j] - step;
        const float* rowJ = kernelRow(j);
        for (int t = 0; t < pair.size; ++t)
            residuals[t] -= step * (static_cast<double>(rowI[t]) - rowJ[t]);
    }
    task.submit(index, beta, residuals, iterations);
}

class SerialSolver : public PairSolver {
    void solve(Task& task) override {
        const std::size_t cacheBytes = task.hostCacheBytes();
        for (int index = 0; index < static_cast<int>(task.pairs().size()); ++index)
            solvePair(task, index, cacheBytes);
    }
};

} // namespace

std::unique_ptr<PairSolver> makeSerialSolver() {
    return std::make_unique<SerialSolver>();
}

} // namespace framerace::svm
