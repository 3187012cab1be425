#include "engine/custom/compilers.h"

#include "engine/support/files.h"
#include "engine/support/text.h"
#include "engine/worker/server/server.h"
#include "kernels/core/thread_pool.h"
#include "kernels/cuda/devices.h"

#include <QDateTime>
#include <QFileInfo>
#include <QSemaphore>
#include <QStandardPaths>
#include <fmt/format.h>

#include <filesystem>

namespace framerace::custom {

namespace {

constexpr int pollMs = 20;
constexpr int oldestArchitecture = 75;

/// If `variable` is set, it names the compiler, and no other is taken in its place.
Compiler findCompiler(const char* variable, QStringList candidates, const std::string& remedy) {
    const QString named = qEnvironmentVariable(variable);
    if (!named.isEmpty())
        candidates = {named};
    for (const QString& candidate : candidates) {
        const QFileInfo found(candidate.contains('/') ? candidate
                                                      : QStandardPaths::findExecutable(candidate));
        if (!found.isFile() || !found.isExecutable())
            continue;
        const QFileInfo real(found.canonicalFilePath());
        return {found.absoluteFilePath().toStdString(),
                fmt::format("{} {} {}", real.filePath().toStdString(), real.size(),
                            real.lastModified().toSecsSinceEpoch())};
    }
    return {.whyMissing = named.isEmpty() ? fmt::format("{}, or set {} to its path", remedy, variable)
                                          : fmt::format("{} is set to '{}', which is not a program", variable,
                                                        named.toStdString())};
}

/// Such as 75 and 80.
std::vector<int> architecturesOf(const Compiler& nvcc) {
    static std::mutex mutex;
    static std::map<std::string, std::vector<int>> known;
    const std::scoped_lock lock(mutex);
    const auto [entry, isNew] = known.try_emplace(nvcc.identity);
    if (isNew)
        for (const std::string& line : split(runCompiler(nvcc, {"--list-gpu-code"}, ".", {}).output, '\n'))
            if (const auto number = toNumber<int>(line.substr(line.find('_') + 1)))
                entry->second.push_back(*number);
    return entry->second;
}

} // namespace

Compiler compilerFor(const std::string& file) {
    if (!isGpuFile(file))
        return findCompiler("FRAMERACE_CXX", {"g++", "c++", "clang++"},
                            "there is no C++ compiler; install g++");
    return findCompiler("FRAMERACE_NVCC",
                        {FRAMERACE_BUILD_NVCC, "nvcc", qEnvironmentVariable("CUDA_PATH") + "/bin/nvcc",
                         "/usr/local/cuda/bin/nvcc"},
                        "there is no nvcc; install CUDA 12 or later, as ./run.sh cuda does");
}

std::string architectureFor(const Compiler& nvcc, int gpu) {
    const cuda::DeviceInfo* device = cuda::platform().find(gpu);
    int best = oldestArchitecture;
    if (device != nullptr) {
        // For a card that is newer than nvcc, the driver translates the code of an older generation.
        const int own = 10 * device->major + device->minor;
        best = std::min(best, own);
        for (const int offered : architecturesOf(nvcc))
            best = offered <= own ? std::max(best, offered) : best;
    }
    return fmt::format("sm_{}", best);
}

std::vector<std::string> argumentsFor(const Compiler& compiler, const std::string& file,
                                      const Manifest& manifest, const std::string& architecture) {
    // Fusing a multiplication and an addition changes the last bit, which an exact algorithm cannot allow.
    const bool fuses = manifest.tolerance > 0;
    std::vector<std::string> host{"-fPIC", "-fvisibility=hidden", "-Wall",
                                  fuses ? "-ffp-contract=fast" : "-ffp-contract=off"};
    std::vector<std::string> words{"-std=c++20", "-O3", "-shared", "-I.", "./" + file};
    if (!isGpuFile(file)) {
        words.insert(words.end(), host.begin(), host.end());
        words.insert(words.end(), {"-march=native", "-g1", "-Wl,--no-undefined",
                                   file == referenceName ? "-Wno-unknown-pragmas" : "-fopenmp"});
        return words;
    }
    words.insert(words.end(), {"-arch=" + architecture, "-lineinfo", "--resource-usage", "--extended-lambda",
                               "--expt-relaxed-constexpr", fuses ? "--fmad=true" : "--fmad=false",
                               "-Xcompiler=" + join(host, ","), "-Xlinker=--no-undefined"});
    if (const QString named = qEnvironmentVariable("CUDAHOSTCXX", FRAMERACE_BUILD_NVCC_HOST);
        !named.isEmpty() && (!named.contains('/') || QFileInfo::exists(named)))
        words.push_back("-ccbin=" + named.toStdString());
    // The toolkits from PyPI and conda keep their libraries where nvcc does not look.
    const auto toolkit = std::filesystem::path(canonicalPath(compiler.path)).parent_path().parent_path();
    words.push_back("-L" + (toolkit / "lib").string());
    for (const std::string& library : manifest.libraries)
        words.push_back("-l" + library);
    if (!manifest.libraries.empty())
        words.push_back(fmt::format("-Xlinker=-rpath={0}/lib64:{0}/lib", toolkit.string()));
    return words;
}

ProgramRun runCompiler(const Compiler& compiler, std::vector<std::string> arguments,
                       const std::string& folder, const std::stop_token& stop) {
    static QSemaphore cores(availableThreads());
    while (!cores.tryAcquire(1, pollMs))
        throwIfStopped(stop);
    const QSemaphoreReleaser release(cores);

    arguments.insert(arguments.begin(), compiler.path);
    // Its messages are parsed, so they must be in English.
    const Surroundings surroundings{folder,
                                    {{"LC_ALL", "C"}, {"LD_LIBRARY_PATH", worker::libraryPathForTools()}}};
    constexpr int minutes = 10;
    ProgramRun run = runProgram(arguments, 60 * minutes, stop, surroundings);
    if (run.timedOut)
        return {.timedOut = true, .output = fmt::format("the compiler was ended after {} minutes", minutes)};
    if (!run.status)
        run.output += "the compiler was killed\n";
    return run;
}

} // namespace framerace::custom
