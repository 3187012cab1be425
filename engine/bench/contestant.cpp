#include "engine/bench/contestant.h"

#include "engine/bench/wording.h"
#include "engine/support/deadline.h"
#include "kernels/core/error.h"
#include "kernels/measure/trace.h"

#include <fmt/format.h>

namespace framerace::bench {

namespace {

constexpr int samplesPerTurn = 3;
/// Cold caches and sleeping threads are lost in a call of this length, so it gets no warm-up.
constexpr double longCallMs = 100;
constexpr double warmUpMs = 3;
constexpr int mostWarmUpCalls = 30;
/// Some six steps of NVML's energy counter.
constexpr double energySpanMs = 600;

std::optional<Obstacle> obstacleTo(const BackendSpec& spec, const Job& job, Rig& rig) {
    if (const std::string why = spec.whyUnsupported ? spec.whyUnsupported(job.params) : ""; !why.empty())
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
    if (auto obstacle = obstacleTo(spec, job, rig))
        return obstacle;
    if (results.plan.axisIndex(workersAxis(job)) && spec.kind != BackendKind::Reference && !point.onGpu() &&
        point.threads < workersOf(job))
        return unsupported("it has only " + counted(point.threads, "thread", "threads"));
    return std::nullopt;
}

Contestant::Contestant(const BackendSpec& spec, const Setting& setting, const RaceContext& context,
                       const Machine& machine)
    : m_spec(spec), m_context(context), m_point(pointFor(spec, setting, context.job, machine)) {}

void Contestant::skip(SkipCause cause, const std::string& reason) {
    m_point.skip(cause, reason);
    m_backend.reset();
    m_output.reset();
}

void Contestant::skipIfUnavailable() {
    if (const auto obstacle = obstacleTo(m_spec, m_context.job, m_context.rig))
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

double Contestant::createAndPrepare() {
    m_backend.reset();
    return time("prepare", [&] {
        m_backend = m_context.rig.create(m_spec, m_context.job.resources);
        m_backend->prepare(m_context.operand, m_context.job.params, {m_context.stop});
    });
}

void Contestant::answer(std::optional<double> limitMs) {
    if (m_output)
        return;
    if (const std::string why = m_spec.refusalOf(m_context.operand); running() && !why.empty())
        skip(SkipCause::Unsupported, why);
    attempt([&] {
        m_firstPrepareMs = createAndPrepare();
        const Deadline deadline(m_context.stop, std::optional<Deadline::Milliseconds>(limitMs));
        try {
            m_callMs = time("answer", [&] { m_backend->process(deadline.token()); });
        } catch (const Cancelled&) {
            throwIfStopped(m_context.stop);
            m_callMs = limitMs.value_or(0);
            skip(SkipCause::TooSlow, fmt::format("one call takes longer than the time cap of {} s",
                                                 formatShort(m_callMs / 1000)));
            return;
        }
        m_output = m_backend->output();
        m_point.answer = summarise(*m_output);
        const ImageView& image = m_context.operand.image;
        const Data& data = m_context.operand.data;
        m_point.size = image.size();
        m_point.items = data ? data->items : 0;
        m_point.data = data ? data->description : "";
        m_point.traffic = m_backend->traffic();
        // A GPU may hold its output in a tighter form than the caller gets.
        m_point.leastBytes = (data ? data->bytes : image.rowBytes() * image.height) +
                             (m_point.onGpu() ? m_point.traffic.downloaded : bytesOf(*m_output));
    });
}

void Contestant::runPhases() {
    m_backend->upload();
    m_backend->compute(m_context.stop);
    m_backend->download();
}

void Contestant::checkAgainst(const RefereeAnswer& expected) {
    attempt([&] {
        Agreement agreement = m_context.job.algorithm->compare(expected.output, *m_output);
        if (agreement.identical() && m_point.hasPhases()) {
            runPhases();
            agreement = m_context.job.algorithm->compare(expected.output, m_backend->output());
        }
        m_point.agrees = agreement.identical();
        m_point.difference = agreement.detail;
        m_point.checkedAgainst = expected.referee;
    });
}

void Contestant::start(const StopRule& rule) {
    if (!running())
        return;
    m_rule = rule;
    m_spentMs = m_callMs;
    m_output.reset();
    if (!m_context.results.plan.firstCall)
        m_point.prepare.add(m_firstPrepareMs);
    if (!m_point.hasPhases() && m_callMs >= longCallMs && leastBudgetMs() > rule.capMs)
        record(m_firstPrepareMs, m_callMs);
}

bool Contestant::wantsSamples() const {
    return running() && !m_rule.satisfied(m_point.endToEnd, m_spentMs, m_callMs);
}

void Contestant::flushIfAsked() {
    if (m_context.results.plan.flushCache)
        m_context.rig.flushCaches(m_point.cards());
}

void Contestant::warmUp() {
    double spent = 0;
    for (int call = 0; call < mostWarmUpCalls && spent < warmUpMs; ++call)
        spent += time("warm-up", [&] { m_backend->process(m_context.stop); });
}

/// On the CPU there is nothing to copy, so one call gives both the whole and the computing.
void Contestant::record(double prepareMs, double processMs) {
    m_callMs = processMs;
    if (m_context.results.plan.firstCall) {
        m_point.prepare.add(prepareMs);
        m_callMs += prepareMs;
    }
    m_point.endToEnd.add(m_callMs);
    if (!m_point.hasPhases())
        m_point.compute.add(processMs);
}

void Contestant::sampleEndToEnd() {
    flushIfAsked();
    const double prepareMs = m_context.results.plan.firstCall ? createAndPrepare() : 0;
    record(prepareMs, time("end to end", [&] { m_backend->process(m_context.stop); }));
}

void Contestant::samplePhases() {
    if (m_context.results.plan.firstCall)
        createAndPrepare();
    flushIfAsked();
    m_point.upload.add(time("upload", [&] { m_backend->upload(); }));
    flushIfAsked(); // The upload has just put the input into the GPU's cache.
    m_point.compute.add(time("compute", [&] { m_backend->compute(m_context.stop); }));
    m_point.download.add(time("download", [&] { m_backend->download(); }));
}

void Contestant::takeTurn() {
    attempt([&] {
        Rig& rig = m_context.rig;
        const double origin = rig.now() - m_spentMs;
        const bool brief = m_callMs < longCallMs;
        rig.settle();
        if (brief)
            warmUp();
        for (int left = brief ? samplesPerTurn : 1; left > 0 && wantsSamples(); --left) {
            sampleEndToEnd();
            m_spentMs = rig.now() - origin;
        }
        if (m_point.hasPhases()) {
            if (brief)
                runPhases(); // This route has buffers and graphs of its own to warm.
            while (m_point.compute.count() < m_point.endToEnd.count())
                samplePhases();
        }
        m_spentMs = rig.now() - origin;
    });
}

void Contestant::measureEnergy() {
    attempt([&] {
        Rig& rig = m_context.rig;
        if (m_callMs > 2 * energySpanMs || !rig.readsPower(m_point.cards()))
            return;
        rig.settle();
        int frames = 0;
        double spentMs = 0;
        const Power power = rig.powerDuring(m_point.cards(), [&] {
            for (const double begin = rig.now(); spentMs < energySpanMs; ++frames) {
                if (m_context.results.plan.firstCall)
                    createAndPrepare();
                time("energy", [&] { m_backend->process(m_context.stop); });
                spentMs = rig.now() - begin;
            }
        });
        const double secondsPerFrame = spentMs / 1000 / frames;
        if (power.cpuWatts)
            m_point.cpuJoules = *power.cpuWatts * secondsPerFrame;
        if (power.gpuWatts)
            m_point.gpuJoules = *power.gpuWatts * secondsPerFrame;
    });
}

} // namespace framerace::bench
