#pragma once

#include "kernels/core/geometry.h"
#include "kernels/core/portable.h"

#include <algorithm>

namespace framerace::primitives {

/// An image's rows in bands, each large enough to be worth a task and small enough to be cancelled promptly.
class Bands {
public:
    explicit Bands(Size image) : m_height(image.height), m_rows(std::max(minRows, pixels / image.width)) {}

    int count() const { return divUp(m_height, m_rows); }
    int first(int band) const { return band * m_rows; }
    int end(int band) const { return std::min(m_height, (band + 1) * m_rows); }

private:
    static constexpr int pixels = 1 << 16;
    static constexpr int minRows = 16;

    int m_height;
    int m_rows;
};

} // namespace framerace::primitives
