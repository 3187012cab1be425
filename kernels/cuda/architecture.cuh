#pragma once

// What the cards have that the device code is being compiled for.

namespace framerace::cuda {

#ifdef __CUDA_ARCH__
constexpr int architecture = __CUDA_ARCH__ / 10;
#else
constexpr int architecture = 0; ///< The host's pass, in which none of this matters.
#endif

/// A multiprocessor of a GeForce has 64 or 100 KB, where the others have 164 or more.
constexpr bool hasLittleSharedMemory =
    architecture == 75 || architecture == 86 || architecture == 89 || architecture / 10 == 12;

/// Only the chips of the A100, H100 and B200 do.
constexpr bool hasFastDouble = architecture == 80 || architecture == 90 || architecture == 100;

} // namespace framerace::cuda
