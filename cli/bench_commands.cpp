// `bench`, `chart` and `compare`.

#include "cli/command.h"
#include "engine/bench/baseline.h"
#include "engine/bench/compare.h"
#include "engine/bench/sweep.h"
#include "engine/bench/verdict.h"
#include "engine/bench/wording.h"
#include "engine/model/preset.h"
#include "engine/run/runner.h"
#include "engine/support/files.h"
#include "gui/charts/export.h"
#include "gui/fonts.h"
#include "kernels/core/error.h"

#include <CLI/CLI.hpp>
#include <QApplication>
#include <fmt/format.h>

#include <filesystem>

namespace framerace::cli {

namespace {

using namespace bench;

/// The flags that say what a chart or table shows.
class ExportFlags {
public:
    void addTo(CLI::App& command) {
        const std::string group = "Charts and tables";
        const auto option = [&](const char* name, std::string& value, const char* type,
                                const std::string& help) {
            command.add_option(name, value, help)->type_name(type)->group(group);
        };
        const auto flag = [&](const char* name, bool& value, const char* help) {
            command.add_flag(name, value, help)->group(group);
        };
        option("--kind", m_kind, "NAME", joinIds(chartKinds));
        option("--baseline", m_baseline, "NAME",
               "What speedups are over: fastest (default), a back end, or such as cpu:workers=4");
        option("--x-scale", m_xScale, "log|linear", "The default goes by the data");
        option("--y-scale", m_yScale, "log|linear", "The default goes by the data");
        option("--chart-size", m_size, "WxH", "In pixels (default 1800x1200)");
        option("--dpi", m_dpi, "N", "Gives the printed size, and with it the size of the type (default 192)");
        flag("--bare", m_bare, "Leave out a chart's title and caption");
        flag("--details", m_details, "Add phases, throughput, bandwidth and energy to tables");
    }

    /// Throws InputError for a wrong flag or path, so call it before any long work.
    charts::ExportOptions resolve(const Results& run, const std::vector<std::string>& outputs,
                                  const std::vector<std::string>& inputs) const {
        const std::string baseline = m_baseline.empty()
                                         ? run.plan.baseline
                                         : checkedBaseline(m_baseline, run.plan, *run.job.algorithm);
        const ChartKind usual = m_baseline.empty() ? run.plan.chart : ChartKind::Speedup;
        charts::ExportOptions options{.chart = {m_kind.empty() ? usual : parseChartKind(m_kind), baseline,
                                                isLog("x-scale", m_xScale), isLog("y-scale", m_yScale)},
                                      .bare = m_bare,
                                      .detail = m_details ? Detail::Full : Detail::Brief};
        if (!m_size.empty())
            options.pixels = parseSize(m_size, "chart-size");
        if (!m_dpi.empty())
            options.dpi = std::get<int>(
                ParamSpec{.id = "dpi", .defaultValue = 0, .min = charts::lowestDpi, .max = charts::highestDpi}
                    .parse(m_dpi));
        for (const std::string& output : outputs) {
            charts::checkExport(output, options);
            checkOutputPath(output, inputs);
        }
        return options;
    }

    void write(std::vector<Results> runs, const std::vector<std::string>& outputs,
               charts::ExportOptions options) const {
        std::optional<QApplication> application;
        std::string name = "framerace";
        std::array<char*, 2> arguments{name.data()};
        int count = 1;
        if (std::any_of(outputs.begin(), outputs.end(), charts::needsDrawing)) {
            qputenv("QT_QPA_PLATFORM", "offscreen");
            application.emplace(count, arguments.data());
            loadBundledFonts();
        }
        // One back end alone has no speedup, but it has times.
        if (const Figure usual = figureOf({runs.front()}, options.chart);
            m_kind.empty() && m_baseline.empty() && usual.series.empty()) {
            if (application)
                report("the chart shows times instead. " + usual.whyEmpty);
            if (std::exchange(options.chart.kind, ChartKind::Time) != ChartKind::Speedup)
                runs.front().plan.title.clear(); // It may name what could not be drawn.
        }
        for (const std::string& output : outputs) {
            charts::Export file(runs, output, options);
            while (file.drawNext()) {
            }
            file.write();
        }
    }

private:
    static std::optional<bool> isLog(const char* flag, const std::string& scale) {
        if (!scale.empty() && scale != "log" && scale != "linear")
            throw InputError(fmt::format("{} must be log or linear, not '{}'", flag, scale));
        return scale.empty() ? std::nullopt : std::optional(scale == "log");
    }

    std::string m_kind;
    std::string m_baseline;
    std::string m_xScale;
    std::string m_yScale;
    std::string m_size;
    std::string m_dpi;
    bool m_bare = false;
    bool m_details = false;
};

void printSummary(const Results& results, const charts::ExportOptions& options) {
    for (const std::string& gap : gapsOf(results))
        report(gap);
    for (const std::string& warning : results.warnings)
        report("warning: " + warning);
    for (const Point& point : results.points)
        if (point.gpuDecoding && !point.gpuDecoding->difference.empty() && options.detail == Detail::Brief)
            report(point.gpuDecoding->difference);
    print(toText(tableOf(results, options.detail, options.chart.baseline)) + "\n" + captionOf(results) +
          "\n\n" + verdictOf(results) + "\n");
}

class BenchCommand {
public:
    BenchCommand(CLI::App& command, const Catalog& catalog) : m_catalog(catalog) {
        const auto several = [&](const char* name, std::vector<std::string>& values, const char* type,
                                 const char* help) {
            return command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
        };
        command.add_option("algorithm", m_algorithm, join(catalog.ids(), ", ") + ", or a preset")->required();
        command.add_option("input", m_input, "An image, a folder or a video (default: a sample)");
        several("--sweep", m_sweeps, "NAME=V1,V2",
                "A parameter, size, threads or gpus; once or twice. 3..15:4 is a range");
        several("--backends", m_backends, "A,B", "The back ends that race (default: all that can)")
            ->delimiter(',');
        command.add_option("-o,--output", m_output, "The result file, saved after each setting")
            ->type_name("FILE");
        several("--chart", m_charts, "FILE",
                "Also write a .png, .svg, .pdf, .csv, .html, .md, .tex or .json");
        command.add_flag("--resume", m_resume, "Keep the settings that the result file already holds");
        command.add_option("--title", m_flags.title, "For charts and reports")->type_name("TEXT");

        const std::string method = "Method";
        command
            .add_flag("--whole-job", m_flags.wholeJob,
                      "Time reading, decoding and computing every frame, not one call on the first")
            ->group(method);
        command.add_option("--frames", m_flags.frames, "A whole job takes only the first N frames")
            ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
            ->type_name("N")
            ->group(method);
        command.add_flag("--quick", m_flags.quick, "Fewer samples and no energy; labelled as such")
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
        m_exportFlags.addTo(command);
        m_jobOptions.addTo(command, catalog);
    }

    int run(const std::stop_token& stop) {
        Results results = plan();
        std::vector<std::string> kept = filesOf(results.job);
        kept.push_back(m_algorithm);
        if (m_resume && m_output.empty())
            throw InputError("--resume needs the result file, as -o FILE");
        if (!m_output.empty()) {
            checkOutputPath(m_output, kept);
            const auto place = [](const std::string& path) {
                return std::filesystem::absolute(path).lexically_normal();
            };
            if (std::ranges::count(m_charts, place(m_output), place) > 0)
                throw InputError(m_output + " cannot be both the result file and a chart");
            kept.push_back(m_output);
        }
        if (m_resume && std::filesystem::exists(m_output)) {
            Results earlier = loadResults(m_output, m_catalog);
            requireSameSweep(earlier, results, m_output);
            results = std::move(earlier);
        }
        const auto options = m_exportFlags.resolve(results, m_charts, kept);
        results.plan.chart = options.chart.kind;
        results.plan.baseline = options.chart.baseline;
        measure(results, stop);
        printSummary(results, options);
        const int status = statusOf(results);
        if (std::any_of(results.points.begin(), results.points.end(), std::mem_fn(&Point::counts)))
            m_exportFlags.write({results}, m_charts, options);
        return status;
    }

private:
    /// Flags change a preset; a sweep takes the place of the preset's whole sweep.
    Results plan() {
        const Preset preset = looksLikePreset(m_algorithm)
                                  ? loadPreset(m_algorithm, m_catalog)
                                  : Preset{.job = defaultJob(m_catalog.get(m_algorithm))};
        Job job = preset.job;
        job.backend = "auto";
        job = m_jobOptions.applyTo(job);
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
        plan.samples = m_flags.samples == 0 ? plan.samples : m_flags.samples;
        plan.timeCap = m_flags.timeCap == 0 ? plan.timeCap : m_flags.timeCap;
        plan.statistic = m_mean ? Statistic::Mean : plan.statistic;
        for (bool Plan::*mode : {&Plan::quick, &Plan::firstCall, &Plan::pageable, &Plan::flushCache})
            plan.*mode = plan.*mode || m_flags.*mode;
        return planResults(job, plan);
    }

    void measure(Results& results, const std::stop_token& stop) const {
        const std::size_t total = results.plan.settings().size();
        const auto starting = [&](const Setting& setting) {
            if (total > 1)
                report(fmt::format("{} of {}: {}", results.settingsDone() + 1, total,
                                   describeSetting(results, setting)));
        };
        const auto save = [&](const Results& grown) {
            if (!m_output.empty())
                saveResults(grown, m_output);
        };
        const auto working = [last = Clock::now()](const std::string& step) mutable {
            constexpr double pauseMs = 3000;
            if (millisecondsBetween(last, Clock::now()) < pauseMs)
                return;
            last = Clock::now();
            report("measuring " + step);
        };
        try {
            runSweep(results, {starting, save, working}, stop);
        } catch (const Cancelled&) {
            if (!m_output.empty() && !results.points.empty())
                report(fmt::format("{} holds {} of {} settings; add --resume to go on", m_output,
                                   results.settingsDone(), total));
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
    std::string m_algorithm;
    std::string m_input;
    std::vector<std::string> m_sweeps;
    std::vector<std::string> m_backends;
    std::string m_output;
    std::vector<std::string> m_charts;
    bool m_resume = false;
    bool m_mean = false;
    bool m_namedGpus = false;
    Plan m_flags;
    JobOptions m_jobOptions;
    ExportFlags m_exportFlags;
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
        m_exportFlags.addTo(command);
    }

    int run(const std::stop_token& /*stop*/) const {
        std::vector<Results> runs;
        for (const std::string& input : m_inputs)
            addRun(runs, loadResults(input, m_catalog));
        const auto options = m_exportFlags.resolve(runs[0], m_outputs, m_inputs);
        if (m_outputs.empty())
            for (const Results& results : runs)
                printSummary(results, options);
        m_exportFlags.write(runs, m_outputs, options);
        return Fine;
    }

private:
    const Catalog& m_catalog;
    std::vector<std::string> m_inputs;
    std::vector<std::string> m_outputs;
    ExportFlags m_exportFlags;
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
    addCommand<CompareCommand>(app, catalog, action, "compare",
                               "Name the significant changes between two result files");
}

} // namespace framerace::cli
