#pragma once

// What the parts of a result file share.

#include "engine/bench/machine.h"
#include "engine/support/json_fwd.h"

namespace framerace::bench {

/// These throw InputError if the key is missing, or its value has another type.
const Json& member(const Json& json, const char* key);
const Json& list(const Json& json, const char* key);
/// Empty if the key is missing.
std::string text(const Json& json, const std::string& key);
std::map<std::string, std::string> textsByName(const Json& json, const char* key);

/// Derived values need no more digits than this.
double rounded(double value);

Json toJson(const Machine& machine);
Machine machineFromJson(const Json& json);

} // namespace framerace::bench
