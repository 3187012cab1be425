#include "engine/bench/job_race.h"

#include "engine/bench/contestant.h"
#include "engine/bench/wording.h"

#include <fmt/format.h>

namespace framerace::bench {

namespace {

/// Null unless it is still running.
JobContestant* runningOfKind(std::deque<JobContestant>& contestants, BackendKind kind) {
    for (JobContestant& contestant : contestants)
        if (contestant.spec().kind == kind && contestant.running())
            return &contestant;
    return nullptr;
}

/// The most independent first.
std::vector<const JobContestant*> refereesAmong(std::deque<JobContestant>& contestants,
                                                const Algorithm& algorithm) {
    std::vector<const JobContestant*> referees;
    for (const BackendKind kind : {BackendKind::Reference, BackendKind::Peer, BackendKind::Cpu})
        if (const JobContestant* referee = runningOfKind(contestants, kind);
            referee && (kind == BackendKind::Reference || !algorithm.isUsers()))
            referees.push_back(referee);
    return referees;
}

GpuDecoding summariseGpuDecoding(JobContestant& variant, const JobContestant& exact) {
    const std::string difference = variant.describeDecoding();
    if (!variant.running())
        return {.skipped = variant.point().skipped};
    return {.job = *variant.point().wholeJob,
            .endToEnd = variant.point().endToEnd,
            .changedFrames = variant.checkAgainst({&exact}),
            .difference = difference};
}

} // namespace

JobRace::JobRace(Results& results, std::vector<Frame> recording, Rig& rig,
                 std::function<void(const std::string&)> working, std::stop_token stop)
    : m_results(results),
      m_recording(std::move(recording)),
      m_rig(rig),
      m_working(std::move(working)),
      m_stop(std::move(stop)) {}

void JobRace::announce(const JobContestant& contestant, const std::string& step) const {
    if (m_working && contestant.running())
        m_working(contestant.spec().id + ", " + step);
}

/// A back end that is far behind the tuned one on the CPU could take hours over the whole input, and cannot
/// change the verdict. Unless it was asked for by name, it gets only the first frames.
void JobRace::timeStages(Contestants& contestants) {
    constexpr double farBehind = 3;
    const auto optional = [&](const JobContestant& contestant) {
        const BackendSpec& spec = contestant.spec();
        return spec.kind != BackendKind::Cpu && spec.kind != BackendKind::Gpu &&
               !contains(m_results.plan.backends, spec.id);
    };
    for (JobContestant& contestant : contestants) {
        announce(contestant, "stage by stage");
        contestant.timeStages(optional(contestant));
    }
    const JobContestant* tuned = runningOfKind(contestants, BackendKind::Cpu);
    for (JobContestant& contestant : contestants)
        if (tuned != nullptr && contestant.running() && optional(contestant) &&
            contestant.point().wholeJob->stages.call() > farBehind * tuned->point().wholeJob->stages.total())
            contestant.limitToTimeCap();
}

void JobRace::takeTurn(JobContestant& contestant, int round) {
    announce(contestant, fmt::format("pass {}", contestant.point().endToEnd.count() + 1));
    contestant.takeTurn(round);
    if (contestant.running())
        for (const std::string& warning : m_rig.disturbances(contestant.point().cards()))
            addOnce(m_results.warnings, warning);
}

/// The race with the GPU's decoder takes part in the same rounds as the point that it belongs to.
std::vector<Point> JobRace::runAgain(std::span<const Point> known, int round) {
    Job job = jobAt(m_results.job, m_results.plan, known.front().setting);
    JobRaceContext context{m_results, m_rig, m_recording, m_stop};
    const auto withRound = [&](const Point& point, Decoder decoder) {
        job.reading.decoder = decoder;
        JobContestant contestant(point, job, context);
        takeTurn(contestant, round);
        return contestant.point();
    };
    std::vector points(known.begin(), known.end());
    for (std::size_t place = 0; place < points.size(); ++place) {
        Point& point = points[(round + place) % points.size()];
        if (!affords(point, m_results.plan.schedule(), round))
            continue;
        point = withRound(point, m_results.job.reading.decoder);
        if (!point.gpuDecoding || !point.gpuDecoding->skipped.empty())
            continue;
        Point variant = point;
        variant.endToEnd = point.gpuDecoding->endToEnd;
        variant = withRound(variant, Decoder::Gpu);
        point.gpuDecoding->skipped = variant.skipped;
        point.gpuDecoding->endToEnd = variant.endToEnd;
    }
    return points;
}

std::vector<Point> JobRace::run(const Setting& setting) {
    const Plan& plan = m_results.plan;
    const Job job = jobAt(m_results.job, plan, setting);
    JobRaceContext context{m_results, m_rig, m_recording, m_stop};
    Contestants contestants;
    for (const BackendSpec& spec : job.algorithm->backends) {
        if (!plan.includes(spec.id))
            continue;
        JobContestant& contestant = contestants.emplace_back(spec, setting, job, context);
        if (const auto obstacle = obstacleTo(spec, contestant.point(), job, m_results, m_rig))
            contestant.skip(obstacle->cause, obstacle->reason);
    }
    timeStages(contestants);
    std::vector<JobContestant*> racing;
    for (JobContestant& contestant : contestants)
        racing.push_back(&contestant);

    std::optional<JobContestant> variant;
    JobContestant* gpu = runningOfKind(contestants, BackendKind::Gpu);
    if (gpu != nullptr && gpu->leavesGpuDecoderUnused()) {
        Job decoded = job;
        decoded.reading.decoder = Decoder::Gpu;
        variant.emplace(gpu->spec(), setting, decoded, context).timeStages(false);
        if (variant->running() && !variant->point().wholeJob->decodesOnGpu)
            variant->skip(SkipCause::Unsupported, "the GPU has no decoder for this input");
        racing.push_back(&*variant);
    }
    for (JobContestant* contestant : racing)
        takeTurn(*contestant, 0);

    const bool answered = std::ranges::any_of(contestants, &JobContestant::running);
    m_answered = m_answered || answered;
    for (const JobContestant& contestant : contestants)
        if (!m_answered && contestant.inputError())
            std::rethrow_exception(contestant.inputError());

    const Algorithm& algorithm = *job.algorithm;
    std::vector<const JobContestant*> referees = refereesAmong(contestants, algorithm);
    JobContestant outsider(algorithm.isUsers() ? *algorithm.findBackend(BackendKind::Reference)
                                               : backendOf(job, false),
                           setting, job, context);
    if (answered && referees.empty()) {
        if (const auto obstacle = obstacleTo(outsider.spec(), outsider.point(), job, m_results, m_rig);
            obstacle && obstacle->cause == SkipCause::Failed)
            outsider.skip(obstacle->cause, obstacle->reason);
        announce(outsider, "for the answers");
        outsider.timeStages(true);
        if (outsider.running()) {
            outsider.limitToTimeCap();
            outsider.takeTurn(0);
        }
        if (outsider.running())
            referees = {&outsider};
    }
    std::vector<Point> points;
    for (JobContestant& contestant : contestants) {
        if (contestant.running() && !outsider.running() && outsider.point().skipCause != SkipCause::TooSlow)
            contestant.skip(SkipCause::Failed, whyUnchecked(algorithm, outsider.point().skipped));
        if (contestant.running())
            contestant.checkAgainst(referees);
        points.push_back(contestant.point());
        if (&contestant == gpu && variant && contestant.running())
            points.back().gpuDecoding = summariseGpuDecoding(*variant, contestant);
    }
    return points;
}

} // namespace framerace::bench
