// `tune`.

#include "cli/command.h"
#include "cli/figure_flags.h"
#include "engine/bench/wording.h"
#include "engine/model/preset.h"
#include "engine/support/files.h"
#include "engine/support/json.h"
#include "engine/support/text.h"
#include "engine/tune/run.h"
#include "engine/tune/summary.h"
#include "gui/tune/search_export.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <filesystem>

namespace framerace::cli {

namespace {

class TuneCommand {
public:
    TuneCommand(CLI::App& command, const Catalog& catalog) : m_catalog(catalog) {
        const auto option = [&](const char* name, auto& value, const char* type, const std::string& help,
                                const char* group = "Options") {
            return command.add_option(name, value, help)
                ->type_name(type)
                ->allow_extra_args(false)
                ->group(group);
        };
        const std::vector<std::string> ids = tune::tunableIn(catalog);
        command
            .add_option("algorithm", m_algorithm,
                        join(ids, ", ") + ", a preset, or the result file of a search")
            ->required();
        command.add_option("input", m_input, "A folder of pictures, a video, or a data set");
        option("--sweep", m_sweeps, "NAME=V1,V2",
               "A parameter or size; repeatable. 1..9:2 is a range, and 2^-5..2^15:x4 a geometric one");
        command.add_flag("--json", m_json, "Print a line of JSON for each setting");
        option("-o,--output", m_output, "FILE", "The result file, saved as the search goes on");
        command.add_flag("--resume", m_resume, "Keep what the result file already holds");
        option("--chart", m_charts, "FILE",
               "Also write a .png, .svg, .pdf, .csv, .html, .md or .tex; repeatable");
        option("--kind", m_kinds, "NAME,...", "The charts of a figure: " + joinIds(tune::chartInfos))
            ->delimiter(',');
        option("--save-best", m_bestFile, "FILE",
               "Train the best setting's model on all rows, or write it as a preset");

        const char* scoring = "Scoring";
        option("--truth", m_search.truth, "FILE|FOLDER", "The true boxes, for a detector", scoring);
        option("--label", m_search.label, "TEXT", "Count only the true boxes with this label", scoring);
        option("--overlap", m_search.overlap, "X",
               "The intersection over union that a hit needs (default 0.5)", scoring);
        option("--folds", m_search.folds, "N", "Of a classifier's cross-validation (default 5)", scoring);
        option("--hold-out", m_search.holdOut, "SHARE",
               "Keep this share out of the choice, for a fair score of the best", scoring);
        option("--best-by", m_measure, "NAME", joinIds(tune::measures), scoring);
        CLI::Option* limit = option("--time-limit", m_timeLimit, "MS",
                                    "The best may take this long for a picture or a fold", scoring);
        option("--min-fps", m_rate, "X", "The same limit in frames per second", scoring)->excludes(limit);

        m_figureFlags.addSheetFlags(command);
        Catalog tunable;
        for (const std::string& id : ids)
            tunable.add(*catalog.get(id));
        m_jobOptions.addTo(command, tunable);
    }

    int run(const std::stop_token& stop) {
        const bool reopened = tune::looksLikeResults(m_algorithm);
        tune::Results results = reopened ? reopen(stop) : plan(stop);
        if (!m_measure.empty())
            results.search.goal.measure = tune::parseMeasure(m_measure);
        if (m_rate && !(*m_rate > 0))
            throw InputError(fmt::format("min-fps must be above 0, not {}", *m_rate));
        if (m_rate || m_timeLimit)
            results.search.goal.timeLimitMs = m_rate ? 1000 / *m_rate : *m_timeLimit;
        check(results.search.goal, *results.job.algorithm);
        checkOutputs(results, reopened);
        const std::vector<tune::Chart> charts = chartsFor(results);
        const bench::FigureSpec sheet = m_figureFlags.sheet();
        checkFont({.figure = sheet});

        if (!reopened || m_resume)
            search(results, stop);
        if (!m_output.empty())
            saveResults(results, m_output);
        printResults(results);
        withDrawing(m_charts, [&] {
            for (const std::string& path : m_charts) {
                ui::SearchExport file(results, path, charts, sheet);
                while (file.drawNext())
                    throwIfStopped(stop);
                file.write();
                for (const std::string& note : file.notes())
                    report(fmt::format("{}: {}", path, note));
            }
        });
        if (!m_bestFile.empty()) {
            if (results.best() == nullptr)
                throw InputError(m_bestFile + ": is not written, because there is no best setting");
            report(m_bestFile + ": " +
                   saveBest(results, *results.best(), m_catalog, m_bestFile, {stop, progressPrinter()}));
        }
        return results.failures.empty() ? Fine : BadInput;
    }

private:
    tune::Results plan(const std::stop_token& stop) {
        const bool isPreset = looksLikePreset(m_algorithm);
        const Job given =
            isPreset ? loadPreset(m_algorithm, m_catalog).job : defaultJob(m_catalog.get(m_algorithm));
        const std::optional<Job> tunable = tune::tunableJob(given, m_catalog);
        if (!tunable)
            throw InputError(fmt::format("only {} can be tuned, not '{}'",
                                         join(tune::tunableIn(m_catalog), ", "), given.algorithm->id));
        Job job = m_jobOptions.applyTo(*tunable, stop);
        if (m_input.empty() && !isPreset)
            throw InputError("input is required; see framerace tune --help");
        job.input = m_input.empty() ? job.input : m_input;
        if (tune::isDetector(*job.algorithm) && m_search.truth.empty())
            throw InputError(fmt::format("tuning {} needs the true boxes, as --truth FILE or --truth FOLDER",
                                         job.algorithm->id));

        m_search.goal = tune::usualSearch(*job.algorithm).goal;
        if (m_sweeps.empty())
            m_search.axes = tune::usualAxes(job);
        for (const std::string& sweep : m_sweeps)
            m_search.axes.push_back(tune::parseSweep(sweep, *job.algorithm));
        tune::Results planned = tune::planResults(job, m_search);
        if (m_resume && m_output.empty())
            throw InputError("--resume needs the result file, as -o FILE");
        if (!m_resume || !std::filesystem::exists(m_output))
            return planned;
        tune::Results earlier = tune::loadResults(m_output, m_catalog);
        requireSameSearch(earlier, planned, m_output);
        earlier.search.goal = planned.search.goal;
        earlier.job.host = planned.job.host;
        return earlier;
    }

    /// A result file says itself what was searched, so only the goal and the outputs can be given.
    tune::Results reopen(const std::stop_token& stop) {
        tune::Results results = tune::loadResults(m_algorithm, m_catalog);
        const Job given = m_jobOptions.applyTo(results.job, stop);
        results.job.host = given.host;
        if (!m_input.empty() || !m_sweeps.empty() || m_search != tune::Search() || given != results.job)
            throw InputError(m_algorithm +
                             ": is a result file, so its input, sweeps and parameters cannot change");
        if (m_resume && m_output.empty())
            m_output = m_algorithm;
        return results;
    }

    /// What would fail at the end is found before the wait.
    void checkOutputs(const tune::Results& results, bool reopened) const {
        for (const std::string& chart : m_charts)
            ui::SearchExport::check(results, chart);
        std::vector<std::string> inputs;
        std::vector<std::string> outputs = m_charts;
        outputs.insert(outputs.end(), {m_bestFile, m_output});
        std::erase(outputs, "");
        if (!reopened || m_output != m_algorithm)
            inputs.push_back(m_algorithm);
        for (const std::string& output : outputs) {
            checkOutput(results, output);
            checkOutputPath(output, inputs);
            if (std::ranges::count(outputs, canonicalPath(output), canonicalPath) > 1)
                throw InputError(output + ": is named for two outputs");
        }
    }

    std::vector<tune::Chart> chartsFor(const tune::Results& results) const {
        std::vector<tune::Chart> charts = chartsOf(results);
        charts.resize(m_kinds.empty() ? 2 : 0);
        for (const std::string& kind : m_kinds)
            bench::addOnce(charts, parseChart(kind, results));
        return charts;
    }

    void search(tune::Results& results, const std::stop_token& stop) const {
        const auto progressed = [last = Clock::now(),
                                 pauseMs = 1000.0](const tune::Progress& progress) mutable {
            constexpr double longestPauseMs = 10'000;
            if (millisecondsBetween(last, Clock::now()) < pauseMs)
                return;
            last = Clock::now();
            pauseMs = std::min(1.25 * pauseMs, longestPauseMs);
            report(fmt::format("{:.0f} %: {}", std::floor(100 * progress.share), progress.describe()));
        };
        const auto save = [&](const tune::Results& grown) {
            if (!m_output.empty())
                saveResults(grown, m_output);
        };
        try {
            runSearch(results, {progressed, save}, stop);
        } catch (const Error& error) {
            if (!m_output.empty() && results.stepsDone > 0 &&
                dynamic_cast<const InputError*>(&error) == nullptr)
                report(fmt::format("{} holds {}; add --resume to go on", m_output,
                                   tune::progressOf(results).describe()));
            throw;
        }
    }

    void printResults(const tune::Results& results) const {
        std::ranges::for_each(results.notes, report);
        std::ranges::for_each(results.failures, report);
        const tune::Point* best = results.best();
        if (m_json) {
            for (const tune::Point& point : results.points)
                print(dumpJson(toJson(point, results, best)) + "\n");
            report(verdictOf(results));
        } else {
            constexpr std::size_t mostRows = 20;
            bench::Table table = tableOf(results);
            table.rows.resize(std::min(table.rows.size(), mostRows));
            print(toText(table));
            if (const auto others = std::ssize(results.points) - std::ssize(table.rows); others > 0)
                print(fmt::format("({} in --json, or in --chart FILE.csv)\n",
                                  counted(others, "more setting is", "more settings are")));
            if (best != nullptr && !results.detects())
                print("\n" + toText(classTableOf(results, *best)));
            print("\n" + captionOf(results) + "\n\n" + verdictOf(results) + "\n");
            if (best != nullptr)
                print("  " + toCommandLine(results.jobOf(*best)) + "\n");
        }
        for (const std::string& warning : warningsOf(results))
            report("warning: " + warning);
    }

    const Catalog& m_catalog;
    std::string m_algorithm;
    std::string m_input;
    std::vector<std::string> m_sweeps;
    std::string m_output;
    std::vector<std::string> m_charts;
    std::vector<std::string> m_kinds;
    std::string m_bestFile;
    std::string m_measure;
    std::optional<double> m_timeLimit;
    std::optional<double> m_rate;
    bool m_json = false;
    bool m_resume = false;
    tune::Search m_search;
    JobOptions m_jobOptions;
    FigureFlags m_figureFlags;
};

} // namespace

void addTuneCommand(CLI::App& app, const Catalog& catalog, Action& action) {
    CLI::App& command =
        *app.add_subcommand("tune", "Search for the most accurate setting of a detector or a classifier");
    command.callback([tuner = std::make_shared<TuneCommand>(command, catalog), &action] {
        action = [tuner](const std::stop_token& stop) { return tuner->run(stop); };
    });
}

} // namespace framerace::cli
