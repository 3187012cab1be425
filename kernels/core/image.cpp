#include "kernels/core/image.h"

#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/cuda/devices.h"

#include <fmt/format.h>

#include <cstring>
#include <new>

namespace framerace {

void validate(const ImageView& view, Target target) {
    if (view.gpu != noGpu && target != Target::Cuda)
        throw InputError("the image is in the memory of a GPU, and this work runs on the CPU");
    if (view.empty() || view.data == nullptr)
        throw InputError("the image is empty");
    if (view.channels < 1 || view.channels > 4)
        throw InputError(fmt::format("the image has {} channels; 1 to 4 are supported", view.channels));
    if (view.stride < view.rowBytes())
        throw InputError(fmt::format("the image's stride of {} bytes is shorter than a row of {} bytes",
                                     view.stride, view.rowBytes()));
}

std::shared_ptr<std::uint8_t> allocateHost(std::size_t bytes, HostMemory memory, const char* purpose) {
    if (memory == HostMemory::Pinned)
        return cuda::allocatePinned(bytes);
    requireMemory(bytes, purpose);
    static constexpr std::align_val_t alignment{64};
    try {
        return {static_cast<std::uint8_t*>(::operator new(bytes, alignment)),
                [](std::uint8_t* block) { ::operator delete(block, alignment); }};
    } catch (const std::bad_alloc&) {
        throw OutOfMemory(bytes, purpose);
    }
}

Image::Image(Size size, int channels, HostMemory memory)
    : m_size(size), m_channels(channels), m_storage(allocateHost(bytes(), memory)) {}

Image::Image(Size size, int channels, std::shared_ptr<std::uint8_t> storage, int gpu)
    : m_size(size), m_channels(channels), m_gpu(gpu), m_storage(std::move(storage)) {}

Image Image::onGpu(Size size, int channels, int gpu) {
    return {size, channels, cuda::allocateOn(gpu, size.area() * channels), gpu};
}

Image Image::copyOf(const ImageView& view, HostMemory memory) {
    Image copy(view.size(), view.channels, memory);
    if (view.gpu != noGpu) {
        cuda::download(copy.data(), view);
        return copy;
    }
    for (int y = 0; y < view.height; ++y)
        std::memcpy(copy.row(y), view.row(y), view.rowBytes());
    return copy;
}

} // namespace framerace
