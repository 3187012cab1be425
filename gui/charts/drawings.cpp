#include "gui/charts/drawings.h"

#include "engine/bench/wording.h"
#include "engine/support/files.h"
#include "gui/charts/sheet.h"
#include "kernels/core/error.h"

#include <QBuffer>

namespace framerace::charts {

Drawings::Drawings(std::vector<bench::PanelSet> figures, bench::FigureSpec spec, std::string path)
    : m_figures(std::move(figures)), m_spec(std::move(spec)), m_path(std::move(path)) {}

bool Drawings::drawNext() {
    if (m_drawn == m_figures.size())
        return false;
    const Sheet sheet(m_figures[m_drawn++], m_spec);
    for (const std::string& note : sheet.notes())
        bench::addOnce(m_notes, note);
    if (const std::string format = extensionOf(m_path); format == "png")
        m_picture = sheet.picture();
    else
        m_documents.push_back(format == "pdf" ? sheet.pdf() : sheet.svg());
    return m_drawn < m_figures.size();
}

std::string Drawings::encoded() const {
    if (!m_documents.empty())
        return m_documents.front();
    QBuffer buffer;
    if (!m_picture.save(&buffer, "PNG"))
        throw InputError(m_path + ": the picture could not be encoded");
    return buffer.data().toStdString();
}

} // namespace framerace::charts
