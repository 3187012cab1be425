#pragma once

#include "kernels/core/error.h"

#include <algorithm>
#include <list>
#include <vector>

namespace framerace::svm {

/// Rows of a square kernel matrix. The one used longest ago makes room, so the last two always stay.
class RowCache {
public:
    RowCache(int size, std::size_t bytes)
        : m_capacity(std::max<std::size_t>(2, bytes / sizeof(float) / size)), m_places(size, m_rows.end()) {}
    RowCache(const RowCache&) = delete;
    RowCache& operator=(const RowCache&) = delete;

    /// Calls `fill(values)` if the row is not there.
    const float* row(int index, const auto& fill) {
        auto& place = m_places[index];
        if (place == m_rows.end()) {
            if (m_rows.size() < m_capacity)
                addRow(index);
            else
                m_places[m_rows.back().index] = m_rows.end();
            place = std::prev(m_rows.end());
            place->index = index;
            fill(place->values.data());
        }
        m_rows.splice(m_rows.begin(), m_rows, place);
        return place->values.data();
    }

private:
    void addRow(int index) {
        try {
            m_rows.push_back({index, std::vector<float>(m_places.size())});
        } catch (const std::bad_alloc&) {
            const std::size_t rows = std::min(m_capacity, m_places.size());
            throw OutOfMemory(rows * m_places.size() * sizeof(float),
                              "the SVM's kernel cache, which may be set smaller");
        }
    }

    struct Row {
        int index;
        std::vector<float> values;
    };
    std::size_t m_capacity;
    std::list<Row> m_rows;
    std::vector<std::list<Row>::iterator> m_places;
};

} // namespace framerace::svm
