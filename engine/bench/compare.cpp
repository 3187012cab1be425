#include "engine/bench/compare.h"

#include "engine/bench/analysis.h"
#include "engine/bench/verdict.h"
#include "engine/bench/wording.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace framerace::bench {

namespace {

/// In the order of Change.
constexpr std::array changeNames{"same", "faster", "SLOWER", "unclear", "BROKEN", "missing", "new"};

/// The point of `other` at the same values of the same axes, in whatever order it has them.
const Point* counterpart(const Results& own, const Point& point, const Results& other) {
    if (own.plan.axes.size() != other.plan.axes.size())
        return nullptr;
    Setting setting;
    for (const Axis& axis : other.plan.axes) {
        const auto index = own.plan.axisIndex(axis.name);
        if (!index)
            return nullptr;
        setting.push_back(point.setting[*index]);
    }
    return other.find(setting, point.backend);
}

/// Its value is the ratio of the two times that the table shows. The interval is widened to hold that, and
/// for pooled runs also their spread.
Estimate changeOf(const Timings& before, const Timings& after, Statistic statistic, double risk) {
    Estimate change = changeBetween(before.roundValues(statistic), after.roundValues(statistic), risk);
    const Estimate shown = ratioOf(after.by(statistic), before.by(statistic));
    if (!change.hasInterval() || !shown.hasInterval())
        return {shown.value};
    const bool pooled = !before.runSizes().empty() || !after.runSizes().empty();
    return {shown.value, std::min(change.low, pooled ? shown.low : shown.value),
            std::max(change.high, pooled ? shown.high : shown.value)};
}

Change judge(const Estimate& ratio, double threshold) {
    if (ratio.low > 1 + threshold)
        return Change::Slower;
    if (ratio.high < 1 - threshold)
        return Change::Faster;
    return ratio.low >= 1 - threshold && ratio.high <= 1 + threshold ? Change::Same : Change::Unclear;
}

std::string problemOf(const Point& point) {
    return point.measured() ? "disagrees with " + point.checkedAgainst + ": " + point.difference
                            : point.skipped;
}

/// A point that is too slow to be measured now is a regression if it used to be well within the time cap.
bool isBroken(const Point& now, const Results& after, double beforeMs) {
    if (now.measured() || now.skipCause == SkipCause::Failed)
        return true;
    return now.skipCause == SkipCause::TooSlow && 4 * beforeMs < after.plan.schedule().capMs;
}

std::vector<std::string> cautionsFor(const Results& before, const Results& after) {
    std::vector<std::string> cautions;
    const auto differ = [&](const char* what, const std::string& old, const std::string& now) {
        if (old != now)
            cautions.push_back(fmt::format("{} differs: {} before, {} now", what, old, now));
    };
    differ("the hardware", before.machine.hardware(), after.machine.hardware());
    differ("the work", describeWork(before), describeWork(after));
    differ("the mode", describeModes(before), describeModes(after));
    if (!before.inputDigest.empty() && !after.inputDigest.empty() && before.inputDigest != after.inputDigest)
        cautions.emplace_back("the input's contents differ");
    for (const auto& [file, digest] : before.fileDigests)
        if (const auto now = after.fileDigests.find(file);
            now != after.fileDigests.end() && now->second != digest)
            cautions.push_back(file + " has changed");
    if (std::ranges::any_of(before.points, &Point::inOneStretch) ||
        std::ranges::any_of(after.points, &Point::inOneStretch))
        cautions.emplace_back(
            "a run was not taken in rounds, so the intervals are too narrow; measure it again to be sure");
    for (const std::string& warning : before.warnings)
        cautions.push_back("in the old run, " + warning);
    for (const std::string& warning : after.warnings)
        cautions.push_back("in the new run, " + warning);
    return cautions;
}

} // namespace

bool Comparison::regressed() const {
    return std::any_of(entries.begin(), entries.end(), std::mem_fn(&Entry::regressed));
}

Table Comparison::table() const {
    Table table{.columns = {{"Setting"},
                            {backendColumn},
                            {"Old (ms)", true},
                            {"New (ms)", true},
                            {"Change", true},
                            {"95 % interval", true},
                            {"Verdict"}}};
    const auto percent = [](double ratio) { return fmt::format("{:+.1f} %", 100 * (ratio - 1)); };
    for (const Entry& entry : entries) {
        const Estimate& ratio = entry.ratio;
        table.rows.push_back(
            {.cells = {entry.setting, entry.backend, formatNumber(entry.before.value),
                       formatNumber(entry.after.value), ratio.known() ? percent(ratio.value) : "",
                       ratio.hasInterval() ? percent(ratio.low) + " to " + percent(ratio.high) : "",
                       phrase({changeNames[static_cast<std::size_t>(entry.change)], entry.detail}, ": ")},
             .backend = entry.backend,
             .alarming = entry.regressed()});
    }
    table.dropEmptyColumns();
    return table;
}

std::string Comparison::summary() const {
    std::vector<std::string> counts;
    for (std::size_t change = 0; change < changeNames.size(); ++change) {
        const auto count = std::count_if(entries.begin(), entries.end(), [&](const Entry& entry) {
            return static_cast<std::size_t>(entry.change) == change;
        });
        if (count > 0)
            counts.push_back(fmt::format("{} {}", count, changeNames[change]));
    }
    const bool unclear = std::ranges::count(entries, Change::Unclear, &Entry::change) > 0;
    return fmt::format("{}: {}.",
                       regressed() ? "Regression"
                       : unclear   ? "No clear regression"
                                   : "No regression",
                       phrase(counts, ", "));
}

Comparison compareRuns(const Results& before, const Results& after, double threshold) {
    // A user's folder may lie elsewhere on another machine.
    if (before.job.algorithm->shortId() != after.job.algorithm->shortId())
        throw InputError(fmt::format("cannot compare a benchmark of {} with one of {}",
                                     before.job.algorithm->id, after.job.algorithm->id));
    Comparison comparison{.cautions = cautionsFor(before, after)};
    const Statistic statistic = after.plan.statistic;
    const auto compared = std::ranges::count_if(before.points, [&](const Point& old) {
        const Point* now = counterpart(before, old, after);
        return old.counts() && now != nullptr && now->counts();
    });
    const double risk = 0.05 / static_cast<double>(std::max<std::ptrdiff_t>(1, compared));
    const bool busy = before.busy || after.busy;
    bool overlap = false;
    for (const Point& old : before.points) {
        if (!old.counts())
            continue;
        const Point* now = counterpart(before, old, after);
        overlap = overlap || now;
        Comparison::Entry entry{describeSetting(before, old.setting), old.backend,
                                old.endToEnd.by(statistic)};
        if (now && now->counts()) {
            entry.after = now->endToEnd.by(statistic);
            entry.ratio = changeOf(old.endToEnd, now->endToEnd, statistic, risk);
            entry.change = busy ? Change::Unclear : judge(entry.ratio, threshold);
            entry.detail = busy ? "the machine was busy" : entry.ratio.hasInterval() ? "" : "too few rounds";
        } else {
            entry.change =
                now && isBroken(*now, after, entry.before.value) ? Change::Broken : Change::Missing;
            entry.detail = now ? problemOf(*now) : "";
        }
        comparison.entries.push_back(entry);
    }
    if (!overlap)
        throw InputError("the two runs have no measured point in common");
    for (const Point& now : after.points)
        if (const Point* old = counterpart(after, now, before); now.counts() && !(old && old->counts()))
            comparison.entries.push_back({.setting = describeSetting(after, now.setting),
                                          .backend = now.backend,
                                          .after = now.endToEnd.by(statistic),
                                          .change = Change::New});
    return comparison;
}

} // namespace framerace::bench
