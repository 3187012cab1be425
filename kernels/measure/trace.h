#pragma once

#include <string>

namespace framerace::measure {

/// An NVTX range, which names a span of this thread in Nsight. Does nothing in a build without NVTX.
class TraceRange {
public:
    explicit TraceRange(const std::string& name);
    ~TraceRange();
    TraceRange(const TraceRange&) = delete;
    TraceRange& operator=(const TraceRange&) = delete;
};

} // namespace framerace::measure
