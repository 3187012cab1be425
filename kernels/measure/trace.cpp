#include "kernels/measure/trace.h"

#if FRAMERACE_WITH_CUDA && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
namespace {
void nvtxRangePushA(const char* /*name*/) {}
void nvtxRangePop() {}
} // namespace
#endif

namespace framerace::measure {

TraceRange::TraceRange(const std::string& name) {
    nvtxRangePushA(name.c_str());
}

TraceRange::~TraceRange() {
    nvtxRangePop();
}

} // namespace framerace::measure
