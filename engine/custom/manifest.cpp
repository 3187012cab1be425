#include "engine/custom/manifest.h"

#include "engine/data/arrays.h"
#include "engine/model/algorithm_json.h"
#include "engine/support/json.h"
#include "engine/support/text.h"

#include <QRegularExpression>
#include <fmt/format.h>

#include <set>

namespace framerace::custom {

namespace {

constexpr int manifestFormat = 1;

bool isSpelt(const std::string& text, const char* pattern) {
    return QRegularExpression(QRegularExpression::anchoredPattern(pattern))
        .match(QString::fromStdString(text))
        .hasMatch();
}

/// `names` are in the order of the enumeration. Without a fallback, the key is required.
template <typename Enum>
Enum oneOf(const Json& json, const std::string& key, const std::vector<std::string>& names,
           const std::string& fallback = {}) {
    const auto name = field(json, key, fallback);
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
        throw InputError(fmt::format("'{}' must be one of {}{}", key, join(names, ", "),
                                     name.empty() ? "" : ", not '" + name + "'"));
    return static_cast<Enum>(found - names.begin());
}

void readLimits(ParamSpec& spec, const Json& json) {
    const bool whole = spec.type() == ParamType::Integer;
    if (!json.contains("min") || !json.contains("max"))
        throw InputError("it needs a 'min' and a 'max'");
    spec.min = whole ? field(json, "min", 0) : field(json, "min", 0.0);
    spec.max = whole ? field(json, "max", 0) : field(json, "max", 0.0);
    if (spec.min > spec.max)
        throw InputError("'min' is above 'max'");
    constexpr double sliderSteps = 100;
    const double fineStep = std::pow(10, std::floor(std::log10((spec.max - spec.min) / sliderSteps)));
    spec.step = field(json, "step", whole || spec.min == spec.max ? 1 : fineStep);
    spec.odd = whole && field(json, "odd", false);
    spec.logarithmic = field(json, "logarithmic", false);
    if (spec.step <= 0 || (whole && spec.step != std::floor(spec.step)))
        throw InputError("'step' must be above 0, and whole for an integer");
    if (spec.logarithmic && spec.min <= 0)
        throw InputError("'logarithmic' needs a 'min' above 0");
}

std::string labelFor(std::string id) {
    std::ranges::replace(id, '-', ' ');
    std::ranges::replace(id, '_', ' ');
    id[0] = static_cast<char>(std::toupper(id[0]));
    return id;
}

ParamSpec readParam(const Json& json) {
    requireKnownKeys(
        json,
        {"id", "type", "default", "min", "max", "odd", "choices", "help", "label", "step", "logarithmic"},
        "a parameter");
    ParamSpec spec{.id = field<std::string>(json, "id", "")};
    if (!isSpelt(spec.id, "[A-Za-z][A-Za-z0-9_-]*"))
        throw InputError(fmt::format(
            "a parameter's 'id' must be a letter followed by letters, digits, - or _, not '{}'", spec.id));
    try {
        spec.label = field(json, "label", labelFor(spec.id));
        spec.help = field<std::string>(json, "help", "");
        const auto type = oneOf<ParamType>(json, "type", {"flag", "integer", "real", "choice"});
        const std::array<ParamValue, 4> ofEachType{false, 0, 0.0, std::string()};
        spec.defaultValue = ofEachType.at(static_cast<std::size_t>(type));
        if (type == ParamType::Choice) {
            spec.choices = field<std::vector<std::string>>(json, "choices", {});
            if (spec.choices.empty())
                throw InputError("it needs 'choices'");
        }
        if (spec.numeric())
            readLimits(spec, json);
        if (!json.contains("default"))
            throw InputError("it needs a 'default'");
        spec.defaultValue = paramFromJson(spec, json["default"]);
    } catch (const InputError& error) {
        throw InputError(fmt::format("parameter {}: {}", spec.id, error.what()));
    }
    return spec;
}

Macro readMacro(const std::string& name, const Json& values) {
    if (!isSpelt(name, "[A-Za-z][A-Za-z0-9_]*"))
        throw InputError(fmt::format("tuning: '{}' is not the name of a macro", name));
    if (!values.is_array() || values.empty())
        throw InputError(fmt::format("tuning: {} needs a list of values, such as [8, 16, 32]", name));
    Macro macro{name};
    for (const Json& value : values) {
        const std::string text = typedText(value, name);
        if (!isSpelt(text, "[A-Za-z0-9_.:+-]+"))
            throw InputError(
                fmt::format("tuning: each value of {} must be a number or a word, not '{}'", name, text));
        if (std::ranges::count(macro.values, text) > 0)
            throw InputError(fmt::format("tuning: {} has the value {} twice", name, text));
        macro.values.push_back(text);
    }
    return macro;
}

void checkNames(const Manifest& manifest) {
    std::set<std::string> taken;
    const auto take = [&](const std::string& name) {
        if (isReservedName(name) || (manifest.input == Takes::Numbers && name == countParam))
            throw InputError(fmt::format("the name '{0}' is taken by the flag --{0}; choose another", name));
        if (!taken.insert(name).second)
            throw InputError(fmt::format("the name '{}' comes twice", name));
    };
    for (const ParamSpec& spec : manifest.params)
        take(spec.id);
    for (const Macro& macro : manifest.tuning)
        take(macro.name);
}

void readOutput(Manifest& manifest, const Json& json) {
    manifest.output = oneOf<Gives>(json, "output", {"picture", "color", "mask", "numbers", "number"});
    manifest.outputType = oneOf<NumberType>(json, "output_type", {"float", "uint32", "uint64"}, "float");
    manifest.outputCount = field(json, "output_count", 0);
    manifest.tolerance = field(json, "tolerance", 0.0);
    const bool pixels = manifest.givesPixels();
    if (pixels && manifest.input == Takes::Numbers)
        throw InputError("with the input 'numbers', the output must be 'numbers' or 'number'");
    if (pixels && json.contains("output_type"))
        throw InputError("'output_type' applies to the outputs 'numbers' and 'number' only");
    if (json.contains("output_count") && (manifest.output != Gives::Numbers || manifest.outputCount < 1))
        throw InputError("'output_count' applies to the output 'numbers' only, and is at least 1");
    if (manifest.output == Gives::Mask && manifest.tolerance != 0)
        throw InputError("a mask has no 'tolerance'");
    if (pixels && (manifest.tolerance < 0 || manifest.tolerance > 254 ||
                   manifest.tolerance != std::floor(manifest.tolerance)))
        throw InputError("for pixels, 'tolerance' is a whole number of gray levels from 0 to 254");
    if (!pixels && (manifest.tolerance < 0 || manifest.tolerance >= 1))
        throw InputError("for numbers, 'tolerance' is a share of their size, such as 1e-5, and below 1");
}

} // namespace

bool isReservedName(const std::string& name) {
    static const std::vector<std::string> flags = split(
        "backend backends bare baseline captioned chart chart-size columns decode details dpi figure "
        "first-call fit flush-cache font font-size frame frames gpus height help hide in-process json kind "
        "max-side mean merge mirror on opencl-device output overwrite pageable panel panel-title quick range "
        "recorded recursive region rename resume runs samples show size sweep threads time-cap time-limit "
        "title track trust via whole-job width x-label x-range x-scale y-label y-range y-scale h o",
        ' ');
    return std::ranges::count(flags, name) > 0;
}

ParamSpec timeLimitSpec(double seconds) {
    return {.id = timeLimitParam,
            .label = "Time limit",
            .help = "The seconds that one call may take. After that, its process is ended.",
            .defaultValue = seconds,
            .min = 0.1,
            .max = 86400,
            .sliderMax = 600,
            .step = 0.1,
            .logarithmic = true,
            .advanced = true};
}

Manifest parseManifest(std::string_view text) {
    const Json json = parseJson(text);
    requireKnownKeys(json,
                     {"format", "title", "summary", "input", "output", "output_count", "output_type",
                      "tolerance", "reads_all_input", "time_limit", "parameters", "tuning", "libraries"},
                     "the file");
    requireFormat(json, manifestFormat);
    Manifest manifest{.title = field<std::string>(json, "title", ""),
                      .summary = field<std::string>(json, "summary", ""),
                      .input = oneOf<Takes>(json, "input", {"gray", "color", "numbers"}),
                      .readsAllInput = field(json, "reads_all_input", true),
                      .libraries = field<std::vector<std::string>>(json, "libraries", {})};
    readOutput(manifest, json);
    manifest.timeLimit = field(json, "time_limit", manifest.timeLimit);
    timeLimitSpec(manifest.timeLimit).check(manifest.timeLimit);
    for (const Json& entry : field<std::vector<Json>>(json, "parameters", {}))
        manifest.params.push_back(readParam(entry));
    const Json tuning = field(json, "tuning", Json::object());
    requireObject(tuning, "'tuning'");
    for (const auto& entry : tuning.items())
        manifest.tuning.push_back(readMacro(entry.key(), entry.value()));
    for (const std::string& library : manifest.libraries)
        if (!isSpelt(library, "[A-Za-z0-9_][A-Za-z0-9_+.-]*"))
            throw InputError(fmt::format("'libraries' holds names such as \"cublas\", not '{}'", library));
    checkNames(manifest);
    return manifest;
}

} // namespace framerace::custom
