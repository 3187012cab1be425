#include "engine/custom/build.h"

#include "engine/custom/compile.h"
#include "engine/custom/isolation.h"
#include "engine/worker/client/errand.h"

namespace framerace::worker {

using custom::Diagnostic, custom::FileBuild, custom::KernelResources;

template <>
struct Wire<custom::Severity> : WireEnum<custom::Severity::Note> {};
template <>
struct Wire<custom::BuildStatus> : WireEnum<custom::BuildStatus::NoCompiler> {};
template <>
struct Wire<Diagnostic> : WireMembers<Diagnostic, &Diagnostic::severity, &Diagnostic::file, &Diagnostic::line,
                                      &Diagnostic::column, &Diagnostic::text> {};
template <>
struct Wire<KernelResources>
    : WireMembers<KernelResources, &KernelResources::name, &KernelResources::registers,
                  &KernelResources::sharedBytes, &KernelResources::stackBytes,
                  &KernelResources::spillStoreBytes, &KernelResources::spillLoadBytes> {};
template <>
struct Wire<FileBuild>
    : WireMembers<FileBuild, &FileBuild::file, &FileBuild::backend, &FileBuild::status, &FileBuild::problem,
                  &FileBuild::diagnostics, &FileBuild::log, &FileBuild::kernels, &FileBuild::architecture,
                  &FileBuild::key, &FileBuild::cached, &FileBuild::milliseconds> {};

} // namespace framerace::worker

namespace framerace::custom {

std::vector<FileBuild> build(const Job& job, const std::vector<std::string>& backends, std::stop_token stop) {
    for (const std::string& backend : backends)
        job.algorithm->backend(backend);
    const Sources& sources = job.algorithm->sources;
    const std::vector<std::string> files = contendersIn(sources, backends);
    // Compiling runs none of the code, so on this machine it needs no worker.
    if (!job.host)
        return compileAll(*projectOf(sources), files, {job.params}, job.resources.gpus.front(), stop);

    worker::Errand errand(*worker::workerOf(job), std::move(stop));
    Json body = errand.packJob(errand.placeParams(job));
    body["backends"] = worker::pack(backends);
    auto builds = worker::unpack<std::vector<FileBuild>>(errand.call("build", std::move(body)));
    worker::expect(std::ranges::equal(builds, files, {}, &FileBuild::file), "other files were compiled");
    for (FileBuild& file : builds)
        file.backend = backendOfFile(file.file);
    return builds;
}

Json serveBuild(const worker::Request& request) {
    const auto backends = worker::unpack<std::vector<std::string>>(request.body, "backends");
    return worker::pack(build(request.job(), backends, request.stop));
}

} // namespace framerace::custom
