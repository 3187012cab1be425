#include "gui/tune/search_export.h"

#include "engine/support/files.h"
#include "engine/tune/run.h"
#include "engine/tune/summary.h"
#include "gui/charts/export.h"

namespace framerace::ui {

void SearchExport::check(const tune::Results& results, const std::string& path) {
    const std::string format = extensionOf(path);
    if (!charts::needsDrawing(path) && format != "csv" && format != "md" && format != "tex")
        throw InputError(path + ": the extension must be one of png, svg, pdf, html, csv, md, tex");
    checkOutput(results, path);
}

SearchExport::SearchExport(const tune::Results& results, std::string path,
                           const std::vector<tune::Chart>& charts, const bench::FigureSpec& sheet)
    : m_results(results), m_path(std::move(path)), m_format(extensionOf(m_path)) {
    check(results, m_path);
    if (results.points.empty())
        throw InputError(m_path + ": no setting has been scored yet");
    if (m_format == "html") {
        std::vector<bench::PanelSet> figures;
        for (const tune::Chart chart : chartsOf(results))
            figures.push_back({.panels = {figureOf(results, chart)}});
        m_drawings = {std::move(figures), {.font = sheet.font}, m_path};
    } else if (charts::needsDrawing(m_path)) {
        m_drawings = {{panelsOf(results, charts)}, sheet, m_path};
    }
}

void SearchExport::write() const {
    writeFileAtomically(m_path, m_format == "csv"    ? toCsv(m_results)
                                : m_format == "md"   ? toMarkdown(documentOf(m_results))
                                : m_format == "tex"  ? toLatex(paperOf(m_results))
                                : m_format == "html" ? toHtml(documentOf(m_results), m_drawings.documents())
                                                     : m_drawings.encoded());
}

} // namespace framerace::ui
