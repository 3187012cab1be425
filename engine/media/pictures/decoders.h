#pragma once

// The decoders that need no module. Each takes a whole file, and gives its picture upright as gray or BGR.

#include "engine/media/pictures/decoding.h"

namespace framerace {

Image decodeJpeg(std::string_view bytes, Decoding& decoding);

/// True for a file that starts like a PNG with at most 8 bits a sample.
bool isOrdinaryPng(std::string_view start);
Image decodeOrdinaryPng(std::string_view bytes, Decoding& decoding);

/// PBM, PGM and PPM.
Image decodePnm(std::string_view bytes, Decoding& decoding);

/// True for a file that starts like BMP or one of the rare formats that libvips lacks, such as ICO and TGA.
bool isQtPicture(std::string_view start);
Image decodeWithQt(std::string_view bytes, Decoding& decoding);
std::vector<std::string> extensionsOfQt();

} // namespace framerace
