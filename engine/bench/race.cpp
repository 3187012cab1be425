#include "engine/bench/race.h"

#include "engine/bench/analysis.h"
#include "engine/bench/wording.h"
#include "kernels/core/error.h"
#include "kernels/measure/trace.h"

#include <fmt/core.h>

namespace framerace::bench {

namespace {

bool isReference(const Contestant& contestant) {
    return contestant.spec().kind == BackendKind::Reference;
}

Contestant* ofKind(std::deque<Contestant>& field, BackendKind kind) {
    for (Contestant& contestant : field)
        if (contestant.spec().kind == kind)
            return &contestant;
    return nullptr;
}

/// The shortest call of a tuned back end on the CPU, or 0 if none has answered.
double paceOf(const std::deque<Contestant>& field) {
    double pace = 0;
    for (const Contestant& other : field)
        if (other.hasAnswer() && !isReference(other) && !other.point().onGpu())
            pace = pace > 0 ? std::min(pace, other.callMs()) : other.callMs();
    return pace;
}

std::vector<Point> pointsOf(const std::deque<Contestant>& field) {
    std::vector<Point> points;
    points.reserve(field.size());
    for (const Contestant& contestant : field)
        points.push_back(contestant.point());
    return points;
}

std::vector<Point> skipAll(std::deque<Contestant>& field, SkipCause cause, const std::string& reason) {
    for (Contestant& contestant : field)
        if (contestant.running())
            contestant.skip(cause, reason);
    return pointsOf(field);
}

} // namespace

Race::Race(Results& results, const Algorithm& algorithm, Frame frame, Rig& rig, std::stop_token stop)
    : m_results(results),
      m_algorithm(algorithm),
      m_frame(std::move(frame)),
      m_rig(rig),
      m_stop(std::move(stop)) {}

/// More threads than there are would be timed as fewer, and plotted as poor scaling.
std::string Race::whyImpossible(const Job& job) const {
    const int threads = m_results.machine.threads;
    if (m_results.plan.axisIndex(threadsAxis) && job.resources.threads > threads)
        return "this machine has only " + counted(threads, "thread", "threads");
    try {
        m_algorithm.check(job.params);
    } catch (const InputError& error) {
        return error.what();
    }
    return "";
}

/// As with threads, but for the back ends on the CPU alone.
void Race::skipSurplusWorkers(Field& field, const Job& job) const {
    if (!m_results.plan.axisIndex(workersAxis))
        return;
    for (Contestant& contestant : field) {
        const Point& point = contestant.point();
        if (contestant.running() && !isReference(contestant) && !point.onGpu() &&
            point.threads < workersOf(job.params))
            contestant.skip(SkipCause::Unsupported,
                            "it has only " + counted(point.threads, "thread", "threads"));
    }
}

void Race::enter(Field& field, const Setting& setting, const Track& track) const {
    const Plan& plan = m_results.plan;
    for (const BackendSpec& spec : m_algorithm.backends)
        if (plan.backends.empty() || contains(plan.backends, spec.id))
            field.emplace_back(spec, setting, track, m_results.machine);
}

/// Consecutive settings mostly share their input, which is slow to resize and to pin.
Operand Race::operandFor(const Job& job, const Field& field) {
    const bool gpuRaces = std::any_of(field.begin(), field.end(), [](const Contestant& contestant) {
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
    return {m_input->view(), m_input->data, m_stop};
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

void Race::collectAnswers(Field& field) {
    for (Contestant& contestant : field)
        if (!isReference(contestant))
            contestant.answer();
    if (Contestant* reference = ofKind(field, BackendKind::Reference))
        answerAsReference(*reference, paceOf(field));

    m_answered = m_answered || std::any_of(field.begin(), field.end(), std::mem_fn(&Contestant::hasAnswer));
    for (const Contestant& contestant : field)
        if (!m_answered && contestant.inputError())
            std::rethrow_exception(contestant.inputError());
}

/// The most independent answer to be had in reasonable time, also from a back end that does not race.
const Contestant* Race::findReferee(Field& field, Field& outsiders, const Setting& setting,
                                    const Track& track, double paceMs) {
    if (const Contestant* reference = ofKind(field, BackendKind::Reference);
        reference && reference->hasAnswer())
        return reference;
    for (const BackendKind kind : {BackendKind::Peer, BackendKind::Reference, BackendKind::Cpu}) {
        Contestant* candidate = ofKind(field, kind);
        if (candidate && !candidate->running() && candidate->point().skipCause == SkipCause::Unsupported)
            candidate = nullptr; // It may be unable to race and still able to answer.
        for (const BackendSpec& spec : m_algorithm.backends) {
            if (candidate || spec.kind != kind)
                continue;
            candidate = &outsiders.emplace_back(spec, setting, track, m_results.machine);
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
void Race::dropStaleRuling(Job job) {
    job.resources = {};
    for (const ParamSpec& spec : m_algorithm.params)
        if (spec.tuning)
            job.params.set(spec.id, spec.defaultValue);
    if (job != m_ruledJob)
        m_ruling.reset();
    m_ruledJob = std::move(job);
}

/// False if there is no referee.
bool Race::checkAnswers(Field& field, const Setting& setting, const Track& track) {
    if (!m_ruling) {
        Field outsiders;
        const Contestant* referee = findReferee(field, outsiders, setting, track, paceOf(field));
        if (!referee)
            return false;
        m_ruling = referee->ruling();
    }
    for (Contestant& contestant : field)
        contestant.checkAgainst(*m_ruling);
    return true;
}

/// Each back end has a time budget of its own, so a slow one takes nothing from the others. The order turns
/// from round to round, so that a drift in the machine's speed falls on all alike.
void Race::sample(Field& field) {
    const bool outpaced = paceOf(field) > 0;
    for (Contestant& contestant : field) {
        StopRule rule = m_results.plan.stopRule();
        if (isReference(contestant) && outpaced && m_results.plan.timeCap == 0) {
            const double needed = contestant.leastBudgetMs();
            rule.capMs = std::max(rule.capMs / 2, needed <= rule.capMs ? needed : 0);
        }
        contestant.start(rule);
    }
    const auto unfinished = std::mem_fn(&Contestant::wantsSamples);
    for (std::size_t round = 0; std::any_of(field.begin(), field.end(), unfinished); ++round) {
        for (std::size_t place = 0; place < field.size(); ++place) {
            Contestant& contestant = field[(round + place) % field.size()];
            if (!contestant.wantsSamples())
                continue;
            contestant.takeTurn();
            for (const std::string& warning : m_rig.disturbances(contestant.point().cards()))
                addOnce(m_results.warnings, warning);
        }
    }
    if (!m_results.plan.quick)
        for (Contestant& contestant : field)
            contestant.measureEnergy();
}

std::vector<Point> Race::run(const Setting& setting) {
    const measure::TraceRange range(describeSetting(m_results, setting));
    const Job job = jobAt(m_results.job, m_results.plan, setting);
    dropStaleRuling(job);
    Track track{m_algorithm, m_results.plan, job, m_rig, m_stop};
    Field field;
    enter(field, setting, track);
    if (const std::string why = whyImpossible(job); !why.empty())
        return skipAll(field, SkipCause::Unsupported, why);
    for (Contestant& contestant : field)
        contestant.skipIfUnavailable();
    skipSurplusWorkers(field, job);
    if (std::none_of(field.begin(), field.end(), std::mem_fn(&Contestant::running)))
        return pointsOf(field);

    try {
        track.operand = operandFor(job, field);
    } catch (const InputError& error) {
        if (!m_answered)
            throw;
        return skipAll(field, SkipCause::Unsupported, error.what());
    } catch (const UnavailableError& error) {
        return skipAll(field, SkipCause::Failed, error.what());
    } catch (const std::bad_alloc&) {
        return skipAll(field, SkipCause::Failed, "out of memory");
    }
    collectAnswers(field);
    if (!checkAnswers(field, setting, track))
        return skipAll(field, SkipCause::Failed, "no CPU back end gave an answer to check it against");
    sample(field);
    return pointsOf(field);
}

} // namespace framerace::bench
