#pragma once

#include "engine/tune/figures.h"
#include "gui/charts/drawings.h"

namespace framerace::ui {

/// Writes a search in the format of the path's extension: png, svg, pdf, csv, md, tex or html. The steps are
/// those of charts::Export. Everything throws InputError.
class SearchExport {
public:
    /// A figure has the `charts` side by side, and a report has every chart. Only the sizes, the font and
    /// what is shown count of `sheet`.
    SearchExport(const tune::Results& results, std::string path, const std::vector<tune::Chart>& charts,
                 const bench::FigureSpec& sheet);

    /// Finds what would fail without looking at any points.
    static void check(const tune::Results& results, const std::string& path);

    /// Draws one figure, on the application's thread. Returns false once there is none left.
    bool drawNext() { return m_drawings.drawNext(); }
    /// Encodes and writes atomically, on any thread, after the drawing.
    void write() const;
    const std::vector<std::string>& notes() const { return m_drawings.notes(); }

private:
    tune::Results m_results;
    std::string m_path;
    std::string m_format;
    charts::Drawings m_drawings;
};

} // namespace framerace::ui
