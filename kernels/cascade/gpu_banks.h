#pragma once

// In a round, every lane loads its first term at once, then its second, and so on. Lanes that want different
// entries from one bank of shared memory must take turns. Moving to another window shifts all banks alike, so
// an order of terms that avoids this can be found in advance.

#include "kernels/cascade/gpu_splits.h"

namespace framerace::cascade {

struct Term {
    int at = 0; ///< In entries from the window's origin.
    int factor = 0;
};

using Terms = std::array<Term, HaarSplit::terms>;
using RoundTerms = std::array<Terms, lanes>;

/// Reorders each lane's terms. Those with the factor 0 get an entry that is loaded anyway.
void spreadOverBanks(RoundTerms& round);

} // namespace framerace::cascade
