#include "engine/custom/folder.h"

#include "engine/custom/answers.h"
#include "engine/custom/compile.h"
#include "engine/custom/compilers.h"
#include "engine/custom/contender.h"
#include "engine/custom/isolation.h"
#include "engine/data/arrays.h"
#include "engine/support/files.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <filesystem>

namespace framerace::custom {

namespace {

constexpr std::size_t mostSourceBytes = std::size_t{8} << 20;

std::vector<ParamSpec> paramsOf(const Manifest& manifest) {
    std::vector<ParamSpec> params = manifest.params;
    for (const Macro& macro : manifest.tuning)
        params.push_back(
            {.id = macro.name,
             .label = macro.name,
             .help = "A macro that is set when the files are compiled. It never changes the answer.",
             .defaultValue = macro.values.front(),
             .choices = macro.values,
             .group = "Tuning",
             .tuning = true});
    params.push_back(timeLimitSpec(manifest.timeLimit));
    return params;
}

BackendSpec backendFor(const ProjectPtr& project, const std::string& file, Place place) {
    BackendSpec spec{backendOfFile(file), file == referenceName ? BackendKind::Reference
                                          : isGpuFile(file)     ? BackendKind::Gpu
                                                                : BackendKind::Cpu};
    spec.create = [=](const Resources& resources) {
        if (place == Place::Worker)
            throw UnavailableError(file + " runs only in a worker process");
        return createContender(project, file, resources, place == Place::ThisWorker);
    };
    // Only the process that compiles can tell whether it has a compiler.
    if (place != Place::Worker)
        spec.whyUnsupported = [why = compilerFor(file).whyMissing, file](const Params&) {
            return why.empty() ? "" : compilerFor(file).whyMissing;
        };
    return spec;
}

Algorithm describe(const std::string& id, Sources sources, Place place) {
    const std::vector<std::string> files = contendersIn(sources, {});
    const ProjectPtr project = projectOf(sources);
    const Manifest& manifest = project->manifest;
    Algorithm algorithm{.id = id,
                        .summary = manifest.summary,
                        .sample = "sample:astronaut",
                        .params = paramsOf(manifest),
                        .tolerance = describeTolerance(manifest),
                        .sources = std::move(sources)};
    algorithm.title = manifest.title.empty() ? algorithm.shortId() : manifest.title;
    algorithm.worksOnGray = [gray = manifest.input != Takes::Color](const Params&) { return gray; };
    algorithm.compare = std::bind_front(compareWithin, manifest.tolerance);
    if (manifest.input == Takes::Numbers)
        takeNumbers(algorithm);
    for (const std::string& file : files)
        algorithm.backends.push_back(backendFor(project, file, place));
    if (place == Place::Worker)
        algorithm.isolation = isolationFor(id);
    algorithm.compileAhead = [=](const std::vector<Params>& settings,
                                 const std::vector<std::string>& backends, const Resources& resources,
                                 const std::stop_token& stop) {
        compileAll(*project, contendersIn(project->sources, backends), settings, resources.gpus.front(),
                   stop);
    };
    return algorithm;
}

} // namespace

bool isAlgorithmFolder(const std::string& path) {
    std::error_code ignored;
    return !path.empty() &&
           std::filesystem::is_regular_file(std::filesystem::path(path) / manifestName, ignored);
}

bool isSourceName(const std::string& name) {
    static const std::vector<std::string> headers{"h", "hpp", "hh", "hxx", "cuh", "inl", "inc"};
    return !name.starts_with('.') && !name.starts_with('#') && name.find('/') == std::string::npos &&
           (name == manifestName || isContender(name) || std::ranges::count(headers, extensionOf(name)) > 0);
}

Sources readSources(const std::string& folder) {
    std::error_code error;
    std::filesystem::directory_iterator entries(folder, error);
    if (error)
        throw InputError(fmt::format("{}: cannot be read: {}", folder, error.message()));
    Sources sources;
    std::size_t bytes = 0;
    for (const auto& entry : entries) {
        const std::string name = entry.path().filename();
        if (!isSourceName(name) || !entry.is_regular_file(error))
            continue;
        bytes += (sources[name] = readFile(entry.path(), mostSourceBytes + 1)).size();
        if (bytes > mostSourceBytes)
            throw InputError(
                fmt::format("{}: its sources are larger than {} MiB", folder, mostSourceBytes >> 20));
    }
    return sources;
}

std::string idOfFolder(const std::string& folder) {
    return canonicalPath(folder);
}

Algorithm openSources(const std::string& id, Sources sources, Place place) {
    try {
        return describe(id, std::move(sources), place);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", id, error.what()));
    }
}

Algorithm openFolder(const std::string& folder, Place place) {
    if (!isAlgorithmFolder(folder))
        throw InputError(fmt::format("{}: this is not a folder with an {}", folder, manifestName));
    return openSources(idOfFolder(folder), readSources(folder), place);
}

Manifest manifestOf(const Algorithm& algorithm) {
    return projectOf({{manifestName, algorithm.sources.at(manifestName)}})->manifest;
}

std::string fileOfBackend(const Algorithm& algorithm, const std::string& backend) {
    return backend + (algorithm.backend(backend).kind == BackendKind::Gpu ? ".cu" : ".cpp");
}

} // namespace framerace::custom
