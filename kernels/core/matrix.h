#pragma once

#include "kernels/core/image.h"

#include <algorithm>
#include <span>

namespace framerace {

/// Rows of numbers owned by someone else, with no padding between them.
template <typename T>
struct MatrixView {
    const T* data = nullptr;
    int rows = 0;
    int columns = 0;

    std::size_t size() const { return static_cast<std::size_t>(rows) * columns; }
    const T* row(int index) const { return data + static_cast<std::size_t>(index) * columns; }
    std::span<const T> values() const { return {data, size()}; }
    /// `count` rows from `first` on.
    MatrixView slice(int first, int count) const { return {row(first), count, columns}; }
};

/// Rows of numbers. Copies share them.
template <typename T>
class Matrix {
public:
    Matrix() = default;
    /// The numbers are not initialised.
    Matrix(int rows, int columns, HostMemory memory = HostMemory::Pageable)
        : m_rows(rows), m_columns(columns), m_storage(allocateHost(bytes(), memory, "a table of numbers")) {}

    /// Converts each number to T.
    template <typename Other>
    static Matrix copyOf(const MatrixView<Other>& view, HostMemory memory = HostMemory::Pageable) {
        Matrix copy(view.rows, view.columns, memory);
        std::transform(view.data, view.data + view.size(), copy.data(),
                       [](Other value) { return static_cast<T>(value); });
        return copy;
    }

    int rows() const { return m_rows; }
    int columns() const { return m_columns; }
    std::size_t size() const { return static_cast<std::size_t>(m_rows) * m_columns; }
    std::size_t bytes() const { return size() * sizeof(T); }

    T* data() { return reinterpret_cast<T*>(m_storage.get()); }
    const T* data() const { return reinterpret_cast<const T*>(m_storage.get()); }
    T* row(int index) { return data() + static_cast<std::size_t>(index) * m_columns; }
    const T* row(int index) const { return view().row(index); }
    MatrixView<T> view() const { return {data(), m_rows, m_columns}; }

private:
    int m_rows = 0;
    int m_columns = 0;
    std::shared_ptr<std::uint8_t> m_storage;
};

} // namespace framerace
