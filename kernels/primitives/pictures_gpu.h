#pragma once

#include "kernels/primitives/implementation.h"
#include "kernels/primitives/integral.h"

namespace framerace::primitives {

template <typename Entry>
IntegralTable<Entry> tableOf(const Entry* entries, Size image) {
    return {entries, {image.width + 1, image.height + 1}, integralPitch(image.width)};
}

// Only in builds with CUDA.

std::unique_ptr<Implementation<ImageView, ImageView>> makeGpuEqualize(int gpu);

template <typename Entry>
std::unique_ptr<Implementation<ImageView, IntegralTable<Entry>>> makeGpuIntegral(int gpu, IntegralKind kind);

} // namespace framerace::primitives
