#pragma once

#include "engine/media/source.h"

namespace framerace {

/// The pictures of a folder, in the order of their names. Throws InputError.
std::unique_ptr<Source> openFolder(const std::string& folder, const SourceOptions& options);

/// One or more picture files, in the order given. Several count as a SourceKind::Folder.
std::unique_ptr<Source> openPictures(const std::vector<std::string>& files, const SourceOptions& options);

} // namespace framerace
