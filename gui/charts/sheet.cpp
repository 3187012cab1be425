#include "gui/charts/sheet.h"

#include "engine/bench/wording.h"
#include "gui/charts/custom_plot.h"
#include "gui/charts/page.h"
#include "kernels/core/error.h"

#include <QBuffer>
#include <QFontDatabase>
#include <QFontInfo>
#include <QPdfWriter>
#include <QRegularExpression>
#include <QSvgGenerator>
#include <fmt/format.h>

#include <cmath>

namespace framerace::charts {

namespace {

// A sheet is laid out in pixels at 96 DPI, with type of one size, and then magnified to give the size asked
// for.
constexpr int layoutDpi = 96;
constexpr double layoutPoints = bodyType * 72.0 / layoutDpi;
constexpr double centimetresPerInch = 2.54;
constexpr QSize usualLayout(900, 600);
constexpr int textMargin = 5;
constexpr int columnGap = 12;
constexpr int narrowestPanel = 330;
constexpr QSize smallestPlot(90, 70);

QFont fontOf(const std::string& family) {
    QFont font;
    if (!family.empty()) {
        if (!QFontDatabase::hasFamily(QString::fromStdString(family)))
            throw InputError(
                fmt::format("the font \"{}\" is not installed; fc-list names those that are", family));
        font.setFamily(QString::fromStdString(family));
    }
    // Hinted glyphs do not scale evenly, and an alias such as "Sans Serif" means nothing to other programs.
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setFamily(QFontInfo(font).family());
    font.setPixelSize(bodyType);
    return font;
}

int heightOfText(const std::string& text, const QFont& font, int width) {
    return text.empty() ? 0 : heightOf(QString::fromStdString(text), font, width) + 2 * textMargin;
}

/// Every bar and every row of a heat map needs a line for its label.
int usualPlotHeight(const bench::Figure& panel, int width) {
    constexpr int lineHeight = 18;
    constexpr int mostLines = 80;
    const double lines = panel.series.empty() || panel.hasCurves() ? 0
                         : panel.kind == bench::ChartKind::HeatMap ? static_cast<double>(panel.series.size())
                                                                   : panel.ticks.back().position + 1;
    return std::max(std::clamp(width / 2, 190, 300), qRound(std::min<double>(lines, mostLines) * lineHeight));
}

} // namespace

int dpiOf(const bench::FigureSpec& spec) {
    constexpr int screenDpi = 192;
    constexpr int printDpi = 300;
    if (spec.dpi || !spec.pixels)
        return spec.dpi.value_or(spec.widthCm ? printDpi : screenDpi);
    const double scale = std::min(1.0 * spec.pixels->width / usualLayout.width(),
                                  1.0 * spec.pixels->height / usualLayout.height());
    return qRound(layoutDpi * std::max(1.0, scale));
}

Sheet::Sheet(bench::PanelSet contents, const bench::FigureSpec& spec)
    : m_contents(std::move(contents)),
      m_look{.font = fontOf(spec.font), .caption = false, .margin = textMargin, .wholeLegend = true},
      m_notes(m_contents.notes),
      m_dpi(dpiOf(spec)),
      m_zoom(spec.points.value_or(layoutPoints) / layoutPoints),
      m_usualSize(!spec.pixels && !spec.widthCm) {
    if (!spec.showsTitle)
        m_contents.title.clear();
    if (!spec.showsCaption)
        m_contents.caption.clear();
    m_inches.setWidth(spec.pixels    ? spec.pixels->width / m_dpi
                      : spec.widthCm ? *spec.widthCm / centimetresPerInch
                                     : 1.0 * usualLayout.width() / layoutDpi);
    const auto height = spec.pixels     ? std::optional(spec.pixels->height / m_dpi)
                        : spec.heightCm ? std::optional(*spec.heightCm / centimetresPerInch)
                                        : std::nullopt;
    const auto fits = [&] { return layOut(height, spec.columns); };
    if (fits())
        return;
    if (height && !std::exchange(m_contents.caption, "").empty())
        m_notes.emplace_back("The caption does not fit at this height, and is left out.");
    // Type is reduced only for a size in pixels, where nobody has chosen a size for it.
    constexpr double step = 0.9;
    while (!fits()) {
        if (!spec.pixels || spec.points || points() < 1)
            throw InputError(
                fmt::format("type of {} points leaves no room for the data at this size; make the figure "
                            "larger or the type smaller",
                            bench::formatShort(points())));
        m_zoom *= step;
    }
    if (!spec.points && m_zoom < 1)
        m_notes.push_back(fmt::format("The type was reduced to {} points to fit this size.",
                                      bench::formatShort(points(), 2)));
}

QSizeF Sheet::centimetres() const {
    return m_inches * centimetresPerInch;
}

double Sheet::points() const {
    return layoutPoints * m_zoom;
}

QFont Sheet::titleFont() const {
    QFont font = m_look.font;
    font.setPixelSize(titleType);
    font.setBold(true);
    return font;
}

/// False if a plot would be too small to read.
bool Sheet::layOut(std::optional<double> heightInches, int columns) {
    const std::vector<bench::Figure>& panels = m_contents.panels;
    const int count = static_cast<int>(panels.size());
    const int width = qRound(m_inches.width() * layoutDpi / m_zoom);
    const int rows = (count - 1) / (columns > 0 ? columns : std::max(1, width / narrowestPanel)) + 1;
    columns = columns > 0 ? std::min(columns, count) : (count - 1) / rows + 1;
    const int panelWidth = (width + columnGap) / columns - columnGap;
    const int textWidth = width - 2 * textMargin;
    const int titleHeight = heightOfText(m_contents.title, titleFont(), textWidth);
    const int captionHeight = heightOfText(m_contents.caption, m_look.font, textWidth);

    int height = m_usualSize ? usualLayout.height() : 0;
    for (const bench::Figure& panel : panels) {
        const QMargins around = marginsOfPlot(panel, m_look, {panelWidth, usualLayout.height() * 2});
        const int panelHeight = around.top() + usualPlotHeight(panel, panelWidth) + around.bottom();
        height = std::max(height, titleHeight + rows * panelHeight + captionHeight);
    }
    m_inches.setHeight(heightInches.value_or(height * m_inches.width() / width));
    m_layout = {width, qRound(width * m_inches.height() / m_inches.width())};
    const int panelHeight = (m_layout.height() - titleHeight - captionHeight) / rows;
    if (panelHeight < smallestPlot.height() || panelWidth < smallestPlot.width() ||
        (heightInches && captionHeight > m_layout.height() / 3))
        return false;

    m_title = {textMargin, textMargin, textWidth, titleHeight};
    m_caption = {textMargin, m_layout.height() - captionHeight + textMargin, textWidth, captionHeight};
    m_places.clear();
    for (int index = 0; index < count; ++index)
        m_places.push_back({{index % columns * (panelWidth + columnGap),
                             titleHeight + index / columns * panelHeight, panelWidth, panelHeight}});
    return alignAxes(columns);
}

/// Panels side by side share the top and bottom of their plots, and those above each other the sides.
bool Sheet::alignAxes(int columns) {
    const int count = static_cast<int>(m_places.size());
    std::vector<QMargins> own(count);
    for (int index = 0; index < count; ++index)
        own[index] = marginsOfPlot(m_contents.panels[index], m_look, m_places[index].area.size());
    for (int index = 0; index < count; ++index) {
        QMargins shared = own[index];
        for (int other = 0; other < count; ++other) {
            if (other / columns == index / columns)
                shared = shared | QMargins(0, own[other].top(), 0, own[other].bottom());
            if (other % columns == index % columns)
                shared = shared | QMargins(own[other].left(), 0, own[other].right(), 0);
        }
        m_places[index].alignment = shared - own[index];
        const QSize plot = m_places[index].area.size().shrunkBy(shared);
        if (plot.expandedTo(smallestPlot) != plot)
            return false;
    }
    return true;
}

void Sheet::paint(QPaintDevice& device, double scale) const {
    QCPPainter painter(&device);
    painter.setMode(QCPPainter::pmVectorized);
    painter.setMode(QCPPainter::pmNonCosmetic);
    painter.scale(scale, scale);
    painter.fillRect(QRect({}, m_layout), m_look.paper);
    for (std::size_t index = 0; index < m_places.size(); ++index) {
        const auto& [area, alignment] = m_places[index];
        ChartLook look = m_look;
        look.alignment = alignment;
        QCustomPlot plot;
        drawFigure(plot, m_contents.panels[index], look, area.size());
        painter.save();
        painter.translate(area.topLeft());
        plot.toPainter(&painter, area.width(), area.height());
        painter.restore();
    }
    painter.setFont(titleFont());
    painter.setPen(m_look.ink);
    painter.drawText(m_title, wrapping, QString::fromStdString(m_contents.title));
    painter.setFont(m_look.font);
    painter.setPen(m_look.tone(0.72));
    painter.drawText(m_caption, wrapping, QString::fromStdString(m_contents.caption));
}

QImage Sheet::render(QSize pixels) const {
    QImage picture(pixels.expandedTo({1, 1}), QImage::Format_RGB32);
    if (picture.isNull())
        throw std::bad_alloc();
    picture.fill(m_look.paper);
    paint(picture, 1.0 * picture.width() / m_layout.width());
    return picture;
}

QImage Sheet::picture() const {
    constexpr double metresPerInch = 0.0254;
    constexpr int longestSide = 12000;
    const QSize pixels = (m_inches * m_dpi).toSize();
    if (std::max(pixels.width(), pixels.height()) > longestSide)
        throw InputError(
            fmt::format("at {} DPI the picture would have {}x{} pixels, and a side may have {}; lower "
                        "the DPI, or export a PDF",
                        m_dpi, pixels.width(), pixels.height(), longestSide));
    QImage image = render(pixels);
    image.setDotsPerMeterX(qRound(m_dpi / metresPerInch));
    image.setDotsPerMeterY(image.dotsPerMeterX());
    return image;
}

QImage Sheet::preview(QSize room) const {
    return render(m_layout.scaled(room, Qt::KeepAspectRatio));
}

std::string Sheet::svg() const {
    QBuffer buffer;
    QSvgGenerator generator;
    generator.setOutputDevice(&buffer);
    generator.setResolution(layoutDpi);
    generator.setSize((m_inches * layoutDpi).toSize());
    generator.setViewBox(QRect({}, m_layout));
    // Qt's versions differ in whether they escape these two, so neither holds a user's text.
    generator.setTitle(bench::chartKinds[static_cast<std::size_t>(m_contents.panels.front().kind)].title);
    generator.setDescription("Drawn by Framerace");
    paint(generator, 1);

    // XML has no place for control characters, and a reader without our font should not get a serif.
    static const QRegularExpression control(R"([\x00-\x08\x0B\x0C\x0E-\x1F])");
    static const QRegularExpression family(R"re(font-family="([^"]*)")re");
    return QString::fromUtf8(buffer.data())
        .replace(control, " ")
        .replace(family, R"(font-family="\1, Verdana, sans-serif")")
        .toStdString();
}

std::string Sheet::pdf() const {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setResolution(layoutDpi);
    writer.setPageSize(QPageSize(m_inches, QPageSize::Inch, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    writer.setTitle(QString::fromStdString(m_contents.title));
    writer.setCreator("Framerace");
    paint(writer, m_inches.width() * layoutDpi / m_layout.width());
    return buffer.data().toStdString();
}

} // namespace framerace::charts
