#include "python/native/masks.h"

#include <list>

namespace framerace::python {

namespace {

constexpr std::size_t mostSpareMasks = 4;
/// Pinning is slow and keeps memory from being swapped, so it pays only for masks that are soon dropped.
constexpr int mostPinnedMasks = 4;

struct MaskMemory {
    std::shared_ptr<std::uint8_t> data;
    std::size_t bytes = 0;
    HostMemory kind = HostMemory::Pageable;
};

/// The newest comes first. Never destroyed, because arrays may outlive the module.
auto& spareMasks = *new std::list<std::unique_ptr<MaskMemory>>;
int livePinnedMasks = 0;

void recycle(void* dropped) noexcept {
    std::unique_ptr<MaskMemory> memory(static_cast<MaskMemory*>(dropped));
    livePinnedMasks -= memory->kind == HostMemory::Pinned ? 1 : 0;
    spareMasks.push_front(std::move(memory));
    if (spareMasks.size() > mostSpareMasks)
        spareMasks.pop_back();
}

std::unique_ptr<MaskMemory> obtain(std::size_t bytes, HostMemory kind) {
    const auto spare = std::ranges::find_if(
        spareMasks, [&](const auto& memory) { return memory->bytes == bytes && memory->kind == kind; });
    if (spare == spareMasks.end())
        return std::make_unique<MaskMemory>(
            MaskMemory{allocateHost(bytes, kind, "the mask of edges"), bytes, kind});
    std::unique_ptr<MaskMemory> memory = std::move(*spare);
    spareMasks.erase(spare);
    return memory;
}

} // namespace

Mask newMask(std::size_t rows, std::size_t rowBytes, HostMemory wanted) {
    // Only a size that was seen before is pinned: a folder of mixed pictures would pin anew for each.
    const std::size_t bytes = rows * rowBytes;
    const bool repeats =
        std::ranges::any_of(spareMasks, [&](const auto& spare) { return spare->bytes == bytes; });
    const bool pins = wanted == HostMemory::Pinned && repeats && livePinnedMasks < mostPinnedMasks;
    std::unique_ptr<MaskMemory> memory = obtain(bytes, pins ? HostMemory::Pinned : HostMemory::Pageable);
    nb::capsule owner(memory.get(), recycle);
    livePinnedMasks += pins ? 1 : 0;
    std::uint8_t* data = memory.release()->data.get();
    return {arrayOver(data, {rows, rowBytes}, std::move(owner)), data};
}

void freeSpareMasks() {
    spareMasks.clear();
}

} // namespace framerace::python
