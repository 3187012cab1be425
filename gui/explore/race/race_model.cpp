#include "gui/explore/race/race_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace framerace::ui {
namespace {

constexpr std::size_t lapsKept = 15;
constexpr std::size_t framesKept = 300;
constexpr double rateWindowMs = 2000;

/// One real run, so that its phases add up. Of two, the faster: the first of a set-up is often cold.
PhaseTimes medianRun(const std::deque<PhaseTimes>& timedRuns) {
    std::vector<PhaseTimes> sorted(timedRuns.begin(), timedRuns.end());
    std::ranges::sort(sorted, {}, &PhaseTimes::endToEnd);
    return sorted[(sorted.size() - 1) / 2];
}

} // namespace

void RaceModel::begin(const LiveSetup& setup) {
    if (setup.job.algorithm != m_job.algorithm || setup.job.input != m_job.input ||
        setup.job.host != m_job.host)
        m_entries.clear();
    if (setup.job.host != m_job.host)
        m_linkMs.clear();
    std::vector<std::string> entrants{setup.job.backend};
    entrants.insert(entrants.end(), setup.rivals.begin(), setup.rivals.end());
    std::vector<BackendTimes> next;
    for (const std::string& backend : entrants) {
        const auto old = std::ranges::find(m_entries, backend, &BackendTimes::backend);
        BackendTimes entry = old == m_entries.end() ? BackendTimes{.backend = backend} : *old;
        entry.kind = setup.job.algorithm->backend(jobOfRival(setup.job, backend).backend).kind;
        entry.colour = backendColour(*setup.job.algorithm, backend);
        entry.own = next.empty();
        entry.current = entry.current && setup.job == m_job;
        entry.waitsForPause = entry.tooSlowForStream = false;
        next.push_back(std::move(entry));
    }
    m_entries = std::move(next);
    m_job = setup.job;
}

void RaceModel::setPlaying(bool playing) {
    for (BackendTimes& entry : m_entries)
        entry.waitsForPause = entry.tooSlowForStream && playing;
}

void RaceModel::add(const TimedRun& timed) {
    const auto entry = std::ranges::find(m_entries, timed.backend, &BackendTimes::backend);
    if (entry == m_entries.end())
        return;
    if (timed.link) {
        m_linkMs.push_back(timed.link->milliseconds);
        m_linkMs.erase(m_linkMs.begin(), m_linkMs.end() - std::min(m_linkMs.size(), lapsKept));
    }
    entry->waitsForPause = entry->tooSlowForStream = timed.waitsForPause;
    if (timed.waitsForPause) {
        if (!entry->current || entry->cold)
            entry->times.reset();
        return;
    }
    if (std::exchange(entry->cold, timed.cold) || timed.cold)
        entry->timedRuns.clear();
    if (!std::exchange(entry->current, true)) {
        entry->timedRuns.clear();
        entry->agreement = {};
    }
    if (!timed.agreement.identical())
        entry->agreement = timed.agreement;
    entry->problem = timed.problem;
    if (!timed.problem.empty()) {
        entry->times.reset();
        return;
    }
    entry->onGpu = entry->kind == BackendKind::Gpu || timed.onGpu;
    entry->timedRuns.push_back(timed.times);
    if (entry->timedRuns.size() > lapsKept)
        entry->timedRuns.pop_front();
    entry->times = medianRun(entry->timedRuns);
}

std::optional<Speedup> RaceModel::speedup() const {
    auto subject =
        std::ranges::find_if(m_entries, [](const BackendTimes& entry) { return entry.onGpu && entry.times; });
    for (auto other = subject; other != m_entries.end(); ++other)
        if (other->kind == subject->kind && other->times &&
            std::pair(!other->current, other->times->endToEnd) <
                std::pair(!subject->current, subject->times->endToEnd))
            subject = other;
    if (subject == m_entries.end())
        subject = m_entries.begin();
    if (subject == m_entries.end() || !subject->times || subject->times->endToEnd <= 0)
        return {};
    const BackendTimes* fastest = nullptr;
    bool current = subject->current;
    bool warm = !subject->cold;
    for (const BackendTimes& entry : m_entries) {
        if (&entry == &*subject || entry.kind == BackendKind::Gpu || entry.onGpu ||
            entry.backend == homeRival)
            continue;
        if (entry.kind != BackendKind::Reference && (entry.kind != BackendKind::OpenCl || entry.times)) {
            current = current && entry.current;
            warm = warm && !entry.cold;
        }
        if (entry.times && (!fastest || std::pair(!entry.current, entry.times->endToEnd) <
                                            std::pair(!fastest->current, fastest->times->endToEnd)))
            fastest = &entry;
    }
    if (!fastest)
        return {};
    return Speedup{subject->name(),
                   fastest->name(),
                   fastest->times->endToEnd / subject->times->endToEnd,
                   std::min(subject->timedRuns.size(), fastest->timedRuns.size()),
                   current && fastest->current,
                   subject->onGpu,
                   warm && !fastest->cold,
                   subject->kind,
                   fastest->kind};
}

std::optional<double> RaceModel::linkMs() const {
    std::vector<double> sorted = m_linkMs;
    std::ranges::sort(sorted);
    return sorted.empty() ? std::nullopt : std::optional(sorted[(sorted.size() - 1) / 2]);
}

void StreamMeter::frameShown(Clock::time_point captured, Clock::time_point shown) {
    m_frames.push_back({shown, millisecondsBetween(captured, shown)});
    if (m_frames.size() > framesKept)
        m_frames.pop_front();
}

std::optional<StreamMeter::Figures> StreamMeter::figures(Clock::time_point now) const {
    if (m_frames.empty())
        return {};
    std::vector<double> latencies;
    latencies.reserve(m_frames.size());
    for (const Shown& frame : m_frames)
        latencies.push_back(frame.latencyMs);
    std::ranges::sort(latencies);
    const auto percentile = [&latencies](double share) {
        return latencies[static_cast<std::size_t>(std::ceil(share * latencies.size())) - 1];
    };
    const auto first = std::ranges::find_if(
        m_frames, [now](const Shown& frame) { return millisecondsBetween(frame.at, now) <= rateWindowMs; });
    double rate = 0;
    const Clock::time_point last = m_frames.back().at;
    if (const auto intervals = m_frames.end() - first - 1; intervals > 0)
        rate = 1000.0 * intervals / millisecondsBetween(first->at, last);
    else if (m_frames.size() > 1) // Slower than the window is long.
        rate = 1000 /
               std::max(millisecondsBetween(m_frames.rbegin()[1].at, last), millisecondsBetween(last, now));
    return Figures{rate, percentile(0.5), percentile(0.99)};
}

} // namespace framerace::ui
