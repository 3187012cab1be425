#pragma once

// Which format a picture file has, and which library reads it.

#include <string>
#include <string_view>
#include <vector>

namespace framerace {

struct PictureFormat {
    std::string_view name;
    std::string_view extensions; ///< Separated by spaces.
    bool (*startsLike)(std::string_view start) = nullptr;
    const char* vipsLoader = nullptr; ///< Null if libvips is never needed for it.
    bool mayHavePages = false;
    std::string_view advice; ///< What to do with such a file, if the format is not read.
};

/// How much of a file the functions below want to see.
inline constexpr std::size_t signatureBytes = 4096;

/// The format of a file that starts with these bytes, or null. Those that only Qt reads, such as BMP, are not
/// among them.
const PictureFormat* formatOfContent(std::string_view start);
/// The format that the path's extension stands for, or null.
const PictureFormat* formatOfName(const std::string& path);
/// The extensions of the formats above that are read.
std::vector<std::string> extensionsOfFormats();

/// True for an AVIF or HEIF file that holds a film, with or without a still picture beside it.
bool isPictureSequence(std::string_view start);

} // namespace framerace
