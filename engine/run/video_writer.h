#pragma once

#include "engine/run/export.h"

namespace framerace {

/// Writes the annotated frames as a video of the kind that the extension names.
std::unique_ptr<ResultWriter> makeVideoWriter(const std::string& path, const WriterOptions& options);

} // namespace framerace
