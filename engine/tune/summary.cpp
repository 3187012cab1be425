#include "engine/tune/summary.h"

#include "engine/bench/wording.h"
#include "engine/support/json.h"
#include "engine/tune/run.h"

#include <QString>
#include <fmt/format.h>

#include <filesystem>

namespace framerace::tune {

namespace {

constexpr std::array boxCountTitles{"Hits", "Misses", "False alarms"};

std::string itemsOf(const Results& results, std::int64_t count, const std::string& kind = "") {
    const std::string item = kind + (results.detects() ? "picture" : "row");
    return counted(count, item, item + "s");
}

std::string measureInText(Measure measure) {
    const std::string title = infoOf(measure).title;
    return title.starts_with('F') ? title : bench::lowerCaseStart(title);
}

/// The numeric axes on which the best lies at an end that could be moved, and beats all settings that do not.
std::vector<std::string> axesAtTheirEnd(const Results& results, const Point& best) {
    std::vector<std::string> names;
    for (std::size_t index = 0; index < best.setting.size(); ++index) {
        const Axis& axis = results.search.axes[index];
        const ParamSpec* spec = results.job.algorithm->findParam(axis.name);
        if (spec == nullptr || !spec->numeric() || axis.values.size() < 3)
            continue;
        const auto number = [](const std::string& value) { return bench::finiteNumber(value).value_or(0); };
        const auto [low, high] = std::ranges::minmax(axis.values, {}, number);
        const std::string& own = best.setting[index];
        // Below 1, a whole number mostly turns something off.
        const double lowest = spec->type() == ParamType::Integer ? std::max(spec->min, 1.0) : spec->min;
        const bool atEnd = (own == low && number(low) > lowest) || (own == high && number(high) < spec->max);
        const bool matched = std::ranges::any_of(results.points, [&](const Point& other) {
            return other.setting[index] != own && results.scoreOf(other) >= results.scoreOf(best);
        });
        if (atEnd && !matched)
            names.push_back(axis.name);
    }
    return names;
}

} // namespace

std::string valueLabel(const Results& results, const std::string& name, const std::string& value) {
    const ParamSpec* spec = results.job.algorithm->findParam(name);
    if (spec == nullptr)
        return name == maxSideAxis && value == "0" ? "full" : value;
    if (spec->namesFiles()) {
        const auto shortName = [](const std::string& path) {
            return std::filesystem::path(path).filename().string();
        };
        const auto& values = std::ranges::find(results.search.axes, name, &Axis::name)->values;
        return std::ranges::count(values, shortName(value), shortName) == 1 ? shortName(value) : value;
    }
    const double number = bench::finiteNumber(value).value_or(0);
    return spec->type() == ParamType::Real && number != 0 ? fmt::format("{:.5g}", number)
                                                          : spec->show(spec->parse(value));
}

std::string describeValue(const Results& results, const std::string& name, const std::string& value) {
    const ParamSpec* spec = results.job.algorithm->findParam(name);
    const bool isFile = spec != nullptr && spec->namesFiles();
    return (isFile ? "" : name + " ") + valueLabel(results, name, value);
}

std::string describeSetting(const Results& results, const Setting& setting) {
    std::vector<std::string> parts;
    parts.reserve(setting.size());
    for (std::size_t index = 0; index < setting.size(); ++index)
        parts.push_back(describeValue(results, results.search.axes[index].name, setting[index]));
    return parts.empty() ? "the given parameters" : join(parts, ", ");
}

int decimalsOfPercent(const Results& results) {
    constexpr std::int64_t manyItems = 1000;
    return results.items > manyItems ? 2 : 1;
}

std::string percent(const Results& results, double share) {
    // Qt rounds 81.25 up, as Explore shows it.
    return QString::number(100 * share, 'f', decimalsOfPercent(results)).toStdString() + " %";
}

std::string describeScore(const Results& results, const Score& score) {
    const Measure measure = results.search.goal.measure;
    const Tally& boxes = score.boxes;
    const std::string counts =
        results.detects()
            ? fmt::format("{} of {} found, {}", boxes.hits, boxes.hits + boxes.misses,
                          counted(boxes.falseAlarms, "false alarm", "false alarms"))
            : fmt::format("{} in {}",
                          counted(score.total().rows - score.total().correct, "mistake", "mistakes"),
                          itemsOf(results, score.total().rows));
    return fmt::format("{} {} ({})", measureInText(measure), percent(results, score.of(measure)), counts);
}

std::string describeTime(const Results& results, double ms) {
    return fmt::format("{} ms a {}", bench::formatShort(ms), results.detects() ? "picture" : "fold");
}

std::string titleOf(const Results& results) {
    std::filesystem::path input(results.job.input);
    if (!input.has_filename())
        input = input.parent_path();
    return results.job.algorithm->title + " on " + input.filename().string();
}

std::string verdictOf(const Results& results) {
    if (results.points.empty())
        return "No setting has been scored yet.";
    const double limit = results.search.goal.timeLimitMs;
    const Point* best = results.best();
    if (best == nullptr) {
        const Point& fastest = *std::ranges::min_element(results.points, {}, &Point::ms);
        return fmt::format("No setting stays within {}. The fastest is {}, at {}.",
                           describeTime(results, limit), describeSetting(results, fastest.setting),
                           describeTime(results, fastest.ms()));
    }
    const char* soFar = results.complete() ? "" : " so far";
    const std::string subject = best->setting.empty()
                                    ? fmt::format("Nothing is swept. The given setting{} has", soFar)
                                    : fmt::format("The best setting{}{} is {}:", soFar,
                                                  limit > 0 ? " within " + describeTime(results, limit) : "",
                                                  describeSetting(results, best->setting));
    std::string verdict = fmt::format("{} {} at {}.", subject, describeScore(results, best->score),
                                      describeTime(results, best->ms()));
    if (results.heldOutItems > 0)
        verdict += fmt::format(" On {} it has {}.", itemsOf(results, results.heldOutItems, "held-out "),
                               describeScore(results, best->heldOut));
    return verdict;
}

std::vector<std::string> warningsOf(const Results& results) {
    std::vector<std::string> warnings;
    const Point* best = results.best();
    const auto hasHits = [](const Point& point) {
        return point.score.boxes.hits + point.heldOut.boxes.hits > 0;
    };
    if (results.detects() && results.complete() && std::ranges::none_of(results.points, hasHits))
        warnings.emplace_back(
            "No setting found any true box. Check that the boxes mark what this detector looks for.");
    else if (best != nullptr && results.points.size() > 1 && results.heldOutItems == 0 &&
             (results.search.holdOut == 0 || results.complete()))
        warnings.push_back(
            fmt::format("This score is optimistic, because the same {} chose the setting. A held-out "
                        "share gives a fair one.",
                        results.detects() ? "pictures" : "rows"));
    if (best != nullptr && results.complete())
        if (const auto names = axesAtTheirEnd(results, *best); !names.empty())
            warnings.push_back(
                fmt::format("The best lies at the end of the range of {}, so a wider range may do better.",
                            join(names, " and of ")));
    if (const auto stopped = std::ranges::count(results.points, false, &Point::converged); stopped > 0)
        warnings.push_back(fmt::format("At {}, training stopped at its limit of iterations.",
                                       counted(stopped, "setting", "settings")));
    if (!results.failures.empty())
        warnings.push_back(fmt::format(
            "{} left out.", counted(std::ssize(results.failures), "picture was", "pictures were")));
    return warnings;
}

std::string captionOf(const Results& results) {
    const Search& search = results.search;
    const std::string method = results.detects()
                                   ? fmt::format("a hit needs an overlap of {}", search.overlap)
                                   : fmt::format("stratified {}-fold cross-validation", search.folds);

    return fmt::format("Scored on {}; {}. The search tried {} in {} s on {} ({}){}.",
                       itemsOf(results, results.items), method,
                       counted(std::ssize(results.points), "setting", "settings"),
                       bench::formatShort(results.seconds, 2), results.backend,
                       bench::phrase({results.host, results.hardware}, ": "),
                       results.complete() ? "" : ", after " + progressOf(results).describe());
}

bench::Table tableOf(const Results& results) {
    bench::Table table;
    const Search& search = results.search;
    for (const Axis& axis : search.axes) {
        const ParamSpec* spec = results.job.algorithm->findParam(axis.name);
        table.columns.push_back(
            {axisLabel(*results.job.algorithm, axis.name), spec == nullptr || spec->numeric()});
    }
    std::vector shown = results.detects() ? std::vector{Measure::Precision, Measure::Recall, Measure::F1}
                                          : std::vector{Measure::Accuracy, Measure::BalancedAccuracy};
    bench::addOnce(shown, search.goal.measure);
    for (const char* title : results.detects() ? std::vector(boxCountTitles.begin(), boxCountTitles.end())
                                               : std::vector{"Mistakes"})
        table.columns.push_back({title, true});
    for (const Measure measure : shown)
        table.columns.push_back({infoOf(measure).title, true, infoOf(measure).help});
    table.columns.push_back({"Time (ms)", true,
                             results.detects() ? "The mean for a picture, without decoding."
                                               : "The mean for a fold, training included."});
    table.columns.push_back({"Note"});

    const Point* best = results.best();
    const std::vector<const Point*> tradeOffs = results.tradeOffs();
    for (const Point* point : results.ranking()) {
        std::vector<std::string>& cells = table.rows.emplace_back().cells;
        for (std::size_t index = 0; index < search.axes.size(); ++index)
            cells.push_back(valueLabel(results, search.axes[index].name, point->setting[index]));
        const Tally& boxes = point->score.boxes;
        const ClassTally rows = point->score.total();
        for (const std::int64_t count : results.detects()
                                            ? std::vector{boxes.hits, boxes.misses, boxes.falseAlarms}
                                            : std::vector{rows.rows - rows.correct})
            cells.push_back(std::to_string(count));
        for (const Measure measure : shown)
            cells.push_back(percent(results, point->score.of(measure)));
        cells.push_back(bench::formatNumber(point->ms()));
        const bool tooSlow = search.goal.timeLimitMs > 0 && point->ms() > search.goal.timeLimitMs;
        cells.push_back(bench::phrase({point == best                       ? "best"
                                       : tooSlow                           ? "too slow"
                                       : bench::contains(tradeOffs, point) ? "best for its time"
                                                                           : "",
                                       point->converged ? "" : "not converged"},
                                      ", "));
    }
    return table;
}

bench::Table classTableOf(const Results& results, const Point& point) {
    bench::Table table{{{"Class"}, {"Rows", true}, {"Mistakes", true}, {"Recall", true}}};
    for (std::size_t index = 0; index < point.score.classes.size(); ++index)
        if (const ClassTally& tally = point.score.classes[index]; tally.rows > 0)
            table.rows.push_back(
                {{results.classes[index], std::to_string(tally.rows),
                  std::to_string(tally.rows - tally.correct), percent(results, tally.recall())}});
    return table;
}

bench::Document documentOf(const Results& results) {
    bench::Document document{.id = "tune-" + results.job.algorithm->id,
                             .title = titleOf(results),
                             .verdict = verdictOf(results),
                             .warnings = warningsOf(results),
                             .caption = captionOf(results),
                             .command = toCommandLine(results.job, results.search)};
    for (const auto* notes : {&results.failures, &results.notes})
        for (const std::string& note : *notes)
            document.caption += " Note: " + note + ".";
    if (const Point* best = results.best(); best != nullptr && !results.detects())
        document.sections.push_back({"Classes at the best setting", classTableOf(results, *best), 1});
    document.sections.push_back({"Settings", tableOf(results), results.search.axes.size()});
    return document;
}

bench::Document paperOf(const Results& results) {
    bench::Document document = documentOf(results);
    document.caption = bench::phrase({document.verdict, join(document.warnings, " "), document.caption}, " ");
    if (!results.detects())
        return document;
    const auto dropCounts = [first = std::ssize(results.search.axes)](auto& cells) {
        cells.erase(cells.begin() + first, cells.begin() + first + std::ssize(boxCountTitles));
    };
    bench::Table& table = document.sections.back().table;
    dropCounts(table.columns);
    for (bench::Table::Row& row : table.rows)
        dropCounts(row.cells);
    return document;
}

std::string toCsv(const Results& results) {
    std::string csv;
    const Point* best = results.best();
    for (const Point& point : results.points) {
        std::vector<std::string> names;
        std::vector<std::string> cells;
        for (std::size_t axis = 0; axis < point.setting.size(); ++axis) {
            const std::string& value = point.setting[axis];
            names.push_back(results.search.axes[axis].name);
            cells.push_back(bench::finiteNumber(value) ? value : csvText(value));
        }
        Json line = toJson(point, results, best);
        line.erase("converged"); // Only some lines have it.
        const Json heldOut = line.value("held_out", Json::object());
        for (const auto& [prefix, fields] :
             {std::pair<std::string, const Json*>{"", &line}, {"held_out_", &heldOut}}) {
            for (const auto& field : fields->items()) {
                if (field.value().is_primitive()) {
                    names.push_back(prefix + field.key());
                    cells.push_back(dumpJson(field.value()));
                }
            }
        }
        csv += (csv.empty() ? join(names, ",") + "\r\n" : "") + join(cells, ",") + "\r\n";
    }
    return csv;
}

} // namespace framerace::tune
