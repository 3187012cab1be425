#include "tests/canny/heap_meter.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

static std::atomic<std::size_t> requested = 0;

// The sanitizers bring operators of their own, which must not be mixed with these.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
namespace {

void* allocate(std::size_t bytes, std::size_t alignment) noexcept {
    requested += bytes;
    void* block = nullptr;
    return posix_memalign(&block, std::max(alignment, alignof(std::max_align_t)), bytes) == 0 ? block
                                                                                              : nullptr;
}

void* orThrow(void* block) {
    return block != nullptr ? block : throw std::bad_alloc();
}

} // namespace

void* operator new(std::size_t bytes) {
    return orThrow(allocate(bytes, 1));
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
    return orThrow(allocate(bytes, static_cast<std::size_t>(alignment)));
}
void operator delete(void* block) noexcept {
    std::free(block);
}
void operator delete(void* block, std::size_t) noexcept {
    std::free(block);
}
#endif

std::size_t framerace::test::heapBytesRequested() {
    return requested;
}
