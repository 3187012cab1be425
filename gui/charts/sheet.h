#pragma once

#include "engine/bench/panels.h"
#include "gui/charts/figure_drawing.h"

#include <QImage>

namespace framerace::charts {

/// The resolution of a PNG, whether or not the user has chosen one.
int dpiOf(const bench::FigureSpec& spec);

/// A figure laid out for paper. Files and the preview are all drawn from this, on the application's thread.
class Sheet {
public:
    /// Only the sizes, the font and what is shown count of `spec`. Throws InputError if the font is not
    /// installed, or if the text leaves no room for the data.
    Sheet(bench::PanelSet contents, const bench::FigureSpec& spec);

    QSizeF centimetres() const;
    double points() const;
    /// What was left out or changed to make it fit.
    const std::vector<std::string>& notes() const { return m_notes; }

    /// At the sheet's own DPI. Throws InputError if that takes too many pixels.
    QImage picture() const;
    /// As large as fits into `room`.
    QImage preview(QSize room) const;
    std::string svg() const;
    std::string pdf() const;

private:
    struct Place {
        QRect area;
        QMargins alignment;
    };

    bool layOut(std::optional<double> heightInches, int columns);
    bool alignAxes(int columns);
    QFont titleFont() const;
    void paint(QPaintDevice& device, double scale) const;
    QImage render(QSize pixels) const;

    bench::PanelSet m_contents;
    ChartLook m_look;
    std::vector<std::string> m_notes;
    QSizeF m_inches;
    double m_dpi = 0;
    double m_zoom = 1; ///< The size on paper of one unit of the layout, in 96ths of an inch.
    bool m_usualSize = false;

    QSize m_layout;
    QRect m_title;
    QRect m_caption;
    std::vector<Place> m_places;
};

} // namespace framerace::charts
