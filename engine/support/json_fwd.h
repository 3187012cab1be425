#pragma once

#include <nlohmann/json_fwd.hpp>

namespace framerace {

/// Objects keep their keys in the order in which they were written.
using Json = nlohmann::ordered_json;

} // namespace framerace
