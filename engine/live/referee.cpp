#include "engine/live/referee.h"

namespace framerace {

std::optional<TimedRun> Referee::consult(SceneMaker& maker, const FrameTask& task, const Result& leader) {
    const Algorithm& algorithm = *task.setup->job.algorithm;
    if (std::exchange(m_jobId, task.jobId) != task.jobId || !task.streaming) {
        m_barred.clear();
        m_due = {};
    }
    m_expected.reset();
    const auto begun = Clock::now();
    if (!algorithm.isUsers() || begun < m_due)
        return std::nullopt;

    const std::string& reference = algorithm.findBackend(BackendKind::Reference)->id;
    m_referenceRun = {.backend = reference};
    if (leader.backend == reference)
        m_expected = leader;
    else
        m_referenceRun = maker.race(reference, task, leader, Timing::Phases, nullptr, &m_expected);
    m_referenceRun.agreement = {};
    if (m_expected && !m_expected->flaw.empty())
        m_referenceRun.problem = describeWrong(m_expected->flaw);
    // The reference takes at most a tenth of a stream's time.
    constexpr int pauseFactor = 10;
    m_due = begun + std::max<Clock::duration>(pauseFactor * (Clock::now() - begun), std::chrono::seconds(1));
    if (!m_referenceRun.problem.empty()) {
        m_expected.reset();
        return std::nullopt;
    }
    const Agreement agreement = judge(algorithm, m_expected->output, leader);
    if (agreement.identical())
        return std::nullopt;
    m_barred.insert(leader.backend);
    return TimedRun{.backend = leader.backend,
                    .rival = true,
                    .agreement = agreement,
                    .problem = describeWrong(agreement.detail)};
}

TimedRun Referee::race(SceneMaker& maker, const std::string& backend, const FrameTask& task,
                       const Result& leader) {
    if (!task.setup->job.algorithm->isUsers())
        return maker.race(backend, task, leader);
    TimedRun timed;
    if (backend == m_referenceRun.backend && (m_expected || !m_referenceRun.problem.empty()))
        timed = m_referenceRun;
    else if (!m_referenceRun.problem.empty())
        timed = {.backend = backend,
                 .rival = true,
                 .problem = "the reference gave no answer to check it against: " + m_referenceRun.problem};
    else if (m_expected)
        timed = maker.race(backend, task, leader, Timing::Settled, &m_expected->output);
    else
        timed = maker.race(backend, task, leader);
    // Between two consultations, only the reference can say which of two that differ is wrong.
    if (!m_expected && !std::exchange(timed.agreement, {}).identical() && !bars(leader.backend))
        m_due = {};
    expels(task, timed);
    return timed;
}

std::optional<TimedRun> Referee::recheck(SceneMaker& maker, const std::string& backend, const FrameTask& task,
                                         const Result& leader, Moment moment) {
    if (!m_expected || backend == m_referenceRun.backend || bars(backend))
        return std::nullopt;
    // A thorough audit calls the reference on a second input, and the picture cannot change meanwhile.
    constexpr double quickReferenceMs = 200;
    const Timing audit = m_expected->times.endToEnd < quickReferenceMs ? Timing::Audited : Timing::Settled;
    const TimedRun timed = maker.race(
        backend, task, leader, moment == Moment::BeforeTiming ? audit : Timing::Phases, &m_expected->output);
    return expels(task, timed) ? std::optional(timed) : std::nullopt;
}

bool Referee::expels(const FrameTask& task, const TimedRun& timed) {
    if (timed.problem.empty() || !task.setup->job.algorithm->isUsers())
        return false;
    m_barred.insert(timed.backend);
    return true;
}

} // namespace framerace
