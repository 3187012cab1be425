#include "engine/model/algorithm_json.h"

#include "engine/support/json.h"
#include "engine/support/text.h"

#include <array>

namespace framerace {

namespace {

// Each list is in the order of its enumeration.
constexpr std::array typeNames{"flag", "integer", "real", "choice", "size", "files", "text", "file"};
constexpr std::array inputNames{"picture", "numbers", "table"};
constexpr std::array kindNames{"reference", "cpu", "peer", "gpu", "opencl"};

template <typename Enum>
const char* nameOf(Enum value, const auto& names) {
    return names.at(static_cast<std::size_t>(value));
}

template <typename Enum>
Enum choice(const Json& json, const std::string& key, const auto& names) {
    const auto name = field<std::string>(json, key, "");
    const auto* found = std::find(names.begin(), names.end(), name);
    if (found == names.end())
        throw InputError("'" + key + "' must be one of " + join({names.begin(), names.end()}, ", "));
    return static_cast<Enum>(found - names.begin());
}

constexpr std::array<std::pair<const char*, bool ParamSpec::*>, 4> traits{
    {{"logarithmic", &ParamSpec::logarithmic},
     {"tuning", &ParamSpec::tuning},
     {"gpu_only", &ParamSpec::gpuOnly},
     {"counts_workers", &ParamSpec::countsWorkers}}};

Json toRecord(const ParamSpec& spec) {
    Json json = toJson(spec);
    json["label"] = spec.label;
    if (!spec.unset.empty())
        json["unset"] = spec.unset;
    if (!spec.singular.empty())
        json["singular"] = spec.singular;
    for (const auto& [key, trait] : traits)
        if (spec.*trait)
            json[key] = true;
    return json;
}

ParamSpec paramFromRecord(const Json& json) {
    requireKnownKeys(json,
                     {"id", "type", "default", "min", "max", "odd", "choices", "label", "unset", "singular",
                      "logarithmic", "tuning", "gpu_only", "counts_workers"},
                     "a parameter");
    const std::array<ParamValue, typeNames.size()> ofEachType{
        false, 0, 0.0, std::string(), Size(), std::vector<std::string>(), std::string(), std::string()};
    const auto type = choice<ParamType>(json, "type", typeNames);
    ParamSpec spec{.id = field<std::string>(json, "id", ""),
                   .label = field<std::string>(json, "label", ""),
                   .defaultValue = ofEachType.at(static_cast<std::size_t>(type)),
                   .min = field(json, "min", 0.0),
                   .max = field(json, "max", 0.0),
                   .odd = field(json, "odd", false),
                   .choices = field<std::vector<std::string>>(json, "choices", {}),
                   .files = {type == ParamType::File || type == ParamType::Files ? "Files (*)" : ""},
                   .unset = field<std::string>(json, "unset", ""),
                   .singular = field<std::string>(json, "singular", "")};
    for (const auto& [key, trait] : traits)
        spec.*trait = field(json, key, false);
    if (spec.countsWorkers && type != ParamType::Integer)
        throw InputError(spec.id + " counts workers, so it must be an integer");
    spec.defaultValue = paramFromJson(spec, field(json, "default", Json()));
    return spec;
}

} // namespace

Json toJson(const ParamValue& value) {
    return std::visit(
        []<typename T>(const T& held) -> Json {
            if constexpr (std::is_same_v<T, Size>)
                return toText(held);
            else
                return held;
        },
        value);
}

ParamValue paramFromJson(const ParamSpec& spec, const Json& json) {
    if (json.is_null() && !spec.unset.empty())
        return spec.defaultValue;
    if (spec.type() != ParamType::Files || !json.is_array())
        return spec.parse(typedText(json, spec.id));
    return field(Json{{spec.id, json}}, spec.id, std::vector<std::string>());
}

Json toJson(const ParamSpec& spec) {
    Json json{
        {"id", spec.id}, {"type", nameOf(spec.type(), typeNames)}, {"default", toJson(spec.defaultValue)}};
    if (spec.numeric())
        json.update({{"min", spec.min}, {"max", spec.max}});
    if (spec.odd)
        json["odd"] = true;
    if (!spec.choices.empty())
        json["choices"] = spec.choices;
    return json;
}

Json toRecord(const Algorithm& algorithm) {
    Json json{{"title", algorithm.title}, {"input", nameOf(algorithm.input, inputNames)}};
    if (!algorithm.items.empty())
        json["items"] = algorithm.items;
    if (algorithm.tolerance)
        json["tolerance"] = *algorithm.tolerance;
    json["backends"] = Json::array();
    for (const BackendSpec& spec : algorithm.backends)
        json["backends"].push_back({{"id", spec.id}, {"kind", nameOf(spec.kind, kindNames)}});
    json["parameters"] = Json::array();
    for (const ParamSpec& spec : algorithm.params)
        json["parameters"].push_back(toRecord(spec));
    return json;
}

Algorithm algorithmFromRecord(const std::string& id, const Json& record) {
    requireKnownKeys(record, {"title", "input", "items", "tolerance", "backends", "parameters"},
                     "the algorithm");
    Algorithm algorithm{.id = id,
                        .title = field(record, "title", id),
                        .input = choice<InputKind>(record, "input", inputNames),
                        .items = field<std::string>(record, "items", "")};
    if (record.contains("tolerance"))
        algorithm.tolerance = field<std::string>(record, "tolerance", "");
    for (const Json& entry : field<std::vector<Json>>(record, "backends", {})) {
        requireKnownKeys(entry, {"id", "kind"}, "a back end");
        algorithm.backends.push_back(
            {field<std::string>(entry, "id", ""), choice<BackendKind>(entry, "kind", kindNames)});
    }
    for (const Json& entry : field<std::vector<Json>>(record, "parameters", {}))
        algorithm.params.push_back(paramFromRecord(entry));
    return algorithm;
}

} // namespace framerace
