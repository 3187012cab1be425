#include "engine/bench/job_contestant.h"

#include "engine/bench/contestant.h"
#include "engine/bench/job_analysis.h"
#include "engine/bench/wording.h"
#include "engine/run/decoder_difference.h"
#include "engine/run/report.h"
#include "engine/run/selection.h"
#include "engine/support/deadline.h"
#include "engine/support/match.h"
#include "kernels/measure/trace.h"

#include <QHashFunctions>
#include <fmt/format.h>

namespace framerace::bench {

namespace {

FrameAnswer answerOf(const Result& result, const Algorithm& algorithm) {
    const Output& output = result.output;
    const auto kept = [&] {
        // A long video's worth of inexact pictures would fill the memory.
        constexpr std::size_t mostKeptBytes = std::size_t{256} << 20;
        const bool fits = algorithm.isExact() || result.input.frame.index * bytesOf(output) < mostKeptBytes;
        return fits ? FrameAnswer{.output = std::make_shared<const Output>(output)}
                    : FrameAnswer{.dropped = true};
    };
    // With a seed, Qt hashes by the processor's AES instructions.
    const auto hashed = [&](const auto& values) {
        return FrameAnswer{qHashBits(values.data(), bytesOf(output), 1)};
    };
    return match(
        output, [&](const Mask& mask) { return hashed(mask.pixels); },
        [&](const Picture& picture) { return algorithm.isExact() ? hashed(picture.pixels) : kept(); },
        [&](const Numbers& numbers) {
            return numbers.tolerance > 0 ? kept() : std::visit(hashed, numbers.values);
        },
        [&](const Detections&) { return kept(); }, [&](const Labels&) { return kept(); });
}

struct TimedFrame {
    StageTimes stages;
    double totalMs = 0;
    double prepareMs = 0;
};

/// What a lane does with a frame. Bringing it to size counts as decoding, and taking the result out of the
/// back end as writing. The `lanes` do those side by side.
TimedFrame timeFrame(Runner& runner, const Job& job, const Frame& frame, int lanes,
                     const std::stop_token& stop) {
    const auto start = Clock::now();
    Input input = makeStreamInput(frame, job);
    const double framingMs = millisecondsBetween(start, Clock::now());
    const Result result = runner.run(job, std::move(input), Timing::Phases, stop);
    toJsonLine(result);
    const auto end = Clock::now();
    const PhaseTimes& times = result.times;
    const double restMs = millisecondsBetween(result.started, end) - times.prepare - times.endToEnd;
    return {{.decode = framingMs / lanes,
             .upload = times.upload,
             .compute = times.compute + times.prepare,
             .download = times.download,
             .write = restMs / lanes},
            millisecondsBetween(start, end),
            times.prepare};
}

/// The mean stages of the samples, and what the first call took beyond a later one. `firstStop` is for that
/// call alone.
WholeJob timeSamples(const Job& job, const std::vector<Frame>& samples, int lanes, double budgetMs,
                     const std::stop_token& firstStop, const std::stop_token& stop) {
    constexpr int callsPerFrame = 3; // The first may allocate, and the second record a graph.
    const auto start = Clock::now();
    const auto hasTime = [&] { return millisecondsBetween(start, Clock::now()) < budgetMs; };
    Runner runner;
    WholeJob timed;
    int count = 0;
    for (const Frame& frame : samples) {
        try {
            const TimedFrame cold = timeFrame(runner, job, frame, lanes, count == 0 ? firstStop : stop);
            TimedFrame warm = cold;
            for (int call = 1; call < callsPerFrame && hasTime(); ++call)
                warm = timeFrame(runner, job, frame, lanes, stop);
            if (count++ == 0)
                timed.startUpMs = std::max(cold.prepareMs, cold.totalMs - warm.totalMs);
            for (const StageInfo& stage : stageInfos)
                timed.stages.*stage.time += (warm.stages.*stage.time - timed.stages.*stage.time) / count;
        } catch (const InputError&) {
            // A region may lie outside some pictures of a folder.
            if (count == 0 && &frame == &samples.back())
                throw;
        }
        if (count > 0 && !hasTime())
            break;
    }
    return timed;
}

} // namespace

JobContestant::JobContestant(const BackendSpec& spec, const Setting& setting, Job job,
                             JobRaceContext& context)
    : m_spec(spec),
      m_job(std::move(job)),
      m_context(context),
      m_point(pointFor(spec, setting, m_job, context.results.machine)),
      m_mostFrames(context.results.plan.frames > 0 ? context.results.plan.frames : FrameRange::endless) {
    m_job.backend = spec.id;
}

JobContestant::JobContestant(Point point, Job job, JobRaceContext& context)
    : m_spec(job.algorithm->backend(point.backend)),
      m_job(std::move(job)),
      m_context(context),
      m_point(std::move(point)),
      m_mostFrames(m_point.wholeJob->frames < framesOf(context.results) ? m_point.wholeJob->frames
                   : context.results.plan.frames > 0                    ? context.results.plan.frames
                                                                        : FrameRange::endless) {
    m_job.backend = m_spec.id;
}

void JobContestant::skip(SkipCause cause, const std::string& reason) {
    m_point.skip(cause, reason);
    m_pipeline.reset();
    m_answers.clear();
}

void JobContestant::attempt(const std::function<void()>& step) {
    throwIfStopped(m_context.stop);
    if (!running())
        return;
    const measure::TraceRange range(m_spec.id);
    if (const std::string reason = failureOf(step, m_context.results, m_inputError); !reason.empty())
        skip(SkipCause::Failed, reason);
}

void JobContestant::warn(const std::string& warning) {
    addOnce(m_context.results.warnings, warning);
}

std::unique_ptr<Source> JobContestant::open() const {
    return openForPass(m_job, m_context.recording, m_mostFrames);
}

const Decoding& JobContestant::decoding() {
    const std::pair key(m_point.onCuda(), m_job.reading.decoder);
    if (!m_context.decodings.contains(key))
        m_context.decodings.emplace(key,
                                    measureDecoding([this] { return open(); },
                                                    m_context.results.plan.schedule().capMs, m_context.stop));
    return m_context.decodings.at(key);
}

void JobContestant::timeStages(bool mayBeTooSlow) {
    attempt([&] {
        const double capMs = m_context.results.plan.schedule().capMs;
        const Decoding& input = decoding();
        const int lanes = m_pipeline.emplace(m_job).lanes();
        Job alone = m_job; // Each frame of a stream goes to one GPU.
        alone.resources.gpus.resize(1);
        WholeJob job;
        try {
            const Deadline deadline(m_context.stop, mayBeTooSlow && !m_job.algorithm->isUsers()
                                                        ? std::optional(Deadline::Milliseconds(capMs))
                                                        : std::nullopt);
            job = timeSamples(alone, input.samples, lanes, capMs / 10, deadline.token(), m_context.stop);
        } catch (const Cancelled&) {
            throwIfStopped(m_context.stop);
            skip(SkipCause::TooSlow,
                 fmt::format("one call takes longer than the time cap of {} s", formatShort(capMs / 1000)));
            return;
        }
        if (m_job.algorithm->isUsers() && m_spec.kind != BackendKind::Reference)
            m_flaw = Runner()
                         .run(alone, makeStreamInput(input.samples.front(), alone), Timing::Audited,
                              m_context.stop)
                         .flaw;
        for (double* shared : {&job.stages.upload, &job.stages.compute, &job.stages.download})
            *shared /= static_cast<double>(std::max<std::size_t>(1, m_point.cards().size()));
        job.stages.read = input.readMs;
        job.stages.decode += input.decodeMs;
        job.startUpMs += input.startUpMs + deviceStartMs(m_context.results.machine, m_point, input.onGpu);
        job.decodesOnGpu = input.onGpu;
        m_point.wholeJob = job;
        m_point.compute.add(job.stages.compute);
        if (m_point.hasPhases()) {
            m_point.upload.add(job.stages.upload);
            m_point.download.add(job.stages.download);
        }
        // Every lane loads its model and allocates now, which the start-up has counted once.
        m_pipeline->run(*replay({input.samples.front()}, lanes),
                        {.failed = [](const std::string&) { return false; }}, m_context.stop);
    });
}

bool JobContestant::leavesGpuDecoderUnused() {
    const Results& results = m_context.results;
    return m_job.reading.decoder == Decoder::Auto && !results.camera && !decoding().onGpu &&
           (results.frameRate > 0 || std::ranges::any_of(decoding().samples, dependsOnDecoder));
}

void JobContestant::limitToTimeCap() {
    const double frames = m_context.results.plan.schedule().capMs / m_point.wholeJob->stages.call();
    m_mostFrames = std::clamp<std::int64_t>(static_cast<std::int64_t>(frames), 1, m_mostFrames);
}

void JobContestant::takeTurn(int round) {
    attempt([&] {
        const auto start = Clock::now();
        if (!m_pipeline) { // Every lane loads its model and allocates before the clock runs.
            const int lanes = m_pipeline.emplace(m_job).lanes();
            m_pipeline->run(
                *openForPass(m_job, m_context.recording, std::min<std::int64_t>(lanes, m_mostFrames)),
                {.skipped = [](const std::string&) {}, .failed = [](const std::string&) { return false; }},
                m_context.stop);
        }
        std::vector passes{runPass()};
        const double passMs = passes[0] * static_cast<double>(m_point.wholeJob->frames);
        const int count = m_context.results.plan.schedule().samplesIn(round, m_point.endToEnd.count(),
                                                                      m_point.spentMs, passMs);
        while (std::ssize(passes) < count)
            passes.push_back(runPass());
        m_point.endToEnd.addRound(passes);
        if (round > 0 && m_point.agrees)
            applyFlaw();
        m_point.spentMs += millisecondsBetween(start, Clock::now());
    });
}

/// Returns the milliseconds for each frame.
double JobContestant::runPass() {
    double passMs = 0;
    std::map<std::int64_t, FrameAnswer> answers;
    std::vector<std::string> badFiles;
    double pixels = 0;
    Preparation prepare = [&](const Result& result) -> Delivery {
        toJsonLine(result);
        return [&, answer = answerOf(result, *m_job.algorithm)] {
            answers[result.input.frame.index] = answer;
            if (m_flaw.empty() && !result.flaw.empty())
                m_flaw = fmt::format("in frame {}, {}", result.input.frame.index, result.flaw);
        };
    };
    m_context.rig.settle();
    const auto start = Clock::now();
    const auto count = [&](const Result& result) {
        passMs = millisecondsBetween(start, Clock::now());
        pixels += static_cast<double>(result.input.region.size().area());
        if (!m_point.answer.empty())
            return;
        m_point.size = result.input.region.size();
        m_point.answer = summarise(result.output);
    };
    const auto source = open();
    m_pipeline->run(*source,
                    {.result = count,
                     .skipped = [&](const std::string& message) { badFiles.push_back(message); },
                     .plan = [&](const Frame&) { return prepare; }},
                    m_context.stop);
    if (answers.empty())
        throw InputError(badFiles.empty() ? "the input has no frame" : badFiles.front());
    const double frameMs = passMs / static_cast<double>(answers.size());
    if (m_point.wholeJob->frames > 0)
        return frameMs;

    m_point.wholeJob->frames = std::ssize(answers);
    m_point.wholeJob->megapixels = pixels / 1e6 / static_cast<double>(answers.size());
    m_answers = std::move(answers);
    // One that got only the first frames would count fewer.
    if (gotOnlyFirstFrames())
        return frameMs;
    if (!badFiles.empty())
        warn(fmt::format("{} left out ({}{})", counted(std::ssize(badFiles), "file was", "files were"),
                         badFiles.front(), badFiles.size() > 1 ? ", and so on" : ""));
    for (const Message& note : source->info().notes)
        warn(worded(note, m_context.results));
    return frameMs;
}

bool JobContestant::gotOnlyFirstFrames() const {
    return m_mostFrames != m_context.results.plan.frames && m_point.wholeJob->frames == m_mostFrames;
}

std::int64_t JobContestant::checkAgainst(const std::vector<const JobContestant*>& referees) {
    std::int64_t differing = 0;
    std::string first;
    std::vector<std::string> used;
    for (const auto& entry : m_answers) {
        const auto referee = std::ranges::find_if(
            referees, [&](const JobContestant* other) { return other->m_answers.contains(entry.first); });
        if (referee == referees.end() && std::ranges::all_of(referees, &JobContestant::gotOnlyFirstFrames)) {
            if (!referees.empty())
                warn("within the time cap, only the answers of the first frames were checked");
            continue;
        }
        if (entry.second.dropped) {
            warn("only the answers of the first frames were checked, as inexact ones have to be kept in "
                 "memory");
            continue;
        }
        Agreement agreement{1, "no other back end could read it"};
        if (referee != referees.end()) {
            const FrameAnswer& own = entry.second;
            const FrameAnswer& expected = (*referee)->m_answers.at(entry.first);
            agreement = own.output && expected.output
                            ? m_job.algorithm->compare(*expected.output, *own.output)
                            : Agreement{own.hash == expected.hash ? 0 : 1};
            addOnce(used, (*referee)->m_spec.id);
        }
        if (!agreement.identical() && differing++ == 0)
            first = phrase({fmt::format("the first is frame {}", entry.first), agreement.detail}, ": ");
    }
    m_point.agrees = differing == 0;
    m_point.checkedAgainst = phrase(used, " or ");
    if (differing > 0)
        m_point.difference =
            fmt::format("{}; {}", counted(differing, "frame differs", "frames differ"), first);
    applyFlaw();
    return differing;
}

void JobContestant::applyFlaw() {
    if (m_flaw.empty() || m_point.difference.find(m_flaw) != std::string::npos)
        return;
    m_point.agrees = false;
    m_point.difference = phrase({m_point.difference, m_flaw}, "; ");
}

std::string JobContestant::describeDecoding() {
    std::string text;
    attempt([&] {
        const std::vector<Frame>& samples = decoding().samples;
        const auto frame = std::ranges::find_if(samples, dependsOnDecoder);
        if (frame == samples.end())
            return;
        const Result result =
            Runner().run(m_job, makeStreamInput(*frame, m_job), Timing::EndToEnd, m_context.stop);
        text = describeDecoderDifference(m_job, result, m_context.stop);
    });
    return text;
}

} // namespace framerace::bench
