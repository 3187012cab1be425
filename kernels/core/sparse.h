#pragma once

// Rows of numbers without their zeros, in the compressed sparse row layout.

#include "kernels/core/matrix.h"

#include <vector>

namespace framerace {

/// The entries of one row, by rising column. Every other column holds 0.
struct SparseRow {
    const int* indices = nullptr; ///< The column of each entry. Null if the row is held in full.
    const double* values = nullptr;
    int size = 0;

    static SparseRow of(std::span<const double> full) {
        return {nullptr, full.data(), static_cast<int>(full.size())};
    }

    int column(int entry) const { return indices != nullptr ? indices[entry] : entry; }
    /// The value in a column.
    double at(int wanted) const;
    double squaredNorm() const;
};

/// Rows owned by someone else. It can also stand for a MatrixView, so that one function serves both.
struct SparseView {
    int rows = 0;
    int columns = 0;
    /// Each row's first entry, and then the end of the last row. Null if the rows are held in full.
    const std::size_t* starts = nullptr;
    const int* indices = nullptr;
    const double* values = nullptr;

    static SparseView of(const MatrixView<double>& full) {
        return {full.rows, full.columns, nullptr, nullptr, full.data};
    }

    bool isFull() const { return starts == nullptr; }
    /// Only if isFull().
    MatrixView<double> full() const { return {values, rows, columns}; }
    /// How many numbers are stored.
    std::size_t entries() const { return isFull() ? full().size() : starts[rows] - starts[0]; }

    SparseRow row(int index) const {
        if (isFull())
            return {nullptr, full().row(index), columns};
        return {indices + starts[index], values + starts[index],
                static_cast<int>(starts[index + 1] - starts[index])};
    }
    /// `count` rows from `first` on.
    SparseView slice(int first, int count) const {
        return isFull() ? of(full().slice(first, count))
                        : SparseView{count, columns, starts + first, indices, values};
    }
};

/// Sparse rows that never change. Copies share them.
class SparseMatrix {
public:
    /// The rows while they are collected.
    struct Entries {
        std::vector<std::size_t> starts{0};
        std::vector<int> indices;
        std::vector<double> values;

        /// Throws OutOfMemory if the memory is not free.
        void reserve(std::size_t count);
        void add(int column, double value) {
            indices.push_back(column);
            values.push_back(value);
        }
        void endRow() { starts.push_back(indices.size()); }
    };

    SparseMatrix() = default;
    SparseMatrix(Entries entries, int columns)
        : m_columns(columns), m_entries(std::make_shared<const Entries>(std::move(entries))) {}

    /// Leaves out the zeros, and moves the other numbers `shift` columns to the right.
    static SparseMatrix copyOf(const SparseView& view, int shift = 0);

    int rows() const { return m_entries ? static_cast<int>(m_entries->starts.size()) - 1 : 0; }
    int columns() const { return m_columns; }
    std::size_t bytes() const { return view().entries() * (sizeof(int) + sizeof(double)); }
    SparseView view() const;
    /// The same rows with more columns of zeros.
    SparseMatrix widened(int columns) const {
        SparseMatrix wider = *this;
        wider.m_columns = std::max(m_columns, columns);
        return wider;
    }

private:
    int m_columns = 0;
    std::shared_ptr<const Entries> m_entries;
};

/// The rows with their zeros.
Matrix<double> expanded(const SparseView& view);

/// True if a matrix with this many non-zero `entries` is large and empty enough to be better held sparse.
bool isMostlyZeros(int rows, int columns, std::size_t entries);

} // namespace framerace
