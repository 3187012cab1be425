#pragma once

#include "engine/media/video_module/yuv.h"
#include "kernels/cuda/runtime.h"

namespace framerace::video {

/// Enqueues the conversion of planes on the GPU into `picture`, which is gray or BGR and on the same GPU.
void convertOnGpu(const YuvPlanes& planes, const YuvMatrix& matrix, Orientation orientation, Image& picture,
                  const cuda::Stream& stream);

} // namespace framerace::video
