#pragma once

// Strict reading of JSON files: every mistake is an InputError that names the key.

#include "engine/support/json_fwd.h"
#include "kernels/core/error.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

namespace framerace {

/// Passes over a byte-order mark and comments. Refuses a key that comes twice, and deep nesting.
Json parseJson(std::string_view text);
/// The same for a file, which the error names.
Json readJsonFile(const std::string& path);

/// Text for a file or a line of output. Bytes that are not UTF-8 are replaced. `indent` -1 gives one line.
std::string dumpJson(const Json& json, int indent = -1);

/// Throws unless `json` is an object. `what` names it.
void requireObject(const Json& json, const std::string& what);

/// Throws unless `json` is an object with no other keys than `known`. `what` names the object.
void requireKnownKeys(const Json& json, std::initializer_list<std::string_view> known,
                      const std::string& what);

/// Throws unless the "format" key is a version from 1 to `newest`.
void requireFormat(const Json& json, int newest);

[[noreturn]] void throwWrongType(const std::string& key, const Json& value);

/// The value if it is a whole number below 2^63 in size, also when written as 5.0 or 1e6.
std::optional<std::int64_t> wholeNumber(const Json& value);

/// A word, number or truth value as it would be typed on the command line. Throws for any other.
std::string typedText(const Json& value, const std::string& key);

/// True if the value becomes a T without loss. The library would truncate 2.5 or wrap 2^40 without a word.
template <typename T>
bool fits(const Json& value) {
    if constexpr (std::is_same_v<T, Json>) {
        return true;
    } else if constexpr (std::is_same_v<T, std::string>) {
        return value.is_string();
    } else if constexpr (std::is_same_v<T, bool>) {
        return value.is_boolean();
    } else if constexpr (std::is_floating_point_v<T>) {
        return value.is_number();
    } else if constexpr (std::is_integral_v<T>) {
        const auto whole = wholeNumber(value);
        return whole && std::in_range<T>(*whole);
    } else {
        return value.is_array() && std::all_of(value.begin(), value.end(), fits<typename T::value_type>);
    }
}

/// The value of `key`, or `fallback` if it is absent or null.
template <typename T>
T field(const Json& json, const std::string& key, T fallback) {
    const auto found = json.find(key);
    if (found == json.end() || found->is_null())
        return fallback;
    if (!fits<T>(*found))
        throwWrongType(key, *found);
    return found->template get<T>();
}

} // namespace framerace
