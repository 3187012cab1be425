#pragma once

#include "engine/bench/figure.h"
#include "engine/bench/table.h"

#include <QImage>

namespace framerace::charts {

inline constexpr Size smallestChart{200, 150};
inline constexpr int longestChartSide = 10000;
inline constexpr int lowestDpi = 48;
inline constexpr int highestDpi = 1200;

struct ExportOptions {
    bench::ChartOptions chart;
    /// A PNG has `pixels`; an SVG or PDF has the size that they have at `dpi`. Whichever of the two is unset
    /// follows from the other, and without both it is 1800×1200 at 192 DPI.
    std::optional<Size> pixels;
    std::optional<int> dpi;
    bool bare = false; ///< No title and no caption, for a document that sets its own.
    bench::Detail detail = bench::Detail::Brief;
};

/// Throws InputError for an extension that names no format, a path that holds results, or a size or DPI out
/// of range.
void checkExport(const std::string& path, const ExportOptions& options);

/// True if the format holds a drawn chart, which takes a QApplication.
bool needsDrawing(const std::string& path);

/// Writes runs in the format of the path's extension: png, svg, pdf, csv, md, tex, html, or json for Google
/// Benchmark. The steps are apart so that a window can stay responsive. Everything throws InputError.
class Export {
public:
    Export(std::vector<bench::Results> runs, std::string path, ExportOptions options);

    /// Draws one chart, on the application's thread. Returns false once there is none left.
    bool drawNext();
    /// Encodes and writes atomically, on any thread, after the drawing.
    void write() const;

private:
    std::string contents() const;

    std::vector<bench::Results> m_runs;
    std::string m_path;
    std::string m_format;
    ExportOptions m_options;
    std::vector<bench::Figure> m_figures;
    std::vector<std::string> m_documents; ///< SVG or PDF.
    QImage m_picture;
    std::size_t m_drawn = 0;
};

} // namespace framerace::charts
