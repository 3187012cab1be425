#pragma once

#include <cstddef>

namespace framerace {

/// The memory that one stage of a job, such as decoding, may fill with frames: a quarter of what is left.
std::size_t memoryForStage();

} // namespace framerace
