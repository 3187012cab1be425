#include "engine/live/scene_maker.h"

#include <algorithm>
#include <utility>

namespace framerace {

namespace {

/// Lets `work` fill in the run of a rival, or else records why it failed.
TimedRun attempt(const std::string& backend, const FrameTask& task, const auto& work) {
    Job job = task.setup->job;
    job.backend = backend;
    TimedRun timed{.backend = backend, .rival = true};
    try {
        work(job, timed);
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        timed.problem = withLabels(explain(error), job.algorithm.get());
    }
    timed.finished = Clock::now();
    return timed;
}

} // namespace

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

    Scene scene{.result = run(m_runner, job, input, task)};
    // A first run pays for waking threads and touching new memory. Where it is cheap, show a second one's
    // time.
    constexpr double cheapMs = 20;
    if (!task.streaming && scene.result.times.endToEnd < cheapMs)
        scene.result = run(m_runner, job, input, task);
    if (setup.comparison) {
        Job other = *setup.comparison;
        other.framing = job.framing;
        scene.comparison = run(m_comparisonRunner, other, inputFor(task, other), task);
        if (!task.streaming && scene.comparison->times.endToEnd < cheapMs)
            scene.comparison = run(m_comparisonRunner, other, inputFor(task, other), task);
        scene.agreement = algorithm.compare(scene.result.output, scene.comparison->output);
    }
    if (!setup.view.empty() && algorithm.inspect)
        scene.inspection = algorithm.inspect(scene.result.input.operand(), job.params, setup.view, task.stop);
    // Here and not beside the race, whose times it would spoil.
    if (setup.plane)
        scene.regions = mapRegions(m_mapRunner, job, scene.result, *setup.plane, task.stop);
    return scene;
}

TimedRun SceneMaker::race(const std::string& backend, const FrameTask& task, const Result& leader) {
    return attempt(backend, task, [&](const Job& job, TimedRun& timed) {
        const Result result = run(m_runner, job, task.streaming ? leader.input : inputFor(task, job), task);
        timed.times = result.times;
        timed.onGpu = result.onGpu;
        timed.agreement = job.algorithm->compare(leader.backendOutput(), result.output);
    });
}

TimedRun SceneMaker::repeat(const std::string& backend, const FrameTask& task) {
    return attempt(backend, task, [&](const Job& job, TimedRun& timed) {
        const Input input = inputFor(task, job);
        const Result result = run(m_runner, job, input, task);
        timed.times = result.times;
        timed.onGpu = result.onGpu;
        if (hasPhases(job.algorithm->backend(backend).kind)) // Its fastest route may overlap them.
            timed.times.endToEnd = run(m_runner, job, input, task, Timing::EndToEnd).times.endToEnd;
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
    const InputKey wanted(job, chooseBackend(job).kind == BackendKind::Gpu ? HostMemory::Pinned
                                                                           : HostMemory::Pageable);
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
