#pragma once

#include "kernels/canny/canny.h"
#include "kernels/cascade/window_math.h"
#include "kernels/cascade/window_set.h"

#include <vector>

namespace framerace::cascade {

/// An edge map for Canny pruning on the CPU. It holds bits, which stay in the cache: looking up each window
/// in an integral image would take longer than the stages that pruning saves.
class CpuEdges {
public:
    /// From a mask of bits, for boxes no higher than `boxHeight`.
    void assign(const canny::MaskView& mask, int boxHeight, const std::stop_token& stop);

    /// The tile's windows that have an edge in their centre.
    WindowSet windowsWithEdges(const Placement& placement, const Box& tile) const;

private:
    /// Where the union of 2^level rows from y begins. Any range of rows is two such that overlap.
    std::size_t rowAt(int level, int y) const {
        return (static_cast<std::size_t>(level) * m_size.height + y) * m_pitch;
    }

    Size m_size;
    std::size_t m_pitch = 0;
    std::vector<std::uint64_t> m_words;
};

} // namespace framerace::cascade
