#include "engine/data/other_formats.h"

#include "kernels/core/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace framerace {

namespace {

struct OtherFormat {
    std::vector<std::string_view> signatures;
    const char* name;
    const char* advice;
    bool text = false;
};

const std::vector<OtherFormat>& otherFormats() {
    using namespace std::string_view_literals;
    constexpr auto toCsv = "save it as CSV";
    constexpr auto toCsvOrNumpy = "save it as CSV, or with numpy.savez()";
    constexpr auto unpack = "unpack it first";
    static const std::vector<OtherFormat> formats{
        {{"\xD0\xCF\x11\xE0"}, "an Excel workbook or another Office file", toCsv},
        {{"PAR1"}, "a Parquet file", toCsv},
        {{"ARROW1", "FEA1"}, "an Arrow or Feather file", toCsv},
        {{"\x89HDF"}, "an HDF5 file", toCsvOrNumpy},
        {{"CDF\1", "CDF\2"}, "a NetCDF file", toCsvOrNumpy},
        {{"MATLAB "}, "a MATLAB file", "save it as CSV, with writematrix()"},
        {{"\x80\2", "\x80\3", "\x80\4", "\x80\5"}, "a Python pickle", toCsvOrNumpy},
        {{"RDX", "X\n\0\0\0"sv}, "an R data file", "save it as CSV, with write.csv()"},
        {{"SQLite format"}, "an SQLite database", "export the table as CSV"},
        {{"$FL2", "$FL3"}, "an SPSS file", toCsv},
        {{"<stata_dta>"}, "a Stata file", toCsv},
        {{"\0\0\x08\1"sv, "\0\0\x08\3"sv}, "an IDX file, as MNIST has them", toCsvOrNumpy},
        {{"7z\xBC\xAF"}, "a 7-Zip archive", unpack},
        {{"Rar!"}, "a RAR archive", unpack},
        {{"%PDF-"}, "a PDF document", "save the table as CSV", true},
        {{"%%MatrixMarket"}, "a Matrix Market file", "save it as LIBSVM text", true},
        {{"{\"", "{\n", "{\r", "[{", "[[", "[\n", "[\r"}, "JSON", toCsv, true},
        {{"<?xml"}, "XML", toCsv, true},
        {{"<!DOCTYPE html", "<!doctype html", "<html"}, "a web page", "download the raw file instead", true},
        {{"version https://git-lfs"}, "a Git LFS pointer", "fetch the data with git lfs pull", true}};
    return formats;
}

} // namespace

void refuseOtherFormats(const std::string& name, std::string_view contents) {
    // A header may well begin with PAR1.
    const bool binary = contents.find('\0') != std::string_view::npos;
    for (const OtherFormat& format : otherFormats())
        if ((binary || format.text) &&
            std::ranges::any_of(format.signatures, [&](auto start) { return contents.starts_with(start); }))
            throw InputError(fmt::format("{}: is {}, which Framerace does not read; {}", name, format.name,
                                         format.advice));
}

} // namespace framerace
