#pragma once

// Turns a program into the forms of gpu_splits.h.

#include "kernels/cascade/gpu_splits.h"

namespace framerace::cascade {

/// False if its stages or trees are too large. A Haar model must also have whole weights, which pack()
/// checks.
bool mayBePacked(const Model& model);

NearPart nearPartOf(const Model& model, bool packed);

struct Packing {
    Evaluator evaluator = Evaluator::AnyHaar;
    std::vector<GpuStage> stages; ///< In the order in which they are run, which need not be the file's.
    std::vector<PackedSplit> splits;
    std::vector<Round> rounds;
    NearPart near;
};

/// The splits are packed if they can be, and if `packed` allows it.
Packing pack(const Model& model, const Program& program, bool packed);

} // namespace framerace::cascade
