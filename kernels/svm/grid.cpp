#include "kernels/svm/grid.h"

#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"
#include "kernels/svm/training.h"

namespace framerace::svm {

namespace {

bool shareMatrix(const Params& a, const Params& b) {
    return a.kernel.type == b.kernel.type && a.tolerance == b.tolerance && a.cacheBytes == b.cacheBytes;
}

/// Reports part of the work, which is `count` of `total` settings from `first` on.
Progress partOf(const Progress& whole, std::size_t first, std::size_t count, std::size_t total) {
    return [=, &whole](double share) {
        if (whole)
            whole((static_cast<double>(first) + share * static_cast<double>(count)) /
                  static_cast<double>(total));
    };
}

} // namespace

Grid::Grid(const Execution& execution) : m_execution(execution) {
    if (execution.target == Target::Cuda)
        cuda::requireDevices(execution.gpus);
}

Grid::~Grid() = default;

std::vector<GridAnswer> Grid::run(const SparseView& rows, std::span<const int> labels,
                                  const SparseView& queries, std::span<const Params> settings,
                                  const std::stop_token& stop, const Progress& progress) {
    validateTraining(rows, labels);
    validateQueries(queries);
    if (queries.rows == 0 || queries.columns != rows.columns)
        throw InputError("a grid needs queries with as many features as the training rows");
    for (const Params& params : settings)
        validate(params);

    std::vector<GridAnswer> answers(settings.size());
    for (std::size_t first = 0, end = 0; first < settings.size(); first = end) {
        while (end < settings.size() && shareMatrix(settings[first], settings[end]))
            ++end;
#if FRAMERACE_WITH_CUDA
        if (m_execution.target == Target::Cuda) {
            if (!m_together)
                m_together = makeGpuGridSolver(m_execution.gpus);
            const std::size_t count = end - first;
            if (m_together->solve({rows, labels, queries, settings.subspan(first, count), stop,
                                   partOf(progress, first, count, settings.size())},
                                  std::span(answers).subspan(first, count)))
                continue;
            m_together.reset(); // The trainer needs its memory.
        }
#endif
        Trainer trainer(m_execution);
        for (std::size_t index = first; index < end; ++index) {
            const Training& training =
                trainer.run(rows, labels, settings[index], stop, partOf(progress, index, 1, settings.size()));
            answers[index] = {predict(training.model, queries, m_execution, stop), training.iterations,
                              training.unconverged};
        }
    }
    return answers;
}

} // namespace framerace::svm
