#include "tests/support/free_memory.h"

#include "kernels/core/error.h"

#include <cstdint>
#include <utility>

namespace framerace::test {

namespace {
std::size_t freeBytes = SIZE_MAX;
} // namespace

FreeMemory::FreeMemory(std::size_t bytes) : m_before(std::exchange(freeBytes, bytes)) {}

FreeMemory::~FreeMemory() {
    freeBytes = m_before;
}

extern "C" void requireFreeBytes(std::size_t bytes,
                                 const char* purpose) asm("__wrap__ZN9framerace13requireMemoryEmPKc");
void requireFreeBytes(std::size_t bytes, const char* purpose) {
    if (bytes > freeBytes)
        throw OutOfMemory(bytes, purpose);
}

} // namespace framerace::test
