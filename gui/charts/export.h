#pragma once

#include "engine/bench/panels.h"
#include "engine/bench/table.h"
#include "gui/charts/drawings.h"

namespace framerace::charts {

struct ExportOptions {
    bench::FigureSpec figure; ///< Tables take the baseline of its first panel.
    bench::Detail detail = bench::Detail::Brief;
};

/// Throws InputError for an extension that names no format, a path that holds results, or a size out of
/// range.
void checkExport(const std::string& path, const ExportOptions& options);

/// True if the format holds a drawn chart, which takes a QApplication.
bool needsDrawing(const std::string& path);

/// Writes runs in the format of the path's extension: png, svg, pdf, csv, md, tex, html, or json for Google
/// Benchmark. The steps are apart so that a window can stay responsive. Everything throws InputError.
class Export {
public:
    Export(std::vector<bench::Results> runs, std::string path, ExportOptions options);

    /// Draws one chart, on the application's thread. Returns false once there is none left.
    bool drawNext() { return m_drawings.drawNext(); }
    /// Encodes and writes atomically, on any thread, after the drawing.
    void write() const;
    /// What the user has to know about the file, after the drawing.
    const std::vector<std::string>& notes() const { return m_drawings.notes(); }

private:
    std::string contents() const;

    std::vector<bench::Results> m_runs;
    std::string m_path;
    std::string m_format;
    ExportOptions m_options;
    std::vector<bench::PanelSet> m_figures; ///< For CSV. Those that are drawn move to `m_drawings`.
    Drawings m_drawings;
};

} // namespace framerace::charts
