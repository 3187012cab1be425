#pragma once

// The parts of an algorithm that a search for its most accurate setting works with.

#include "engine/model/backend.h"

#include <span>

namespace framerace {

/// A back end that answers several settings on one operand, and does only once what they have in common.
class BatchBackend {
public:
    /// Takes a setting's place in the batch, its answer, and the milliseconds that it stands for.
    using Take = std::function<void(std::size_t setting, const Output&, double ms)>;

    virtual ~BatchBackend() = default;

    /// Settings can form a batch if this makes the same of them.
    virtual Params commonPart(Params params) const { return params; }
    virtual std::size_t largestBatch() const { return std::numeric_limits<std::size_t>::max(); }

    /// Where settings need several batches, they are taken by falling effort.
    virtual double effortOf(const Params& /*params*/) const { return 0; }

    /// Calls `take` once for each setting, in any order. A detector's time is that of Backend::process(). A
    /// classifier's also covers its training.
    virtual void run(const Operand& operand, std::span<const Params> settings, const Control& control,
                     const Take& take) = 0;
};

/// A labelled data set that can be divided again and again.
class Divisible {
public:
    virtual ~Divisible() = default;

    /// Its training rows are those to divide. It has queries only if the parameters set labelled rows apart.
    virtual const Data& whole() const = 0;
    /// Both lists hold rising places among those training rows. The scaling, and what fills in for missing
    /// values, are learnt from `training` alone.
    virtual Problem divide(const std::vector<int>& training, const std::vector<int>& queries) = 0;
};

} // namespace framerace
