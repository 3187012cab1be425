#include "kernels/core/sparse.h"

#include "kernels/core/memory.h"

#include <numeric>

namespace framerace {

double SparseRow::at(int wanted) const {
    const auto entry =
        indices != nullptr ? std::lower_bound(indices, indices + size, wanted) - indices : wanted;
    return entry < size && column(static_cast<int>(entry)) == wanted ? values[entry] : 0;
}

double SparseRow::squaredNorm() const {
    return std::inner_product(values, values + size, values, 0.0);
}

void SparseMatrix::Entries::reserve(std::size_t count) {
    withMemory(count * (sizeof(int) + sizeof(double)), "the non-zero values of the rows", [&] {
        indices.reserve(count);
        values.reserve(count);
    });
}

SparseMatrix SparseMatrix::copyOf(const SparseView& view, int shift) {
    Entries entries;
    entries.reserve(view.isFull() ? 0 : view.entries());
    for (int index = 0; index < view.rows; ++index) {
        const SparseRow row = view.row(index);
        for (int entry = 0; entry < row.size; ++entry)
            if (row.values[entry] != 0)
                entries.add(row.column(entry) + shift, row.values[entry]);
        entries.endRow();
    }
    return {std::move(entries), view.columns + shift};
}

SparseView SparseMatrix::view() const {
    if (!m_entries)
        return {};
    return {rows(), m_columns, m_entries->starts.data(), m_entries->indices.data(), m_entries->values.data()};
}

Matrix<double> expanded(const SparseView& view) {
    Matrix<double> full =
        withMemory(sizeof(double) * view.rows * view.columns, "sparse rows with all their zeros",
                   [&] { return Matrix<double>(view.rows, view.columns); });
    std::fill_n(full.data(), full.size(), 0.0);
    for (int index = 0; index < view.rows; ++index) {
        const SparseRow row = view.row(index);
        for (int entry = 0; entry < row.size; ++entry)
            full.row(index)[row.column(entry)] = row.values[entry];
    }
    return full;
}

bool isMostlyZeros(int rows, int columns, std::size_t entries) {
    constexpr std::size_t fewValues = 1 << 17;
    // Where more than one value in eight is set, SIMD on full rows is the faster way.
    constexpr std::size_t valuesPerEntry = 8;
    return static_cast<std::size_t>(rows) * columns > std::max(fewValues, entries * valuesPerEntry);
}

} // namespace framerace
