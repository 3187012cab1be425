#pragma once

// The TIFF pages that libvips refuses or misreads, for which libtiff is called directly.

#include "engine/media/vips_module/tiff_pages.h"

namespace framerace::vips {

/// True for 64-bit floats, for packed samples of 9 to 15 bits, and for YCbCr that is not in a JPEG.
bool needsLibtiff(const TiffPage::Form& form);

/// Null if the page is damaged.
std::unique_ptr<Page> openWithLibtiff(const std::string& path, const TiffPage& page);

} // namespace framerace::vips
