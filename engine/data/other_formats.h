#pragma once

// Formats in which people keep data sets, and which we do not read.

#include <string>
#include <string_view>

namespace framerace {

/// Throws InputError, naming the format and what to do, if `contents` begin like one of them.
void refuseOtherFormats(const std::string& name, std::string_view contents);

} // namespace framerace
