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

Race::Race(Results& results, Frame frame, Rig& rig, std::stop_token stop)
    : m_results(results),
      m_algorithm(*results.job.algorithm),
      m_frame(std::move(frame)),
      m_rig(rig),
      m_stop(std::move(stop)) {}

void Race::enter(Contestants& contestants, const Setting& setting, const RaceContext& context) const {
    const Plan& plan = m_results.plan;
    for (const BackendSpec& spec : m_algorithm.backends)
        if (plan.backends.empty() || contains(plan.backends, spec.id))
            contestants.emplace_back(spec, setting, context, m_results.machine);
}

/// Consecutive settings mostly share their input, which is slow to resize and to pin.
Operand Race::operandFor(const Job& job, const Contestants& contestants) {
    const bool gpuRaces =
        std::any_of(contestants.begin(), contestants.end(), [](const Contestant& contestant) {
            return contestant.running() && contestant.point().onCuda();
        });
    const HostMemory memory =
        gpuRaces && !m_results.plan.pageable ? m_rig.fastestMemory() : HostMemory::Pageable;
    const InputKey key(job, memory);
    if (!m_input || key != m_inputKey) {
        m_input.reset();
        m_input = makeInput(m_frame, job, memory, m_stop);
        m_inputKey = key;
    }
    return m_input->operand();
}

/// The reference can be a thousand times slower than the rest. Unless it was asked for by name, it is dropped
/// where one call outlasts the time cap, and not even started where the last setting predicts that.
void Race::answerAsReference(Contestant& reference, double paceMs) {
    const Plan& plan = m_results.plan;
    if (!reference.running() || reference.hasAnswer() || contains(plan.backends, reference.spec().id)) {
        reference.answer();
        return;
    }
    const double capMs = plan.stopRule().capMs;
    if (paceMs * m_referenceLag > capMs) {
        reference.skip(SkipCause::TooSlow, fmt::format("one call would take longer than the time cap of {} s",
                                                       formatShort(capMs / 1000)));
        return;
    }
    reference.answer(capMs);
    // A short first call is mostly the starting of threads, and a lag from it would predict nonsense.
    constexpr double reliableShareOfCap = 0.1;
    m_referenceLag =
        paceMs > 0 && reference.callMs() > reliableShareOfCap * capMs ? reference.callMs() / paceMs : 0;
}

void Race::collectAnswers(Contestants& contestants) {
    for (Contestant& contestant : contestants)
        if (!isReference(contestant))
            contestant.answer();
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
    for (const BackendKind kind : {BackendKind::Peer, BackendKind::Reference, BackendKind::Cpu}) {
        Contestant* candidate = ofKind(contestants, kind);
        if (candidate && !candidate->running() && candidate->point().skipCause == SkipCause::Unsupported)
            candidate = nullptr; // It may be unable to race and still able to answer.
        for (const BackendSpec& spec : m_algorithm.backends) {
            if (candidate || spec.kind != kind)
                continue;
            candidate = &outsiders.emplace_back(spec, setting, context, m_results.machine);
            candidate->skipIfUnavailable();
            if (kind == BackendKind::Reference)
                answerAsReference(*candidate, paceMs);
            else if (kind == BackendKind::Peer)
                candidate->answer(m_results.plan.stopRule().capMs);
            else
                candidate->answer();
        }
        if (candidate && candidate->hasAnswer())
            return candidate;
    }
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

/// False if there is no referee.
bool Race::checkAnswers(Contestants& contestants, const Setting& setting, const RaceContext& context) {
    if (!m_expected) {
        Contestants outsiders;
        const Contestant* referee =
            findReferee(contestants, outsiders, setting, context, paceOf(contestants));
        if (!referee)
            return false;
        m_expected = referee->asReferee();
    }
    for (Contestant& contestant : contestants)
        contestant.checkAgainst(*m_expected);
    return true;
}

/// Each back end has a time budget of its own, so a slow one takes nothing from the others. The order turns
/// from round to round, so that a drift in the machine's speed falls on all alike.
void Race::sample(Contestants& contestants) {
    const bool outpaced = paceOf(contestants) > 0;
    for (Contestant& contestant : contestants) {
        StopRule rule = m_results.plan.stopRule();
        if (isReference(contestant) && outpaced && m_results.plan.timeCap == 0) {
            const double needed = contestant.leastBudgetMs();
            rule.capMs = std::max(rule.capMs / 2, needed <= rule.capMs ? needed : 0);
        }
        contestant.start(rule);
    }
    const auto unfinished = std::mem_fn(&Contestant::wantsSamples);
    for (std::size_t round = 0; std::any_of(contestants.begin(), contestants.end(), unfinished); ++round) {
        for (std::size_t place = 0; place < contestants.size(); ++place) {
            Contestant& contestant = contestants[(round + place) % contestants.size()];
            if (!contestant.wantsSamples())
                continue;
            contestant.takeTurn();
            for (const std::string& warning : m_rig.disturbances(contestant.point().cards()))
                addOnce(m_results.warnings, warning);
        }
    }
    if (!m_results.plan.quick)
        for (Contestant& contestant : contestants)
            contestant.measureEnergy();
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
        context.operand = operandFor(job, contestants);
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
    if (!checkAnswers(contestants, setting, context))
        return skipAll(contestants, SkipCause::Failed, "no CPU back end gave an answer to check it against");
    sample(contestants);
    return pointsOf(contestants);
}

} // namespace framerace::bench
