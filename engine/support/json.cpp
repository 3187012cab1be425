#include "engine/support/json.h"

#include "engine/support/files.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace framerace {

namespace {

std::string shown(const Json& value) {
    return dumpJson(value).substr(0, 60);
}

} // namespace

Json parseJson(std::string_view text) {
    using Event = Json::parse_event_t;
    constexpr int maxDepth = 64;             // Copying and printing a value recurse.
    std::vector<std::set<std::string>> keys; // Of each object that is open.
    const auto check = [&](int depth, Event event, const Json& value) {
        if (depth > maxDepth)
            throw InputError(fmt::format("values are nested more than {} deep", maxDepth));
        if (event == Event::object_start)
            keys.emplace_back();
        else if (event == Event::object_end)
            keys.pop_back();
        else if (event == Event::key && !keys.back().insert(value.get<std::string>()).second)
            throw InputError(fmt::format("the key {} comes twice in one object", shown(value)));
        return event != Event::object_end;
    };
    try {
        // With a callback, the library takes quadratic time over a list of objects that it has to keep.
        std::ignore = Json::parse(text, check, true, true);
        return Json::parse(text, nullptr, true, true);
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw InputError(fmt::format("not valid JSON: {}", message.substr(message.find("] ") + 2, 240)));
    }
}

Json readJsonFile(const std::string& path) {
    const std::string text = readFile(path);
    if (text.empty())
        throw InputError(path + ": the file is empty");
    try {
        return parseJson(text);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", path, error.what()));
    }
}

std::string dumpJson(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void requireObject(const Json& json, const std::string& what) {
    if (!json.is_object())
        throw InputError(fmt::format("{} must be a JSON object, not {}", what, json.type_name()));
}

void requireKnownKeys(const Json& json, std::initializer_list<std::string_view> known,
                      const std::string& what) {
    requireObject(json, what);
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
    throw InputError(fmt::format("'{}' cannot be {}", key, shown(value)));
}

std::optional<std::int64_t> wholeNumber(const Json& value) {
    if (!value.is_number())
        return std::nullopt;
    const auto real = value.get<double>();
    return std::abs(real) < 0x1p63 && real == std::trunc(real) ? std::optional(value.get<std::int64_t>())
                                                               : std::nullopt;
}

std::string typedText(const Json& value, const std::string& key) {
    if (value.is_string())
        return value.get<std::string>();
    if (!value.is_number() && !value.is_boolean())
        throwWrongType(key, value);
    const auto whole = wholeNumber(value);
    return whole ? std::to_string(*whole) : value.dump();
}

} // namespace framerace
