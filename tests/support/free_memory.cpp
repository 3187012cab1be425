#include "tests/support/free_memory.h"

#include <cstdint>
#include <new>
#include <utility>

namespace framerace::test {

namespace {
std::size_t freeBytes = SIZE_MAX;
} // namespace

FreeMemory::FreeMemory(std::size_t bytes) : m_before(std::exchange(freeBytes, bytes)) {}

FreeMemory::~FreeMemory() {
    freeBytes = m_before;
}

extern "C" void requireFreeBytes(std::size_t bytes) asm("__wrap__ZN9framerace13requireMemoryEm");
void requireFreeBytes(std::size_t bytes) {
    if (bytes > freeBytes)
        throw std::bad_alloc();
}

} // namespace framerace::test
