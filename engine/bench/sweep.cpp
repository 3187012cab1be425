#include "engine/bench/sweep.h"

#include "engine/bench/job_race.h"
#include "engine/bench/race.h"
#include "engine/bench/wording.h"
#include "engine/support/match.h"
#include "kernels/cuda/devices.h"

#include <QCryptographicHash>
#include <QDateTime>

#include <fmt/format.h>

namespace framerace::bench {

namespace {

/// A misspelt file is reported at once, not when its turn comes.
void requireReadableFiles(const Results& results, const Algorithm& algorithm) {
    for (const ParamSpec& spec : algorithm.params) {
        if (!spec.files.describe)
            continue;
        const Params& params = results.job.params;
        const auto axis = results.plan.axisIndex(spec.id);
        for (const std::string& file : axis                             ? results.plan.axes[*axis].values
                                       : spec.type() == ParamType::File ? std::vector{params.text(spec.id)}
                                                                        : params.files(spec.id))
            if (!file.empty())
                spec.files.describe(file);
    }
}

std::vector<int> gpusWanted(const Results& results, const Algorithm& algorithm) {
    const Plan& plan = results.plan;
    std::vector<int> gpus;
    for (const BackendSpec& spec : algorithm.backends)
        if (spec.kind == BackendKind::Gpu && (plan.backends.empty() || contains(plan.backends, spec.id)))
            for (const Setting& setting : plan.settings())
                for (const int gpu : jobAt(results.job, plan, setting).resources.gpus)
                    addOnce(gpus, gpu);
    return gpus;
}

/// A sample of data is known by its name alone.
std::string digestOf(const Frame& frame) {
    QCryptographicHash hash(QCryptographicHash::Md5);
    hash.addData(match(
        frame.content,
        [](const Image& picture) {
            return QByteArrayView(picture.data(), static_cast<qsizetype>(picture.bytes()));
        },
        [](const DataFile& file) {
            return file.name.starts_with("sample:") ? QByteArrayView() : QByteArrayView(*file.bytes);
        },
        [](const Generated&) { return QByteArrayView(); }));
    return hash.result().toHex().toStdString();
}

void recordInput(Results& results, const Frame& frame) {
    const std::string digest = digestOf(frame);
    if (!results.points.empty() && digest != results.inputDigest)
        throw InputError(
            fmt::format("cannot resume: {} has changed since the sweep began", results.job.input));
    results.inputDigest = digest;
}

void recordMachine(Results& results, const Algorithm& algorithm, Rig& rig, const std::stop_token& stop) {
    const auto start = Clock::now();
    const double driverMs = cuda::available() ? millisecondsBetween(start, Clock::now()) : 0;
    const auto& named = results.plan.backends;
    const BackendSpec* spec = algorithm.findBackend(BackendKind::OpenCl);
    const bool wantsOpenCl = spec != nullptr && (named.empty() || contains(named, spec->id));
    const auto openCl = wantsOpenCl ? rig.describeOpenCl(results.job.resources.openClDevice) : std::nullopt;
    std::vector<int> gpus = gpusWanted(results, algorithm);
    if (openCl && openCl->card)
        addOnce(gpus, *openCl->card);
    const std::vector<std::string> rivals = rig.gpuRivals(gpus, stop);
    Machine machine = rig.describe(gpus, stop);
    machine.openCl = openCl;
    machine.driverMs = driverMs;
    if (results.points.empty()) {
        results.machine = machine;
        results.date = QDateTime::currentDateTimeUtc().toString(Qt::ISODate).toStdString();
    } else if (machine.hardware() != results.machine.hardware()) {
        throw InputError(fmt::format("cannot resume: the sweep began on {}, and this is {}",
                                     results.machine.hardware(), machine.hardware()));
    } else if (machine.versions != results.machine.versions) {
        addOnce<std::string>(results.warnings, "the sweep was resumed with other software versions");
    }
    if (machine.build != "release")
        addOnce(results.warnings, fmt::format("this is a {} build, which is slower", machine.build));
    for (const std::string& warning : rivals)
        addOnce(results.warnings, warning);
}

void runSettings(auto race, Results& results, const SweepObserver& observer, const std::stop_token& stop) {
    for (const Setting& setting : results.plan.settings()) {
        if (!results.at(setting).empty())
            continue;
        throwIfStopped(stop);
        if (observer.starting)
            observer.starting(setting);
        for (Point& point : race.run(setting))
            results.points.push_back(std::move(point));
        if (observer.grown)
            observer.grown(results);
    }
}

} // namespace

Results planResults(Job job, const Plan& plan) {
    job.backend = "auto"; // The plan says which back ends race.
    check(job);
    if (plan.wholeJob && job.input == generatedInput)
        throw InputError("a whole-job race needs pictures or a video to read");
    return {.job = job, .plan = checked(plan, *job.algorithm)};
}

void requireSameSweep(const Results& earlier, const Results& planned, const std::string& path) {
    Plan plan = planned.plan; // How it is shown may change along the way.
    plan.chart = earlier.plan.chart;
    plan.baseline = earlier.plan.baseline;
    if (earlier.job != planned.job || earlier.plan != plan)
        throw InputError(fmt::format("cannot resume {}: it holds another benchmark, made by\n  {}", path,
                                     toCommandLine(earlier.job, earlier.plan)));
}

void runSweep(Results& results, const SweepObserver& observer, std::stop_token stop,
              std::optional<Frame> frame) {
    runSweep(results, *createRig(), observer, stop, std::move(frame));
}

void runSweep(Results& results, Rig& rig, const SweepObserver& observer, std::stop_token stop,
              std::optional<Frame> frame) {
    if (results.complete())
        return;
    const Algorithm& algorithm = *results.job.algorithm;
    if (!algorithm.runnable())
        throw InputError(fmt::format(
            "cannot resume: this program does not have the algorithm {} as the sweep used it", algorithm.id));
    std::vector<Frame> frames = frame ? std::vector{std::move(*frame)} : probeInput(results, stop);
    requireReadableFiles(results, algorithm);
    recordInput(results, frames.front());
    recordMachine(results, algorithm, rig, stop);

    if (!results.plan.wholeJob) {
        runSettings(Race(results, std::move(frames.front()), rig, stop), results, observer, stop);
        return;
    }
    if (!results.camera)
        frames.clear();
    runSettings(JobRace(results, std::move(frames), rig, observer.working, stop), results, observer, stop);
}

} // namespace framerace::bench
