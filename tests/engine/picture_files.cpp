#include "tests/engine/picture_files.h"

#include <tiffio.h>
#include <zlib.h>

namespace framerace::test {

void writeTiff(const std::string& path, const std::vector<TiffDirectory>& directories) {
    TIFF* tiff = TIFFOpen(path.c_str(), "w");
    for (TiffDirectory directory : directories) {
        const cv::Mat& samples = directory.samples;
        const int depth = samples.depth();
        const int format = depth >= CV_32F                     ? SAMPLEFORMAT_IEEEFP
                           : depth == CV_8U || depth == CV_16U ? SAMPLEFORMAT_UINT
                                                               : SAMPLEFORMAT_INT;
        directory.tags.insert(
            {{TIFFTAG_IMAGEWIDTH, samples.cols},
             {TIFFTAG_IMAGELENGTH, samples.rows},
             {TIFFTAG_BITSPERSAMPLE, 8 * samples.elemSize1()},
             {TIFFTAG_SAMPLESPERPIXEL, samples.channels()},
             {TIFFTAG_SAMPLEFORMAT, format},
             {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
             {TIFFTAG_PHOTOMETRIC, samples.channels() < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB}});
        for (const auto& [tag, value] : directory.tags)
            TIFFSetField(tiff, tag, value);
        if (!directory.extraSamples.empty())
            TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(directory.extraSamples.size()),
                         directory.extraSamples.data());
        if (toff_t below = 0; directory.ownsNext)
            TIFFSetField(tiff, TIFFTAG_SUBIFD, 1, &below);
        if (!directory.missing.empty()) {
            static std::string name = "GDALNoDataValue";
            static const TIFFFieldInfo field{TIFFTAG_GDAL_NODATA, -1, -1, TIFF_ASCII,
                                             FIELD_CUSTOM,        1,  0,  name.data()};
            TIFFMergeFieldInfo(tiff, &field, 1);
            TIFFSetField(tiff, TIFFTAG_GDAL_NODATA, directory.missing.c_str());
        }
        std::vector<cv::Mat> planes{samples.clone()};
        if (directory.tags[TIFFTAG_PLANARCONFIG] == PLANARCONFIG_SEPARATE)
            cv::split(samples, planes);
        for (std::size_t plane = 0; plane < planes.size(); ++plane)
            TIFFWriteEncodedStrip(tiff, plane, planes[plane].data,
                                  static_cast<tmsize_t>(planes[plane].total() * planes[plane].elemSize()));
        TIFFWriteDirectory(tiff);
    }
    TIFFClose(tiff);
}

std::string withOrientation(std::string file, int orientation) {
    using namespace std::string_literals;
    const std::string exif =
        "MM\0*\0\0\0\b\0\1\1\x12\0\3\0\0\0\1\0"s + static_cast<char>(orientation) + std::string(6, '\0');
    if (file.starts_with("\xFF\xD8"))
        return file.insert(2, "\xFF\xE1\0"s + static_cast<char>(exif.size() + 8) + "Exif\0\0"s + exif);
    std::string chunk = "eXIf" + exif;
    const auto sum = crc32(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
    for (const int shift : {24, 16, 8, 0})
        chunk += static_cast<char>(sum >> shift);
    // The chunk may come before the pixels or after them.
    return file.insert(file.find(orientation % 2 == 0 ? "IDAT" : "IEND") - 4,
                       "\0\0\0"s + static_cast<char>(exif.size()) + chunk);
}

} // namespace framerace::test
