#pragma once

#include "kernels/svm/cpu_kernels.h"

namespace framerace::svm {

/// Vectors arranged column by column, so that a sparse row meets only the entries in its own columns. Its
/// memory follows the number of entries, however high their columns are.
class ColumnIndex {
public:
    /// Keeps no reference to the vectors. Throws Cancelled.
    ColumnIndex(const std::vector<SparseRow>& vectors, const Kernel& kernel, const std::stop_token& stop);

    /// The number of vectors, rounded up to whole panels.
    int padded() const { return static_cast<int>(m_terms.size()); }

    /// The kernel values of `x` with each vector. `values` is a Matrix row of padded() numbers.
    void kernelRow(const SparseRow& x, double* values) const;

private:
    /// The column's place in m_starts, or -1 if no vector can have it.
    int slotOf(int column) const;

    const CpuKernels& m_kernels = cpuKernels();
    Kernel m_kernel;
    int m_count;
    std::vector<double> m_terms; ///< -gamma |v|².
    /// The columns that occur. Empty if they are low enough for each to be its own slot.
    std::vector<int> m_columns;
    std::vector<std::uint32_t> m_starts; ///< The first entry of each slot, and then the end.
    std::vector<int> m_vectors;          ///< Of each entry.
    std::vector<double> m_values;
};

} // namespace framerace::svm
