#include "engine/live/live_race.h"

#include "kernels/core/thread_pool.h"

#include <algorithm>
#include <thread>

namespace framerace {

namespace {

using namespace std::chrono_literals;

/// Cold caches and sleeping threads are lost in a run of this length, so it is not repeated.
constexpr double longRunMs = 1000;

bool isLong(const TimedRun& timed) {
    return timed.times.endToEnd >= longRunMs;
}

BackendKind kindOfRival(const FrameTask& task, const std::string& rival) {
    const Job job = jobOfRival(task.setup->job, rival);
    return job.algorithm->backend(job.backend).kind;
}

/// One back end's part in a round: its median run after a warm-up.
TimedRun takeTurn(SceneMaker& maker, const FrameTask& task, const TimedRun& first, bool isNew) {
    constexpr double briefRunMs = 30;
    constexpr int runsOfBriefWork = 5;
    const bool brief = first.times.endToEnd < briefRunMs;
    std::this_thread::sleep_for(3ms); // The threads of the last back end stop spinning.
    return maker.takeTurn(first, task, {brief || isNew ? 1 : 0, brief ? runsOfBriefWork : 1});
}

/// True if the picture has so much time to spare that a rival may go on working through the next frames.
bool leavesRoomForRivals(const RaceTask& race) {
    constexpr int spareFactor = 4;
    const Result& leader = race.scene->result;
    return leader.onGpu || race.task.setup->job.host ||
           (availableThreads() >= spareFactor && spareFactor * leader.times.endToEnd < race.intervalMs);
}

} // namespace

void LiveRace::run(SceneMaker& maker, const RaceTask& race) {
    if (auto wrong = m_referee.consult(maker, race.task, race.scene->result))
        m_session.report(race.task, {std::move(*wrong)});
    if (!race.task.streaming)
        return raceOnStill(maker, race);
    if (std::exchange(m_jobId, race.task.jobId) != race.task.jobId)
        m_rivals.clear();
    for (const std::string& backend : race.task.setup->rivals)
        if (backend != race.scene->result.backend && !m_referee.bars(backend))
            raceOnStream(maker, race, backend);
}

/// The reference goes last, so that the speedup need not wait for it.
void LiveRace::raceOnStill(SceneMaker& maker, const RaceTask& race) {
    const FrameTask& task = race.task;
    const Result& leader = race.scene->result;
    std::vector<TimedRun> firstRuns{
        {.backend = leader.backend, .rival = true, .times = leader.times, .onGpu = leader.onGpu}};
    if (m_referee.bars(leader.backend))
        firstRuns.clear();
    for (const bool references : {false, true}) {
        for (const std::string& backend : task.setup->rivals) {
            throwIfStopped(task.stop);
            const BackendKind kind = kindOfRival(task, backend);
            if (backend == leader.backend || (kind == BackendKind::Reference) != references)
                continue;
            TimedRun timed = m_referee.race(maker, backend, task, leader);
            timed.cold = timed.problem.empty();
            if (timed.cold)
                firstRuns.push_back(timed);
            m_session.report(task, {std::move(timed)});
        }
        timeInRounds(maker, race, std::exchange(firstRuns, {}));
    }
}

/// The time of a long run is that of the very call whose answer was checked.
void LiveRace::recheck(SceneMaker& maker, const RaceTask& race, const std::vector<TimedRun>& firstRuns,
                       Referee::Moment moment) {
    for (const TimedRun& first : firstRuns) {
        if (isLong(first))
            continue;
        if (auto failed = m_referee.recheck(maker, first.backend, race.task, race.scene->result, moment))
            m_session.report(race.task, {std::move(*failed)});
    }
}

void LiveRace::timeInRounds(SceneMaker& maker, const RaceTask& race, const std::vector<TimedRun>& firstRuns) {
    constexpr int fewestRounds = 3;
    constexpr int mostRounds = 9;
    constexpr double budgetMs = 500;
    constexpr auto roundSpacing = 80ms;
    const FrameTask& task = race.task;
    recheck(maker, race, firstRuns, Referee::Moment::BeforeTiming);
    std::vector<TimedRun> warm;
    std::ranges::copy_if(firstRuns, std::back_inserter(warm), isLong);
    const bool repeats = warm.size() < firstRuns.size();
    for (int round = 0; repeats && round < mostRounds; ++round) {
        const auto begun = Clock::now();
        for (const TimedRun& first : firstRuns) {
            throwIfStopped(task.stop);
            if (m_session.hasNewerFrame(task))
                throw Cancelled();
            if (isLong(first) || m_referee.bars(first.backend) ||
                (round >= fewestRounds && round * first.times.endToEnd > budgetMs))
                continue;
            // The picture's own back end is made a second time here, for which a GPU may lack the memory.
            const TimedRun timed = takeTurn(maker, task, first, round == 0);
            if (m_referee.expels(task, timed))
                m_session.report(task, {timed});
            else if (timed.problem.empty() || round == 0)
                warm.push_back(timed.problem.empty() ? timed : first);
        }
        std::this_thread::sleep_until(begun + roundSpacing);
    }
    recheck(maker, race, firstRuns, Referee::Moment::AfterTiming);
    std::erase_if(warm, [this](const TimedRun& timed) { return m_referee.bars(timed.backend); });
    for (TimedRun& timed : warm)
        timed.cold = false;
    m_session.report(task, std::move(warm));
}

/// A rival that shares the picture's cores has to finish before the next frame is due. Some cannot be
/// stopped, so each first shows its pace on ever larger corners of the frame.
void LiveRace::raceOnStream(SceneMaker& maker, const RaceTask& race, const std::string& backend) {
    constexpr int toleratedRunsWithDrops = 1;
    constexpr int patienceInFrames = 8;
    constexpr int coldRuns = 2;
    const FrameTask& task = race.task;
    const Result& leader = race.scene->result;
    throwIfStopped(task.stop);
    Rival& rival = m_rivals[backend];
    const bool onCuda = kindOfRival(task, backend) == BackendKind::Gpu;
    const bool mayOverlap = race.intervalMs == 0 || ((onCuda || leavesRoomForRivals(race)) &&
                                                     rival.runsWithDrops <= toleratedRunsWithDrops);
    if (!mayOverlap &&
        rival.expectedMs > race.intervalMs - millisecondsBetween(task.frame.captured, Clock::now())) {
        if (++rival.framesPassedOver == patienceInFrames)
            m_session.report(task, {{.backend = backend, .rival = true, .waitsForPause = true}});
        return;
    }
    if (!mayOverlap && rival.probeShrink > 1) {
        rival.expectedMs = 4 * maker.probe(backend, task, leader, rival.probeShrink);
        rival.probeShrink /= 2;
        return;
    }
    const std::int64_t dropped = m_session.droppedFrames();
    TimedRun timed = m_referee.race(maker, backend, task, leader);
    rival.runsWithDrops += m_session.droppedFrames() > dropped ? 1 : 0;
    rival.framesPassedOver = 0;
    rival.probeShrink = 1;
    rival.expectedMs = timed.times.endToEnd;
    timed.cold = rival.runs++ < coldRuns && timed.problem.empty() && !isLong(timed);
    m_session.report(task, {std::move(timed)});
}

} // namespace framerace
