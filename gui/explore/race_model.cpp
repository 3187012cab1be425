#include "gui/explore/race_model.h"

#include "engine/core/catalog.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace framerace::ui {
namespace {

constexpr std::size_t lapsKept = 15;
constexpr std::size_t framesKept = 300;
constexpr double rateWindowMs = 2000;

/// One real lap, so that its phases add up. Of two, the faster: the first of a set-up is often cold.
PhaseTimes medianLap(const std::deque<PhaseTimes>& laps) {
    std::vector<PhaseTimes> sorted(laps.begin(), laps.end());
    std::ranges::sort(sorted, {}, &PhaseTimes::endToEnd);
    return sorted[(sorted.size() - 1) / 2];
}

} // namespace

void RaceModel::begin(const LiveSetup& setup) {
    if (setup.job.algorithm != m_job.algorithm || setup.job.input != m_job.input)
        m_standings.clear();
    std::vector<std::string> entrants{setup.job.backend};
    entrants.insert(entrants.end(), setup.rivals.begin(), setup.rivals.end());
    std::vector<Standing> next;
    for (const std::string& backend : entrants) {
        const auto old = std::ranges::find(m_standings, backend, &Standing::backend);
        Standing standing = old == m_standings.end() ? Standing{.backend = backend} : *old;
        standing.kind = findAlgorithm(setup.job.algorithm).backend(backend).kind;
        standing.own = next.empty();
        standing.current = standing.current && setup.job == m_job;
        next.push_back(std::move(standing));
    }
    m_standings = std::move(next);
    m_job = setup.job;
}

void RaceModel::add(const Lap& lap) {
    const auto standing = std::ranges::find(m_standings, lap.backend, &Standing::backend);
    if (standing == m_standings.end())
        return;
    if (!std::exchange(standing->current, true)) {
        standing->laps.clear();
        standing->agreement = {};
    }
    standing->problem = lap.problem;
    if (!lap.problem.empty()) {
        standing->times.reset();
        return;
    }
    standing->onGpu = standing->kind == BackendKind::Gpu || lap.onGpu;
    if (!lap.agreement.identical())
        standing->agreement = lap.agreement;
    standing->laps.push_back(lap.times);
    if (standing->laps.size() > lapsKept)
        standing->laps.pop_front();
    standing->times = medianLap(standing->laps);
}

std::optional<Speedup> RaceModel::speedup() const {
    auto subject = std::ranges::find_if(
        m_standings, [](const Standing& standing) { return standing.onGpu && standing.times; });
    if (subject == m_standings.end())
        subject = m_standings.begin();
    if (subject == m_standings.end() || !subject->times || subject->times->endToEnd <= 0)
        return {};
    const Standing* fastest = nullptr;
    bool current = subject->current;
    for (const Standing& standing : m_standings) {
        if (&standing == &*subject || standing.kind == BackendKind::Gpu || standing.onGpu)
            continue;
        if (standing.kind != BackendKind::Reference &&
            (standing.kind != BackendKind::OpenCl || standing.times))
            current = current && standing.current;
        if (standing.times && (!fastest || std::pair(!standing.current, standing.times->endToEnd) <
                                               std::pair(!fastest->current, fastest->times->endToEnd)))
            fastest = &standing;
    }
    if (!fastest)
        return {};
    return Speedup{subject->name(),
                   fastest->name(),
                   fastest->times->endToEnd / subject->times->endToEnd,
                   std::min(subject->laps.size(), fastest->laps.size()),
                   current && fastest->current,
                   subject->onGpu};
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
