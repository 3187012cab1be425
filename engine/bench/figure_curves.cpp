#include "engine/bench/figure_parts.h"

#include "engine/bench/baseline.h"
#include "engine/bench/job_analysis.h"
#include "engine/bench/wording.h"

#include <fmt/format.h>

namespace framerace::bench {

namespace {

constexpr Colour publishedColour = 0x888888;
constexpr int publishedMarker = 6;
/// For the values of a second axis, and for overlaid runs. They are from the Okabe-Ito set too.
constexpr std::array<Colour, 7> groupColours{0x009E73, 0xD55E00, 0x0072B2, 0xE69F00,
                                             0xCC79A7, 0x56B4E9, 0x777777};
/// More curves cannot be told apart.
constexpr std::size_t mostGroupsPerRun = 6;

/// Without a GPU, most of a sweep to a thousand workers is beyond the machine, and would squeeze the rest.
bool isBeyondReach(const Results& run, std::size_t axis, const std::string& value) {
    bool tried = false;
    for (const Point& point : run.points) {
        if (point.setting[axis] == value && point.measured())
            return false;
        tried = tried || point.setting[axis] == value;
    }
    return tried && run.plan.axes[axis].name == workersAxis(run.job);
}

/// The horizontal axis, with the values of every run.
class XAxis {
public:
    XAxis(const std::vector<Results>& runs, std::size_t index) : m_index(index) {
        for (const Results& run : runs) {
            if (index >= run.plan.axes.size())
                continue;
            m_axis.name = run.plan.axes[index].name;
            for (const std::string& value : run.plan.axes[index].values)
                if (!isBeyondReach(run, index, value))
                    addOnce(m_axis.values, value);
        }
        m_numeric = !m_axis.values.empty() && isNumeric(m_axis);
    }

    std::size_t index() const { return m_index; }
    const std::string& name() const { return m_axis.name; }
    bool numeric() const { return m_numeric; }
    bool shows(const Setting& setting) const {
        return setting.empty() || contains(m_axis.values, setting[m_index]);
    }

    double position(const Setting& setting) const { return setting.empty() ? 0 : position(setting[m_index]); }

    void describe(Figure& figure, const Results& first, std::optional<bool> logX) const {
        figure.categorical = !m_numeric;
        if (m_axis.values.empty()) {
            const auto measured = std::ranges::find_if(first.points, &Point::measured);
            figure.ticks = {{0, measured == first.points.end() ? ""
                                : measured->wholeJob           ? counted(framesOf(first), "frame", "frames")
                                : measured->data.empty() ? describeValue(sizeAxis, toText(measured->size))
                                                         : measured->data}};
            return;
        }
        figure.xLabel = axisTitle(*first.job.algorithm, m_axis.name);
        for (const std::string& value : m_axis.values)
            figure.ticks.push_back({position(value), tickLabel(first, m_axis.name, value)});
        std::sort(figure.ticks.begin(), figure.ticks.end(),
                  [](const Tick& a, const Tick& b) { return a.position < b.position; });
        if (m_numeric && figure.ticks.front().position > 0)
            figure.logX = logX.value_or(growsByFactors(figure.ticks));
        if (m_numeric && m_axis.name == sizeAxis && figure.ticks.size() > 1) {
            figure.xLabel += " (megapixels)";
            figure.ticks.clear();
        }
    }

private:
    double position(const std::string& value) const {
        if (m_numeric)
            return *positionOf(m_axis.name, value);
        return static_cast<double>(std::find(m_axis.values.begin(), m_axis.values.end(), value) -
                                   m_axis.values.begin());
    }

    /// True for 1, 2, 4, 8, 16, whose middle lies far below the mean of its ends, and false for 3, 5, ... 35.
    static bool growsByFactors(const std::vector<Tick>& ticks) {
        const double first = ticks.front().position;
        const double middle = ticks[(ticks.size() - 1) / 2].position;
        return ticks.size() > 2 && middle - first < 0.25 * (ticks.back().position - first);
    }

    std::size_t m_index;
    Axis m_axis;
    bool m_numeric = false;
};

/// The settings of one run that differ only along the horizontal axis.
struct Group {
    const Results* run;
    std::string name; ///< Empty if there is only one group.
    std::string id;
    std::vector<Setting> settings;
    bool onlyGpu = false;
};

/// The run's name, with whatever sets it apart from the others and would mislead if it were overlooked.
std::string describeRun(const std::vector<Results>& runs, const Results& run) {
    if (runs.size() == 1)
        return "";
    if (showsOnlyItsGpu(runs, runs.back()))
        return run.recorded ? "recorded" : (runs.size() > 2 ? run.name : "yours");
    const auto otherAlgorithm = [&](const Results& other) {
        return other.job.algorithm->id != run.job.algorithm->id;
    };
    const std::string marks =
        phrase({std::ranges::any_of(runs, otherAlgorithm) ? run.job.algorithm->title : "",
                !run.gpuRaced() && std::ranges::any_of(runs, &Results::gpuRaced) ? "no GPU" : ""},
               ", ");
    return marks.empty() ? run.name : fmt::format("{} ({})", run.name, marks);
}

/// Evenly spread, with the first and the last.
std::vector<std::string> fewOf(const std::vector<std::string>& values) {
    if (values.size() <= mostGroupsPerRun)
        return values;
    std::vector<std::string> few(mostGroupsPerRun);
    for (std::size_t index = 0; index < few.size(); ++index)
        few[index] = values[index * (values.size() - 1) / (few.size() - 1)];
    return few;
}

std::vector<Group> groupsOf(const std::vector<Results>& runs, const XAxis& xAxis) {
    std::vector<Group> groups;
    for (const Results& run : runs) {
        const auto& axes = run.plan.axes;
        if (xAxis.index() > 0 && run.plan.axisIndex(xAxis.name()) != xAxis.index())
            continue;
        const std::size_t other = 1 - xAxis.index();
        const bool split = axes.size() == 2;
        const std::vector<Setting> all = run.plan.settings();
        for (const std::string& value : split ? fewOf(axes[other].values) : std::vector<std::string>(1)) {
            const std::string choice = split ? describeChoice(run, axes[other].name, value) : "";
            const std::string number =
                &run == runs.data() ? "" : fmt::format("run {}", &run - runs.data() + 1);
            Group group{.run = &run,
                        .name = phrase({describeRun(runs, run), choice}, ", "),
                        .id = phrase({number, choice}, ", "),
                        .onlyGpu = showsOnlyItsGpu(runs, run)};
            std::copy_if(all.begin(), all.end(), std::back_inserter(group.settings),
                         [&](const Setting& setting) {
                             return xAxis.shows(setting) && (!split || setting[other] == value);
                         });
            std::sort(group.settings.begin(), group.settings.end(), [&](const Setting& a, const Setting& b) {
                return xAxis.position(a) < xAxis.position(b);
            });
            groups.push_back(std::move(group));
        }
    }
    return groups;
}

/// Adds the curves of one group to a figure.
class Plotter {
public:
    using Measure = std::function<Estimate(const Point&)>;

    Plotter(Figure& figure, const XAxis& xAxis, const std::vector<Group>& groups, std::size_t index)
        : m_figure(figure),
          m_abscissa(xAxis),
          m_group(groups[index]),
          m_run(*m_group.run),
          m_siblings(std::ranges::count(groups, &m_run, &Group::run)),
          m_place(std::ranges::count(std::span(groups).first(index), &m_run, &Group::run)),
          m_index(static_cast<std::ptrdiff_t>(index)),
          m_runs(std::ranges::count_if(groups, [](const Group& group) { return !group.onlyGpu; }) >
                     m_siblings &&
                 !m_group.onlyGpu),
          m_besideGroups(m_group.onlyGpu && groups.size() > 2) {}

    void speedups(const std::string& baseline) {
        const std::string subject = subjectOf(m_run);
        const bool published = !m_run.plan.published.entries.empty();
        if (subject.empty())
            return;
        if (!baseline.empty())
            speedupsOver(baseline);
        else if (m_run.gpuRaced())
            gpuSpeedups(subject, published);
        else
            cpuSpeedups(subject, published);
        if (published && (baseline.empty() || baseline == referenceOf(m_run)))
            publishedSpeedups();
    }

    void times() {
        for (const std::string& backend : m_run.backends()) {
            const bool gpu = onGpu(backend);
            add(backend, gpu ? covered() : "", Line::Solid,
                [&](const Point& point) { return timeOf(m_run, point); });
            if (gpu && showsKernels())
                add(backend, " kernel only", Line::Dashed,
                    [&](const Point& point) { return timeOf(m_run, point, Span::Compute); });
        }
    }

    void efficiencies() {
        for (const std::string& backend : m_run.backends())
            add(backend, "", Line::Solid, [&](const Point& point) {
                return workerAxis(m_run, point) == m_abscissa.index() ? efficiencyOf(m_run, point).scaled(100)
                                                                      : Estimate();
            });
    }

    void throughputs() {
        for (const std::string& backend : m_run.backends())
            add(backend, onGpu(backend) ? covered() : "", Line::Solid,
                [&](const Point& point) { return throughputOf(m_run, point); });
    }

    void energies() {
        const bool readCpu = std::any_of(m_run.points.begin(), m_run.points.end(),
                                         [](const Point& point) { return point.cpuJoules.has_value(); });
        for (const std::string& backend : m_run.backends())
            add(backend,
                !onGpu(backend)                         ? ""
                : any(backend, &Point::onIntegratedGpu) ? ", with the CPU"
                                                        : (readCpu ? ", card and CPU" : ", the card alone"),
                Line::Solid, [](const Point& point) { return Estimate{1 / joulesPerFrame(point)}; });
    }

private:
    bool any(const std::string& backend, bool (Point::*is)() const) const {
        return std::any_of(m_run.points.begin(), m_run.points.end(),
                           [&](const Point& point) { return point.backend == backend && (point.*is)(); });
    }

    /// What a GPU's curve counts.
    std::string covered() const { return m_run.plan.wholeJob ? " whole job" : " with copies"; }

    bool onGpu(const std::string& backend) const { return any(backend, &Point::onGpu); }

    /// A second curve for each GPU would crowd a chart that has many groups or several GPU back ends.
    /// Nor is there one for work such as training, whose copies are not timed apart.
    bool showsKernels() const {
        const auto copiesInside = [](const Point& point) {
            return point.measured() && point.onCuda() && point.traffic.uploaded == 0 && !point.wholeJob;
        };
        if (std::ranges::any_of(m_run.points, copiesInside))
            return false;
        const auto raced = [subject = subjectOf(m_run)](const Point& point) {
            return point.measured() && point.onGpu() && point.backend != subject;
        };
        return !m_runs && (m_siblings == 1 || (m_siblings == 2 && m_run.plan.published.entries.empty())) &&
               std::ranges::none_of(m_run.points, raced);
    }

    Series& addSpeedup(const std::string& backend, const std::string& suffix, Line line,
                       const std::string& baseline, Span span = Span::EndToEnd) {
        Series& series = add(backend, suffix, line, [&](const Point& point) {
            return speedupOf(m_run, point, baseline, span).factor;
        });
        series.over =
            baseline.empty() ? describeRivals(m_run, subjectOf(m_run)) : describeBaseline(m_run, baseline);
        return series;
    }

    void speedupsOver(const std::string& baseline) {
        for (const std::string& backend : m_run.backends()) {
            const bool gpu = onGpu(backend);
            const Series& series = addSpeedup(backend, gpu ? covered() : "", Line::Solid, baseline);
            if (gpu && backend == subjectOf(m_run) && contains(m_run.backends(), baseline))
                markBreakEven(series);
            if (gpu && showsKernels())
                addSpeedup(backend, " kernel only", Line::Dashed, baseline, Span::Compute);
        }
    }

    /// It flatters, and would squeeze the other curves. Published figures are over one thread too, and need
    /// it.
    void speedupOverReference(const std::string& subject, bool published) {
        const std::string reference = referenceOf(m_run);
        Series& series = addSpeedup(subject, onGpu(subject) ? covered() : "", Line::Dotted, reference);
        series.id = phrase({m_group.id, subject + " over " + reference}, ": ");
        series.over += " (one thread)";
        series.optional = !published;
    }

    void gpuSpeedups(const std::string& subject, bool published) {
        markBreakEven(addSpeedup(subject, covered(), Line::Solid, ""));
        for (const std::string& other : m_run.backends())
            if (other != subject && onGpu(other))
                addSpeedup(other, covered(), Line::Solid, "");
        if (showsKernels())
            addSpeedup(subject, " kernel only", Line::Dashed, "", Span::Compute);
        if (describeRivals(m_run, subject) != referenceOf(m_run))
            speedupOverReference(subject, published);
    }

    void cpuSpeedups(const std::string& subject, bool published) {
        bool rivalled = false;
        for (const std::string& other : m_run.backends()) {
            if (other == referenceOf(m_run) || other == subject)
                continue;
            Series& series = addSpeedup(subject, "", rivalled ? Line::Dashed : Line::Solid, other);
            series.id += " over " + other;
            rivalled = rivalled || !series.empty();
        }
        speedupOverReference(subject, published || !rivalled);
    }

    void publishedSpeedups() {
        const Published& published = m_run.plan.published;
        Series& series = start(published.label, publishedColour, publishedMarker, Line::None);
        for (const Setting& setting : m_group.settings)
            for (const Published::Entry& entry : published.entries)
                if (entry.setting == setting)
                    series.data.push_back({m_abscissa.position(setting), describeSetting(m_run, setting),
                                           ratioOf({entry.cpu}, {entry.gpu})});
        const auto isReference = [&](const Point& point) {
            return point.counts() && point.backend == referenceOf(m_run);
        };
        const char* caution =
            std::ranges::any_of(m_run.points, isReference)
                ? ""
                : "This run has no times on one thread, so none of its curves compares with them.";
        if (m_figure.caption.find(published.source) == std::string::npos)
            m_figure.caption = phrase({m_figure.caption, published.source, caution}, " ");
    }

    /// A marker goes by the back end, so it is the same in every chart. Groups differ in colour and in
    /// rhythm.
    Series& start(const std::string& name, Colour colour, int marker, Line line) {
        const bool grouped = m_siblings > 1 || m_runs;
        const std::ptrdiff_t group = m_runs ? m_index : m_place;
        const auto colours = std::ssize(groupColours);
        return m_figure.series.emplace_back(Series{.name = phrase({m_group.name, name}, ": "),
                                                   .colour = grouped ? groupColours[group % colours] : colour,
                                                   .shade = m_besideGroups || group >= colours ? 1.0 : 0,
                                                   .marker = marker,
                                                   .line = line,
                                                   .id = phrase({m_group.id, name}, ": "),
                                                   .rhythm = static_cast<int>(group)});
    }

    int markerOf(const std::string& backend) const {
        constexpr std::array kinds{BackendKind::Gpu, BackendKind::Cpu, BackendKind::Peer,
                                   BackendKind::Reference, BackendKind::OpenCl};
        const Algorithm& algorithm = *m_run.job.algorithm;
        if (algorithm.isUsers()) // Several are of one kind.
            return static_cast<int>(&algorithm.backends.back() - &algorithm.backend(backend));
        return static_cast<int>(std::ranges::find(kinds, algorithm.backend(backend).kind) - kinds.begin());
    }

    Series& add(const std::string& backend, const std::string& suffix, Line line, const Measure& measure) {
        Series& series = start(describeBackend(m_run, backend) + suffix,
                               backendColour(*m_run.job.algorithm, backend), markerOf(backend), line);
        if (m_group.onlyGpu && !onGpu(backend))
            return series;
        for (const Setting& setting : m_group.settings) {
            const Point* point = m_run.find(setting, backend);
            series.data.push_back({m_abscissa.position(setting), describeSetting(m_run, setting),
                                   point ? measure(*point) : Estimate()});
        }
        return series;
    }

    void markBreakEven(const Series& series) {
        std::vector<std::pair<double, double>> curve;
        for (const Datum& datum : series.data)
            if (datum.y.known())
                curve.emplace_back(datum.x, datum.y.value);
        if (const auto even = m_abscissa.numeric() ? findBreakEven(curve) : std::nullopt)
            m_figure.breakEvens.push_back({even->position,
                                           phrase({m_group.name, "break-even"}, ", ") + ": " +
                                               describePosition(m_run, m_abscissa.name(), even->position),
                                           series.id});
    }

    Figure& m_figure;
    const XAxis& m_abscissa;
    const Group& m_group;
    const Results& m_run;
    std::ptrdiff_t m_siblings; ///< How many groups its run has.
    std::ptrdiff_t m_place;    ///< Among those.
    std::ptrdiff_t m_index;    ///< Among all groups.
    bool m_runs;               ///< It has to be told from another run of the user's.
    bool m_besideGroups;       ///< It is a recorded run, whose colours the user's curves may have too.
};

/// Why curves break off. A back end that never ran has no curve to explain.
std::string noteOnGaps(const Results& run) {
    std::vector<std::string> notes;
    for (const std::string& backend : run.backends()) {
        std::vector<const Point*> gaps;
        bool ran = false;
        for (const Point& point : run.points) {
            ran = ran || (point.backend == backend && point.measured());
            if (point.backend == backend && !point.measured())
                gaps.push_back(&point);
        }
        if (ran && !gaps.empty())
            notes.push_back(fmt::format(
                "{} has no time at {}{} ({}).", backend, describeSetting(run, gaps[0]->setting),
                gaps.size() > 1 ? " and " + counted(std::ssize(gaps) - 1, "more setting", "more settings")
                                : "",
                gaps[0]->skipped));
    }
    return phrase(notes, " ");
}

void describeYAxis(Figure& figure, const std::vector<Results>& runs, const ChartOptions& options) {
    const auto set = [&](const std::string& label, const std::string& unit,
                         std::optional<double> guide = {}) {
        figure.yLabel = label;
        figure.unit = unit;
        figure.guide = guide;
    };
    const Units units = unitsOf(runs[0]);
    if (options.kind == ChartKind::Speedup)
        set("Speedup", "×", 1);
    else if (options.kind == ChartKind::Time)
        set("Time per " + units.call + " (ms)", "\u00A0ms");
    else if (options.kind == ChartKind::Efficiency)
        set("Parallel efficiency (%)", "\u00A0%", 100);
    else if (options.kind == ChartKind::Throughput)
        set("Throughput (" + units.throughput + ")", "\u00A0" + units.throughputSign);
    else
        set(upperCaseStart(units.call) + "s per joule", "\u00A0" + units.call + "s/J");
}

} // namespace

void labelSpeedups(Figure& figure, const std::vector<Results>& runs) {
    std::vector<std::string> baselines;
    for (const Series& series : figure.series)
        addOnce(baselines, series.over);
    const bool sameCpu = std::ranges::all_of(runs, [&](const Results& run) {
        return run.machine.cpu == runs[0].machine.cpu && run.machine.threads == runs[0].machine.threads;
    });
    const bool sameAlgorithm = std::ranges::all_of(
        runs, [&](const Results& run) { return run.job.algorithm->id == runs[0].job.algorithm->id; });
    const bool sameRivals =
        std::ranges::all_of(runs, [&](const Results& run) { return run.gpuRaced() == runs[0].gpuRaced(); });
    const auto brief = [](const std::string& over) { return over == fastestCpu ? "the fastest CPU" : over; };
    if (baselines.size() == 1 && !baselines[0].empty())
        figure.yLabel += " over " + brief(baselines[0]) + (sameCpu ? "" : " of each machine");
    else
        for (Series& series : figure.series)
            series.name += series.over.empty() ? "" : " over " + brief(series.over);
    if (!sameCpu || !sameAlgorithm || (!sameRivals && baselines.size() > 1))
        figure.valueLabel = "Each run has a baseline of its own, so a higher curve need not be a faster one.";
}

void addCurves(Figure& figure, const std::vector<Results>& runs, const ChartOptions& options) {
    const Plan& plan = runs[0].plan;
    std::optional<std::size_t> workers;
    for (const std::string& axis : {workersAxis(runs[0].job), threadsAxis, gpusAxis})
        workers = workers ? workers : plan.axisIndex(axis);
    const XAxis xAxis(runs, options.kind == ChartKind::Efficiency ? workers.value_or(0) : 0);
    xAxis.describe(figure, runs[0], options.logX);
    describeYAxis(figure, runs, options);

    if (plan.axes.size() == 2 && plan.axes[1 - xAxis.index()].values.size() > mostGroupsPerRun)
        figure.caption =
            fmt::format("Curves are drawn for {} values of {}; the heat map and the table hold all.",
                        mostGroupsPerRun, plan.axes[1 - xAxis.index()].name);
    if (xAxis.name() == gpusAxis && !runs[0].points.empty() && std::ranges::none_of(runs, &Results::gpuRaced))
        figure.valueLabel = "No GPU raced, so the number of GPUs makes no difference here.";
    if (runs.size() == 1)
        figure.caption = phrase({figure.caption, noteOnGaps(runs[0])}, " ");

    std::vector<Group> groups = groupsOf(runs, xAxis);
    std::erase_if(groups, [&](const Group& group) {
        return options.kind == ChartKind::Speedup &&
               std::ranges::all_of(group.settings, [&](const Setting& setting) {
                   return isOwnBaseline(*group.run, setting, options.baseline);
               });
    });
    for (std::size_t index = 0; index < groups.size(); ++index) {
        Plotter plotter(figure, xAxis, groups, index);
        if (options.kind == ChartKind::Speedup)
            plotter.speedups(options.baseline);
        else if (options.kind == ChartKind::Time)
            plotter.times();
        else if (options.kind == ChartKind::Efficiency)
            plotter.efficiencies();
        else if (options.kind == ChartKind::Throughput)
            plotter.throughputs();
        else
            plotter.energies();
    }
}

} // namespace framerace::bench
