#include "engine/bench/table.h"

#include "engine/bench/baseline.h"
#include "engine/bench/figure_parts.h"
#include "engine/bench/job_analysis.h"
#include "engine/bench/wording.h"

#include <QString>
#include <fmt/format.h>

#include <cmath>

namespace framerace::bench {

namespace {

/// Collects one row; the first row also gives the columns.
class RowWriter {
public:
    RowWriter(Table& table, const Point& point) : m_table(table) {
        table.rows.push_back({.backend = point.backend, .alarming = point.measured() && !point.agrees});
    }

    void text(const std::string& title, const std::string& cell, const std::string& help = {}) {
        add({title, false, help}, cell);
    }
    void number(const std::string& title, const std::string& cell, const std::string& help = {}) {
        add({title, true, help}, cell);
    }

private:
    void add(Table::Column column, const std::string& cell) {
        if (m_table.rows.size() == 1)
            m_table.columns.push_back(std::move(column));
        m_table.rows.back().cells.push_back(cell);
    }

    Table& m_table;
};

std::string formatInterval(const Estimate& estimate) {
    return estimate.hasInterval() ? formatNumber(estimate.low) + "–" + formatNumber(estimate.high) : "";
}

std::string noteOn(const Results& results, const Point& point) {
    if (!point.measured())
        return "skipped: " + point.skipped;
    if (!point.agrees && results.job.algorithm->isUsers())
        return "wrong: " + point.difference;
    if (!point.agrees)
        return fmt::format("disagrees with {}: {}", point.checkedAgainst, point.difference);
    return phrase(
        {point.sharesCard() ? "shares a card, not scaling" : "", point.checked() ? "" : "answer not checked",
         !point.inOneStretch && point.endToEnd.rounds() + point.roundsLeft < results.plan.schedule().rounds
             ? "time cap"
             : ""},
        "; ");
}

/// Explains a share of a bandwidth above 100 %.
std::string noteOnShares(const Results& results, const Point& point) {
    return phrase({memoryShare(results, point) > 1 ? "memory above 100 %: the bandwidth is that of a large "
                                                     "copy, which caches and reading alone can beat"
                                                   : "",
                   busShare(results, point) > 1
                       ? "bus above 100 %: these copies were quicker than those that measured it"
                       : ""},
                  "; ");
}

/// With its workers, and whatever else of its setting is another.
std::string describeOver(const Results& results, const Point& point, const Point& over) {
    std::vector<std::string> parts{describeBackend(results, over.backend)};
    for (std::size_t axis = 0; axis < over.setting.size(); ++axis)
        if (over.setting[axis] != point.setting[axis] ||
            results.plan.axes[axis].name == workersAxis(results.job))
            parts.push_back(describeChoice(results, results.plan.axes[axis].name, over.setting[axis]));
    return phrase(parts, ", ");
}

void writeTimes(RowWriter& row, const Results& results, const Point& point, const Speedup& speedup,
                const std::string& baseline) {
    const Estimate whole = point.endToEnd.by(results.plan.statistic);
    const auto ifGpu = [&](const std::string& cell) { return point.onGpu() ? cell : ""; };
    row.number("Time (ms)", point.measured() ? formatNumber(whole.value) : "skipped",
               "Latency of one call, from host memory to host memory");
    row.number("±", formatShare(whole.noise()), "Half the width of the 95 % confidence interval");
    row.number("n", point.measured() ? std::to_string(point.endToEnd.count()) : "", "Samples");
    row.number("Rounds",
               point.measured() && !point.inOneStretch ? std::to_string(point.endToEnd.rounds()) : "",
               "An interval needs at least three");
    row.number("Speedup", point.measured() && !point.agrees ? "differs" : formatFactor(speedup.factor.value),
               "End to end, copies included");
    row.number("95 % interval", formatInterval(speedup.factor), "Of the speedup");
    row.number("Over", speedup.factor.known() ? describeOver(results, point, *speedup.over) : "",
               "The baseline of the speedup");
    row.number("Kernel (ms)", ifGpu(formatNumber(point.compute.by(results.plan.statistic).value)),
               "Computing alone, with input and output on the GPU");
    row.number("Kernel only",
               ifGpu(formatFactor(speedupOf(results, point, baseline, Span::Compute).factor.value)),
               "The speedup without the copies");
    row.number("Efficiency", formatShare(efficiencyOf(results, point).value),
               "The gain from more workers, threads or GPUs, as a share of the ideal gain");
}

void writeDetails(RowWriter& row, const Results& results, const Point& point) {
    const auto phase = [&](const Timings& timings) {
        return formatNumber(timings.by(results.plan.statistic).value);
    };
    double contextMs = point.onCuda() && point.measured() ? 0 : noValue;
    for (const int card : point.cards())
        if (const GpuRecord* record = results.machine.gpu(card))
            contextMs += record->contextMs;
    if (results.machine.openCl && !point.openCl.empty() && point.measured())
        contextMs = results.machine.openCl->contextMs;
    const double joules = joulesPerFrame(point);
    const Units units = unitsOf(results);
    const std::string calls = upperCaseStart(units.call) + "s";

    row.number("Over serial", formatFactor(speedupOf(results, point, referenceOf(results)).factor.value),
               "The speedup over plain C++ on one thread");
    row.number("Upload (ms)", phase(point.upload));
    row.number("Download (ms)", phase(point.download));
    row.number("Allocation (ms)", phase(point.prepare), "Loading and allocating before the first call");
    row.number("Context (ms)", formatNumber(contextMs),
               "Starting the GPU, once per process; in no other time");
    row.number(calls + "/s", formatNumber(1000 / timeOf(results, point).value), "One after the other");
    row.number(units.throughputSign, formatNumber(throughputOf(results, point).value),
               upperCaseStart(units.throughput));
    row.number("Memory", formatShare(memoryShare(results, point)),
               "Reading the input and writing the output once, as a share of the measured memory bandwidth");
    row.number("Bus", formatShare(busShare(results, point)),
               "The rate of the copies as a share of the measured bus bandwidth");
    row.number("J/" + units.call,
               point.counts() && std::isnan(joules) ? "not available" : formatNumber(joules),
               "From NVML for GPUs and RAPL for CPU packages; not measured in quick mode");
    row.number(calls + "/J", formatNumber(1 / joules));
    row.number("Energy of", std::isnan(joules) ? ""
                                               : phrase({point.gpuJoules ? "GPU" : "",
                                                         !point.cpuJoules          ? ""
                                                         : point.onIntegratedGpu() ? "CPU with its GPU"
                                                                                   : "CPU"},
                                                        " + "));
    row.number("Answer", point.answer);
}

void writeSetting(RowWriter& row, const Results& results, const Point& point) {
    for (std::size_t index = 0; index < point.setting.size(); ++index) {
        const std::string& axis = results.plan.axes[index].name;
        const std::string& value = point.setting[index];
        const std::string title = axisTitle(*results.job.algorithm, axis);
        if (axis != gpusAxis && finiteNumber(results.plan.axes[index].values.front()))
            row.number(title, tickLabel(results, axis, value));
        else
            row.text(title, tickLabel(results, axis, value));
    }
}

std::string noteOnVariant(const Results& results, const JobVariant& variant, Detail detail) {
    const Point& point = *variant.point;
    if (!point.counts())
        return noteOn(results, point);
    if (variant.isExact())
        return phrase({point.sharesCard() ? "shares a card, not scaling" : "",
                       variant.job->frames < framesOf(results) ? "the first frames only" : ""},
                      "; ");
    const std::int64_t changed = point.gpuDecoding->changedFrames;
    return phrase({changed > 0 ? counted(changed, "answer changes", "answers change") : "",
                   detail == Detail::Full ? point.gpuDecoding->difference : ""},
                  "; ");
}

void writeJob(RowWriter& row, const Results& results, const JobVariant& variant, Detail detail) {
    const Point& point = *variant.point;
    const WholeJob job = variant.job != nullptr ? *variant.job : WholeJob();
    const Timings& passes = *variant.endToEnd;
    const double rate = framesPerSecond(results, passes);
    const Speedup& speedup = variant.speedup;

    const auto number = [&](const std::string& title, const std::string& cell, const std::string& help) {
        row.number(title, point.measured() ? cell : "", help);
    };
    row.number("Frames/s", point.measured() ? formatNumber(rate) : "skipped",
               "From the first byte read to the last result");
    number("±", formatShare(passes.by(results.plan.statistic).noise()),
           "Half the width of the 95 % confidence interval");
    number("n", std::to_string(passes.count()), "Passes over the input");
    number("Frames", std::to_string(job.frames), "In each pass");
    number("Speedup", point.agrees ? formatFactor(speedup.factor.value) : "differs", "Of the whole job");
    number("Over", speedup.factor.known() ? describeOver(results, point, *speedup.over) : "",
           "The baseline of the speedup");
    number("Keeps up", results.frameRate <= 0 ? "" : (rate >= results.frameRate ? "yes" : "no"),
           "With the input's frame rate");
    number("Start-up (ms)", formatNumber(job.startUpMs),
           "Starting the devices and the decoder, loading and allocating; in no other time");
    for (const StageInfo& stage : stageInfos)
        if (const double time = job.stages.*stage.time;
            detail == Detail::Full || stage.time == &StageTimes::decode || stage.time == &StageTimes::compute)
            number(upperCaseStart(stage.id) + " (ms)", time > 0 ? formatNumber(time) : "",
                   "For each frame, when this stage runs alone");
    if (detail == Detail::Full)
        number("First frame", variant.isExact() ? point.answer : "", "Its answer");
}

std::size_t widthOf(const std::string& text) {
    return QString::fromStdString(text).size();
}

} // namespace

void Table::dropEmptyColumns() {
    for (auto column = std::ssize(columns) - 1; column >= 0; --column) {
        if (std::any_of(rows.begin(), rows.end(), [&](const Row& row) { return !row.cells[column].empty(); }))
            continue;
        columns.erase(columns.begin() + column);
        for (Row& row : rows)
            row.cells.erase(row.cells.begin() + column);
    }
}

Table tableOf(const Results& results, Detail detail, const std::string& baseline) {
    Table table;
    for (const JobVariant& variant : variantsOf(results, baseline)) {
        const Point& point = *variant.point;
        if (detail == Detail::Brief && !point.measured())
            continue;
        RowWriter row(table, point);
        writeSetting(row, results, point);
        row.text(backendColumn, variant.name);
        if (results.plan.wholeJob) {
            writeJob(row, results, variant, detail);
            table.rows.back().note = noteOnVariant(results, variant, detail);
        } else {
            writeTimes(row, results, point, variant.speedup, baseline);
            if (detail == Detail::Full)
                writeDetails(row, results, point);
            table.rows.back().note = phrase(
                {noteOn(results, point), detail == Detail::Full ? noteOnShares(results, point) : ""}, "; ");
        }
        row.text("Note", table.rows.back().note);
    }
    table.dropEmptyColumns();
    return table;
}

Table summaryOf(const Results& results, const std::string& baseline) {
    const std::vector<JobVariant> variants = variantsOf(results, baseline);
    const std::string subject = subjectOf(results);
    const bool whole = results.plan.wholeJob;
    std::vector<std::string> names;
    for (const JobVariant& variant : variants)
        if (variant.point->measured())
            addOnce(names, variant.name);
    Table table;
    for (auto first = variants.begin(); first != variants.end();) {
        const std::span here(first, std::find_if(first, variants.end(), [&](const JobVariant& other) {
                                 return other.point->setting != first->point->setting;
                             }));
        first += std::ssize(here);
        if (std::ranges::none_of(here, [](const JobVariant& variant) { return variant.point->measured(); }))
            continue;
        RowWriter row(table, {});
        writeSetting(row, results, *here.front().point);
        for (const std::string& name : names) {
            const auto variant = std::ranges::find(here, name, &JobVariant::name);
            std::string cell = "–";
            if (variant != here.end() && variant->point->measured())
                cell = !variant->point->agrees
                           ? "differs"
                           : formatNumber(whole ? framesPerSecond(results, *variant->endToEnd)
                                                : timeOf(results, *variant->point).value);
            row.number(name + (whole ? "" : " (ms)"), cell);
        }
        const Point* own = results.find(here.front().point->setting, subject);
        const Estimate factor = own != nullptr ? speedupOf(results, *own, baseline).factor : Estimate();
        row.number("Speedup", formatNumber(factor.value));
        row.number("95 % interval", factor.low < factor.high ? formatInterval(factor) : "");
    }
    table.dropEmptyColumns();
    return table;
}

std::string describeSummary(const Results& results, const std::string& baseline) {
    const std::string subject = subjectOf(results);
    std::vector<std::string> used;
    for (const Point& point : results.points)
        if (const Speedup speedup = speedupOf(results, point, baseline);
            point.backend == subject && speedup.factor.known())
            addOnce(used, describeBackend(results, speedup.over->backend));
    std::string text = results.plan.wholeJob ? "The back ends' columns give frames per second."
                                             : fmt::format("Times are for one {}{}.", unitsOf(results).call,
                                                           results.gpuRaced() ? ", copies included" : "");
    if (std::ranges::any_of(results.points, [](const Point& point) {
            return point.gpuDecoding && point.gpuDecoding->changedFrames > 0;
        }))
        text += " With GPU decoding the pixels differ slightly, and so do the answers.";
    if (used.empty())
        return text;
    const bool atItsBest = results.plan.axisIndex(workersAxis(results.job)).has_value();
    return fmt::format("{} The speedup is that of {} over {}.", text, describeBackend(results, subject),
                       !baseline.empty() ? describeBaseline(results, baseline)
                       : used.size() > 1 ? std::string(fastestCpu) + " at each setting"
                                         : used[0] + (atItsBest ? " at its best" : ""));
}

std::string toText(const Table& table) {
    std::vector<std::vector<std::string>> lines(1);
    for (const Table::Column& column : table.columns)
        lines[0].push_back(column.title);
    for (const Table::Row& row : table.rows)
        lines.push_back(row.cells);
    std::vector<std::size_t> widths(table.columns.size());
    for (const auto& cells : lines)
        for (std::size_t column = 0; column < cells.size(); ++column)
            widths[column] = std::max(widths[column], widthOf(cells[column]));

    std::string text;
    for (const auto& cells : lines) {
        std::string line;
        for (std::size_t column = 0; column < cells.size(); ++column) {
            const std::string padding(widths[column] - widthOf(cells[column]), ' ');
            line += table.columns[column].numeric ? padding + cells[column] : cells[column] + padding;
            line += "  ";
        }
        line.erase(line.find_last_not_of(' ') + 1);
        text += line.empty() ? "" : line + "\n";
    }
    return text;
}

} // namespace framerace::bench
