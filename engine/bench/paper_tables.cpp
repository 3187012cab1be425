// Tables in Markdown and LaTeX.

#include "engine/bench/documents.h"

#include "engine/bench/verdict.h"
#include "engine/bench/wording.h"

#include <QRegularExpression>
#include <fmt/format.h>

#include <cstring>

namespace framerace::bench {

namespace {

std::string markdownText(const std::string& text) {
    std::string escaped;
    for (const char character : oneLine(text)) {
        if (character == '<' || character == '&')
            escaped += character == '<' ? "&lt;" : "&amp;";
        else
            escaped.append(std::strchr("\\`*_[]>|#~$!", character) ? "\\" : "").push_back(character);
    }
    return escaped;
}

std::string latexText(const std::string& text) {
    static const std::map<char16_t, const char*> spellings{{u'\\', "\\textbackslash{}"},
                                                           {u'~', "\\textasciitilde{}"},
                                                           {u'^', "\\textasciicircum{}"},
                                                           {u'<', "\\textless{}"},
                                                           {u'>', "\\textgreater{}"},
                                                           {u'|', "\\textbar{}"},
                                                           {u'[', "{[}"},
                                                           {u']', "{]}"},
                                                           {u'*', "{*}"},
                                                           {u'×', "$\\times$"},
                                                           {u'±', "$\\pm$"},
                                                           {u'–', "--"},
                                                           {u'\u00A0', "\\,"}};
    QString escaped;
    for (const QChar character : QString::fromStdString(oneLine(text))) {
        if (const auto known = spellings.find(character.unicode()); known != spellings.end())
            escaped += known->second;
        else
            escaped.append(QStringView(u"&%$#_{}").contains(character) ? "\\" : "").append(character);
    }
    return escaped.toStdString();
}

std::string captionWithGaps(const Results& run) {
    std::string caption = captionOf(run);
    for (const std::string& gap : gapsOf(run))
        caption += " " + gap + ".";
    return caption;
}

using Cells = std::vector<std::string>;
using Escape = std::string (*)(const std::string&);

/// The titles and then the rows, escaped. Numbers are followed by what `blank` makes of the decimals that
/// they lack, so that their points line up in a column that is aligned to the right.
std::vector<Cells> linesOf(const Table& table, Escape escape, Escape blank) {
    std::vector<Cells> lines(table.rows.size() + 1);
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        const auto fractionOf = [&](const Table::Row& row) -> std::optional<std::size_t> {
            const std::string& cell = row.cells[column];
            if (!table.columns[column].numeric || !finiteNumber(cell))
                return {};
            return cell.size() - std::min(cell.size(), cell.find('.'));
        };
        std::size_t longest = 0;
        for (const Table::Row& row : table.rows)
            longest = std::max(longest, fractionOf(row).value_or(0));
        lines[0].push_back(escape(table.columns[column].title));
        for (std::size_t index = 0; index < table.rows.size(); ++index) {
            const std::size_t own = fractionOf(table.rows[index]).value_or(longest);
            const std::string lacking =
                own < longest ? ("." + std::string(longest - 1, '0')).substr(own) : "";
            lines[index + 1].push_back(escape(table.rows[index].cells[column]) +
                                       (lacking.empty() ? "" : blank(lacking)));
        }
    }
    return lines;
}

/// Unicode has spaces that are as wide as a point and as a digit.
std::string markdownBlank(const std::string& text) {
    return QString::fromStdString(text).replace('.', QChar(0x2008)).replace('0', QChar(0x2007)).toStdString();
}

std::string markdownTable(const Table& table) {
    std::vector<Cells> lines = linesOf(table, markdownText, markdownBlank);
    Cells& rule = *lines.emplace(lines.begin() + 1);
    for (const Table::Column& column : table.columns)
        rule.emplace_back(column.numeric ? "---:" : "---");
    std::string text;
    for (const Cells& cells : lines)
        text += "| " + join(cells, " | ") + " |\n";
    return text;
}

std::string latexBlank(const std::string& text) {
    return "\\phantom{" + text + "}";
}

Table tableFor(const Results& run, Detail detail, const std::string& baseline) {
    return detail == Detail::Full ? tableOf(run, detail, baseline) : summaryOf(run, baseline);
}

std::string explanationOf(const Results& run, Detail detail, const std::string& baseline) {
    return phrase({detail == Detail::Full ? "" : describeSummary(run, baseline), captionWithGaps(run)}, " ");
}

/// Such as "tab:canny-size". Each of several runs gets its number too.
std::string labelOf(const std::vector<Results>& runs, const Results& run) {
    std::vector<std::string> parts{run.job.algorithm->shortId()};
    for (const Axis& axis : run.plan.axes)
        parts.push_back(axis.name);
    if (runs.size() > 1)
        parts.push_back(std::to_string(&run - runs.data() + 1));
    static const QRegularExpression unsafe("[^A-Za-z0-9-]+");
    return "tab:" + QString::fromStdString(join(parts, "-")).replace(unsafe, "-").toStdString();
}

/// Cuts a table into parts that fit a page. Each repeats the first `keys` columns.
std::vector<Table> pagesOf(const Table& table, std::size_t keys) {
    constexpr std::size_t mostColumns = 9;
    constexpr std::size_t mostRows = 45;
    std::vector<Table> pages;
    for (std::size_t left = keys; left < table.columns.size(); left += mostColumns - keys) {
        const auto cut = [&](auto cells) {
            cells.resize(std::min(cells.size(), left + mostColumns - keys));
            cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(keys),
                        cells.begin() + static_cast<std::ptrdiff_t>(left));
            return cells;
        };
        for (std::size_t row = 0; row < table.rows.size(); ++row) {
            if (row % mostRows == 0)
                pages.push_back({.columns = cut(table.columns)});
            pages.back().rows.push_back({.cells = cut(table.rows[row].cells)});
        }
    }
    return pages;
}

/// A table that is too wide for one column of a paper spans both.
std::string latexFloat(const Table& table, const std::string& caption, const std::string& label) {
    constexpr std::size_t charactersInColumn = 60;
    constexpr std::size_t longestLine = 40;
    std::string alignment;
    std::size_t width = 0;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        std::size_t longest = table.columns[column].title.size();
        for (const Table::Row& row : table.rows)
            longest = std::max(longest, row.cells[column].size());
        width += longest + 2;
        alignment += longest > longestLine ? "p{4.5cm}" : table.columns[column].numeric ? "r" : "l";
    }
    const std::vector<Cells> lines = linesOf(table, latexText, latexBlank);
    std::string body = join(lines[0], " & ") + " \\\\\n\\midrule\n";
    for (const Cells& cells : std::span(lines).subspan(1))
        body += join(cells, " & ") + " \\\\\n";
    return fmt::format(R"(\begin{{{0}}}
\centering\footnotesize\setlength{{\tabcolsep}}{{4pt}}\setlength{{\belowcaptionskip}}{{6pt}}
\caption{{{1}}}
\label{{{2}}}
\begin{{tabular}}{{{3}}}
\toprule
{4}\bottomrule
\end{{tabular}}
\end{{{0}}}
)",
                       width > charactersInColumn ? "table*" : "table", latexText(caption), label, alignment,
                       body);
}

} // namespace

std::string toMarkdown(const std::vector<Results>& runs, Detail detail, const std::string& baseline) {
    std::vector<std::string> sections;
    for (const Results& run : runs) {
        const Table table = tableFor(run, detail, baseline);
        std::string text =
            fmt::format("### {}\n\n{}\n\n", markdownText(titleOf(run)), markdownText(verdictOf(run)));
        if (!table.rows.empty())
            text += fmt::format("<a id=\"{}\"></a>\n\n{}\n", labelOf(runs, run), markdownTable(table));
        sections.push_back(text + markdownText(explanationOf(run, detail, baseline)) + "\n");
    }
    return phrase(sections, "\n");
}

std::string toLatex(const std::vector<Results>& runs, Detail detail, const std::string& baseline) {
    std::string text = "% Needs \\usepackage{booktabs}.\n";
    for (const Results& run : runs) {
        const std::size_t keys = run.plan.axes.size() + (detail == Detail::Full ? 1 : 0);
        const std::vector<Table> pages = pagesOf(tableFor(run, detail, baseline), keys);
        text += "% " + latexText(verdictOf(run)) + "\n";
        for (std::size_t page = 0; page < pages.size(); ++page)
            text += latexFloat(pages[page],
                               titleOf(run) +
                                   (page == 0 ? ". " + explanationOf(run, detail, baseline) : ", continued."),
                               labelOf(runs, run) + (page == 0 ? "" : fmt::format("-part-{}", page + 1)));
    }
    return text;
}

std::string toMarkdown(const Document& document) {
    std::string text =
        fmt::format("### {}\n\n{}\n\n", markdownText(document.title),
                    markdownText(phrase({document.verdict, join(document.warnings, " ")}, " ")));
    for (const Document::Section& section : document.sections)
        text += fmt::format("#### {}\n\n{}\n", markdownText(section.title), markdownTable(section.table));
    return text + markdownText(document.caption) + "\n";
}

std::string toLatex(const Document& document) {
    constexpr std::size_t mostKeys = 5;
    std::string text = "% Needs \\usepackage{booktabs}.\n% " + latexText(document.verdict) + "\n";
    int floats = 0;
    for (const Document::Section& section : document.sections) {
        std::string ending = ". " + document.caption;
        for (const Table& page : pagesOf(section.table, std::min(section.keys, mostKeys)))
            text += latexFloat(page,
                               document.title + ". " + section.title + std::exchange(ending, ", continued."),
                               fmt::format("tab:{}-{}", document.id, ++floats));
    }
    return text;
}

} // namespace framerace::bench
