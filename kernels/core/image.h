#pragma once

#include "kernels/core/execution.h"
#include "kernels/core/geometry.h"

#include <cstddef>
#include <cstdint>
#include <memory>

namespace framerace {

/// Stands for the host's memory where the number of a GPU may be.
inline constexpr int noGpu = -1;

/// 8-bit pixels owned by someone else. Colour is interleaved in OpenCV's order: blue, green, red.
struct ImageView {
    const std::uint8_t* data = nullptr;
    int width = 0;
    int height = 0;
    int channels = 1;
    std::size_t stride = 0; ///< Bytes from one row to the next.
    /// The GPU whose memory holds the pixels. Only Target::Cuda takes such an image, whose pixels must be
    /// complete.
    int gpu = noGpu;

    Size size() const { return {width, height}; }
    bool empty() const { return size().empty(); }
    std::size_t rowBytes() const { return static_cast<std::size_t>(width) * channels; }
    const std::uint8_t* row(int y) const { return data + y * stride; }

    /// The part inside `box`, which must lie within the image.
    ImageView crop(const Box& box) const {
        return {row(box.y) + static_cast<std::size_t>(box.x) * channels,
                box.width,
                box.height,
                channels,
                stride,
                gpu};
    }
};

/// Throws InputError unless the view has pixels, 1 to 4 channels and a stride that holds a row, or if
/// its pixels are on a GPU and the target is not.
void validate(const ImageView& view, Target target = Target::Cpu);

enum class HostMemory {
    Pageable,
    Pinned, ///< Page-locked: slow to allocate, fastest to copy to and from a GPU. Needs CUDA.
};

/// Uninitialised host memory, aligned to 64 bytes. For pageable memory, an OutOfMemory names the `purpose`.
std::shared_ptr<std::uint8_t> allocateHost(std::size_t bytes, HostMemory memory,
                                           const char* purpose = "the pixels of a picture");

/// 8-bit pixels with no padding between rows. Copies share the pixels.
class Image {
public:
    Image() = default;
    /// The pixels are not initialised.
    Image(Size size, int channels, HostMemory memory = HostMemory::Pageable);
    /// Uses `storage`, which must hold all the pixels.
    Image(Size size, int channels, std::shared_ptr<std::uint8_t> storage, int gpu = noGpu);

    /// Uninitialised pixels in the memory of a GPU. Throws UnavailableError.
    static Image onGpu(Size size, int channels, int gpu);
    /// A copy in the host's memory, also of pixels on a GPU.
    static Image copyOf(const ImageView& view, HostMemory memory = HostMemory::Pageable);
    /// The image itself if its pixels are in the host's memory, else a copy there.
    Image onHost() const { return m_gpu == noGpu ? *this : copyOf(view()); }

    int gpu() const { return m_gpu; }

    Size size() const { return m_size; }
    int width() const { return m_size.width; }
    int height() const { return m_size.height; }
    int channels() const { return m_channels; }
    bool empty() const { return m_size.empty(); }
    std::size_t stride() const { return static_cast<std::size_t>(m_size.width) * m_channels; }
    std::size_t bytes() const { return stride() * m_size.height; }

    std::uint8_t* data() { return m_storage.get(); }
    const std::uint8_t* data() const { return m_storage.get(); }
    std::uint8_t* row(int y) { return data() + y * stride(); }
    const std::uint8_t* row(int y) const { return data() + y * stride(); }
    ImageView view() const { return {data(), width(), height(), m_channels, stride(), m_gpu}; }

private:
    Size m_size;
    int m_channels = 1;
    int m_gpu = noGpu;
    std::shared_ptr<std::uint8_t> m_storage;
};

} // namespace framerace
