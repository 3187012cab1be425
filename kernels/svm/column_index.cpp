#include "kernels/svm/column_index.h"

#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/core/portable.h"

#include <numeric>

namespace framerace::svm {

ColumnIndex::ColumnIndex(const std::vector<SparseRow>& vectors, const Kernel& kernel,
                         const std::stop_token& stop)
    : m_kernel(kernel), m_count(static_cast<int>(vectors.size())), m_terms(roundUp(m_count, panelWidth)) {
    std::size_t entries = 0;
    std::size_t slots = 0;
    for (int vector = 0; vector < m_count; ++vector) {
        const SparseRow& row = vectors[vector];
        m_terms[vector] = -kernel.gamma * row.squaredNorm();
        entries += row.size;
        slots = std::max<std::size_t>(slots, row.size > 0 ? row.column(row.size - 1) + 1 : 0);
    }
    if (entries > std::numeric_limits<std::uint32_t>::max())
        throw InputError("an SVM takes at most 4,294,967,295 non-zero values");
    withMemory(entries * (sizeof(int) + sizeof(double)), "the SVM's index of the features", [&] {
        m_vectors.resize(entries);
        m_values.resize(entries);
    });
    const auto forEntries = [&](const auto& take) {
        for (int vector = m_count - 1; vector >= 0; --vector) {
            throwIfStopped(stop);
            for (int entry = 0; entry < vectors[vector].size; ++entry)
                take(vector, vectors[vector].column(entry), vectors[vector].values[entry]);
        }
    };
    if (slots > entries + entries / 4) {
        m_columns.reserve(entries);
        forEntries([&](int, int column, double) { m_columns.push_back(column); });
        std::sort(m_columns.begin(), m_columns.end());
        m_columns.erase(std::unique(m_columns.begin(), m_columns.end()), m_columns.end());
        m_columns.shrink_to_fit();
        slots = m_columns.size();
    }

    // A counting sort. Each slot is filled from its end, which leaves m_starts at its beginning.
    m_starts.resize(slots + 1);
    forEntries([&](int, int column, double) { ++m_starts[slotOf(column)]; });
    std::partial_sum(m_starts.begin(), m_starts.end(), m_starts.begin());
    forEntries([&](int vector, int column, double value) {
        const std::size_t at = --m_starts[slotOf(column)];
        m_vectors[at] = vector;
        m_values[at] = value;
    });
}

int ColumnIndex::slotOf(int column) const {
    if (m_columns.empty())
        return column < std::ssize(m_starts) - 1 ? column : -1;
    const auto found = std::lower_bound(m_columns.begin(), m_columns.end(), column);
    return found != m_columns.end() && *found == column ? static_cast<int>(found - m_columns.begin()) : -1;
}

void ColumnIndex::kernelRow(const SparseRow& x, double* values) const {
    std::fill_n(values, padded(), 0.0);
    for (int entry = 0; entry < x.size; ++entry) {
        const double factor = x.values[entry];
        const int slot = factor != 0 ? slotOf(x.column(entry)) : -1;
        if (slot < 0)
            continue;
        const std::size_t first = m_starts[slot];
        const std::size_t end = m_starts[slot + 1];
        if (end - first == static_cast<std::size_t>(m_count)) // Every vector has this column.
            m_kernels.addRows({m_values.data() + first, 1, m_count}, &factor, values);
        else
            for (std::size_t at = first; at < end; ++at)
                values[m_vectors[at]] += factor * m_values[at];
    }
    m_kernels.kernelOfDots(m_kernel, -m_kernel.gamma * x.squaredNorm(), m_terms.data(), values, padded());
}

} // namespace framerace::svm
