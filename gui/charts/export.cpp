#include "gui/charts/export.h"

#include "engine/bench/documents.h"
#include "engine/bench/wording.h"
#include "engine/support/files.h"
#include "gui/charts/chart_view.h"
#include "kernels/core/error.h"

#include <QBuffer>
#include <QFontInfo>
#include <QPdfWriter>
#include <QRegularExpression>
#include <QSvgGenerator>
#include <fmt/format.h>

#include <cmath>

namespace framerace::charts {

namespace {

const std::vector<std::string> drawnFormats{"png", "svg", "pdf", "html"};
const std::vector<std::string> textFormats{"csv", "md", "tex", "json"};

constexpr int layoutDpi = 96;
constexpr int usualDpi = 192;
constexpr QSize usualLayout(900, 600);

/// A chart is laid out at 96 DPI and magnified.
struct Sheet {
    QSize pixels;
    double dpi = 0;
    double scale = 1;

    QSize layout() const { return (QSizeF(pixels) / scale).toSize(); }
    QSizeF inches() const { return QSizeF(pixels) / dpi; }
};

Sheet sheetFor(const ExportOptions& options) {
    if (!options.pixels) {
        const double dpi = options.dpi.value_or(usualDpi);
        return {usualLayout * (dpi / layoutDpi), dpi, dpi / layoutDpi};
    }
    const QSize pixels(options.pixels->width, options.pixels->height);
    const auto scaleFor = [&](const QSizeF& layout) {
        return std::min(pixels.width() / layout.width(), pixels.height() / layout.height());
    };
    const double dpi =
        options.dpi ? *options.dpi : std::round(layoutDpi * std::max(1.0, scaleFor(usualLayout)));
    // On a small sheet the type shrinks, or it would leave no room for the data.
    const QSizeF tightest = options.bare ? QSizeF(440, 320) : QSizeF(640, 440);
    return {pixels, dpi, std::min(dpi / layoutDpi, scaleFor(tightest))};
}

ChartLook lookFor(const ExportOptions& options) {
    ChartLook look{.title = !options.bare, .caption = !options.bare};
    // Hinted glyphs do not scale evenly, and an alias such as "Sans Serif" means nothing to other programs.
    look.font.setHintingPreference(QFont::PreferNoHinting);
    look.font.setFamily(QFontInfo(look.font).family());
    return look;
}

QImage drawPicture(const bench::Figure& figure, const ChartLook& look, const Sheet& sheet) {
    constexpr double metresPerInch = 0.0254;
    QImage picture(sheet.pixels, QImage::Format_RGB32);
    if (picture.isNull())
        throw std::bad_alloc();
    picture.fill(look.paper);
    paintFigure(picture, figure, look, sheet.layout(), sheet.scale);
    picture.setDotsPerMeterX(qRound(sheet.dpi / metresPerInch));
    picture.setDotsPerMeterY(picture.dotsPerMeterX());
    return picture;
}

std::string drawSvg(const bench::Figure& figure, const ChartLook& look, const Sheet& sheet) {
    QBuffer buffer;
    QSvgGenerator generator;
    generator.setOutputDevice(&buffer);
    generator.setResolution(layoutDpi);
    generator.setSize((sheet.inches() * layoutDpi).toSize());
    generator.setViewBox(QRect({}, sheet.layout()));
    // Qt's versions differ in whether they escape these two, so neither holds a user's text.
    generator.setTitle(bench::chartKinds[static_cast<std::size_t>(figure.kind)].title);
    generator.setDescription("Drawn by Framerace");
    paintFigure(generator, figure, look, sheet.layout());

    // XML has no place for control characters, and a reader without our font should not get a serif.
    static const QRegularExpression control(R"([\x00-\x08\x0B\x0C\x0E-\x1F])");
    static const QRegularExpression family(R"re(font-family="([^"]*)")re");
    return QString::fromUtf8(buffer.data())
        .replace(control, " ")
        .replace(family, R"(font-family="\1, Verdana, sans-serif")")
        .toStdString();
}

std::string drawPdf(const bench::Figure& figure, const ChartLook& look, const Sheet& sheet) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setResolution(layoutDpi);
    writer.setPageSize(QPageSize(sheet.inches(), QPageSize::Inch, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    writer.setTitle(QString::fromStdString(figure.title));
    writer.setCreator("Framerace");
    paintFigure(writer, figure, look, sheet.layout(), sheet.scale * layoutDpi / sheet.dpi);
    return buffer.data().toStdString();
}

std::vector<bench::Figure> everyFigure(const std::vector<bench::Results>& runs, bench::ChartOptions options) {
    std::vector<bench::Figure> figures;
    for (const bench::ChartKindInfo& info : bench::chartKinds) {
        options.kind = info.kind;
        bench::Figure figure = bench::figureOf(runs, options);
        figure.title = info.title;
        if (!figure.series.empty())
            figures.push_back(std::move(figure));
    }
    return figures;
}

} // namespace

void checkExport(const std::string& path, const ExportOptions& options) {
    if (!needsDrawing(path) && !bench::contains(textFormats, extensionOf(path)))
        throw InputError(fmt::format("{}: the extension must be one of {}, {}", path,
                                     join(drawnFormats, ", "), join(textFormats, ", ")));
    if (bench::looksLikeResults(path))
        throw InputError(path + " is a result file, which an export would destroy");
    if (options.dpi && (*options.dpi < lowestDpi || *options.dpi > highestDpi))
        throw InputError(
            fmt::format("the DPI must be from {} to {}, not {}", lowestDpi, highestDpi, *options.dpi));
    const auto& size = options.pixels;
    if (size && (size->width < smallestChart.width || size->height < smallestChart.height ||
                 std::max(size->width, size->height) > longestChartSide))
        throw InputError(fmt::format("a chart must measure from {} to {}x{} pixels, not {}",
                                     toText(smallestChart), longestChartSide, longestChartSide,
                                     toText(*size)));
}

bool needsDrawing(const std::string& path) {
    return bench::contains(drawnFormats, extensionOf(path));
}

Export::Export(std::vector<bench::Results> runs, std::string path, ExportOptions options)
    : m_runs(std::move(runs)),
      m_path(std::move(path)),
      m_format(extensionOf(m_path)),
      m_options(std::move(options)) {
    checkExport(m_path, m_options);
    if (m_format == "html") {
        m_figures = everyFigure(m_runs, m_options.chart);
    } else if (needsDrawing(m_path) || m_format == "csv") {
        m_figures = {bench::figureOf(m_runs, m_options.chart)};
        if (m_figures[0].series.empty())
            throw InputError(fmt::format("{}: there is nothing to plot. {}", m_path, m_figures[0].whyEmpty));
    }
}

bool Export::drawNext() {
    if (!needsDrawing(m_path) || m_drawn == m_figures.size())
        return false;
    const bench::Figure& figure = m_figures[m_drawn++];
    const ChartLook look = lookFor(m_options);
    const Sheet sheet = sheetFor(m_options);
    if (m_format == "png")
        m_picture = drawPicture(figure, look, sheet);
    else
        m_documents.push_back(m_format == "pdf" ? drawPdf(figure, look, sheet)
                                                : drawSvg(figure, look, sheet));
    return m_drawn < m_figures.size();
}

std::string Export::contents() const {
    const std::string& baseline = m_options.chart.baseline;
    if (m_format == "png") {
        QBuffer buffer;
        if (!m_picture.save(&buffer, "PNG"))
            throw InputError(m_path + ": the picture could not be encoded");
        return buffer.data().toStdString();
    }
    if (m_format == "html")
        return bench::toHtml(m_runs, m_documents, baseline);
    if (m_format == "csv")
        return bench::toCsv(m_figures.at(0));
    if (m_format == "md")
        return bench::toMarkdown(m_runs, m_options.detail, baseline);
    if (m_format == "tex")
        return bench::toLatex(m_runs, m_options.detail, baseline);
    return m_format == "json" ? bench::toGoogleBenchmark(m_runs) : m_documents.at(0);
}

void Export::write() const {
    writeFileAtomically(m_path, contents());
}

} // namespace framerace::charts
