// libFuzzer's entry point. FRAMERACE_FUZZ names the reader; see tools/fuzz.sh.

#include "tests/fuzz/readers.h"

#include <cstdint>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const char* const reader = std::getenv("FRAMERACE_FUZZ");
    framerace::test::feedReader(reader != nullptr ? reader : "", {reinterpret_cast<const char*>(data), size});
    return 0;
}
