#include "engine/tune/figures.h"

#include "engine/bench/wording.h"
#include "engine/tune/summary.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace framerace::tune {

namespace {

using bench::Datum;
using bench::Figure;
using bench::Series;

/// From the Okabe-Ito set. Its vermilion is kept for the best trade-offs.
constexpr std::array<Colour, 6> seriesColours{0x0072B2, 0x009E73, 0xCC79A7, 0x56B4E9, 0xE69F00, 0x8C8C8C};
constexpr Colour tradeOffColour = 0xD55E00;

/// More cells or points than this would be slow to draw, and could not be told apart.
constexpr std::size_t mostShapes = 1024;

/// The places of the axes that have several values. The two with the most come first, in the search's order.
std::vector<std::size_t> varyingAxes(const Search& search) {
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < search.axes.size(); ++place)
        if (search.axes[place].values.size() > 1)
            places.push_back(place);
    std::ranges::stable_sort(places, std::greater(),
                             [&](std::size_t place) { return search.axes[place].values.size(); });
    if (places.size() > 1 && places[0] > places[1])
        std::swap(places[0], places[1]);
    return places;
}

/// The values of an axis as numbers; none if one of them is not a number.
std::vector<double> numbersOf(const Axis& axis) {
    std::vector<double> numbers;
    for (const std::string& value : axis.values) {
        const auto number = bench::finiteNumber(value);
        if (!number)
            return {};
        numbers.push_back(*number);
    }
    return numbers;
}

/// Such as "2⁻¹⁵".
std::string powerOfTwo(double number) {
    constexpr std::array digits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    std::string text = "2";
    for (const char letter : std::to_string(std::lround(std::log2(number))))
        text += letter == '-' ? "⁻" : digits.at(letter - '0');
    return text;
}

class Plotter {
public:
    Plotter(const Results& results, const Point* chosen)
        : m_results(results),
          m_axes(results.search.axes),
          m_best(results.best()),
          m_chosen(chosen),
          m_ranking(results.ranking()),
          m_scoreLabel(fmt::format("{} (%)", infoOf(results.search.goal.measure).title)) {
        m_figure.kind = bench::ChartKind::Time;
        m_figure.unit = " %";
        m_figure.decimals = decimalsOfPercent(results);
        m_figure.fromZero = false;
    }

    Figure plot(Chart chart) && {
        m_figure.title = infoOf(chart).title;
        if (m_results.points.empty() && chart != Chart::HeatMap) {
            m_figure.whyEmpty = "No setting has been scored yet.";
            return m_figure;
        }
        switch (chart) {
        case Chart::PrecisionRecall:
            plotPrecisionRecall();
            break;
        case Chart::HeatMap:
            plotHeatMap();
            break;
        case Chart::Curve:
            plotCurves();
            break;
        case Chart::Classes:
            plotClasses();
            break;
        case Chart::Time:
            plotTimes();
            break;
        }
        return std::move(m_figure);
    }

private:
    using Place = std::function<std::pair<double, double>(const Point&)>;

    double percentOf(const Point& point) const { return 100 * m_results.scoreOf(point); }
    int itemOf(const Point& point) const { return static_cast<int>(&point - m_results.points.data()); }

    Datum datumOf(const Point& point, double x, double y) const {
        return {.x = x, .label = describeSetting(m_results, point.setting), .y = {y}, .item = itemOf(point)};
    }

    Series seriesFor(std::size_t index, std::string name, bench::Line line) const {
        return {.name = std::move(name),
                .colour = seriesColours.at(index % seriesColours.size()),
                .marker = static_cast<int>(index),
                .line = line};
    }

    void addMarks(const Place& placeOf) {
        for (const Point* point : {m_best, m_chosen != m_best ? m_chosen : nullptr}) {
            if (point == nullptr)
                continue;
            const auto [x, y] = placeOf(*point);
            m_figure.marks.push_back({x, y, point == m_best ? "Best" : "Chosen", point == m_best});
        }
    }

    std::size_t placeOn(std::size_t axis, const Point& point) const {
        const std::vector<std::string>& values = m_axes[axis].values;
        return std::ranges::find(values, point.setting[axis]) - values.begin();
    }

    std::string labelOn(std::size_t axis, std::size_t place) const {
        return valueLabel(m_results, m_axes[axis].name, m_axes[axis].values[place]);
    }

    /// A wide range of powers of two is shown as such, which takes far less room.
    std::vector<bench::Tick> ticksOn(std::size_t axis) const {
        const std::vector<double> numbers = numbersOf(m_axes[axis]);
        const auto isPower = [](double number) {
            return number > 0 && std::abs(std::remainder(std::log2(number), 1)) < 1e-9;
        };
        const auto isLong = [](double number) { return number < 0.1 || number > 2000; };
        const bool powers = std::ranges::all_of(numbers, isPower) && std::ranges::any_of(numbers, isLong);
        std::vector<bench::Tick> ticks;
        ticks.reserve(m_axes[axis].values.size());
        for (std::size_t place = 0; place < m_axes[axis].values.size(); ++place)
            ticks.push_back(
                {static_cast<double>(place), powers ? powerOfTwo(numbers[place]) : labelOn(axis, place)});
        return ticks;
    }

    /// Every point, with a colour for each value of the first axis that is not one of numbers.
    void scatter(const Place& placeOf) {
        const auto isKind = [](const Axis& axis) {
            return axis.values.size() > 1 && axis.values.size() <= seriesColours.size() &&
                   numbersOf(axis).empty();
        };
        const std::size_t kind = std::ranges::find_if(m_axes, isKind) - m_axes.begin();
        const bool divided = kind < m_axes.size();
        std::vector<Series> groups;
        groups.reserve(seriesColours.size());
        for (std::size_t place = 0; place < (divided ? m_axes[kind].values.size() : 1); ++place)
            groups.push_back(
                seriesFor(place,
                          !divided ? "Settings"
                                   : describeValue(m_results, m_axes[kind].name, m_axes[kind].values[place]),
                          bench::Line::None));
        std::set<std::pair<long, long>> taken;
        for (const Point* point : m_ranking) {
            const auto [x, y] = placeOf(*point);
            // In a crowd, the best point stands for those that lie within a few percent of it.
            if (m_ranking.size() > mostShapes &&
                !taken.emplace(std::lround(25 * std::log(x + 1e-6)), std::lround(y / 2)).second)
                continue;
            groups[divided ? placeOn(kind, *point) : 0].data.push_back(datumOf(*point, x, y));
        }
        for (Series& group : groups) {
            std::ranges::stable_sort(group.data, {},
                                     &Datum::x); // Of points in one place, the best stays first.
            if (!group.data.empty())
                m_figure.series.push_back(std::move(group));
        }
        addMarks(placeOf);
    }

    void plotPrecisionRecall() {
        m_figure.xLabel = "Recall (%)";
        m_figure.yLabel = "Precision (%)";
        scatter([](const Point& point) {
            return std::pair(100 * point.score.boxes.recall(), 100 * point.score.boxes.precision());
        });
    }

    void plotTimes() {
        constexpr double wideRange = 8;
        m_figure.xLabel = m_results.detects() ? "Time for a picture (ms)" : "Time for a fold (ms)";
        m_figure.yLabel = m_scoreLabel;
        const auto [fastest, slowest] = std::ranges::minmax(m_ranking, {}, &Point::ms);
        m_figure.logX = fastest->ms() > 0 && slowest->ms() > wideRange * fastest->ms();
        Series front{.name = "Best trade-offs", .colour = tradeOffColour, .marker = 3};
        for (const Point* point : m_results.tradeOffs())
            front.data.push_back(datumOf(*point, point->ms(), percentOf(*point)));
        if (!front.data.empty())
            m_figure.series.push_back(std::move(front));
        scatter([&](const Point& point) { return std::pair(point.ms(), percentOf(point)); });
        if (const double limit = m_results.search.goal.timeLimitMs; limit > 0 && limit < 2 * slowest->ms())
            m_figure.limit = {limit, "Time limit"};
    }

    /// For each row and each value of `across`, the best point over the other axes.
    std::vector<std::vector<const Point*>> bestOver(std::size_t across, std::optional<std::size_t> down) {
        std::vector cells(down ? m_axes[*down].values.size() : 1,
                          std::vector<const Point*>(m_axes[across].values.size()));
        for (const Point* point : m_ranking)
            if (const Point*& cell = cells[down ? placeOn(*down, *point) : 0][placeOn(across, *point)];
                cell == nullptr)
                cell = point;
        if (varyingAxes(m_results.search).size() > (down ? 2 : 1))
            m_figure.valueLabel =
                bench::phrase({m_figure.valueLabel, "Each value is the best over the other axes."}, " ");
        m_figure.xLabel = axisLabel(*m_results.job.algorithm, m_axes[across].name);
        return cells;
    }

    void plotHeatMap() {
        const std::vector<std::size_t> axes = varyingAxes(m_results.search);
        m_figure.kind = bench::ChartKind::HeatMap;
        m_figure.valueLabel = m_scoreLabel + (m_best != nullptr ? ". The solid frame marks the best." : ".");
        m_figure.yLabel = axisLabel(*m_results.job.algorithm, m_axes[axes[1]].name);
        m_figure.ticks = ticksOn(axes[0]);
        const std::vector<bench::Tick> rows = ticksOn(axes[1]);
        std::vector<double> scores;
        for (const std::vector<const Point*>& cells : bestOver(axes[0], axes[1])) {
            Series row{.name = rows[m_figure.series.size()].label};
            for (const Point* point : cells) {
                const auto x = static_cast<double>(row.data.size());
                row.data.push_back(point != nullptr ? datumOf(*point, x, percentOf(*point)) : Datum{x});
                if (point != nullptr)
                    scores.push_back(percentOf(*point));
            }
            m_figure.series.push_back(std::move(row));
        }
        addMarks([&](const Point& point) {
            return std::pair<double, double>(placeOn(axes[0], point), placeOn(axes[1], point));
        });

        // The hopeless settings would use up the colours that have to tell the good ones apart.
        constexpr double leastSpan = 10;
        std::ranges::sort(scores);
        if (scores.empty())
            return;
        m_figure.heatFloor = std::floor(std::min(scores[scores.size() / 2], scores.back() - leastSpan));
        if (scores.front() < *m_figure.heatFloor)
            m_figure.valueLabel += fmt::format(" The darkest colour is {} % or less.", *m_figure.heatFloor);
    }

    void plotCurves() {
        constexpr double wideRange = 50;
        constexpr std::size_t mostTicks = 12;
        std::vector<std::size_t> axes = varyingAxes(m_results.search);
        if (axes.size() > 1 && m_axes[axes[1]].values.size() > m_axes[axes[0]].values.size())
            std::swap(axes[0], axes[1]);
        const bool several = axes.size() > 1 && m_axes[axes[1]].values.size() <= seriesColours.size();
        const std::vector<double> numbers = numbersOf(m_axes[axes[0]]);
        const auto xOf = [&](const Point& point) {
            const std::size_t place = placeOn(axes[0], point);
            return numbers.empty() ? static_cast<double>(place) : numbers[place];
        };
        m_figure.yLabel = m_scoreLabel;
        m_figure.categorical = numbers.empty();
        m_figure.logX = !numbers.empty() && std::ranges::min(numbers) > 0 &&
                        std::ranges::max(numbers) > wideRange * std::ranges::min(numbers);
        m_figure.ticks = ticksOn(axes[0]);
        for (std::size_t place = 0; place < numbers.size(); ++place)
            m_figure.ticks[place].position = numbers[place];
        std::ranges::sort(m_figure.ticks, {}, &bench::Tick::position);
        if (numbers.size() > mostTicks && !m_figure.logX)
            m_figure.ticks.clear();

        std::size_t place = 0;
        for (const std::vector<const Point*>& cells :
             bestOver(axes[0], several ? std::optional(axes[1]) : std::nullopt)) {
            Series curve = seriesFor(
                place,
                several ? describeValue(m_results, m_axes[axes[1]].name, m_axes[axes[1]].values[place])
                        : infoOf(m_results.search.goal.measure).title,
                bench::Line::Solid);
            ++place;
            for (const Point* point : cells)
                if (point != nullptr)
                    curve.data.push_back(datumOf(*point, xOf(*point), percentOf(*point)));
            std::ranges::sort(curve.data, {}, &Datum::x);
            if (!curve.data.empty())
                m_figure.series.push_back(std::move(curve));
        }
        if (!m_figure.categorical || !several) // Otherwise the series stand beside their category.
            addMarks([&](const Point& point) { return std::pair(xOf(point), percentOf(point)); });
    }

    void plotClasses() {
        constexpr std::size_t mostBars = 26;
        const Point& point = m_chosen != nullptr ? *m_chosen : *m_ranking.front();
        const std::vector<ClassTally>& tallies = point.score.classes;
        std::vector<std::size_t> shown;
        for (std::size_t index = 0; index < tallies.size(); ++index)
            if (tallies[index].rows > 0)
                shown.push_back(index);
        std::ranges::stable_sort(shown, {}, [&](std::size_t index) { return tallies[index].recall(); });
        m_figure.kind = bench::ChartKind::Phases;
        m_figure.valueLabel = "At " + describeSetting(m_results, point.setting);
        if (shown.size() > mostBars)
            m_figure.valueLabel += fmt::format("; the worst {} of {} classes", mostBars, shown.size());
        shown.resize(std::min(shown.size(), mostBars));
        m_figure.xLabel = "Class";
        m_figure.yLabel = "Recall (%)";
        m_figure.xAxis = {0, 100};
        Series bars = seriesFor(0, "", bench::Line::None);
        for (const std::size_t index : shown) {
            const ClassTally& tally = tallies[index];
            const auto row = static_cast<double>(bars.data.size());
            bars.data.push_back(
                {row,
                 fmt::format("{}: {} of {}", m_results.classes[index], tally.correct, tally.rows),
                 {100 * tally.recall()}});
            m_figure.ticks.push_back({row, m_results.classes[index]});
            m_figure.totals.push_back({row, percent(m_results, tally.recall())});
        }
        if (shown.empty())
            m_figure.whyEmpty = "No row has been labelled.";
        else
            m_figure.series = {bars};
    }

    const Results& m_results;
    const std::vector<Axis>& m_axes;
    const Point* m_best;
    const Point* m_chosen;
    std::vector<const Point*> m_ranking;
    std::string m_scoreLabel;
    Figure m_figure;
};

} // namespace

std::vector<Chart> chartsOf(const Results& results) {
    const std::vector<std::size_t> axes = varyingAxes(results.search);
    std::vector<Chart> overAxes;
    if (!axes.empty())
        overAxes.push_back(Chart::Curve);
    if (axes.size() > 1) {
        constexpr std::size_t mostCurves = 3;
        const auto sizeOf = [&](std::size_t axis) { return results.search.axes[axis].values.size(); };
        const bool suitsCurves = std::min(sizeOf(axes[0]), sizeOf(axes[1])) <= mostCurves;
        if (sizeOf(axes[0]) * sizeOf(axes[1]) <= mostShapes)
            overAxes.insert(suitsCurves ? overAxes.end() : overAxes.begin(), Chart::HeatMap);
    }
    std::vector<Chart> charts = results.detects() ? std::vector{Chart::PrecisionRecall, Chart::Time}
                                : axes.empty()    ? std::vector{Chart::Classes, Chart::Time}
                                               : std::vector{overAxes.front(), Chart::Classes, Chart::Time};
    for (const Chart chart : overAxes)
        bench::addOnce(charts, chart);
    return charts;
}

Chart parseChart(const std::string& id, const Results& results) {
    std::vector<ChartInfo> offered;
    for (const Chart chart : chartsOf(results))
        if (offered.emplace_back(infoOf(chart)).id == id)
            return chart;
    throw InputError(fmt::format("this search has no chart '{}'; it has {}", id, joinIds(offered)));
}

Figure figureOf(const Results& results, Chart chart, const Point* chosen) {
    return Plotter(results, chosen).plot(chart);
}

bench::PanelSet panelsOf(const Results& results, const std::vector<Chart>& charts) {
    bench::PanelSet set{titleOf(results), verdictOf(results) + " " + captionOf(results)};
    for (const Chart chart : charts)
        set.panels.push_back(figureOf(results, chart));
    if (charts.size() == 1)
        set.panels.front().title.clear();
    return set;
}

} // namespace framerace::tune
