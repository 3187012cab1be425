#include "engine/data/data_file.h"

#include "engine/data/archive.h"
#include "engine/support/files.h"
#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

namespace framerace {

namespace {

constexpr std::string_view digitsSample = "sample:digits";

std::string pathOf(const std::string& input) {
    if (input == digitsSample)
        return dataPath("samples/digits.csv");
    if (isSampleName(input))
        throw InputError(
            fmt::format("{}: there is no such data set; there is {}", input, join(dataSamples(), ", ")));
    return input;
}

} // namespace

std::vector<std::string> dataSamples() {
    return {std::string(digitsSample)};
}

DataFile readDataFile(const std::string& input, const std::stop_token& stop) {
    return unpacked(
        {input, std::make_shared<const std::string>(readFile(pathOf(input), std::string::npos, stop))}, stop);
}

} // namespace framerace
