#include "engine/live/scene_maker.h"

#include "engine/core/catalog.h"

#include <algorithm>
#include <utility>

namespace framerace {

Scene SceneMaker::makeScene(const Ticket& ticket, std::function<void(double)> progress) {
    m_runner.progress = std::move(progress);
    const LiveSetup& setup = *ticket.setup;
    Job job = setup.job;
    check(job);
    job.backend = chooseBackend(job).id;
    if (ticket.gpu)
        job.resources.gpus = {*ticket.gpu};
    const Algorithm& algorithm = findAlgorithm(job.algorithm);

    Scene scene{.result = run(m_runner, job, inputFor(ticket, job), ticket)};
    if (setup.comparison) {
        Job other = *setup.comparison;
        other.framing = job.framing;
        scene.comparison = run(m_comparisonRunner, other, inputFor(ticket, other), ticket);
        scene.agreement = algorithm.compare(scene.result.output, scene.comparison->output);
    }
    if (!setup.view.empty() && algorithm.inspect)
        scene.inspection =
            algorithm.inspect(scene.result.input.operand(), job.params, setup.view, ticket.stop);
    // Here and not beside the race, whose times it would spoil.
    if (setup.plane)
        scene.regions = mapRegions(m_mapRunner, job, scene.result, *setup.plane, ticket.stop);
    return scene;
}

Lap SceneMaker::race(const std::string& backend, const Ticket& ticket, const Result& leader) {
    Job job = ticket.setup->job;
    job.backend = backend;
    Lap lap{.backend = backend, .rival = true};
    try {
        // A GPU that races a CPU leader needs a still in pinned memory.
        const bool pin = !ticket.streaming && chooseBackend(job).kind == BackendKind::Gpu;
        const Result result = run(m_runner, job, pin ? inputFor(ticket, job) : leader.input, ticket);
        lap.times = result.times;
        lap.onGpu = result.onGpu;
        lap.agreement = findAlgorithm(job.algorithm).compare(leader.output, result.output);
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        lap.problem = messageOf(error);
    }
    lap.finished = Clock::now();
    return lap;
}

Input SceneMaker::inputFor(const Ticket& ticket, const Job& job) {
    if (ticket.streaming) {
        m_inputs.clear();
        return makeStreamInput(ticket.frame, job);
    }
    if (std::exchange(m_frameSerial, ticket.frameSerial) != ticket.frameSerial)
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
    return m_inputs.emplace_back(wanted, makeInput(ticket.frame, job, wanted.memory, ticket.stop)).second;
}

Result SceneMaker::run(Runner& runner, const Job& job, const Input& input, const Ticket& ticket) {
    const auto once = [&] {
        return m_substitute ? m_substitute(job, input, ticket.stop)
                            : runner.run(job, input, Timing::Phases, ticket.stop);
    };
    Result result = once();
    // A still is timed only once, and a first run pays for waking threads and touching new memory. Where it
    // is cheap, show the time of a second run.
    constexpr double cheapMs = 20;
    if (!ticket.streaming && result.times.endToEnd < cheapMs)
        result = once();
    result.jobId = ticket.jobId;
    return result;
}

} // namespace framerace
