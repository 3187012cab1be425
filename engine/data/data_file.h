#pragma once

#include "engine/model/frame.h"

#include <stop_token>
#include <vector>

namespace framerace {

/// The data sets that come with the program, such as "sample:digits".
std::vector<std::string> dataSamples();

/// Reads a file, a pipe or a sample, and unpacks it if it is compressed. Throws InputError.
DataFile readDataFile(const std::string& input, const std::stop_token& stop = {});

} // namespace framerace
