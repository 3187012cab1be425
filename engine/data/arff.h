#pragma once

// Weka's ARFF files.

#include <string>
#include <string_view>

namespace framerace {

bool looksLikeArff(std::string_view text);

/// The same rows on the same lines as CSV, with a header in the place of `@data`. Throws InputError.
std::string arffAsCsv(const std::string& name, std::string_view text);

} // namespace framerace
