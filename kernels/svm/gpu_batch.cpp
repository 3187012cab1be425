#include "kernels/svm/gpu_batch.h"

namespace framerace::svm {

PartTables::PartTables(std::span<const int> counts, const MatrixView<double>& fine) {
    for (int c = 0; c < std::ssize(counts); ++c) {
        for (int offset = 0; offset < counts[c]; offset += fineTile)
            fineStarts.push_back(start.back() + offset);
        start.push_back(start.back() + counts[c]);
        classOf.resize(start.back(), c);
    }
    const std::size_t pitch = roundUp(fine.columns, 4);
    coarse.resize(fine.rows * pitch);
    for (int vector = 0; vector < fine.rows; ++vector)
        std::copy_n(fine.row(vector), fine.columns, &coarse[vector * pitch]);
}

} // namespace framerace::svm
