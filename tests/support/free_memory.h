#pragma once

#include <cstddef>

namespace framerace::test {

/// Until the end of the scope, requireMemory() refuses any more than this. The linker sends it through here.
class FreeMemory {
public:
    explicit FreeMemory(std::size_t bytes);
    ~FreeMemory();
    FreeMemory(const FreeMemory&) = delete;
    FreeMemory& operator=(const FreeMemory&) = delete;

private:
    std::size_t m_before;
};

} // namespace framerace::test
