#pragma once

#include "kernels/primitives/primitives.h"

namespace framerace::primitives {

/// One primitive with fixed parameters on one target.
template <typename In, typename Out>
class Implementation : public Phases {
public:
    /// Allocates the buffers. Throws InputError if the input is empty or too large.
    virtual void prepare(const In& input) = 0;
    virtual Out result() const = 0;
};

using ArrayImplementation = Implementation<Floats, Floats>;

} // namespace framerace::primitives
