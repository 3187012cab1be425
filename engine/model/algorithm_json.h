#pragma once

// An algorithm as a result file records it: all that charts and tables need, and nothing that runs.

#include "engine/model/algorithm.h"
#include "engine/support/json_fwd.h"

namespace framerace {

Json toJson(const ParamValue& value);
/// Reads and checks a value. Throws InputError.
ParamValue paramFromJson(const ParamSpec& spec, const Json& json);

/// The id, type, default and limits, as `framerace list --json` spells them.
Json toJson(const ParamSpec& spec);

Json toRecord(const Algorithm& algorithm);
/// The result is not Algorithm::runnable(). Throws InputError.
Algorithm algorithmFromRecord(const std::string& id, const Json& record);

} // namespace framerace
