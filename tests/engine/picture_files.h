#pragma once

// Makes picture files of the kinds that scanners, microscopes and cameras write.

#include "engine/support/opencv.h"

#include <map>
#include <string>
#include <vector>

namespace framerace::test {

struct TiffDirectory {
    cv::Mat samples; ///< Of any depth, with the bands in the file's order.
    std::map<int, int> tags;
    std::vector<std::uint16_t> extraSamples;
    bool ownsNext = false; ///< The next directory lies below this one.
    std::string missing;   ///< The value by which GDAL marks places without data.
};

void writeTiff(const std::string& path, const std::vector<TiffDirectory>& directories);

/// A JPEG or PNG file with an EXIF orientation added.
std::string withOrientation(std::string file, int orientation);

} // namespace framerace::test
