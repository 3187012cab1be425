#include "engine/run/runner.h"

#include "engine/run/remote.h"
#include "kernels/core/error.h"
#include "kernels/cuda/devices.h"

#include <fmt/format.h>

namespace framerace {

namespace {

double timed(const auto& work) {
    const auto start = Clock::now();
    work();
    return millisecondsBetween(start, Clock::now());
}

} // namespace

Agreement judge(const Algorithm& algorithm, const Output& expected, const Result& result) {
    Agreement agreement = algorithm.compare(expected, result.backendOutput());
    if (result.flaw.empty())
        return agreement;
    return agreement.identical() ? Agreement{1, result.flaw}
                                 : Agreement{agreement.differences, agreement.detail + "; " + result.flaw};
}

bool namesGpus(const Job& job) {
    return job.resources.gpus != Resources().gpus;
}

bool asksForOpenCl(const Job& job) {
    return job.resources.openClDevice != Resources().openClDevice && job.algorithm->has(BackendKind::OpenCl);
}

const BackendSpec& backendOf(const Job& job, bool useGpu) {
    const Algorithm& algorithm = *job.algorithm;
    if (job.backend != "auto")
        return algorithm.backend(job.backend);
    if (asksForOpenCl(job))
        return *algorithm.findBackend(BackendKind::OpenCl);
    if (useGpu && algorithm.has(BackendKind::Gpu))
        return *algorithm.findBackend(BackendKind::Gpu);
    const BackendSpec* tuned = algorithm.findBackend(BackendKind::Cpu);
    return tuned != nullptr ? *tuned : algorithm.backends.at(0);
}

std::string whyUnavailable(const BackendSpec& spec, const Job& job) {
    Remote* remote = remoteOf(job);
    if (remote == nullptr)
        return whyUnavailable(spec, job.params, job.resources);
    const std::string why = hasPhases(spec.kind) ? remote->whyAbsent(spec.kind, job.resources) : "";
    return why.empty() ? spec.objectionTo(job.params) : why;
}

HostMemory fastestMemoryFor(const Job& job) {
    return chooseBackend(job).kind == BackendKind::Gpu && hostOf(job) == nullptr ? HostMemory::Pinned
                                                                                 : HostMemory::Pageable;
}

const BackendSpec& chooseBackend(const Job& job) {
    const auto hasGpu = [host = hostOf(job)] {
        // The set is GPU 0 unless the job names another, and that card may be too old.
        return host != nullptr ? host->devices().cuda.find(0) != nullptr
                               : cuda::platform().find(0) != nullptr;
    };
    const BackendSpec& spec = backendOf(job, job.backend == "auto" && (namesGpus(job) || hasGpu()));
    if (const std::string why = whyUnavailable(spec, job); !why.empty())
        throw UnavailableError(fmt::format("the {} back end cannot run: {}", spec.id, why));
    return spec;
}

bool suits(const BackendSpec& spec, const Operand& operand) {
    return spec.refusalOf(operand).empty() && !(spec.isSlowOn && spec.isSlowOn(operand));
}

const BackendSpec& chooseBackend(const Job& job, const Operand& operand) {
    const BackendSpec* spec = &chooseBackend(job);
    if (!suits(*spec, operand) && !namesGpus(job))
        spec = &backendOf(job, false);
    if (const std::string why = spec->refusalOf(operand); !why.empty())
        throw UnavailableError(fmt::format("the {} back end cannot run: {}", spec->id, why));
    return *spec;
}

std::unique_ptr<Backend> createBackend(const BackendSpec& spec, const Resources& resources) {
    if (spec.kind == BackendKind::Gpu)
        for (const int index : resources.gpus)
            cuda::createContext(index);
    if (spec.kind == BackendKind::OpenCl)
        opencl::createContext(resources.openClDevice);
    return spec.create(resources);
}

PhaseTimes typicalTimes(const std::function<PhaseTimes(Timing)>& run, BackendKind kind, Turn turn) {
    std::vector<PhaseTimes> runs(turn.warmUps + turn.runs);
    for (PhaseTimes& times : runs) {
        times = run(Timing::Phases);
        if (hasPhases(kind))
            times.endToEnd = run(Timing::EndToEnd).endToEnd;
    }
    runs.erase(runs.begin(), runs.begin() + turn.warmUps);
    std::ranges::sort(runs, {}, &PhaseTimes::endToEnd);
    return runs.at(runs.size() / 2);
}

Result Runner::run(const Job& job, Input input, Timing timing, std::stop_token stop) {
    check(job);
    if (Remote* remote = remoteOf(job))
        return remote->run(job, std::move(input), timing, {std::move(stop), progress});
    if (timing == Timing::Settled || timing == Timing::Audited) {
        constexpr double cheapMs = 20;
        Result first = run(job, input, Timing::Phases, stop);
        Backend& backend = *m_kept.at(first.backend).backend;
        if (timing == Timing::Audited) {
            backend.audit(Audit::Thorough, stop);
            first.flaw = backend.flaw();
        }
        if (timing == Timing::Audited || first.times.endToEnd >= cheapMs)
            return first;
        backend.audit(Audit::Quick, stop);
        return run(job, std::move(input), Timing::Phases, stop);
    }
    const Operand given = input.operand();
    const BackendSpec& spec = chooseBackend(job, given);
    if (m_algorithm != job.algorithm)
        m_kept.clear();
    m_algorithm = job.algorithm;

    Kept& kept = m_kept[spec.id];
    if (!kept.backend || kept.resources != job.resources) {
        kept.backend.reset(); // Frees its memory before the next one takes any.
        kept = {job.resources, createBackend(spec, job.resources)};
    }
    Backend& backend = *kept.backend;

    const auto started = Clock::now();
    if (input.pixels.gpu() != noGpu && spec.kind != BackendKind::Gpu)
        input.pixels = input.pixels.onHost();
    PhaseTimes times;
    times.prepare = timed([&] { backend.prepare(input.operand(), job.params, {stop, progress}); });
    throwIfStopped(stop);
    if (timing == Timing::EndToEnd) {
        times.endToEnd = timed([&] { backend.process(stop); });
    } else if (!hasPhases(spec.kind)) {
        times.endToEnd = times.compute = timed([&] { backend.process(stop); });
    } else {
        times.upload = timed([&] { backend.upload(); });
        times.compute = timed([&] { backend.compute(stop); });
        times.download = timed([&] { backend.download(); });
        times.endToEnd = times.upload + times.compute + times.download;
    }
    return {.input = std::move(input),
            .backend = spec.id,
            .times = times,
            .output = backend.output(),
            .started = started,
            .onGpu = spec.kind == BackendKind::Gpu ||
                     (spec.kind == BackendKind::OpenCl &&
                      openClDeviceOf(job.resources).type != opencl::DeviceType::Cpu),
            .flaw = backend.flaw()};
}

} // namespace framerace
