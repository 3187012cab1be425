#include "engine/bench/contestant.h"

#include "engine/bench/wording.h"
#include "engine/support/deadline.h"
#include "kernels/core/error.h"
#include "kernels/measure/trace.h"

#include <fmt/format.h>

#include <cmath>

namespace framerace::bench {

namespace {

/// Cold caches and sleeping threads are lost in a call of this length, so it is warmed up only once.
constexpr double longCallMs = 100;
constexpr double warmUpMs = 3;
constexpr int mostWarmUpCalls = 30;
/// Some six steps of NVML's energy counter.
constexpr double energySpanMs = 600;

std::optional<Obstacle> obstacleOnRig(const BackendSpec& spec, const Point& point, const Job& job,
                                      const Results& results, Rig& rig) {
    for (const Crash& crash : results.crashes)
        if (crash.backend == spec.id && crash.setting == point.setting)
            return Obstacle{SkipCause::Failed, crash.reason};
    if (const std::string why = spec.objectionTo(job.params); !why.empty())
        return Obstacle{SkipCause::Unsupported, why};
    if (const std::string why = rig.whyUnavailable(spec, job.params, job.resources); !why.empty())
        return Obstacle{SkipCause::Unavailable, why};
    return std::nullopt;
}

} // namespace

std::string worded(const Message& message, const Results& results) {
    return results.audience == Audience::Window ? withLabels(message, results.job.algorithm.get())
                                                : withFlags(message);
}

std::string failureOf(const std::function<void()>& step, const Results& results,
                      std::exception_ptr& inputError) {
    std::string reason;
    try {
        step();
        return "";
    } catch (const Cancelled&) {
        throw;
    } catch (const InputError& error) {
        inputError = std::current_exception();
        reason = worded(explain(error), results);
    } catch (const std::exception& error) {
        reason = messageOf(error);
    }
    return reason.empty() ? "it failed without a reason" : reason;
}

std::string whyUnchecked(const Algorithm& algorithm, const std::string& cause) {
    return algorithm.isUsers() ? phrase({"the reference gave no answer to check it against", cause}, ": ")
                               : "no CPU back end gave an answer to check it against";
}

Point pointFor(const BackendSpec& spec, const Setting& setting, const Job& job, const Machine& machine) {
    Point point{.setting = setting, .backend = spec.id};
    const Resources& resources = job.resources;
    const int workers = workersOf(job);
    const auto atMost = [](int most, int asked) { return asked > 0 ? std::min(asked, most) : most; };
    if (spec.kind == BackendKind::Gpu) {
        point.gpus = resources.gpus;
    } else if (spec.kind == BackendKind::OpenCl && machine.openCl) {
        point.openCl = machine.openCl->kind;
        if (machine.openCl->card)
            point.gpus = {*machine.openCl->card};
        if (!point.onGpu())
            point.threads = atMost(machine.threads, workers);
    } else if (spec.kind != BackendKind::Reference && spec.kind != BackendKind::OpenCl) {
        point.threads = atMost(atMost(machine.threads, resources.threads), workers);
    }
    return point;
}

std::optional<Obstacle> obstacleTo(const BackendSpec& spec, const Point& point, const Job& job,
                                   const Results& results, Rig& rig) {
    const auto unsupported = [](const std::string& reason) {
        return Obstacle{SkipCause::Unsupported, reason};
    };
    // More threads or workers than there are would be timed as fewer, and plotted as poor scaling.
    const int threads = results.machine.threads;
    if (results.plan.axisIndex(threadsAxis) && job.resources.threads > threads)
        return unsupported("this machine has only " + counted(threads, "thread", "threads"));
    try {
        job.algorithm->check(job.params);
    } catch (const InputError& error) {
        return unsupported(worded(explain(error), results));
    }
    if (auto obstacle = obstacleOnRig(spec, point, job, results, rig))
        return obstacle;
    if (results.plan.axisIndex(workersAxis(job)) && spec.kind != BackendKind::Reference && !point.onGpu() &&
        point.threads < workersOf(job))
        return unsupported("it has only " + counted(point.threads, "thread", "threads"));
    return std::nullopt;
}

Contestant::Contestant(const BackendSpec& spec, const Setting& setting, const RaceContext& context,
                       const Machine& machine)
    : m_spec(spec), m_context(context), m_point(pointFor(spec, setting, context.job, machine)) {}

Contestant::Contestant(Point point, const RaceContext& context)
    : m_spec(context.job.algorithm->backend(point.backend)),
      m_context(context),
      m_point(std::move(point)),
      m_callMs(m_point.endToEnd.median().value * static_cast<double>(context.operands.size())) {}

bool affords(const Point& point, const Schedule& schedule, int round) {
    return point.measured() && point.spentMs + point.roundMs() <= schedule.allowanceMs(round);
}

void Contestant::skip(SkipCause cause, const std::string& reason) {
    m_point.skip(cause, reason);
    m_backend.reset();
    m_outputs.clear();
}

void Contestant::skipIfUnavailable() {
    if (const auto obstacle = obstacleOnRig(m_spec, m_point, m_context.job, m_context.results, m_context.rig))
        skip(obstacle->cause, obstacle->reason);
}

void Contestant::attempt(const std::function<void()>& step) {
    throwIfStopped(m_context.stop);
    if (!running())
        return;
    const measure::TraceRange range(m_spec.id);
    if (const std::string reason = failureOf(step, m_context.results, m_inputError); !reason.empty())
        skip(SkipCause::Failed, reason);
}

template <typename Call>
double Contestant::time(const char* phase, const Call& call) {
    throwIfStopped(m_context.stop);
    const measure::TraceRange range(phase);
    const double begin = m_context.rig.now();
    call();
    return m_context.rig.now() - begin;
}

double Contestant::createAndPrepare(const Operand& operand) {
    m_backend.reset();
    m_prepared = &operand;
    return time("prepare", [&] {
        m_backend = m_context.rig.create(m_spec, m_context.job.resources);
        m_backend->prepare(operand, m_context.job.params, {m_context.stop});
    });
}

void Contestant::turnTo(const Operand& operand) {
    if (std::exchange(m_prepared, &operand) == &operand)
        return;
    noteFlaw(m_backend->flaw());
    m_backend->prepare(operand, m_context.job.params, {m_context.stop});
}

void Contestant::answer(std::optional<double> limitMs) {
    if (!m_outputs.empty())
        return;
    const std::vector<Operand>& operands = m_context.operands;
    for (const Operand& operand : operands)
        if (const std::string why = m_spec.refusalOf(operand); running() && !why.empty())
            skip(SkipCause::Unsupported, why);
    attempt([&] {
        m_firstPrepareMs = createAndPrepare(operands.front());
        const Deadline deadline(m_context.stop, std::optional<Deadline::Milliseconds>(limitMs));
        try {
            for (const Operand& operand : operands) {
                turnTo(operand);
                throwIfStopped(deadline.token());
                m_callMs += time("answer", [&] { m_backend->process(deadline.token()); });
                m_outputs.push_back(m_backend->output());
                noteFlaw(m_backend->flaw());
                m_point.traffic.uploaded += m_backend->traffic().uploaded;
                m_point.traffic.downloaded += m_backend->traffic().downloaded;
            }
        } catch (const Cancelled&) {
            throwIfStopped(m_context.stop);
            m_callMs = limitMs.value_or(0);
            skip(SkipCause::TooSlow,
                 fmt::format("one call {}takes longer than the time cap of {} s",
                             operands.size() > 1 ? "on each frame " : "", formatShort(m_callMs / 1000)));
            return;
        }
        m_point.spentMs = m_callMs;
        describeAnswers();
    });
}

/// The amounts are means over the frames; the answer and the size are those of the first.
void Contestant::describeAnswers() {
    const std::vector<Operand>& operands = m_context.operands;
    const Data& data = operands.front().data;
    m_point.answer = summarise(m_outputs.front());
    m_point.size = operands.front().image.size();
    m_point.data = data ? data->description : "";
    double pixels = 0;
    for (std::size_t index = 0; index < operands.size(); ++index) {
        const auto& [image, own] = operands[index];
        pixels += static_cast<double>(image.size().area());
        m_point.items += own ? own->items : 0;
        m_point.leastBytes += own ? own->bytes : image.rowBytes() * image.height;
        // A GPU may hold its output in a tighter form than the caller gets.
        m_point.leastBytes += m_point.onGpu() ? 0 : bytesOf(m_outputs[index]);
    }
    m_point.leastBytes += m_point.onGpu() ? m_point.traffic.downloaded : 0;
    for (std::size_t* bytes : {&m_point.leastBytes, &m_point.traffic.uploaded, &m_point.traffic.downloaded})
        *bytes /= operands.size();
    m_point.items /= std::ssize(operands);
    if (std::ranges::any_of(operands, [&](const Operand& each) { return each.image.size() != m_point.size; }))
        m_point.meanPixels = std::round(pixels / static_cast<double>(operands.size()));
}

void Contestant::runPhases() {
    m_backend->upload();
    m_backend->compute(m_context.stop);
    m_backend->download();
}

void Contestant::checkAgainst(const RefereeAnswer& expected) {
    attempt([&] {
        Agreement agreement;
        for (std::size_t index = 0; index < m_outputs.size() && agreement.identical(); ++index) {
            agreement = m_context.job.algorithm->compare(expected.outputs[index], m_outputs[index]);
            if (agreement.identical() && m_point.hasPhases()) {
                turnTo(m_context.operands[index]);
                runPhases();
                agreement = m_context.job.algorithm->compare(expected.outputs[index], m_backend->output());
            }
            if (!agreement.identical() && m_outputs.size() > 1)
                agreement.detail += fmt::format(" in frame {}", m_context.results.timedFrames.at(index));
        }
        m_point.agrees = agreement.identical();
        m_point.difference = agreement.detail;
        m_point.checkedAgainst = expected.referee;
    });
}

void Contestant::noteFlaw(const std::string& flaw) {
    if (m_flaw.empty())
        m_flaw = flaw;
}

/// After the timing, the answer must still be the one that was checked before it.
void Contestant::audit(int round, bool brief) {
    if (round == 0 || brief)
        m_backend->audit(round == 0 ? Audit::Thorough : Audit::Quick, m_context.stop);
    noteFlaw(m_backend->flaw());
    if (!m_flaw.empty() && (std::exchange(m_point.agrees, false) || round == 0))
        m_point.difference = phrase({m_point.difference, m_flaw}, "; ");
}

void Contestant::flushIfAsked() {
    if (m_context.results.plan.flushCache)
        m_context.rig.flushCaches(m_point.cards());
}

void Contestant::warmUp(int fewestCalls, const std::function<void()>& route) {
    double spent = 0;
    for (int call = 0; call < fewestCalls || (call < mostWarmUpCalls && spent < warmUpMs); ++call) {
        m_backend->renew();
        spent += time("warm-up", route);
    }
}

/// The samples of one round, each summed over the frames.
struct Contestant::Samples {
    explicit Samples(int count)
        : prepare(count), process(count), upload(count), compute(count), download(count) {}

    std::vector<double> prepare;
    std::vector<double> process;
    std::vector<double> upload;
    std::vector<double> compute;
    std::vector<double> download;
};

void Contestant::sampleFrame(const Operand& operand, Samples& samples) {
    for (std::size_t index = 0; index < samples.process.size(); ++index) {
        m_backend->renew();
        flushIfAsked();
        if (m_context.results.plan.firstCall)
            samples.prepare[index] += createAndPrepare(operand);
        samples.process[index] += time("end to end", [&] { m_backend->process(m_context.stop); });
    }
}

void Contestant::samplePhases(const Operand& operand, Samples& samples) {
    for (std::size_t index = 0; index < samples.process.size(); ++index) {
        if (m_context.results.plan.firstCall)
            createAndPrepare(operand);
        m_backend->renew();
        flushIfAsked();
        samples.upload[index] += time("upload", [&] { m_backend->upload(); });
        flushIfAsked(); // The upload has just put the input into the GPU's cache.
        samples.compute[index] += time("compute", [&] { m_backend->compute(m_context.stop); });
        samples.download[index] += time("download", [&] { m_backend->download(); });
    }
}

/// On the CPU there is nothing to copy, so one call gives both the whole and the computing.
void Contestant::keep(const Samples& samples) {
    const auto add = [&](Timings& timings, std::vector<double> sums) {
        for (double& sum : sums)
            sum /= static_cast<double>(m_context.operands.size());
        timings.addRound(sums);
    };
    std::vector<double> whole = samples.process;
    std::ranges::transform(whole, samples.prepare, whole.begin(), std::plus());
    add(m_point.endToEnd, whole);
    add(m_point.compute, m_point.hasPhases() ? samples.compute : samples.process);
    if (m_context.results.plan.firstCall)
        add(m_point.prepare, samples.prepare);
    else
        m_point.prepare.add(m_firstPrepareMs);
    if (m_point.hasPhases()) {
        add(m_point.upload, samples.upload);
        add(m_point.download, samples.download);
    }
}

void Contestant::takeTurn(const Schedule& schedule, int round, double overheadMs) {
    attempt([&] {
        Rig& rig = m_context.rig;
        const std::vector<Operand>& operands = m_context.operands;
        const bool firstCall = m_context.results.plan.firstCall;
        const double frames = static_cast<double>(operands.size());
        const bool brief = m_callMs < longCallMs * frames;
        // Where warming up would leave too few rounds for an interval, a long call on the CPU goes without.
        const bool hurried =
            !brief && !m_point.hasPhases() && 2 * fewestForInterval * m_callMs > schedule.capMs;
        const bool fresh = !m_backend;
        m_outputs.clear();
        if (hurried && !fresh) {
            Samples answer(1);
            answer.prepare[0] = firstCall ? m_firstPrepareMs * frames : 0;
            answer.process[0] = m_callMs;
            keep(answer);
            return audit(round, brief);
        }

        const double begin = rig.now();
        if (fresh)
            m_firstPrepareMs = createAndPrepare(operands.front());
        const double sampleMs = (m_point.hasPhases() ? 2 : 1) *
                                (m_callMs + (firstCall && !fresh ? m_firstPrepareMs * frames : 0));
        Samples samples(schedule.samplesIn(round, m_point.endToEnd.count(), m_point.spentMs, sampleMs));
        rig.settle();
        for (const Operand& operand : operands) {
            // A new back end, or a new size, first has to touch its memory.
            const bool untouched =
                (fresh && &operand == operands.data()) || m_prepared->image.size() != operand.image.size();
            const bool warms = brief || (untouched && !hurried && !firstCall);
            turnTo(operand);
            // On a device, the first call of a route may allocate, and the second record a graph. That takes
            // a fraction
            // of a millisecond, which only a short call feels.
            constexpr double shortCallMs = 20;
            const int warmUpCalls = m_point.hasPhases() && m_callMs < shortCallMs * frames ? 3 : 1;
            if (warms)
                warmUp(warmUpCalls, [&] { m_backend->process(m_context.stop); });
            sampleFrame(operand, samples);
            if (!m_point.hasPhases())
                continue;
            if (warms)
                warmUp(warmUpCalls, [&] { runPhases(); });
            samplePhases(operand, samples);
        }
        keep(samples);
        m_point.spentMs += rig.now() - begin + overheadMs;
        audit(round, brief);
    });
}

void Contestant::measureEnergy() {
    attempt([&] {
        Rig& rig = m_context.rig;
        const std::vector<Operand>& operands = m_context.operands;
        if (m_callMs > 2 * energySpanMs || !rig.readsPower(m_point.cards()))
            return;
        rig.settle();
        int calls = 0;
        double spentMs = 0;
        const Power power = rig.powerDuring(m_point.cards(), [&] {
            // Every frame gets as many calls as the first.
            int callsPerFrame = 0;
            const double begin = rig.now();
            const double shareMs = energySpanMs / static_cast<double>(operands.size());
            for (const Operand& operand : operands) {
                turnTo(operand);
                for (int call = 0; callsPerFrame > 0 ? call < callsPerFrame : spentMs < shareMs;
                     ++call, ++calls) {
                    if (m_context.results.plan.firstCall)
                        createAndPrepare(operand);
                    time("energy", [&] { m_backend->process(m_context.stop); });
                    spentMs = rig.now() - begin;
                }
                callsPerFrame = callsPerFrame > 0 ? callsPerFrame : calls;
            }
        });
        const double secondsPerCall = spentMs / 1000 / calls;
        if (power.cpuWatts)
            m_point.cpuJoules = *power.cpuWatts * secondsPerCall;
        if (power.gpuWatts)
            m_point.gpuJoules = *power.gpuWatts * secondsPerCall;
    });
}

} // namespace framerace::bench
