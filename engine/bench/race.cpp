#include "engine/bench/race.h"

#include "engine/bench/analysis.h"
#include "engine/bench/wording.h"
#include "kernels/core/error.h"
#include "kernels/measure/trace.h"

#include <fmt/format.h>

namespace framerace::bench {

namespace {

bool isReference(const Contestant& contestant) {
    return contestant.spec().kind == BackendKind::Reference;
}

Contestant* ofKind(std::deque<Contestant>& contestants, BackendKind kind) {
    for (Contestant& contestant : contestants)
        if (contestant.spec().kind == kind)
            return &contestant;
    return nullptr;
}

/// The shortest call of a tuned back end on the CPU, or 0 if none has answered.
double paceOf(const std::deque<Contestant>& contestants) {
    double pace = 0;
    for (const Contestant& other : contestants)
        if (other.hasAnswer() && !isReference(other) && !other.point().onGpu())
            pace = pace > 0 ? std::min(pace, other.callMs()) : other.callMs();
    return pace;
}

std::string wouldOutlast(double capMs) {
    return fmt::format("one call would take longer than the time cap of {} s", formatShort(capMs / 1000));
}

std::vector<Point> pointsOf(const std::deque<Contestant>& contestants) {
    std::vector<Point> points;
    points.reserve(contestants.size());
    for (const Contestant& contestant : contestants)
        points.push_back(contestant.point());
    return points;
}

std::vector<Point> skipAll(std::deque<Contestant>& contestants, SkipCause cause, const std::string& reason) {
    for (Contestant& contestant : contestants)
        if (contestant.running())
            contestant.skip(cause, reason);
    return pointsOf(contestants);
}

} // namespace

Race::Race(Results& results, std::vector<Frame> frames, Rig& rig, std::stop_token stop)
    : m_results(results),
      m_algorithm(*results.job.algorithm),
      m_frames(std::move(frames)),
      m_rig(rig),
      m_stop(std::move(stop)) {}

void Race::enter(Contestants& contestants, const Setting& setting, const RaceContext& context) const {
    for (const BackendSpec& spec : m_algorithm.backends)
        if (m_results.plan.includes(spec.id))
            contestants.emplace_back(spec, setting, context, m_results.machine);
}

/// Consecutive settings mostly share their input, which is slow to resize and to pin.
std::vector<Operand> Race::operandsFor(const Job& job, std::span<const Point> points) {
    const bool gpuRaces =
        std::ranges::any_of(points, [](const Point& point) { return point.measured() && point.onCuda(); });
    const HostMemory memory =
        gpuRaces && !m_results.plan.pageable ? m_rig.fastestMemory() : HostMemory::Pageable;
    if (const InputKey key(job, memory); key != m_inputKey) {
        m_inputKey.reset();
        m_inputs.clear();
        for (const Frame& frame : m_frames)
            m_inputs.push_back(makeInput(frame, job, memory, m_stop));
        m_inputKey = key;
    }
    std::vector<Operand> operands(m_inputs.size());
    std::ranges::transform(m_inputs, operands.begin(), &Input::operand);
    return operands;
}

/// The reference can be a thousand times slower than the rest. Unless it was asked for by name, it is dropped
/// where one call outlasts the time cap, and not even started where the last setting predicts that. A
/// user's reference is always waited for, since nothing else can judge.
void Race::answerAsReference(Contestant& reference, double paceMs) {
    const Plan& plan = m_results.plan;
    if (!reference.running() || reference.hasAnswer() || m_algorithm.isUsers() ||
        contains(plan.backends, reference.spec().id)) {
        reference.answer();
        return;
    }
    const double capMs = plan.schedule().capMs;
    if (paceMs * m_referenceLag > capMs) {
        reference.skip(SkipCause::TooSlow, wouldOutlast(capMs));
        return;
    }
    reference.answer(capMs);
    // A short first call is mostly the starting of threads, and a lag from it would predict nonsense.
    constexpr double reliableShareOfCap = 0.1;
    m_referenceLag =
        paceMs > 0 && reference.callMs() > reliableShareOfCap * capMs ? reference.callMs() / paceMs : 0;
}

void Race::collectAnswers(Contestants& contestants) {
    const Plan& plan = m_results.plan;
    for (Contestant& contestant : contestants) {
        // The race is between our own two. Another library is not waited for, unless it was asked for by
        // name.
        const bool optional =
            contestant.spec().kind == BackendKind::Peer && !contains(plan.backends, contestant.spec().id);
        if (optional && contestant.running() && paceOf(contestants) > plan.schedule().capMs)
            contestant.skip(SkipCause::TooSlow, wouldOutlast(plan.schedule().capMs));
        if (!isReference(contestant))
            contestant.answer(optional ? std::optional(plan.schedule().capMs) : std::nullopt);
    }
    if (Contestant* reference = ofKind(contestants, BackendKind::Reference))
        answerAsReference(*reference, paceOf(contestants));

    m_answered = m_answered ||
                 std::any_of(contestants.begin(), contestants.end(), std::mem_fn(&Contestant::hasAnswer));
    for (const Contestant& contestant : contestants)
        if (!m_answered && contestant.inputError())
            std::rethrow_exception(contestant.inputError());
}

/// The most independent answer to be had in reasonable time, also from a back end that does not race.
const Contestant* Race::findReferee(Contestants& contestants, Contestants& outsiders, const Setting& setting,
                                    const RaceContext& context, double paceMs) {
    if (const Contestant* reference = ofKind(contestants, BackendKind::Reference);
        reference && reference->hasAnswer())
        return reference;
    const auto answerOf = [&](BackendKind kind) -> const Contestant* {
        const Contestant* racing = ofKind(contestants, kind);
        // One that is unable to race may still be able to answer.
        if (racing && (racing->running() || racing->point().skipCause != SkipCause::Unsupported))
            return racing;
        const BackendSpec* spec = m_algorithm.findBackend(kind);
        if (const Contestant* asked = ofKind(outsiders, kind); asked || !spec)
            return asked;
        Contestant& outsider = outsiders.emplace_back(*spec, setting, context, m_results.machine);
        outsider.skipIfUnavailable();
        if (kind == BackendKind::Reference)
            answerAsReference(outsider, paceMs);
        else
            outsider.answer(m_results.plan.schedule().capMs);
        return &outsider;
    };
    if (m_algorithm.isUsers()) { // Two contenders may well share a mistake.
        const Contestant* reference = answerOf(BackendKind::Reference);
        return reference->hasAnswer() ? reference : nullptr;
    }
    // Another library may be slow to stop. It is not started where even the tuned code runs out of time.
    if (const Contestant* tuned = paceMs == 0 ? answerOf(BackendKind::Cpu) : nullptr;
        tuned && tuned->point().skipCause == SkipCause::TooSlow)
        return nullptr;
    if (const Contestant* peer = ofKind(contestants, BackendKind::Peer);
        paceMs > m_results.plan.schedule().capMs && !(peer && peer->hasAnswer()))
        if (const Contestant* tuned = ofKind(contestants, BackendKind::Cpu); tuned && tuned->hasAnswer())
            return tuned;
    for (const BackendKind kind : {BackendKind::Peer, BackendKind::Reference, BackendKind::Cpu})
        if (const Contestant* candidate = answerOf(kind); candidate && candidate->hasAnswer())
            return candidate;
    return nullptr;
}

/// One answer serves all settings in a row that differ only in the hardware and its tuning.
void Race::dropStaleAnswer(Job job) {
    job.resources = {};
    for (const ParamSpec& spec : m_algorithm.params)
        if (spec.tuning)
            job.params.set(spec.id, spec.defaultValue);
    if (job != m_expectedFor)
        m_expected.reset();
    m_expectedFor = std::move(job);
}

void Race::checkAnswers(Contestants& contestants, const Setting& setting, const RaceContext& context) {
    Contestants outsiders;
    if (!m_expected)
        if (const Contestant* referee =
                findReferee(contestants, outsiders, setting, context, paceOf(contestants)))
            m_expected = referee->asReferee();
    const bool outOfTime = std::ranges::any_of(outsiders, [](const Contestant& outsider) {
        return outsider.point().skipCause == SkipCause::TooSlow;
    });
    for (Contestant& contestant : contestants) {
        if (m_expected)
            contestant.checkAgainst(*m_expected);
        else if (contestant.running() && outOfTime)
            contestant.leaveUnchecked();
        else if (contestant.running())
            contestant.skip(SkipCause::Failed,
                            whyUnchecked(m_algorithm, outsiders.empty() ? "" : outsiders[0].point().skipped));
    }
}

/// Each back end has a time cap of its own, so a slow one takes nothing from the others. Beside faster ones
/// on the CPU, the reference gets half of the default cap, or what an interval needs.
Schedule Race::scheduleFor(const Point& point, std::span<const Point> all) const {
    Schedule schedule = m_results.plan.schedule();
    const std::string reference = referenceOf(m_results);
    const bool outpaced = std::ranges::any_of(all, [&](const Point& other) {
        return other.measured() && !other.onGpu() && other.backend != reference;
    });
    if (point.backend == reference && outpaced && m_results.plan.timeCap == 0) {
        const double neededMs = (fewestForInterval + 0.5) * point.roundMs();
        schedule.capMs = std::max(schedule.capMs / 2, neededMs <= schedule.capMs ? neededMs : 0);
    }
    return schedule;
}

void Race::takeTurn(Contestant& contestant, const Schedule& schedule, int round, double overheadMs) {
    contestant.takeTurn(schedule, round, overheadMs);
    if (contestant.running())
        for (const std::string& warning : m_rig.disturbances(contestant.point().cards()))
            addOnce(m_results.warnings, warning);
}

/// The order turns from round to round, so that none always follows the same other.
std::vector<Point> Race::runAgain(std::span<const Point> known, int round) {
    const Setting& setting = known.front().setting;
    const measure::TraceRange range(describeSetting(m_results, setting));
    const Job job = jobAt(m_results.job, m_results.plan, setting);
    RaceContext context{m_results, job, m_rig, m_stop};
    std::vector points(known.begin(), known.end());
    m_expected.reset();
    double inputMs = 0;
    for (std::size_t place = 0; place < points.size(); ++place) {
        Point& point = points[(round + place) % points.size()];
        const Schedule schedule = scheduleFor(point, known);
        if (!affords(point, schedule, round))
            continue;
        std::exception_ptr inputError;
        const double begin = m_rig.now();
        const std::string failure =
            failureOf([&] { context.operands = operandsFor(job, known); }, m_results, inputError);
        inputMs += m_rig.now() - begin;
        if (!failure.empty()) {
            point.skip(SkipCause::Failed, failure);
            continue;
        }
        Contestant contestant(point, context);
        takeTurn(contestant, schedule, round, inputMs);
        point = contestant.point();
    }
    return points;
}

std::vector<Point> Race::run(const Setting& setting) {
    const measure::TraceRange range(describeSetting(m_results, setting));
    const Job job = jobAt(m_results.job, m_results.plan, setting);
    dropStaleAnswer(job);
    RaceContext context{m_results, job, m_rig, m_stop};
    Contestants contestants;
    enter(contestants, setting, context);
    for (Contestant& contestant : contestants)
        if (const auto obstacle = obstacleTo(contestant.spec(), contestant.point(), job, m_results, m_rig))
            contestant.skip(obstacle->cause, obstacle->reason);
    if (std::none_of(contestants.begin(), contestants.end(), std::mem_fn(&Contestant::running)))
        return pointsOf(contestants);

    try {
        context.operands = operandsFor(job, pointsOf(contestants));
    } catch (const InputError& error) {
        if (!m_answered)
            throw;
        return skipAll(contestants, SkipCause::Unsupported, worded(explain(error), m_results));
    } catch (const UnavailableError& error) {
        return skipAll(contestants, SkipCause::Failed, error.what());
    } catch (const std::bad_alloc& error) {
        return skipAll(contestants, SkipCause::Failed, messageOf(error));
    }
    collectAnswers(contestants);
    checkAnswers(contestants, setting, context);
    const std::vector<Point> answered = pointsOf(contestants);
    for (Contestant& contestant : contestants)
        takeTurn(contestant, scheduleFor(contestant.point(), answered), 0, 0);
    if (!m_results.plan.quick)
        for (Contestant& contestant : contestants)
            contestant.measureEnergy();
    return pointsOf(contestants);
}

} // namespace framerace::bench
