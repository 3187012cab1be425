// `devices` and `list`.

#include "cli/command.h"
#include "engine/media/cameras.h"
#include "engine/media/image_file.h"
#include "engine/model/algorithm_json.h"
#include "engine/model/preset.h"
#include "engine/run/remote.h"
#include "engine/support/json.h"
#include "engine/support/text.h"
#include "kernels/cuda/devices.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace framerace::cli {

namespace {

/// Cameras are always those of this machine.
Json devicesAsJson(Host* host) {
    const auto [cpu, threads, platform] = devicesOf(host);
    const opencl::Platform openCl = host != nullptr ? host->openCl() : opencl::platform();
    Json json{
        {"cpu", {{"name", cpu}, {"threads", threads}}},
        {"cuda",
         {{"available", !platform.devices.empty()},
          {"reason", platform.whyOff},
          {"runtime", platform.runtimeVersion},
          {"driver", platform.driverVersion}}},
        {"gpus", Json::array()},
        {"unusable_gpus", Json::array()},
        {"opencl",
         {{"available", !openCl.devices.empty()}, {"reason", openCl.whyOff}, {"devices", Json::array()}}},
        {"cameras", Json::array()}};
    if (host != nullptr)
        json["host"] = host->name();
    for (const cuda::DeviceInfo& gpu : platform.devices)
        json["gpus"].push_back({{"index", gpu.index},
                                {"name", gpu.name},
                                {"compute_capability", fmt::format("{}.{}", gpu.major, gpu.minor)},
                                {"multiprocessors", gpu.multiprocessors},
                                {"memory_bytes", gpu.memoryBytes},
                                {"tensor_cores", gpu.hasTensorCores}});
    for (const cuda::UnusableDevice& gpu : platform.unusable)
        json["unusable_gpus"].push_back({{"index", gpu.index}, {"name", gpu.name}, {"reason", gpu.reason}});
    for (const opencl::DeviceInfo& device : openCl.devices)
        json["opencl"]["devices"].push_back({{"index", device.index},
                                             {"name", device.name},
                                             {"kind", device.kind()},
                                             {"platform", device.platform},
                                             {"driver", device.driverVersion},
                                             {"compute_units", device.computeUnits},
                                             {"memory_bytes", device.memoryBytes}});
    for (const Camera& camera : listCameras()) {
        Json modes = Json::array();
        for (const CameraMode& mode : camera.modes)
            modes.push_back({{"input", cameraInput(camera.index, mode)},
                             {"width", mode.size.width},
                             {"height", mode.size.height},
                             {"fps", mode.fps},
                             {"format", mode.format}});
        json["cameras"].push_back({{"input", cameraInput(camera.index)},
                                   {"name", camera.name},
                                   {"problem", camera.problem},
                                   {"modes", modes}});
    }
    return json;
}

void printDevices(Host* host) {
    const auto [cpu, threads, platform] = devicesOf(host);
    const opencl::Platform openCl = host != nullptr ? host->openCl() : opencl::platform();
    if (host != nullptr)
        fmt::print("Host      {}\n", host->name());
    fmt::print("CPU       {}, {}\n", cpu, counted(threads, "thread", "threads"));
    if (!platform.devices.empty() || !platform.unusable.empty())
        fmt::print("CUDA      runtime {}, driver {}\n", platform.runtimeVersion, platform.driverVersion);
    else
        fmt::print("CUDA is off: {}\n", platform.whyOff);
    for (const cuda::DeviceInfo& gpu : platform.devices)
        fmt::print("GPU {:<5} {}, compute capability {}.{}, {} multiprocessors, {:.1f} GiB{}\n", gpu.index,
                   gpu.name, gpu.major, gpu.minor, gpu.multiprocessors,
                   static_cast<double>(gpu.memoryBytes) / (1 << 30),
                   gpu.hasTensorCores ? "" : ", no tensor cores");
    for (const cuda::UnusableDevice& gpu : platform.unusable)
        fmt::print("GPU {:<5} {} cannot be used: {}\n", gpu.index, gpu.name, gpu.reason);
    if (openCl.devices.empty())
        fmt::print("OpenCL is off: {}\n", openCl.whyOff);
    for (const opencl::DeviceInfo& device : openCl.devices)
        fmt::print("OpenCL {:<2} {} ({}), {}, {}\n", device.index, device.name, device.kind(),
                   counted(device.computeUnits, "compute unit", "compute units"), device.platform);
    const auto cameras = listCameras();
    if (cameras.empty())
        fmt::print("No camera is connected{}\n", host != nullptr ? " to this computer" : "");
    for (const Camera& camera : cameras) {
        fmt::print("{:<9} {}{}\n", cameraInput(camera.index), camera.name,
                   camera.problem.empty() ? "" : ": " + camera.problem);
        for (const CameraMode& mode : camera.modes)
            fmt::print("          {}{}\n", cameraInput(camera.index, mode),
                       mode == camera.modes.front() ? "  (preferred)" : "");
    }
}

Json paramAsJson(const ParamSpec& spec) {
    Json json = toJson(spec);
    json["help"] = spec.help;
    if (spec.files.stock)
        json["stock"] = spec.files.stock();
    return json;
}

Json catalogAsJson(const Catalog& catalog) {
    Json json{{"algorithms", Json::array()}, {"presets", Json::array()}, {"samples", samples()}};
    for (const AlgorithmPtr& algorithm : catalog.all()) {
        Json entry{{"id", algorithm->id}, {"title", algorithm->title}, {"summary", algorithm->summary}};
        for (const ParamSpec& spec : algorithm->params)
            entry["parameters"].push_back(paramAsJson(spec));
        for (const BackendSpec& backend : algorithm->backends) {
            const std::string why = whyUnavailable(backend, algorithm->defaults(), {});
            entry["backends"].push_back({{"id", backend.id}, {"available", why.empty()}, {"reason", why}});
        }
        json["algorithms"].push_back(entry);
    }
    for (const Preset& preset : stockPresets(catalog))
        json["presets"].push_back(
            {{"id", preset.id}, {"name", preset.name}, {"description", preset.description}});
    return json;
}

/// Prints the text indented, broken between words.
void printParagraph(const std::string& text) {
    constexpr std::size_t lineWidth = 88;
    std::string line;
    for (const std::string& word : split(text, ' ')) {
        if (!line.empty() && line.size() + word.size() > lineWidth)
            fmt::print("     {}\n", std::exchange(line, {}));
        line += " " + word;
    }
    fmt::print("     {}\n", line);
}

void printCatalog(const Catalog& catalog) {
    for (const AlgorithmPtr& algorithm : catalog.all()) {
        fmt::print("{}: {}\n", algorithm->id, algorithm->title);
        printParagraph(algorithm->summary);
        for (const BackendSpec& backend : algorithm->backends) {
            const std::string why = whyUnavailable(backend, algorithm->defaults(), {});
            fmt::print("  back end {}{}\n", backend.id, why.empty() ? "" : " (" + why + ")");
        }
        for (const ParamSpec& spec : algorithm->params) {
            const std::string values =
                spec.numeric() ? fmt::format("{}{} to {}", spec.odd ? "odd, " : "", spec.min, spec.max)
                               : join(spec.choices, "|");
            fmt::print("  --{} ({}default {})\n", spec.id, values.empty() ? "" : values + "; ",
                       spec.show(spec.defaultValue));
            printParagraph(spec.help);
            if (spec.files.stock)
                printParagraph("Stock: " + join(spec.files.stock(), ", "));
        }
        fmt::print("\n");
    }
    fmt::print("Presets\n");
    for (const Preset& preset : stockPresets(catalog))
        fmt::print("  {:<24} {}\n", preset.id, preset.name);
    fmt::print("\nSamples\n  {}\n", join(samples(), ", "));
}

using Listing = std::function<void(bool asJson, const std::stop_token&)>;

void addListing(CLI::App& command, Action& action, const Listing& list) {
    const CLI::Option* json = command.add_flag("--json")->description("Print JSON");
    command.callback([=, &action] {
        action = [=](const std::stop_token& stop) {
            list(json->count() > 0, stop);
            return Fine;
        };
    });
}

} // namespace

void addInfoCommands(CLI::App& app, const Catalog& catalog, Action& action) {
    CLI::App& devices = *app.add_subcommand("devices", "Show the CPU, GPUs and cameras");
    const auto flags = std::make_shared<HostFlags>();
    flags->addTo(devices);
    addListing(devices, action, [flags](bool asJson, const std::stop_token& stop) {
        const std::shared_ptr<Host> host = flags->connect(stop);
        asJson ? print(dumpJson(devicesAsJson(host.get())) + "\n") : printDevices(host.get());
    });
    addListing(*app.add_subcommand("list", "Show algorithms, parameters, back ends and presets"), action,
               [&](bool asJson, const std::stop_token&) {
                   asJson ? print(dumpJson(catalogAsJson(catalog)) + "\n") : printCatalog(catalog);
               });
}

} // namespace framerace::cli
