#include "engine/run/auto_backend.h"

#include "engine/run/lanes.h"
#include "engine/support/deadline.h"
#include "kernels/cuda/devices.h"

#include <ctime>
#include <filesystem>
#include <thread>

namespace framerace {

namespace {

double threadCpuMs() {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return 1e3 * static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_nsec);
}

Box middleOf(const Box& region) {
    constexpr int side = 512;
    const int width = std::min(side, region.width);
    const int height = std::min(side, region.height);
    return {region.x + (region.width - width) / 2, region.y + (region.height - height) / 2, width, height};
}

/// The thread's time for one run, once the model is loaded and the buffers are there.
double timeWarmRun(const Job& job, const Input& input, const std::stop_token& stop) {
    // Some systems count a thread's time in steps of 10 ms, so a quick run is repeated.
    constexpr double enoughMs = 20;
    constexpr int mostRuns = 16;
    const Deadline deadline(stop, Deadline::Milliseconds(200));
    Runner runner;
    double start = threadCpuMs();
    int runs = 0;
    try {
        runner.run(job, input, Timing::EndToEnd, deadline.token());
        start = threadCpuMs();
        for (; runs < mostRuns && threadCpuMs() - start < enoughMs; ++runs)
            runner.run(job, input, Timing::EndToEnd, deadline.token());
    } catch (const Cancelled&) {
        throwIfStopped(stop);
    }
    return (threadCpuMs() - start) / std::max(runs, 1);
}

} // namespace

bool leavesGpuOpen(const Job& job) {
    return job.backend == "auto" && backendOf(job, true).kind == BackendKind::Gpu && !namesGpus(job) &&
           job.reading.decoder != Decoder::Gpu && hostOf(job) == nullptr;
}

bool seemsToHaveGpu() {
    std::error_code ignored;
    return std::filesystem::exists("/dev/nvidiactl", ignored) || std::filesystem::exists("/dev/dxg", ignored);
}

std::string startGpus(const Job& job) {
    const BackendSpec& spec = backendOf(job, true);
    try {
        if (!whyUnavailable(spec, job.params, job.resources).empty())
            return "";
        for (const int gpu : job.resources.gpus)
            cuda::createContext(gpu);
    } catch (const UnavailableError&) {
        return "";
    }
    return spec.id;
}

double estimateDecodingMs(const Job& job, Size size) {
    // What H.264 typically takes. The first frame is a key frame, so its own time says little.
    const double msPerPixel = job.reading.decoder == Decoder::Cpu ? 0 : 2e-6;
    return msPerPixel * static_cast<double>(size.area()) / threadsOf(job);
}

double estimateComputingMs(const Job& job, const Frame& frame, const std::stop_token& stop) {
    Job trial = job;
    trial.backend = backendOf(job, false).id;
    trial.resources.threads = 1;
    Input input = makeStreamInput(frame, trial);
    const auto pixels = static_cast<double>(input.region.size().area());
    if (!input.data)
        input.region = middleOf(input.region);
    return timeWarmRun(trial, input, stop) * pixels / static_cast<double>(input.region.size().area()) /
           threadsOf(job);
}

Result runWhereSooner(Runner& runner, Job job, const Frame& frame, const std::stop_token& stop) {
    // A shorter wait would often end with the CPU done and the process waiting for the driver.
    constexpr auto patience = std::chrono::milliseconds(300);
    std::stop_source cpuStop;
    const std::stop_callback onStop(stop, [&] { cpuStop.request_stop(); });
    std::string gpuBackend;
    std::jthread starter([&, job](const std::stop_token& done) {
        sleepFor(patience, done);
        gpuBackend = done.stop_requested() ? "" : startGpus(job);
        if (!gpuBackend.empty())
            cpuStop.request_stop();
    });

    const Input input = makeInput(frame, job, HostMemory::Pageable, stop);
    const bool cpuOnly = !suits(backendOf(job, true), input.operand());
    if (cpuOnly)
        starter.request_stop();
    job.backend = backendOf(job, false).id;
    try {
        return runner.run(job, input, Timing::EndToEnd, cpuOnly ? stop : cpuStop.get_token());
    } catch (const Cancelled&) {
        throwIfStopped(stop);
    }
    starter.join();
    job.backend = gpuBackend;
    return runner.run(job, input, Timing::EndToEnd, stop);
}

} // namespace framerace
