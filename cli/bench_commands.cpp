// `bench`, `chart`, `pool` and `compare`.

#include "cli/command.h"
#include "cli/figure_flags.h"
#include "cli/own_algorithm.h"
#include "engine/bench/compare.h"
#include "engine/bench/pool.h"
#include "engine/bench/sweep.h"
#include "engine/bench/verdict.h"
#include "engine/bench/wording.h"
#include "engine/model/preset.h"
#include "engine/run/runner.h"
#include "engine/support/files.h"
#include "kernels/core/error.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <filesystem>

namespace framerace::cli {

namespace {

using namespace bench;

void checkOutputs(const std::vector<std::string>& outputs, const charts::ExportOptions& options,
                  const std::vector<std::string>& inputs) {
    for (const std::string& output : outputs) {
        charts::checkExport(output, options);
        checkOutputPath(output, inputs);
    }
}

/// Says so if the chart that the run was planned for has nothing to show.
void noteFallback(const Results& run, const std::vector<std::string>& outputs,
                  const charts::ExportOptions& options) {
    const Figure planned = figureOf({run}, {run.plan.chart, run.plan.baseline});
    if (planned.series.empty() && options.figure.panels[0].kind == ChartKind::Time &&
        std::ranges::any_of(outputs, charts::needsDrawing))
        report("the chart shows times instead. " + planned.whyEmpty);
}

void printSummary(const Results& results, const charts::ExportOptions& options) {
    for (const std::string& gap : gapsOf(results))
        report(gap);
    for (const std::string& warning : results.warnings)
        report("warning: " + warning);
    for (const Point& point : results.points)
        if (point.gpuDecoding && !point.gpuDecoding->difference.empty() && options.detail == Detail::Brief)
            report(point.gpuDecoding->difference);
    if (std::ranges::any_of(results.points, &Point::measured))
        print(toText(tableOf(results, options.detail, options.figure.panels[0].baseline)) + "\n" +
              captionOf(results) + "\n\n");
    print(verdictOf(results) + "\n");
}

class BenchCommand {
public:
    BenchCommand(CLI::App& command, const Catalog& catalog) : m_catalog(catalog) {
        const auto several = [&](const char* name, std::vector<std::string>& values, const char* type,
                                 const char* help) {
            return command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
        };
        m_algorithm.addTo(command, catalog);
        command.add_option("input", m_input, "An image, a folder or a video (default: a sample)");
        several("--sweep", m_sweeps, "NAME=V1,V2",
                "A parameter, size, threads or gpus; once or twice. 3..15:4 is a range");
        several("--backends", m_backends, "A,B", "The back ends that race (default: all that can)")
            ->delimiter(',');
        command.add_option("-o,--output", m_output, "The result file, saved as the sweep goes")
            ->type_name("FILE");
        several("--chart", m_charts, "FILE",
                "Also write a .png, .svg, .pdf, .csv, .html, .md, .tex or .json");
        command.add_flag("--resume", m_resume, "Keep the points that the result file already holds");
        command.add_option("--title", m_flags.title, "For charts and reports")->type_name("TEXT");

        const std::string method = "Method";
        command
            .add_flag("--whole-job", m_flags.wholeJob,
                      "Time reading, decoding and computing every frame, not just the call on a few")
            ->group(method);
        command.add_option("--frames", m_flags.frames, "A whole job takes only the first N frames")
            ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
            ->type_name("N")
            ->group(method);
        command
            .add_option("--frame", m_flags.frame,
                        "Time this frame, counted from 0, in place of a spread of five")
            ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""))
            ->type_name("N")
            ->group(method);
        command.add_flag("--quick", m_flags.quick, "Fewer rounds and no energy; labelled as such")
            ->group(method);
        command
            .add_flag("--first-call", m_flags.firstCall,
                      "Time a new back end in each sample, allocation included")
            ->group(method);
        command.add_flag("--pageable", m_flags.pageable, "Copy from ordinary memory, not pinned")
            ->group(method);
        command.add_flag("--flush-cache", m_flags.flushCache, "Empty the caches before each sample")
            ->group(method);
        command.add_flag("--mean", m_mean, "Report means, not medians")->group(method);
        command.add_option("--samples", m_flags.samples, "Take exactly this many, time permitting")
            ->check(CLI::Range(1, maxFixedSamples).description(""))
            ->type_name("N")
            ->group(method);
        command
            .add_option("--time-cap", m_flags.timeCap,
                        "For each back end at each setting (default 10, quick 2)")
            ->type_name("SECONDS")
            ->group(method);
        m_figureFlags.addTo(command);
        m_jobOptions.addTo(command, catalog);
    }

    int run(const std::stop_token& stop) {
        Results results = plan(stop);
        std::vector<std::string> kept = filesOf(results.job);
        kept.push_back(m_algorithm.word());
        if (m_resume && m_output.empty())
            throw InputError("--resume needs the result file, as -o FILE");
        if (!m_output.empty()) {
            checkOutputPath(m_output, kept);
            if (std::ranges::count(m_charts, canonicalPath(m_output), canonicalPath) > 0)
                throw InputError(m_output + " cannot be both the result file and a chart");
            kept.push_back(m_output);
        }
        if (m_resume && std::filesystem::exists(m_output)) {
            m_overlays = loadRuns(m_output, m_catalog);
            requireSameSweep(m_overlays.front(), results, m_output);
            m_overlays.front().job.host = results.job.host;
            results = std::move(m_overlays.front());
            m_overlays.erase(m_overlays.begin());
        }
        charts::ExportOptions options = m_figureFlags.resolve(
            {{.job = results.job, .plan = results.plan, .figure = results.figure}}, m_catalog);
        kept.push_back(m_figureFlags.figureFile());
        checkOutputs(m_charts, options, kept);
        checkFont(options);
        if (m_figureFlags.choosesChart()) {
            results.plan.chart = options.figure.panels[0].kind;
            results.plan.baseline = options.figure.panels[0].baseline;
        }
        compileAndReport(results.job, results.plan.backends, stop);
        measure(results, stop);
        printSummary(results, options);
        if (std::ranges::none_of(results.points, &Point::counts))
            return statusOf(results);

        std::vector runs{results};
        runs.insert(runs.end(), m_overlays.begin(), m_overlays.end());
        m_figureFlags.addRecorded(runs, m_catalog);
        options = m_figureFlags.resolve(runs, m_catalog);
        if (!m_output.empty() && (m_figureFlags.editsFigure() || !m_figureFlags.figureFile().empty())) {
            results.figure = options.figure;
            saveResults(results, m_output, std::span(runs).subspan(1));
        }
        noteFallback(results, m_charts, options);
        writeExports(runs, m_charts, options);
        return statusOf(results);
    }

private:
    /// Flags change a preset; a sweep takes the place of the preset's whole sweep.
    Results plan(const std::stop_token& stop) {
        const Preset preset = m_algorithm.resolve(m_catalog);
        Job job = preset.job;
        job.backend = "auto";
        job = m_jobOptions.applyTo(job, stop);
        if (!m_input.empty())
            job.input = m_input;
        const Algorithm& algorithm = *job.algorithm;
        Plan plan = planOf(preset);
        if (!m_sweeps.empty()) {
            plan.axes.clear();
            plan.title.clear();
            plan.published = {};
            plan.baseline.clear();
        }
        for (const std::string& sweep : m_sweeps)
            plan.axes.push_back(parseAxis(sweep, algorithm));
        if (job.backend != "auto")
            m_backends.push_back(job.backend);
        m_namedGpus = job.resources.gpus != preset.job.resources.gpus;

        plan.backends = m_backends.empty() ? plan.backends : m_backends;
        plan.title = m_flags.title.empty() ? plan.title : m_flags.title;
        plan.frames = m_flags.frames == 0 ? plan.frames : m_flags.frames;
        if (m_flags.wholeJob && !std::exchange(plan.wholeJob, true)) {
            plan.chart = plan.usualChart();
            plan.published = {};
        }
        plan.frame = m_flags.frame ? m_flags.frame : plan.frame;
        plan.samples = m_flags.samples == 0 ? plan.samples : m_flags.samples;
        plan.timeCap = m_flags.timeCap == 0 ? plan.timeCap : m_flags.timeCap;
        plan.statistic = m_mean ? Statistic::Mean : plan.statistic;
        for (bool Plan::*mode : {&Plan::quick, &Plan::firstCall, &Plan::pageable, &Plan::flushCache})
            plan.*mode = plan.*mode || m_flags.*mode;
        return planResults(job, plan);
    }

    void measure(Results& results, const std::stop_token& stop) const {
        static constexpr double pauseMs = 3000;
        const std::size_t total = results.plan.settings().size();
        const auto progressed = [&, last = Clock::now()](const SweepProgress& at) mutable {
            if (at.round == 0 ? at.settings == 1 : millisecondsBetween(last, Clock::now()) < pauseMs)
                return;
            last = Clock::now();
            const std::string left = describeTimeLeft(at);
            report((at.round == 0 ? fmt::format("{} of {}: {}", at.index + 1, at.settings,
                                                describeSetting(results, at.setting))
                                  : fmt::format("round {} of {}", at.round + 1, at.rounds)) +
                   (left.empty() ? "" : "; " + left));
        };
        const auto save = [&](const Results& grown) {
            if (!m_output.empty())
                saveResults(grown, m_output, m_overlays);
        };
        const auto working = [last = Clock::now()](const std::string& step) mutable {
            if (millisecondsBetween(last, Clock::now()) < pauseMs)
                return;
            last = Clock::now();
            report("measuring " + step);
        };
        try {
            runSweep(results, {save, working, progressed}, stop);
        } catch (const Error& error) {
            if (!m_output.empty() && !results.points.empty() &&
                dynamic_cast<const InputError*>(&error) == nullptr)
                report(fmt::format("{} holds the first rounds of {} of {} settings; add --resume to go on",
                                   m_output, results.settingsDone(), total));
            throw;
        }
    }

    /// A back end that cannot run is an error if it failed, or was asked for and never ran.
    int statusOf(const Results& results) const {
        std::vector<std::string> ran;
        for (const Point& point : results.points) {
            if (point.measured() && !point.agrees)
                return Differs;
            if (point.measured())
                addOnce(ran, point.backend);
        }
        for (const Point& point : results.points) {
            const bool asked = contains(m_backends, point.backend) || (m_namedGpus && point.onCuda()) ||
                               (results.job.algorithm->backend(point.backend).kind == BackendKind::OpenCl &&
                                asksForOpenCl(results.job));
            if (!point.measured() && (point.skipCause == SkipCause::Failed || ran.empty() ||
                                      (asked && !contains(ran, point.backend))))
                return Unavailable;
        }
        return Fine;
    }

    const Catalog& m_catalog;
    AlgorithmOperand m_algorithm;
    std::string m_input;
    std::vector<std::string> m_sweeps;
    std::vector<std::string> m_backends;
    std::string m_output;
    std::vector<std::string> m_charts;
    std::vector<Results> m_overlays; ///< The other runs of the figure in a file that is resumed.
    bool m_resume = false;
    bool m_mean = false;
    bool m_namedGpus = false;
    Plan m_flags;
    JobOptions m_jobOptions;
    FigureFlags m_figureFlags;
};

class ChartCommand {
public:
    ChartCommand(CLI::App& command, const Catalog& catalog) : m_catalog(catalog) {
        command.add_option("results", m_inputs, "Result files; several are overlaid")->required();
        command
            .add_option(
                "-o,--output", m_outputs,
                "A .png, .svg, .pdf, .csv, .html, .md, .tex, or .json for Google Benchmark; repeatable. "
                "Without it, the table is printed")
            ->type_name("FILE")
            ->allow_extra_args(false);
        command.add_option("--title", m_title, "For the figure, tables and reports")->type_name("TEXT");
        command.add_option("--save-figure", m_saved, "Save the figure with its runs, as a result file")
            ->type_name("FILE");
        m_figureFlags.addTo(command);
    }

    int run(const std::stop_token& /*stop*/) const {
        std::vector<Results> runs;
        for (const std::string& input : m_inputs)
            for (Results& run : loadRuns(input, m_catalog))
                addRun(runs, std::move(run));
        m_figureFlags.addRecorded(runs, m_catalog);
        charts::ExportOptions options = m_figureFlags.resolve(runs, m_catalog);
        if (!m_title.empty()) {
            runs[0].plan.title = options.figure.title = m_title;
            options.figure.showsTitle = !m_figureFlags.bare();
        }
        checkOutputs(m_outputs, options, m_inputs);
        if (!m_saved.empty())
            saveFigure(runs, options.figure);
        else if (m_outputs.empty())
            for (const Results& results : runs)
                printSummary(results, options);
        noteFallback(runs[0], m_outputs, options);
        writeExports(runs, m_outputs, options);
        return Fine;
    }

private:
    /// It may replace a file whose runs it holds, but no other results.
    void saveFigure(std::vector<Results> runs, const FigureSpec& figure) const {
        std::error_code absent;
        const auto isSaved = [&](const std::string& input) {
            return std::filesystem::equivalent(input, m_saved, absent);
        };
        if (looksLikeResults(m_saved) && std::ranges::none_of(m_inputs, isSaved))
            throw InputError(m_saved + " holds other results, which saving the figure would destroy");
        checkOutputPath(m_saved, filesOf(runs[0].job));
        panelsOf(runs, figure); // Throws for a figure that cannot be drawn.
        runs[0].figure = figure;
        saveResults(runs[0], m_saved, std::span(runs).subspan(1));
    }

    const Catalog& m_catalog;
    std::vector<std::string> m_inputs;
    std::vector<std::string> m_outputs;
    std::string m_title;
    std::string m_saved;
    FigureFlags m_figureFlags;
};

class PoolCommand {
public:
    PoolCommand(CLI::App& command, const Catalog& catalog) : m_catalog(catalog) {
        command.add_option("results", m_inputs, "Two or more result files of one benchmark")->required();
        command
            .add_option("-o,--output", m_output,
                        "The pooled result file. Without it, only the table is printed")
            ->type_name("FILE");
    }

    int run(const std::stop_token& /*stop*/) const {
        if (!m_output.empty())
            checkOutputPath(m_output, m_inputs);
        std::vector<Results> runs;
        for (const std::string& input : m_inputs)
            addRun(runs, loadResults(input, m_catalog));
        const Results pooled = poolRuns(runs);
        if (!m_output.empty()) {
            checkOutputPath(m_output, filesOf(pooled.job));
            saveResults(pooled, m_output);
        }
        printSummary(pooled, {.figure = {.panels = {{.baseline = pooled.plan.baseline}}}});
        return Fine;
    }

private:
    const Catalog& m_catalog;
    std::vector<std::string> m_inputs;
    std::string m_output;
};

class CompareCommand {
public:
    CompareCommand(CLI::App& command, const Catalog& catalog) : m_catalog(catalog) {
        command.add_option("old", m_before, "A result file")->required();
        command.add_option("new", m_after, "A later run of the same sweep")->required();
        command.add_option("--threshold", m_percent, "The smallest change that counts (default 5)")
            ->type_name("PERCENT");
    }

    int run(const std::stop_token& /*stop*/) const {
        if (!(m_percent >= 0))
            throw InputError(fmt::format("threshold must be 0 or more, not {}", m_percent));
        const Results before = loadResults(m_before, m_catalog);
        const Comparison comparison = compareRuns(before, loadResults(m_after, m_catalog), m_percent / 100);
        for (const std::string& caution : comparison.cautions)
            report("warning: " + caution);
        print(toText(comparison.table()) + "\n" + comparison.summary() + "\n");
        return comparison.regressed() ? Differs : Fine;
    }

private:
    const Catalog& m_catalog;
    std::string m_before;
    std::string m_after;
    double m_percent = 100 * defaultThreshold;
};

template <typename Command>
void addCommand(CLI::App& app, const Catalog& catalog, Action& action, const char* name,
                const char* description) {
    CLI::App& subcommand = *app.add_subcommand(name, description);
    subcommand.callback([command = std::make_shared<Command>(subcommand, catalog), &action] {
        action = [command](std::stop_token stop) { return command->run(stop); };
    });
}

} // namespace

void addBenchCommands(CLI::App& app, const Catalog& catalog, Action& action) {
    addCommand<BenchCommand>(app, catalog, action, "bench",
                             "Race the back ends over a sweep, and say whether the GPU pays");
    addCommand<ChartCommand>(app, catalog, action, "chart",
                             "Make charts, tables and reports from result files");
    addCommand<PoolCommand>(app, catalog, action, "pool",
                            "Join several runs of one benchmark, for steadier figures");
    addCommand<CompareCommand>(app, catalog, action, "compare",
                               "Name the significant changes between two result files");
}

} // namespace framerace::cli
