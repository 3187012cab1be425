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
        m_referenceRun = maker.race(reference, task, leader, nullptr, &m_expected);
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
    else
        timed = maker.race(backend, task, leader, m_expected ? &m_expected->output : nullptr);
    // Between two consultations, only the reference can say which of two that differ is wrong.
    if (!m_expected && !std::exchange(timed.agreement, {}).identical() && !bars(leader.backend))
        m_due = {};
    if (!timed.problem.empty())
        m_barred.insert(backend);
    return timed;
}

} // namespace framerace
