#include "engine/bench/json_parts.h"

#include "engine/bench/wording.h"
#include "engine/support/json.h"

#include <fmt/format.h>

namespace framerace::bench {

namespace {

GpuRecord gpuFromJson(const Json& json) {
    requireKnownKeys(json,
                     {"index", "name", "compute_capability", "memory_bytes", "context_ms", "memory_gb_per_s",
                      "upload_gb_per_s", "download_gb_per_s"},
                     "a GPU");
    return {.index = field(json, "index", 0),
            .name = text(json, "name"),
            .capability = text(json, "compute_capability"),
            .memoryBytes = field<std::int64_t>(json, "memory_bytes", 0),
            .contextMs = field(json, "context_ms", 0.0),
            .bandwidth = {field(json, "memory_gb_per_s", 0.0), field(json, "upload_gb_per_s", 0.0),
                          field(json, "download_gb_per_s", 0.0)}};
}

OpenClRecord openClFromJson(const Json& json) {
    requireKnownKeys(json, {"index", "name", "kind", "platform", "driver", "context_ms", "gpu"}, "opencl");
    return {.index = field(json, "index", 0),
            .name = text(json, "name"),
            .kind = text(json, "kind"),
            .platform = text(json, "platform"),
            .driver = text(json, "driver"),
            .contextMs = field(json, "context_ms", 0.0),
            .card = json.contains("gpu") ? std::optional(field(json, "gpu", 0)) : std::nullopt};
}

} // namespace

const Json& member(const Json& json, const char* key) {
    if (!json.contains(key))
        throw InputError(fmt::format("\"{}\" is missing", key));
    return json[key];
}

const Json& list(const Json& json, const char* key) {
    if (!member(json, key).is_array())
        throwWrongType(key, json[key]);
    return json[key];
}

std::string text(const Json& json, const std::string& key) {
    return field<std::string>(json, key, "");
}

std::map<std::string, std::string> textsByName(const Json& json, const char* key) {
    const Json object = field(json, key, Json::object());
    if (!object.is_object())
        throwWrongType(key, object);
    std::map<std::string, std::string> texts;
    for (const auto& entry : object.items())
        texts[entry.key()] = text(object, entry.key());
    return texts;
}

double rounded(double value) {
    return finiteNumber(fmt::format("{:.9g}", value)).value_or(value);
}

Json toJson(const Machine& machine) {
    Json gpus = Json::array();
    for (const GpuRecord& gpu : machine.gpus)
        gpus.push_back({{"index", gpu.index},
                        {"name", gpu.name},
                        {"compute_capability", gpu.capability},
                        {"memory_bytes", gpu.memoryBytes},
                        {"context_ms", rounded(gpu.contextMs)},
                        {"memory_gb_per_s", rounded(gpu.bandwidth.memory)},
                        {"upload_gb_per_s", rounded(gpu.bandwidth.upload)},
                        {"download_gb_per_s", rounded(gpu.bandwidth.download)}});
    Json json{{"cpu", machine.cpu},
              {"threads", machine.threads},
              {"memory_bytes", machine.memoryBytes},
              {"memory_gb_per_s", rounded(machine.memoryBandwidth)},
              {"system", machine.system},
              {"build", machine.build},
              {"versions", machine.versions},
              {"gpus", gpus}};
    if (machine.driverMs > 0)
        json["driver_ms"] = rounded(machine.driverMs);
    if (!machine.cudaOff.empty())
        json["cuda_off"] = machine.cudaOff;
    if (const auto& device = machine.openCl) {
        json["opencl"] = {{"index", device->index},   {"name", device->name},
                          {"kind", device->kind},     {"platform", device->platform},
                          {"driver", device->driver}, {"context_ms", rounded(device->contextMs)}};
        if (device->card)
            json["opencl"]["gpu"] = *device->card;
    }
    return json;
}

Machine machineFromJson(const Json& json) {
    requireKnownKeys(json,
                     {"cpu", "threads", "memory_bytes", "memory_gb_per_s", "system", "build", "versions",
                      "gpus", "cuda_off", "opencl", "driver_ms"},
                     "machine");
    Machine machine{.cpu = text(json, "cpu"),
                    .threads = field(json, "threads", 0),
                    .memoryBytes = field<std::int64_t>(json, "memory_bytes", 0),
                    .memoryBandwidth = field(json, "memory_gb_per_s", 0.0),
                    .system = text(json, "system"),
                    .build = text(json, "build"),
                    .cudaOff = text(json, "cuda_off"),
                    .driverMs = field(json, "driver_ms", 0.0)};
    machine.versions = textsByName(json, "versions");
    for (const Json& gpu : list(json, "gpus"))
        machine.gpus.push_back(gpuFromJson(gpu));
    if (json.contains("opencl"))
        machine.openCl = openClFromJson(json["opencl"]);
    return machine;
}

} // namespace framerace::bench
