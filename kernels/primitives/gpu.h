#pragma once

// The primitives on a GPU. Only for builds with CUDA. Images and tables are in the memory of the current
// device; each function puts its work on a stream and returns at once.

#include "kernels/cuda/runtime.h"
#include "kernels/primitives/equalize.h"
#include "kernels/primitives/integral.h"

namespace framerace::primitives {

/// As toGray().
void enqueueGray(const ImageView& image, std::uint8_t* gray, std::size_t pitch, cudaStream_t stream);

/// As equalize(); `to` may be the image itself. `histogram` is scratch memory for grayLevels counts.
void enqueueEqualize(const ImageView& gray, std::uint8_t* to, std::size_t pitch, std::uint32_t* histogram,
                     cudaStream_t stream);

/// As integral(), squareIntegral() and tiltedIntegral(). Tables are aligned to 16 bytes, and `pitch` is the
/// integralPitch() of this image or of a wider one.
class GpuIntegral {
public:
    /// Makes room for images that are no wider and no higher than this.
    void reserve(Size image);

    template <typename Entry>
    void enqueueSums(const ImageView& gray, Entry* sums, std::size_t pitch, cudaStream_t stream) const;
    template <typename Entry>
    void enqueueSquares(const ImageView& gray, Entry* squares, std::size_t pitch, cudaStream_t stream) const;
    template <typename Entry>
    static void enqueueTilted(const Entry* sums, Size image, Entry* tilted, std::size_t pitch,
                              cudaStream_t stream);

private:
    cuda::DeviceBuffer<std::uint64_t> m_borders;
};

} // namespace framerace::primitives
