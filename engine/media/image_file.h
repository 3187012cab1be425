#pragma once

#include "engine/model/frame.h"

class QImage;

#include <vector>

namespace framerace {

/// Decodes the first page of a picture file, or "sample:NAME", upright and as gray or BGR. Throws InputError.
Frame readImage(const std::string& path);

/// True for a sample, and for a path with a still image's extension.
bool isImageName(const std::string& path);
/// Also true for a file that begins like a picture, even one that is refused by its format. Throws InputError
/// if it cannot be read.
bool isImageFile(const std::string& path);

/// True if writeImage() knows the path's extension.
bool canWriteImage(const std::string& path);

/// Writes by extension, atomically. Throws InputError.
void writeImage(const ImageView& image, const std::string& path);

/// Shares the pixels and keeps them alive.
QImage toQImage(const Image& image);

/// Extensions, without the dot, of the still images that can be read here.
std::vector<std::string> imageExtensions();

/// The inputs that come with the program, such as "sample:astronaut".
std::vector<std::string> samples();

} // namespace framerace
