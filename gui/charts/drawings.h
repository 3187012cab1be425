#pragma once

#include "engine/bench/panels.h"

#include <QImage>

namespace framerace::charts {

/// The figures of one exported file. They are drawn one at a time, so that a window can stay responsive.
class Drawings {
public:
    Drawings() = default;
    /// The path's extension decides the format: PNG, PDF, or else SVG.
    Drawings(std::vector<bench::PanelSet> figures, bench::FigureSpec spec, std::string path);

    /// Draws one figure, on the application's thread. Returns false once there is none left.
    bool drawNext();

    // These follow the drawing, on any thread.

    /// The contents of a file that holds one figure. Throws InputError.
    std::string encoded() const;
    /// For a report, each figure as SVG.
    const std::vector<std::string>& documents() const { return m_documents; }
    /// What the user has to know about the file.
    const std::vector<std::string>& notes() const { return m_notes; }

private:
    std::vector<bench::PanelSet> m_figures;
    bench::FigureSpec m_spec;
    std::string m_path;
    std::size_t m_drawn = 0;
    std::vector<std::string> m_documents;
    QImage m_picture;
    std::vector<std::string> m_notes;
};

} // namespace framerace::charts
