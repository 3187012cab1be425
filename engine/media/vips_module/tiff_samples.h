#pragma once

// The TIFF pages that libvips refuses, misreads or is slow to find, for which libtiff is called directly.

#include "engine/media/vips_module/tiff_pages.h"

namespace framerace::vips {

/// True for floats of 16 and 64 bits or with white as zero, packed samples of 9 to 15 bits, tiles in separate
/// planes, and YCbCr that is not in a JPEG. Also for a long stack, since libvips walks through all its
/// `pages` to open one.
bool needsLibtiff(const TiffPage::Form& form, int pages);

/// Null if `tiff` is, or if the page is damaged.
std::unique_ptr<Page> openWithLibtiff(std::shared_ptr<TIFF> tiff, const TiffPage& page);

} // namespace framerace::vips
