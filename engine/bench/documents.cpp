#include "engine/bench/documents.h"

#include "engine/bench/verdict.h"
#include "engine/bench/wording.h"

#include <QString>
#include <fmt/format.h>

#include <cstring>

namespace framerace::bench {

namespace {

std::string htmlText(const std::string& text) {
    return QString::fromStdString(oneLine(text)).toHtmlEscaped().toStdString();
}

std::string htmlTable(const Table& table) {
    const auto cell = [&](const char* tag, std::size_t column, const std::string& text) {
        const Table::Column& about = table.columns[column];
        const bool explained = std::strcmp(tag, "th") == 0 && !about.help.empty();
        return fmt::format("<{0}{1}{2}>{3}</{0}>", tag, about.numeric ? " class=\"number\"" : "",
                           explained ? " title=\"" + htmlText(about.help) + '"' : "", htmlText(text));
    };
    std::string html = "<div class=\"scroll\"><table>\n<thead><tr>";
    for (std::size_t column = 0; column < table.columns.size(); ++column)
        html += cell("th", column, table.columns[column].title);
    html += "</tr></thead>\n<tbody>\n";
    for (const Table::Row& row : table.rows) {
        html += row.alarming ? "<tr class=\"alarm\">" : "<tr>";
        for (std::size_t column = 0; column < row.cells.size(); ++column)
            html += cell("td", column, row.cells[column]);
        html += "</tr>\n";
    }
    return html + "</tbody></table></div>\n";
}

std::string htmlDetails(const Results& run, const std::string& suffix, const std::string& baseline) {
    std::string html = fmt::format("<h2>Points{}</h2>\n", suffix);
    html += htmlTable(tableOf(run, Detail::Full, baseline));
    html += fmt::format("<h2>Machine and method{}</h2>\n<dl>\n", suffix);
    auto facts = factsOf(run.machine);
    facts.insert(facts.end(),
                 {{"Recorded", run.date}, {"Work", describeWork(run)}, {"Method", describeMethod(run)}});
    for (const auto& [name, value] : facts)
        html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", htmlText(name), htmlText(value));
    return html + fmt::format("<dt>To repeat</dt><dd><code>{}</code></dd>\n</dl>\n",
                              htmlText(toCommandLine(run.job, run.plan)));
}

constexpr const char* htmlStyle = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1e21; background: #fff; max-width: 62rem;
       margin: 2.5rem auto; padding: 0 1.25rem; }
h1 { font-size: 1.6rem; margin-bottom: .5rem; }
h2 { font-size: 1.15rem; margin-top: 2.5rem; }
.verdict { font-size: 1.15rem; border-left: 4px solid #0072b2; padding: .4rem 1rem; background: #f3f7fa; }
.warning, .alarm { color: #a33b00; }
figure { margin: 2rem 0; break-inside: avoid; }
figure svg { width: 100%; height: auto; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: .2rem .6rem; text-align: left; }
th { border-bottom: 1px solid #1c1e21; }
tbody tr:nth-child(even) { background: #f5f6f7; }
.number { text-align: right; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .3rem 1.25rem; }
dt { font-weight: 600; }
dd { margin: 0; overflow-wrap: anywhere; }
code { font-size: 13px; user-select: all; }
)";

std::string htmlStart(const std::string& title) {
    return fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                       "<meta name=\"viewport\" content=\"width=device-width\">\n"
                       "<title>{0}</title>\n<style>{1}</style>\n</head>\n<body>\n<h1>{0}</h1>\n",
                       htmlText(title), htmlStyle);
}

/// Inside a page, an SVG document has no XML declaration.
std::string htmlFigures(const std::vector<std::string>& charts) {
    std::string html;
    for (const std::string& svg : charts)
        html += "<figure>\n" + svg.substr(svg.find("<svg")) + "</figure>\n";
    return html;
}

} // namespace

std::string toCsv(std::span<const Figure> panels) {
    const bool several = panels.size() > 1;
    std::string csv = fmt::format("series,setting,x,value,low,high,unit{}\r\n", several ? ",panel" : "");
    for (const Figure& figure : panels) {
        const std::string unit =
            figure.unit == "×" ? "times" : QString::fromStdString(figure.unit).trimmed().toStdString();
        for (const Series& series : figure.series)
            for (const auto& [x, label, y, item] : series.data)
                if (y.known())
                    csv += fmt::format("{},{},{},{},{},{}{}\r\n", csvText(oneLine(series.name)),
                                       csvText(oneLine(label)), x, y.value,
                                       y.hasInterval() ? fmt::format("{},{}", y.low, y.high) : ",", unit,
                                       several ? "," + csvText(oneLine(figure.title)) : "");
    }
    return csv;
}

std::string toCsv(const Figure& figure) {
    return toCsv(std::span(&figure, 1));
}

std::string toHtml(const std::vector<Results>& runs, const std::vector<std::string>& charts,
                   const std::string& baseline) {
    std::string html = htmlStart(titleOf(runs.at(0)));
    const bool several = runs.size() > 1;
    for (const Results& run : runs) {
        html += fmt::format("<p class=\"verdict\">{}{}</p>\n", several ? htmlText(run.name) + ": " : "",
                            htmlText(verdictOf(run)));
        for (const std::string& warning : run.warnings)
            html += fmt::format("<p class=\"warning\">Warning: {}.</p>\n", htmlText(warning));
    }
    html += htmlFigures(charts);
    for (const Results& run : runs)
        html += htmlDetails(run, several ? ": " + htmlText(run.name) : "", baseline);
    return html + "</body>\n</html>\n";
}

std::string toHtml(const Document& document, const std::vector<std::string>& charts) {
    std::string html =
        htmlStart(document.title) + fmt::format("<p class=\"verdict\">{}</p>\n", htmlText(document.verdict));
    for (const std::string& warning : document.warnings)
        html += fmt::format("<p class=\"warning\">{}</p>\n", htmlText(warning));
    html += htmlFigures(charts);
    for (const Document::Section& section : document.sections)
        html += fmt::format("<h2>{}</h2>\n{}", htmlText(section.title), htmlTable(section.table));
    return html + fmt::format("<h2>Method</h2>\n<p>{}</p>\n<p><code>{}</code></p>\n</body>\n</html>\n",
                              htmlText(document.caption), htmlText(document.command));
}

} // namespace framerace::bench
