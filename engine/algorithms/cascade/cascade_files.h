#pragma once

// A value of the parameter `cascade` is a path, or the name of a stock file with or without ".xml".

#include "engine/model/params.h"
#include "kernels/cascade/cascade.h"

namespace framerace {

struct CascadeFile {
    std::string path;
    Cascade cascade;
};

/// The names of the stock files, by group and without ".xml".
std::vector<std::string> stockCascades();

/// For FileKind::stockName.
StockName stockCascadeName(const std::string& value);

/// Returns the same Cascade for as long as the file is unchanged. Any thread may call it. Throws InputError.
CascadeFile openCascade(const std::string& value);

/// Short names for the boxes of these values, such as "frontalface_default".
std::vector<std::string> cascadeLabels(const std::vector<std::string>& values);

} // namespace framerace
