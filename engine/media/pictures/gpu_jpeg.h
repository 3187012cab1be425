#pragma once

#include "engine/media/pictures/decoding.h"

#include <memory>

namespace framerace {

/// Decodes JPEG files with nvJPEG, whose pixels differ a little from libjpeg's. Many threads may call it at
/// once, and their files are then on the GPU together.
class GpuJpegDecoder {
public:
    virtual ~GpuJpegDecoder() = default;
    /// The picture, upright, or nothing if the GPU cannot take this file. Throws UnavailableError.
    virtual std::optional<Image> decode(const JpegFile& file, Decoding& decoding) = 0;
    /// How many bytes of decoded pictures may wait in the GPUs' memory.
    virtual std::size_t roomForPictures() const = 0;
};

/// Pictures are copied to the host unless `stayOnGpu`. Throws UnavailableError if nvJPEG or a GPU is missing.
std::unique_ptr<GpuJpegDecoder> makeGpuJpegDecoder(const std::vector<int>& gpus, bool stayOnGpu);

} // namespace framerace
