#pragma once

#include <QImage>

#include <string>

namespace framerace {

/// Reads a tiled TIFF with libtiff, for those that Qt refuses: it takes no tile that is wider than the
/// picture. Gives a null image if that fails too. The caller has checked the picture's size.
QImage readTiledTiff(const std::string& path);

} // namespace framerace
