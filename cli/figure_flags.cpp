#include "cli/figure_flags.h"

#include "cli/command.h"
#include "engine/bench/baseline.h"
#include "engine/bench/recorded.h"
#include "engine/bench/wording.h"
#include "gui/charts/sheet.h"
#include "gui/fonts.h"
#include "kernels/core/error.h"

#include <CLI/CLI.hpp>
#include <QApplication>
#include <fmt/format.h>

namespace framerace::cli {

namespace {

using namespace bench;

constexpr const char* panelGroup = "Panels (each flag applies to the panel last named)";
constexpr const char* sheetGroup = "Figures and tables";

/// What drawing needs, without a display.
class DrawingApplication {
public:
    DrawingApplication() {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        m_application.emplace(m_count, m_arguments.data());
        loadBundledFonts();
    }

private:
    std::string m_name = "framerace";
    std::array<char*, 2> m_arguments{m_name.data()};
    int m_count = 1;
    std::optional<QApplication> m_application;
};

bool isLog(const char* flag, const std::string& scale) {
    if (scale != "log" && scale != "linear")
        throw InputError(fmt::format("{} must be log or linear, not '{}'", flag, scale));
    return scale == "log";
}

double numberOf(const char* flag, const std::string& text) {
    if (const auto number = finiteNumber(text))
        return *number;
    throw InputError(fmt::format("{} must be a number, not '{}'", flag, text));
}

int wholeNumberOf(const char* flag, const std::string& text, double least, double most) {
    return std::get<int>(ParamSpec{.id = flag, .defaultValue = 0, .min = least, .max = most}.parse(text));
}

void setRange(AxisEdit& axis, const std::string& text) {
    const std::size_t dots = text.find("..");
    if (dots == std::string::npos)
        throw InputError(fmt::format("a range is written LOW..HIGH, LOW.. or ..HIGH, not '{}'", text));
    const auto end = [](const std::string& part) {
        return part.empty() ? std::nullopt : std::optional(numberOf("the end of a range", part));
    };
    axis.low = end(text.substr(0, dots));
    axis.high = end(text.substr(dots + 2));
}

void setWidth(FigureSpec& figure, const std::string& text) {
    for (const FigurePreset& preset : figurePresets)
        if (text == preset.id)
            return preset.applyTo(figure);
    figure.widthCm = finiteNumber(text.ends_with("cm") ? text.substr(0, text.size() - 2) : text);
    figure.pixels.reset();
    if (!figure.widthCm)
        throw InputError(fmt::format("width must be {} or a number of centimetres, not '{}'",
                                     joinIds(figurePresets), text));
}

/// Shows or hides "SERIES", or without `shown` applies "SERIES=NAME". A series' own name may hold that sign
/// too.
void editSeries(ChartOptions& panel, const std::vector<Results>& runs, const std::string& text,
                std::optional<bool> shown) {
    const Figure figure = figureOf(runsOf(runs, panel), panel);
    std::vector<std::string> ids;
    for (const SeriesChoice& choice : figure.choices) {
        ids.push_back("\n  " + choice.id);
        for (const std::string& known : {choice.id, choice.name}) {
            if (shown && text == known)
                return void(panel.series[choice.id].shown = shown);
            if (!shown && text.starts_with(known + "="))
                return void(panel.series[choice.id].name = text.substr(known.size() + 1));
        }
    }
    throw InputError(fmt::format("'{}' does not {} of this chart, which has:{}", text,
                                 shown ? "name a series" : "have the form SERIES=NAME with a series",
                                 join(ids, "")));
}

} // namespace

void FigureFlags::addOption(CLI::App& command, const char* name, const char* type, const std::string& help,
                            const char* group, const std::function<void(const std::string&)>& take) {
    command.add_option_function<std::string>(name, take, help)
        ->type_name(type)
        ->group(group)
        ->trigger_on_parse();
}

void FigureFlags::addPanelFlags(CLI::App& command) {
    using Edit = std::function<void(ChartOptions&, const std::string&, const Runs&)>;
    const auto add = [&](const char* name, const char* type, const std::string& help,
                         std::vector<Step>& steps, bool& mark, const Edit& edit) {
        addOption(
            command, name, type, help, panelGroup, [this, &steps, &mark, edit](const std::string& value) {
                mark = true;
                steps.emplace_back([edit, value, panel = m_panel](FigureSpec& figure, const Runs& runs) {
                    edit(figure.panels[panel], value, runs);
                });
            });
    };
    const auto plain = [&](const char* name, const char* type, const char* help,
                           void (*edit)(ChartOptions&, const std::string&)) {
        add(name, type, help, m_steps, m_edits,
            [edit](ChartOptions& panel, const std::string& value, const Runs&) { edit(panel, value); });
    };
    const auto series = [&](const char* name, const char* type, const char* help, std::optional<bool> shown) {
        add(name, type, help, m_seriesSteps, m_edits,
            [shown](ChartOptions& panel, const std::string& value, const Runs& runs) {
                editSeries(panel, runs, value, shown);
            });
    };
    addOption(command, "--panel", "N", "Describe panel N from here on, and add it if it is new", panelGroup,
              [this](const std::string& value) {
                  m_edits = true;
                  m_panel = wholeNumberOf("panel", value, 1, maxPanels) - 1;
                  m_steps.emplace_back([panel = m_panel](FigureSpec& figure, const Runs&) {
                      if (panel >= figure.panels.size())
                          figure.panels.resize(panel + 1, {.baseline = figure.panels[0].baseline});
                  });
              });
    add("--kind", "NAME", joinIds(chartKinds), m_steps, m_choosesKind,
        [](ChartOptions& panel, const std::string& value, const Runs&) {
            panel.kind = parseChartKind(value);
        });
    add("--baseline", "NAME",
        "What speedups are over: fastest (default), a back end, or such as cpu:workers=4", m_steps,
        m_choosesBaseline,
        [](ChartOptions& panel, const std::string& value, const Runs&) { panel.baseline = value; });
    plain("--runs", "N,M", "Show only these of the result files, counted from 1",
          [](ChartOptions& panel, const std::string& value) {
              panel.runs.clear();
              for (const std::string& number : split(value, ','))
                  panel.runs.push_back(wholeNumberOf("runs", number, 1, 1000) - 1);
          });
    series("--show", "SERIES", "Such as 'cuda over serial'; a wrong name lists them all", true);
    series("--hide", "SERIES", "Such as 'cuda kernel only'", false);
    series("--rename", "SERIES=NAME", "Give a series another name in the legend", std::nullopt);
    plain("--panel-title", "TEXT", "Above the panel",
          [](ChartOptions& panel, const std::string& value) { panel.title = value; });
    plain("--x-label", "TEXT", "For the horizontal axis",
          [](ChartOptions& panel, const std::string& value) { panel.x.label = value; });
    plain("--y-label", "TEXT", "For the vertical axis",
          [](ChartOptions& panel, const std::string& value) { panel.y.label = value; });
    plain("--x-range", "LOW..HIGH", "Either end may be left out",
          [](ChartOptions& panel, const std::string& value) { setRange(panel.x, value); });
    plain("--y-range", "LOW..HIGH", "Either end may be left out",
          [](ChartOptions& panel, const std::string& value) { setRange(panel.y, value); });
    plain("--x-scale", "log|linear", "The default goes by the data",
          [](ChartOptions& panel, const std::string& value) { panel.logX = isLog("x-scale", value); });
    plain("--y-scale", "log|linear", "The default goes by the data",
          [](ChartOptions& panel, const std::string& value) { panel.logY = isLog("y-scale", value); });
}

void FigureFlags::addSheetFlags(CLI::App& command) {
    using Edit = void (*)(FigureSpec&, const std::string&);
    // The width goes first, so that the other flags change what a preset has set.
    const auto add = [&](const char* name, const char* type, const char* help, Edit edit) {
        addOption(command, name, type, help, sheetGroup, [this, edit](const std::string& value) {
            m_edits = true;
            m_steps.insert(edit == setWidth ? m_steps.begin() : m_steps.end(),
                           [edit, value](FigureSpec& figure, const Runs&) { edit(figure, value); });
        });
    };
    const auto flag = [&](const char* name, const char* help, bool shown) {
        const auto take = [this, shown] {
            m_edits = true;
            m_bare = !shown;
            m_steps.emplace_back([shown](FigureSpec& figure, const Runs&) {
                figure.showsTitle = figure.showsCaption = shown;
            });
        };
        command.add_flag_callback(name, take, help)->group(sheetGroup);
    };
    add("--width", "CM|column|page|slide", "A preset also sets the font size, and leaves out the caption",
        setWidth);
    add("--height", "CM", "The default is what the contents need",
        [](FigureSpec& figure, const std::string& value) { figure.heightCm = numberOf("height", value); });
    add("--font", "FAMILY", "Such as 'DejaVu Serif'",
        [](FigureSpec& figure, const std::string& value) { figure.font = value; });
    add("--font-size", "POINTS", "On paper (default 9.75); it is never reduced",
        [](FigureSpec& figure, const std::string& value) { figure.points = numberOf("font-size", value); });
    add("--columns", "N", "Panels side by side (default: as many as fit)",
        [](FigureSpec& figure, const std::string& value) {
            figure.columns = wholeNumberOf("columns", value, 1, maxPanels);
        });
    add("--chart-size", "WxH", "In pixels, in place of --width and --height (default 1800x1200)",
        [](FigureSpec& figure, const std::string& value) {
            figure.pixels = parseSize(value, "chart-size");
            figure.widthCm = figure.heightCm = std::nullopt;
        });
    add("--dpi", "N", "Of a PNG (default 192, or 300 with --width)",
        [](FigureSpec& figure, const std::string& value) {
            figure.dpi = wholeNumberOf("dpi", value, lowestDpi, highestDpi);
        });
    flag("--bare", "Leave out the title and the caption", false);
    flag("--captioned", "Show the title and the caption", true);
}

FigureSpec FigureFlags::sheet() const {
    FigureSpec figure;
    for (const Step& step : m_steps)
        step(figure, {});
    check(figure);
    return figure;
}

void FigureFlags::addTo(CLI::App& command) {
    addSheetFlags(command);
    command.add_option("--figure", m_figureFile, "Draw the figure that is saved in this result file")
        ->type_name("FILE")
        ->group(sheetGroup);
    command.add_flag("--recorded", m_recorded, "Overlay the fitting run that was recorded on a GPU server")
        ->group(sheetGroup);
    command.add_flag("--details", m_details, "Add phases, throughput, bandwidth and energy to tables")
        ->group(sheetGroup);
    addPanelFlags(command);
}

bool FigureFlags::choosesChart() const {
    return m_choosesKind || m_choosesBaseline;
}

void FigureFlags::addRecorded(std::vector<Results>& runs, const Catalog& catalog) const {
    if (!m_recorded || runs.back().recorded)
        return;
    if (const auto recorded = recordedRunFor(runs[0], true, catalog))
        addRun(runs, *recorded);
    else
        report("no recorded run has this algorithm and first axis, so none is overlaid");
}

charts::ExportOptions FigureFlags::resolve(const std::vector<Results>& runs, const Catalog& catalog) const {
    const auto saved = m_figureFile.empty() ? runs[0].figure : loadResults(m_figureFile, catalog).figure;
    if (!saved && !m_figureFile.empty())
        throw InputError(m_figureFile + " holds no figure; save one with --save-figure, or in the window");
    const Plan& plan = runs[0].plan;
    FigureSpec figure = saved.value_or(FigureSpec{.panels = {usualChartOf(runs)}});
    if (!saved && m_choosesBaseline)
        figure.panels[0].kind = ChartKind::Speedup;
    for (const Step& step : m_steps)
        step(figure, runs);
    check(figure);
    if (runs[0].points.empty()) { // Which runs and series there are is yet to be seen.
        figure.panels[0].baseline = checkedBaseline(figure.panels[0].baseline, plan, *runs[0].job.algorithm);
        return {figure, m_details ? Detail::Full : Detail::Brief};
    }
    for (ChartOptions& panel : figure.panels) {
        const Results first = runsOf(runs, panel).front();
        panel.baseline = checkedBaseline(panel.baseline, first.plan, *first.job.algorithm);
    }
    for (const Step& step : m_seriesSteps)
        step(figure, runs);
    return {figure, m_details ? Detail::Full : Detail::Brief};
}

void checkFont(const charts::ExportOptions& options) {
    if (options.figure.font.empty())
        return;
    const DrawingApplication application;
    charts::fontOf(options.figure.font);
}

void withDrawing(const std::vector<std::string>& paths, const std::function<void()>& work) {
    std::optional<DrawingApplication> application;
    if (std::ranges::any_of(paths, charts::needsDrawing))
        application.emplace();
    work();
}

void writeExports(const std::vector<Results>& runs, const std::vector<std::string>& paths,
                  const charts::ExportOptions& options) {
    withDrawing(paths, [&] {
        for (const std::string& path : paths) {
            charts::Export file(runs, path, options);
            while (file.drawNext()) {
            }
            file.write();
            for (const std::string& note : file.notes())
                report(fmt::format("{}: {}", path, note));
        }
    });
}

} // namespace framerace::cli
