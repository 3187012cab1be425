#include "engine/core/json_fields.h"

#include "engine/core/files.h"
#include "engine/core/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace framerace {

Json readJsonFile(const std::string& path) {
    // Copying and printing a value recurse, so depth must be bounded.
    const auto limitDepth = [&](int depth, Json::parse_event_t, const Json&) {
        constexpr int maxDepth = 64;
        if (depth > maxDepth)
            throw InputError(fmt::format("{}: values are nested more than {} deep", path, maxDepth));
        return true;
    };
    try {
        return Json::parse(readFile(path), limitDepth);
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw InputError(
            fmt::format("{}: not valid JSON: {}", path, message.substr(message.find("] ") + 2, 240)));
    }
}

std::string dumpJson(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void requireKnownKeys(const Json& json, std::initializer_list<std::string_view> known,
                      const std::string& what) {
    if (!json.is_object())
        throw InputError(fmt::format("{} must be a JSON object, not {}", what, json.type_name()));
    for (const auto& entry : json.items())
        if (std::ranges::count(known, entry.key()) == 0)
            throw InputError(fmt::format("{} has the unknown key '{}'; it may have {}", what, entry.key(),
                                         join({known.begin(), known.end()}, ", ")));
}

void requireFormat(const Json& json, int newest) {
    const int format = field(json, "format", 0);
    if (format < 1)
        throw InputError("it has no \"format\" version, so it is not a Framerace file");
    if (format > newest)
        throw InputError(fmt::format(
            "its format {} is from a newer Framerace; this one reads up to format {}", format, newest));
}

void throwWrongType(const std::string& key, const Json& value) {
    throw InputError(fmt::format("'{}' cannot be {}", key, dumpJson(value).substr(0, 60)));
}

} // namespace framerace
