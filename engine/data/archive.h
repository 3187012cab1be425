#pragma once

// Compressed files and archives.

#include "engine/model/frame.h"

#include <functional>
#include <stop_token>

namespace framerace {

/// The files in a ZIP or tar archive, or the one nameless file in a compressed stream other than gzip. None
/// if `file` is neither. Only those that are `wanted` get their bytes. Throws InputError if it is damaged.
std::vector<DataFile> membersOf(const DataFile& file, const std::function<bool(const std::string&)>& wanted,
                                const std::stop_token& stop);

/// True for a ZIP archive, which NumPy's .npz files are too.
bool isZip(std::string_view bytes);

/// What a compressed file or an archive of one file holds, under the name of `file`. Other files, and .npz
/// files, stay as they are. Throws InputError.
DataFile unpacked(DataFile file, const std::stop_token& stop);

} // namespace framerace
