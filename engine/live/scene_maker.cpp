#include "engine/live/scene_maker.h"

#include <algorithm>
#include <utility>

namespace framerace {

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
    if (setup.comparison) {
        Job other = *setup.comparison;
        other.framing = job.framing;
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
    Job job = task.setup->job;
    job.backend = backend;
    TimedRun timed{.backend = backend, .rival = true};
    try {
        // A GPU that races a CPU leader needs a still in pinned memory.
        const bool pin = !task.streaming && chooseBackend(job).kind == BackendKind::Gpu;
        const Result result = run(m_runner, job, pin ? inputFor(task, job) : leader.input, task);
        timed.times = result.times;
        timed.onGpu = result.onGpu;
        timed.agreement = job.algorithm->compare(leader.output, result.output);
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        timed.problem = withLabels(explain(error), job.algorithm.get());
    }
    timed.finished = Clock::now();
    return timed;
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

Result SceneMaker::run(Runner& runner, const Job& job, const Input& input, const FrameTask& task) {
    const auto once = [&] {
        return m_substitute ? m_substitute(job, input, task.stop)
                            : runner.run(job, input, Timing::Phases, task.stop);
    };
    Result result = once();
    // A still is timed only once, and a first run pays for waking threads and touching new memory. Where it
    // is cheap, show the time of a second run.
    constexpr double cheapMs = 20;
    if (!task.streaming && result.times.endToEnd < cheapMs)
        result = once();
    result.jobId = task.jobId;
    return result;
}

} // namespace framerace
