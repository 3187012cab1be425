#pragma once

#include "engine/run/export.h"

namespace framerace {

/// Writes a picture for each result: into the folder `path` under its input's name, or else to `path`,
/// numbered if there are several. Each appears as soon as it is whole.
std::unique_ptr<ResultWriter> makePictureWriter(const std::string& path, bool folder,
                                                const WriterOptions& options);

/// The pixels of a result that is a picture by itself, such as a mask; else null.
const Image* barePictureOf(const Output& output);

} // namespace framerace
