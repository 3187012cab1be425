#include "engine/run/batch.h"

#include "engine/media/video_source.h"
#include "engine/run/auto_backend.h"
#include "engine/run/decoder_difference.h"
#include "engine/run/steady.h"

#include <fmt/format.h>

#include <filesystem>
#include <future>

namespace framerace {

namespace {

bool canBeReadAgain(const std::string& input) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(input, ignored);
}

std::string describeSaving(double milliseconds) {
    return fmt::format("it takes {:.1f} s of work or more off the CPU", milliseconds / 1000);
}

void tell(const Batch::Handlers& handlers, const Message& message) {
    if (handlers.note)
        handlers.note(message);
}

/// The first frame that can be read.
const Frame* peekPastBadFiles(Selection& source, const Pipeline::Handlers& handlers,
                              const std::stop_token& stop) {
    while (true) {
        try {
            return source.peek(stop);
        } catch (const InputError& error) {
            if (source.info().kind != SourceKind::Folder || !handlers.skipped)
                throw;
            handlers.skipped(error.what());
        }
    }
}

void deliverAtOnce(Result& result, const Pipeline::Handlers& handlers) {
    if (handlers.plan)
        if (const Delivery deliver = handlers.plan(result.input.frame)(result))
            deliver();
    handlers.result(result);
}

/// Puts the steadying before what `plan` does. Following needs the frames in order, so with it the whole
/// preparation waits for the delivery.
std::function<Preparation(const Frame&)> withSteadying(const Job& job,
                                                       const std::function<Preparation(const Frame&)>& plan) {
    return [plan, track = job.steadying.track, id = job.algorithm->id,
            steadier = std::make_shared<Steadier>(job.steadying)](const Frame& frame) -> Preparation {
        Preparation steady = [=, prepare = plan ? plan(frame) : Preparation()](Result& result) {
            if (!std::holds_alternative<Detections>(result.output))
                throw InputError(id + " finds no boxes to track or to merge");
            steadier->apply(result);
            return prepare ? prepare(result) : Delivery();
        };
        if (!track)
            return steady;
        return [steady](Result& result) -> Delivery {
            return [steady, &result] {
                if (const Delivery deliver = steady(result))
                    deliver();
            };
        };
    };
}

} // namespace

Batch::Batch(Job job, const Needs& needs)
    : m_job(std::move(job)), m_needs(needs), m_undecided(leavesGpuOpen(m_job)) {
    if (m_job.host && m_job.reading.decoder == Decoder::Gpu)
        throw ParamError(Message::of(
            {ParamRef{"decode", std::string("gpu")}, " works on a server only in a benchmark or a search"}));
    if (m_undecided || hostOf(m_job) != nullptr)
        return;
    if (m_job.backend == "auto")
        m_job.backend = backendOf(m_job, true).id;
    // The first files are read meanwhile. If it fails, the first frame's run says why.
    if (backendOf(m_job, true).kind == BackendKind::Gpu)
        m_gpuStarter = std::jthread([chosen = m_job] { startGpus(chosen); });
}

void Batch::announce(const std::string& backend, const std::string& reason, const Handlers& handlers) {
    if (std::exchange(m_announced, backend) != backend && seemsToHaveGpu())
        tell(handlers, fmt::format("auto chose {}: {}", backend, reason));
}

/// Ends the choice. If `gpuBackend` is empty, the job stays on the CPU and this returns false.
bool Batch::turnTo(const std::string& gpuBackend, const std::string& reason, const Handlers& handlers) {
    m_job.backend = gpuBackend.empty() ? backendOf(m_job, false).id : gpuBackend;
    m_undecided = false;
    m_pipeline.reset();
    announce(m_job.backend, gpuBackend.empty() ? "the GPU cannot run this job" : reason, handlers);
    return !gpuBackend.empty();
}

/// Opens a video for the GPU while that starts, if its header shows that decoding alone repays the start.
/// Otherwise it returns false.
bool Batch::openOnGpu(std::optional<Selection>& source, const std::string& input, const Handlers& handlers,
                      const std::stop_token& stop) {
    const auto [size, frames] = seemsToHaveGpu() ? outlineOfVideo(input) : video::Outline();
    const double workMs =
        static_cast<double>(m_needs.frames.countOf(frames)) * estimateDecodingMs(m_job, size);
    if (frames == 0 || m_cpuWorkMs + workMs < gpuStartMs)
        return false;
    auto started = std::async(std::launch::async, startGpus, m_job);
    Job hopeful = m_job;
    hopeful.backend = backendOf(m_job, true).id;
    source.emplace(std::vector{input}, hopeful, m_needs, stop);
    return turnTo(started.get(), describeSaving(m_cpuWorkMs + workMs), handlers);
}

/// Returns true if the job has turned to the GPU.
bool Batch::choose(Selection& source, const Handlers& handlers, const std::stop_token& stop) {
    const SourceInfo info = source.info();
    if (info.frames == 0 || info.kind == SourceKind::Camera)
        return turnTo(startGpus(m_job), "the input has no known end", handlers);
    if (const Frame* first = peekPastBadFiles(source, handlers.frames, stop)) {
        const double decodingMs =
            info.kind == SourceKind::Video ? estimateDecodingMs(m_job, first->picture().size()) : 0;
        try {
            m_cpuWorkMs +=
                static_cast<double>(info.frames) * (decodingMs + estimateComputingMs(m_job, *first, stop));
        } catch (const InputError&) {
            // The frame's own run reports it.
        }
    }
    if (m_cpuWorkMs >= gpuStartMs)
        return turnTo(startGpus(m_job), describeSaving(m_cpuWorkMs), handlers);
    announce(backendOf(m_job, false).id, "the job is too small to repay starting the GPU", handlers);
    return false;
}

std::optional<Result> Batch::runStill(Selection& source, const Handlers& handlers,
                                      const std::stop_token& stop) {
    const auto frame = source.read(stop);
    if (!frame)
        return std::nullopt;
    if (!m_undecided)
        return m_stills.run(m_job, makeInput(*frame, m_job, fastestMemoryFor(m_job), stop), Timing::EndToEnd,
                            stop);
    Result result = runWhereSooner(m_stills, m_job, *frame, stop);
    if (result.onGpu) {
        m_job.backend = result.backend;
        m_undecided = false;
        m_pipeline.reset();
    }
    announce(result.backend,
             result.onGpu ? "the GPU was ready before the CPU was done"
             : !suits(backendOf(m_job, true), result.input.operand())
                 ? "this input does not suit the GPU"
                 : "the job was done before the GPU could have taken it over",
             handlers);
    return result;
}

void Batch::runStream(Selection& source, const Pipeline::Handlers& handlers, const std::stop_token& stop) {
    if (!m_pipeline) {
        Job job = m_job;
        if (m_undecided)
            job.backend = backendOf(job, false).id;
        m_pipeline.emplace(job);
    }
    const bool camera = source.info().kind == SourceKind::Camera;
    try {
        m_pipeline->run(source, handlers, stop);
    } catch (const Cancelled&) {
        if (!camera)
            throw;
    }
}

BatchSummary Batch::run(const std::vector<std::string>& group, const Handlers& handlers,
                        const std::stop_token& stop) {
    auto start = Clock::now();
    BatchSummary summary;
    std::optional<Selection> source;
    std::optional<Result> still;
    try {
        if (!m_undecided || !openOnGpu(source, group.front(), handlers, stop))
            source.emplace(group, m_job, m_needs, stop);
        const SourceKind kind = source->info().kind;
        if (kind == SourceKind::Still)
            still = runStill(*source, handlers, stop);
        else if (m_undecided && choose(*source, handlers, stop) && kind == SourceKind::Video &&
                 canBeReadAgain(group.front()))
            source.emplace(group, m_job, m_needs, stop); // Now the GPU may decode it too.
    } catch (const InputError& error) {
        if (!handlers.frames.failed)
            throw;
        handlers.frames.failed(error.what());
        return summary;
    }
    const SourceInfo info = source->info();
    if (handlers.opened)
        handlers.opened(info);

    std::future<std::string> difference;
    Frame previous;
    Pipeline::Handlers counting = handlers.frames;
    if (m_job.steadying != Steadying())
        counting.plan = withSteadying(m_job, counting.plan);
    counting.result = [&](const Result& result) {
        const Frame& frame = result.input.frame;
        if (info.kind == SourceKind::Camera) {
            start = summary.frames == 0 ? result.started : start;
            summary.dropped = frame.index - m_needs.frames.first - summary.frames;
        }
        ++summary.frames;
        // What holds for every page of a file is said once.
        for (const Message& note : frame.notes)
            if (frame.name != previous.name || std::ranges::count(previous.notes, note) == 0)
                tell(handlers, note.after(frame.name + ": "));
        previous = {.name = frame.name, .notes = frame.notes};
        if (m_job.reading.decoder == Decoder::Gpu && !m_decodersCompared && dependsOnDecoder(frame)) {
            m_decodersCompared = true;
            difference = std::async(std::launch::async, describeDecoderDifference, m_job, result, stop);
        }
        if (handlers.frames.result)
            handlers.frames.result(result);
    };
    if (handlers.frames.failed) // Each of several named files is an input of its own.
        counting.failed = [&](const std::string& message) {
            return handlers.frames.failed(message) || group.size() > 1;
        };
    if (still) {
        deliverAtOnce(*still, counting);
    } else if (info.kind != SourceKind::Still) {
        runStream(*source, counting, stop);
        summary.starvedMs = m_pipeline->starvedMs();
    }
    summary.milliseconds = millisecondsBetween(start, Clock::now());
    summary.source = source->info();
    for (const Message& note : summary.source.notes)
        tell(handlers, group.size() == 1 ? note.after(group.front() + ": ") : note);
    if (const std::string text = difference.valid() ? difference.get() : ""; !text.empty())
        tell(handlers, text);
    return summary;
}

} // namespace framerace
