#include "engine/bench/sweep.h"

#include "engine/bench/job_files.h"
#include "engine/bench/job_race.h"
#include "engine/bench/race.h"
#include "engine/bench/remote_sweep.h"
#include "engine/bench/wording.h"
#include "engine/run/gpu_caveat.h"
#include "kernels/cuda/devices.h"

#include <QDateTime>

#include <fmt/format.h>

namespace framerace::bench {

namespace {

std::vector<int> gpusWanted(const Results& results, const Algorithm& algorithm) {
    const Plan& plan = results.plan;
    std::vector<int> gpus;
    for (const BackendSpec& spec : algorithm.backends)
        if (spec.kind == BackendKind::Gpu && plan.includes(spec.id))
            for (const Setting& setting : plan.settings())
                for (const int gpu : jobAt(results.job, plan, setting).resources.gpus)
                    addOnce(gpus, gpu);
    return gpus;
}

/// A misspelt file is reported at once, not when its turn comes.
void recordFiles(Results& results, const std::vector<Frame>& frames, const std::stop_token& stop) {
    for (const auto& [spec, file] : parameterFiles(results))
        if (spec->files.describe)
            spec->files.describe(file);
    const std::string digest = digestOf(frames);
    const auto files = digestFiles(results, stop);
    if (!results.points.empty()) {
        const bool recorded =
            !results.fileDigests.empty() || std::ranges::none_of(results.points, &Point::inOneStretch);
        const std::string changed = digest != results.inputDigest ? results.job.input
                                    : recorded                    ? changedFile(results.fileDigests, files)
                                                                  : "";
        if (!changed.empty())
            throw InputError(fmt::format("cannot resume: {} has changed since the sweep began", changed));
        if (!recorded && !files.empty())
            addOnce<std::string>(results.warnings,
                                 "the sweep was resumed without a record of its files' contents");
    }
    results.inputDigest = digest;
    results.fileDigests = files;
}

void recordMachine(Results& results, const Algorithm& algorithm, Rig& rig, const std::stop_token& stop) {
    const auto start = Clock::now();
    const double driverMs = cuda::available() ? millisecondsBetween(start, Clock::now()) : 0;
    const BackendSpec* spec = algorithm.findBackend(BackendKind::OpenCl);
    const bool wantsOpenCl = spec != nullptr && results.plan.includes(spec->id);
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
    if (const std::string caveat = gpuCaveat(algorithm, gpus, cuda::platform()); !caveat.empty())
        addOnce(results.warnings, caveat);
    for (const std::string& warning : rivals)
        addOnce(results.warnings, warning);
    results.busy = results.busy || !rivals.empty();
}

/// Compilers would otherwise run one at a time, and within the first calls' times.
void compileAhead(const Results& results, const std::stop_token& stop) {
    const Job& job = results.job;
    if (!job.algorithm->compileAhead || results.complete())
        return;
    std::vector<Params> settings;
    for (const Setting& setting : results.plan.settings())
        addOnce(settings, jobAt(job, results.plan, setting).params);
    std::vector<std::string> backends;
    for (const BackendSpec& spec : job.algorithm->backends)
        if (spec.kind == BackendKind::Reference ||
            (results.plan.includes(spec.id) && whyUnavailable(spec, job.params, job.resources).empty()))
            backends.push_back(spec.id);
    job.algorithm->compileAhead(settings, backends, job.resources, stop);
}

/// Takes a sweep through its rounds. Each round visits every setting, so the samples of one point are spread
/// over the whole run.
class Rounds {
public:
    Rounds(Results& results, Rig& rig, const SweepObserver& observer, std::stop_token stop)
        : m_results(results),
          m_rig(rig),
          m_observer(observer),
          m_stop(std::move(stop)),
          m_schedule(results.plan.schedule()),
          m_settings(results.plan.settings()),
          m_stamps(stampFiles(results)),
          m_wasBusy(results.busy) {}

    void run(auto race) {
        try {
            for (int round = 0; round < m_schedule.rounds; ++round)
                runRound(race, round);
        } catch (const Cancelled&) {
            announce();
            throw;
        }
    }

private:
    void runRound(auto& race, int round) {
        const double dueMs = m_rig.now() + m_schedule.spacingMs;
        const int left = m_schedule.rounds - round;
        bool worked = false;
        for (std::size_t index = 0; index < m_settings.size(); ++index) {
            const Setting& setting = m_settings[index];
            const std::span<const Point> known = m_results.at(setting);
            if (!known.empty() &&
                std::ranges::none_of(known, [&](const Point& point) { return point.roundsLeft >= left; }))
                continue;
            throwIfStopped(m_stop);
            if (m_observer.progressed)
                m_observer.progressed({setting, static_cast<int>(index), static_cast<int>(m_settings.size()),
                                       round, m_schedule.rounds, secondsLeft(round)});
            keep(known, known.empty() ? race.run(setting) : race.runAgain(known, round), left - 1);
            worked = true;
            constexpr double announcingPeriodMs = 1000;
            if (round == 0 || m_rig.now() > m_announcedMs + announcingPeriodMs)
                announce();
        }
        announce();
        if (worked && !m_results.complete())
            m_rig.waitUntil(dueMs, m_stop);
    }

    void keep(std::span<const Point> known, std::vector<Point> points, int roundsLeft) {
        // Each round loads the files anew, so one that is replaced would mix two experiments.
        if (!m_results.plan.wholeJob || m_rig.now() > m_stampedMs + m_schedule.capMs) {
            m_stampedMs = m_rig.now();
            if (const std::string file = changedFile(m_stamps, stampFiles(m_results)); !file.empty())
                throw InputError(file + " was changed during the sweep");
        }
        for (Point& point : points)
            point.roundsLeft = point.measured() ? roundsLeft : 0;
        std::vector<Point>& all = m_results.points;
        if (known.empty())
            std::ranges::move(points, std::back_inserter(all));
        else
            std::ranges::move(points, all.begin() + (known.data() - all.data()));
        m_unannounced = true;

        // This goes by the whole run so far. The rounds take care of a short disturbance.
        constexpr double busyShare = 0.2;
        if (m_wasBusy)
            return;
        m_results.busy = m_rig.othersCpuShare() > busyShare;
        std::erase(m_results.warnings, busyCpuWarning);
        if (m_results.busy)
            m_results.warnings.emplace_back(busyCpuWarning);
    }

    void announce() {
        if (std::exchange(m_unannounced, false) && m_observer.grown)
            m_observer.grown(m_results);
        m_announcedMs = m_rig.now();
    }

    /// A setting that has not been tried is expected to take as long as the latest one.
    std::optional<double> secondsLeft(int round) const {
        if (m_results.points.empty())
            return {};
        const auto leftFor = [&](const Point& point) {
            return std::clamp(m_schedule.capMs - point.spentMs, 0.0, point.roundMs() * point.roundsLeft);
        };
        double leftMs = 0;
        for (const Point& point : m_results.points)
            leftMs += leftFor(point);
        if (round == 0) {
            const auto untried = static_cast<double>(m_settings.size() - m_results.settingsDone());
            for (const Point& point : m_results.beside(m_results.points.back()))
                leftMs += untried * (point.spentMs + leftFor(point));
        }
        return std::max(leftMs, (m_schedule.rounds - 1 - round) * m_schedule.spacingMs) / 1000;
    }

    Results& m_results;
    Rig& m_rig;
    const SweepObserver& m_observer;
    std::stop_token m_stop;
    Schedule m_schedule;
    std::vector<Setting> m_settings;
    std::map<std::string, std::string> m_stamps;
    bool m_wasBusy;
    double m_announcedMs = 0;
    double m_stampedMs = 0;
    bool m_unannounced = false;
};

} // namespace

std::string describeTimeLeft(const SweepProgress& progress) {
    if (!progress.secondsLeft)
        return "";
    const double seconds = std::max(1.0, *progress.secondsLeft);
    // In the first round, the settings to come are mostly larger than those that are known.
    return fmt::format("{} {} left", progress.round == 0 ? "at least" : "about",
                       seconds < 100 ? fmt::format("{:.0f} s", seconds)
                                     : fmt::format("{:.0f} min", seconds / 60));
}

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
    Job job = planned.job;
    job.host = earlier.job.host;
    if (earlier.job != job || earlier.plan != plan)
        throw InputError(fmt::format("cannot resume {}: it holds another benchmark, made by\n  {}", path,
                                     toCommandLine(earlier.job, earlier.plan)));
}

void runSweep(Results& results, const SweepObserver& observer, std::stop_token stop,
              std::vector<Frame> frames) {
    if (hostOf(results.job) != nullptr && results.job.algorithm->runnable())
        return runOnHost(results, observer, stop, std::move(frames));
    compileAhead(results, stop); // Before the rig, which would take the compilers for other programs.
    runSweep(results, *createRig(), observer, stop, std::move(frames));
}

void runSweep(Results& results, Rig& rig, const SweepObserver& observer, std::stop_token stop,
              std::vector<Frame> frames) {
    const Algorithm& algorithm = *results.job.algorithm;
    if (results.complete() && (results.camera || !algorithm.runnable()))
        return;
    if (!algorithm.runnable())
        throw InputError(fmt::format(
            "cannot resume: this program does not have the algorithm {} as the sweep used it", algorithm.id));
    if (frames.empty())
        frames = probeInput(results, stop);
    recordFiles(results, results.plan.wholeJob ? std::vector{frames.front()} : frames, stop);
    if (results.complete())
        return;
    recordMachine(results, algorithm, rig, stop);

    Rounds rounds(results, rig, observer, stop);
    if (!results.plan.wholeJob)
        return rounds.run(Race(results, std::move(frames), rig, stop));
    if (!results.camera)
        frames.clear();
    rounds.run(JobRace(results, std::move(frames), rig, observer.working, stop));
}

} // namespace framerace::bench
