#include "gui/tune/search_export.h"

#include "engine/support/files.h"
#include "engine/tune/run.h"
#include "engine/tune/summary.h"
#include "gui/charts/export.h"
#include "gui/charts/sheet.h"

#include <QBuffer>

namespace framerace::ui {

void SearchExport::check(const tune::Results& results, const std::string& path) {
    const std::string format = extensionOf(path);
    if (!charts::needsDrawing(path) && format != "csv" && format != "md" && format != "tex")
        throw InputError(path + ": the extension must be one of png, svg, pdf, html, csv, md, tex");
    checkOutput(results, path);
}

SearchExport::SearchExport(const tune::Results& results, std::string path,
                           const std::vector<tune::Chart>& charts, bench::FigureSpec sheet)
    : m_results(results), m_path(std::move(path)), m_format(extensionOf(m_path)), m_sheet(std::move(sheet)) {
    check(results, m_path);
    if (results.points.empty())
        throw InputError(m_path + ": no setting has been scored yet");
    if (m_format == "html") {
        m_sheet = {.font = m_sheet.font};
        for (const tune::Chart chart : chartsOf(results))
            m_waiting.push_back({.panels = {figureOf(results, chart)}});
    } else if (charts::needsDrawing(m_path)) {
        m_waiting = {panelsOf(results, charts)};
    }
}

bool SearchExport::drawNext() {
    if (m_waiting.empty())
        return false;
    const charts::Sheet sheet(m_waiting.front(), m_sheet);
    m_waiting.erase(m_waiting.begin());
    m_notes.insert(m_notes.end(), sheet.notes().begin(), sheet.notes().end());
    if (m_format == "png")
        m_picture = sheet.picture();
    else
        m_drawn.push_back(m_format == "pdf" ? sheet.pdf() : sheet.svg());
    return !m_waiting.empty();
}

void SearchExport::write() const {
    QBuffer png;
    if (m_format == "png" && !m_picture.save(&png, "PNG"))
        throw InputError(m_path + ": the picture could not be encoded");
    writeFileAtomically(m_path, m_format == "png"    ? png.data().toStdString()
                                : m_format == "csv"  ? toCsv(m_results)
                                : m_format == "md"   ? toMarkdown(documentOf(m_results))
                                : m_format == "tex"  ? toLatex(paperOf(m_results))
                                : m_format == "html" ? toHtml(documentOf(m_results), m_drawn)
                                                     : m_drawn.at(0));
}

} // namespace framerace::ui
