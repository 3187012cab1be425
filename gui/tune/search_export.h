#pragma once

#include "engine/tune/figures.h"

#include <QImage>

namespace framerace::ui {

/// Writes a search in the format of the path's extension: png, svg, pdf, csv, md, tex or html. The steps are
/// those of charts::Export. Everything throws InputError.
class SearchExport {
public:
    /// A figure has the `charts` side by side, and a report has every chart. Only the sizes, the font and
    /// what is shown count of `sheet`.
    SearchExport(const tune::Results& results, std::string path, const std::vector<tune::Chart>& charts,
                 bench::FigureSpec sheet);

    /// Finds what would fail without looking at any points.
    static void check(const tune::Results& results, const std::string& path);

    /// Draws one figure, on the application's thread. Returns false once there is none left.
    bool drawNext();
    /// Encodes and writes atomically, on any thread, after the drawing.
    void write() const;
    const std::vector<std::string>& notes() const { return m_notes; }

private:
    tune::Results m_results;
    std::string m_path;
    std::string m_format;
    bench::FigureSpec m_sheet;
    std::vector<bench::PanelSet> m_waiting;
    std::vector<std::string> m_drawn; ///< SVG or PDF.
    QImage m_picture;
    std::vector<std::string> m_notes;
};

} // namespace framerace::ui
