#include "engine/model/params.h"

#include "engine/support/text.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace framerace {

namespace {

/// Completes "... must be".
std::string expectation(const ParamSpec& spec) {
    switch (spec.type()) {
    case ParamType::Flag:
        return "true or false";
    case ParamType::Integer:
        return fmt::format("{} whole number from {} to {}", spec.odd ? "an odd" : "a", spec.min, spec.max);
    case ParamType::Real:
        return fmt::format("a number from {} to {}", spec.min, spec.max);
    case ParamType::Choice:
        return "one of " + join(spec.choices, ", ");
    case ParamType::Size:
        return "a size such as 640x480";
    case ParamType::Files:
        return "one or more files";
    case ParamType::Text:
        return "text";
    case ParamType::File:
        return "one file";
    }
    return {};
}

[[noreturn]] void refuse(const ParamSpec& spec, const std::string& given) {
    throw InputError(fmt::format("{} must be {}, not '{}'", spec.id, expectation(spec), given));
}

bool allowed(const ParamSpec& spec, const ParamValue& value) {
    if (value.index() != spec.defaultValue.index())
        return false;
    if (const auto* whole = std::get_if<int>(&value))
        return *whole >= spec.min && *whole <= spec.max && (!spec.odd || *whole % 2 != 0);
    if (const auto* real = std::get_if<double>(&value))
        return *real >= spec.min && *real <= spec.max;
    if (const auto* choice = std::get_if<std::string>(&value))
        return spec.choices.empty() || std::ranges::count(spec.choices, *choice) > 0;
    if (const auto* size = std::get_if<Size>(&value))
        return size->width >= 0 && size->height >= 0;
    if (const auto* files = std::get_if<std::vector<std::string>>(&value))
        return !files->empty() && std::ranges::count(*files, std::string()) == 0;
    return true;
}

std::optional<Size> toSize(std::string text) {
    for (const std::string_view times : {"X", "×"})
        if (const auto at = text.find(times); at != std::string::npos)
            text.replace(at, times.size(), "x");
    const auto parts = split(text, 'x');
    const auto width = toNumber<int>(parts.front());
    const auto height = toNumber<int>(parts.back());
    if (parts.size() > 2 || !width || !height || *width < 0 || *height < 0)
        return std::nullopt;
    return Size{*width, *height};
}

std::optional<ParamValue> toValue(ParamType type, const std::string& text) {
    switch (type) {
    case ParamType::Flag:
        if (text == "true" || text == "on" || text == "1")
            return true;
        if (text == "false" || text == "off" || text == "0")
            return false;
        break;
    case ParamType::Integer:
        return toNumber<int>(text);
    case ParamType::Real:
        return toNumber<double>(text);
    case ParamType::Choice:
    case ParamType::Text:
    case ParamType::File:
        return text;
    case ParamType::Size:
        return toSize(text);
    case ParamType::Files:
        return std::vector{text};
    }
    return std::nullopt;
}

} // namespace

ParamType ParamSpec::type() const {
    if (std::holds_alternative<std::string>(defaultValue) && choices.empty())
        return files.filter.empty() ? ParamType::Text : ParamType::File;
    return static_cast<ParamType>(defaultValue.index());
}

std::string ParamSpec::show(const ParamValue& value) const {
    const std::string text = toText(value);
    return !unset.empty() && (text.empty() || (text == "0" && type() != ParamType::Text)) ? unset : text;
}

void ParamSpec::check(const ParamValue& value) const {
    if (!allowed(*this, value))
        refuse(*this, toText(value));
}

ParamValue ParamSpec::parse(const std::string& text) const {
    const auto value = toValue(type(), text);
    if (!value || !allowed(*this, *value))
        refuse(*this, text);
    return *value;
}

std::string toText(const ParamValue& value) {
    struct {
        std::string operator()(bool flag) const { return flag ? "true" : "false"; }
        std::string operator()(int whole) const { return std::to_string(whole); }
        std::string operator()(double real) const { return fmt::format("{}", real); }
        std::string operator()(const std::string& choice) const { return choice; }
        std::string operator()(Size size) const { return fmt::format("{}x{}", size.width, size.height); }
        std::string operator()(const std::vector<std::string>& files) const { return join(files, ", "); }
    } constexpr write;
    return std::visit(write, value);
}

Size parseSize(const std::string& text, const std::string& what) {
    if (const auto size = toSize(text))
        return *size;
    throw InputError(fmt::format("{} must be a size such as 640x480, not '{}'", what, text));
}

const ParamValue& Params::at(const std::string& id) const {
    const auto found = m_values.find(id);
    if (found == m_values.end())
        throw InputError(fmt::format("the parameter {} has no value", id));
    return found->second;
}

} // namespace framerace
