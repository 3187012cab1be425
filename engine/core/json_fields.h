#pragma once

// Strict reading of JSON files: every mistake is an InputError that names the key.

#include "engine/core/job.h"
#include "kernels/core/error.h"

#include <nlohmann/json.hpp>

#include <initializer_list>
#include <string_view>

namespace framerace {

/// Parses a file, with or without a byte-order mark. The error names the file and the line.
Json readJsonFile(const std::string& path);

/// Text for a file or a line of output. Bytes that are not UTF-8 are replaced. `indent` -1 gives one line.
std::string dumpJson(const Json& json, int indent = -1);

/// Throws unless `json` is an object with no other keys than `known`. `what` names the object.
void requireKnownKeys(const Json& json, std::initializer_list<std::string_view> known,
                      const std::string& what);

/// Throws unless the "format" key is a version from 1 to `newest`.
void requireFormat(const Json& json, int newest);

[[noreturn]] void throwWrongType(const std::string& key, const Json& value);

/// The value of `key`, or `fallback` if it is absent or null.
template <typename T>
T field(const Json& json, const std::string& key, T fallback) {
    const auto found = json.find(key);
    if (found == json.end() || found->is_null())
        return fallback;
    try {
        T value = found->template get<T>();
        // The library would truncate 2.5 or wrap 2^40 without a word.
        if (Json(value) == *found)
            return value;
    } catch (const Json::exception&) {
        throwWrongType(key, *found);
    }
    throwWrongType(key, *found);
}

} // namespace framerace
