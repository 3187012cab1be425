#include "engine/bench/results.h"

#include "engine/bench/wording.h"

#include <set>

namespace framerace::bench {

std::vector<int> Point::cards() const {
    std::vector<int> distinct;
    for (const int gpu : gpus)
        addOnce(distinct, gpu);
    return distinct;
}

std::vector<Timings*> Point::timings() {
    std::vector all{&endToEnd, &prepare, &upload, &compute, &download};
    if (gpuDecoding && gpuDecoding->skipped.empty())
        all.push_back(&gpuDecoding->endToEnd);
    return all;
}

void Point::skip(SkipCause cause, const std::string& reason) {
    *this = {.setting = setting,
             .backend = backend,
             .threads = threads,
             .gpus = gpus,
             .openCl = openCl,
             .skipped = reason,
             .skipCause = cause};
}

double deviceStartMs(const Machine& machine, const Point& point, bool decodesOnGpu) {
    double milliseconds = machine.openCl && !point.openCl.empty() ? machine.openCl->contextMs : 0;
    if (!point.onCuda() && !decodesOnGpu)
        return milliseconds;
    for (const GpuRecord& gpu : machine.gpus)
        if (!point.onCuda() || contains(point.gpus, gpu.index))
            milliseconds += gpu.contextMs;
    return milliseconds + machine.driverMs;
}

std::span<const Point> Results::at(const Setting& setting) const {
    for (const Point& point : points)
        if (point.setting == setting)
            return beside(point);
    return {};
}

std::span<const Point> Results::beside(const Point& point) const {
    const auto differs = [&](const Point& other) { return other.setting != point.setting; };
    const auto here = points.begin() + (&point - points.data());
    return {std::find_if(std::make_reverse_iterator(here), points.rend(), differs).base(),
            std::find_if(here, points.end(), differs)};
}

const Point* Results::find(const Setting& setting, const std::string& backend) const {
    for (const Point& point : at(setting))
        if (point.backend == backend)
            return &point;
    return nullptr;
}

std::vector<std::string> Results::backends() const {
    std::vector<std::string> ids;
    for (const Point& point : points)
        addOnce(ids, point.backend);
    return ids;
}

std::size_t Results::settingsDone() const {
    std::set<Setting> done;
    for (const Point& point : points)
        done.insert(point.setting);
    return done.size();
}

bool Results::complete() const {
    return settingsDone() == plan.settings().size() && std::ranges::none_of(points, &Point::roundsLeft);
}

bool Results::gpuRaced() const {
    return std::any_of(points.begin(), points.end(),
                       [](const Point& point) { return point.onGpu() && point.measured(); });
}

void addRun(std::vector<Results>& runs, Results run) {
    const std::string name = run.name;
    const auto clashes = [&](const Results& other) { return other.name == run.name; };
    for (int number = 2; std::any_of(runs.begin(), runs.end(), clashes); ++number)
        run.name = name + " (" + std::to_string(number) + ")";
    runs.push_back(std::move(run));
}

} // namespace framerace::bench
