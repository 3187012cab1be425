#include "engine/live/scene_maker.h"

#include "engine/run/remote.h"

#include <algorithm>
#include <utility>

namespace framerace {

namespace {

/// Lets `work` fill in the run of a rival, or else records why it failed.
TimedRun attempt(const std::string& backend, const FrameTask& task, const auto& work) {
    const Job job = jobOfRival(task.setup->job, backend);
    TimedRun timed{.backend = backend, .rival = true};
    try {
        work(job, timed);
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        timed.problem = withLabels(explain(error), job.algorithm.get());
    }
    return timed;
}

} // namespace

Job jobOfRival(Job job, const std::string& rival) {
    if (rival == homeRival) {
        job.host.reset();
        job.resources = {};
    }
    job.backend = rival == homeRival ? backendOf({.algorithm = job.algorithm}, false).id : rival;
    return job;
}

Scene SceneMaker::makeScene(const FrameTask& task, std::function<void(double)> progress) {
    m_runner.progress = std::move(progress);
    const LiveSetup& setup = *task.setup;
    Job job = setup.job;
    check(job);
    chooseBackend(job); // Throws before the input is read.
    const Input input = inputFor(task, job);
    job.backend = chooseBackend(job, input.operand()).id;
    if (task.gpu)
        job.resources.gpus = {*task.gpu};
    const Algorithm& algorithm = *job.algorithm;

    const Timing timing = task.streaming ? Timing::Phases : Timing::Settled;
    Scene scene{.result = run(m_runner, job, input, task, timing)};
    if (setup.comparison) {
        Job other = *setup.comparison;
        other.framing = job.framing;
        scene.comparison = run(m_comparisonRunner, other, inputFor(task, other), task, timing);
        scene.agreement = algorithm.compare(scene.result.output, scene.comparison->output);
    }
    if (!setup.view.empty() && algorithm.inspect)
        scene.inspection = algorithm.inspect(scene.result.input.operand(), job.params, setup.view, task.stop);
    // Here and not beside the race, whose times it would spoil.
    if (setup.plane)
        scene.regions = mapRegions(m_mapRunner, job, scene.result, *setup.plane, task.stop);
    return scene;
}

TimedRun SceneMaker::race(const std::string& backend, const FrameTask& task, const Result& leader,
                          Timing timing, const Output* expected, std::optional<Result>* kept) {
    return attempt(backend, task, [&](const Job& job, TimedRun& timed) {
        const Result result =
            run(m_runner, job, task.streaming ? leader.input : inputFor(task, job), task, timing);
        timed.times = result.times;
        timed.onGpu = result.onGpu;
        timed.agreement =
            judge(*job.algorithm, expected != nullptr ? *expected : leader.backendOutput(), result);
        if (expected != nullptr ? !timed.agreement.identical() : !result.flaw.empty())
            timed.problem = describeWrong(expected != nullptr ? timed.agreement.detail : result.flaw);
        if (kept != nullptr)
            *kept = result;
    });
}

TimedRun SceneMaker::takeTurn(const TimedRun& first, const FrameTask& task, Turn turn) {
    return attempt(first.backend, task, [&](const Job& job, TimedRun& timed) {
        const Input input = inputFor(task, job);
        const auto once = [&](Timing timing) { return run(m_runner, job, input, task, timing).times; };
        Remote* remote = remoteOf(job);
        timed.onGpu = first.onGpu;
        timed.times = remote != nullptr ? remote->typicalTimes(job, input, turn, task.stop)
                                        : typicalTimes(once, job.algorithm->backend(job.backend).kind, turn);
    });
}

double SceneMaker::probe(const std::string& backend, const FrameTask& task, const Result& leader,
                         int shrink) {
    Input corner = leader.input;
    for (int* side : {&corner.region.width, &corner.region.height})
        *side = (*side + shrink - 1) / shrink;
    const auto work = [&](const Job& job, TimedRun& timed) {
        timed.times = run(m_runner, job, corner, task).times;
    };
    return attempt(backend, task, work).times.endToEnd;
}

Input SceneMaker::inputFor(const FrameTask& task, const Job& job) {
    if (task.streaming) {
        m_inputs.clear();
        return makeStreamInput(task.frame, job);
    }
    if (std::exchange(m_frameSerial, task.frameSerial) != task.frameSerial)
        m_inputs.clear();
    const InputKey wanted(job, fastestMemoryFor(job));
    std::erase_if(m_inputs, [&](const auto& kept) { return kept.first.framing != wanted.framing; });
    const auto kept = std::ranges::find(m_inputs, wanted, &std::pair<InputKey, Input>::first);
    if (kept != m_inputs.end()) {
        std::rotate(kept, kept + 1, m_inputs.end());
        return m_inputs.back().second;
    }
    if (m_inputs.size() > 1)
        m_inputs.erase(m_inputs.begin());
    return m_inputs.emplace_back(wanted, makeInput(task.frame, job, wanted.memory, task.stop)).second;
}

Result SceneMaker::run(Runner& runner, const Job& job, const Input& input, const FrameTask& task,
                       Timing timing) {
    Result result =
        m_substitute ? m_substitute(job, input, task.stop) : runner.run(job, input, timing, task.stop);
    result.jobId = task.jobId;
    return result;
}

} // namespace framerace
