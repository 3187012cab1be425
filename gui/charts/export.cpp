#include "gui/charts/export.h"

#include "engine/bench/documents.h"
#include "engine/bench/wording.h"
#include "engine/support/files.h"
#include "kernels/core/error.h"

#include <fmt/format.h>

namespace framerace::charts {

namespace {

const std::vector<std::string> drawnFormats{"png", "svg", "pdf", "html"};
const std::vector<std::string> textFormats{"csv", "md", "tex", "json"};

/// A report has the user's figure if that has several panels, and then every kind of chart that has data.
std::vector<bench::PanelSet> everyFigure(const std::vector<bench::Results>& runs,
                                         const bench::FigureSpec& spec) {
    std::vector<bench::PanelSet> figures;
    if (spec.panels.size() > 1)
        figures.push_back(bench::panelsOf(runs, spec));
    const bench::ChartOptions& chosen = spec.panels.front();
    for (const bench::ChartKindInfo& info : bench::chartKinds) {
        const bench::ChartOptions usual{.kind = info.kind, .baseline = chosen.baseline, .runs = chosen.runs};
        bench::PanelSet figure = bench::panelsOf(
            runs, {.panels = {info.kind == chosen.kind ? chosen : usual}, .title = info.title});
        if (!figure.panels[0].series.empty())
            figures.push_back(std::move(figure));
    }
    if (figures.empty())
        return figures;
    // The machine and the method stand under the first chart, and the others keep only what they add.
    const std::string method = std::ranges::min_element(figures, {}, [](const auto& figure) {
                                   return figure.caption.size();
                               })->caption;
    for (std::size_t index = 1; index < figures.size(); ++index)
        if (std::string& caption = figures[index].caption; caption.starts_with(method))
            caption = bench::trimmed(caption.substr(method.size()));
    return figures;
}

} // namespace

void checkExport(const std::string& path, const ExportOptions& options) {
    if (!needsDrawing(path) && !bench::contains(textFormats, extensionOf(path)))
        throw InputError(fmt::format("{}: the extension must be one of {}, {}", path,
                                     join(drawnFormats, ", "), join(textFormats, ", ")));
    if (bench::looksLikeResults(path))
        throw InputError(path + " is a result file, which an export would destroy");
    bench::check(options.figure);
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
        m_figures = everyFigure(m_runs, m_options.figure);
    } else if (needsDrawing(m_path) || m_format == "csv") {
        m_figures = {bench::panelsOf(m_runs, m_options.figure)};
        for (const bench::Figure& panel : m_figures[0].panels)
            if (panel.series.empty())
                throw InputError(fmt::format("{}: there is nothing to plot. {}", m_path, panel.whyEmpty));
    }
    // A report fits its charts to the page, so a size for a paper does not apply to it.
    const bench::FigureSpec& spec = m_options.figure;
    if (needsDrawing(m_path))
        m_drawings = {std::exchange(m_figures, {}),
                      m_format == "html" && spec.widthCm ? bench::FigureSpec{.font = spec.font} : spec,
                      m_path};
}

std::string Export::contents() const {
    const std::string& baseline = m_options.figure.panels.front().baseline;
    if (m_format == "html")
        return bench::toHtml(m_runs, m_drawings.documents(), baseline);
    if (m_format == "csv")
        return bench::toCsv(m_figures.at(0).panels);
    if (m_format == "md")
        return bench::toMarkdown(m_runs, m_options.detail, baseline);
    if (m_format == "tex")
        return bench::toLatex(m_runs, m_options.detail, baseline);
    return m_format == "json" ? bench::toGoogleBenchmark(m_runs) : m_drawings.encoded();
}

void Export::write() const {
    writeFileAtomically(m_path, contents());
}

} // namespace framerace::charts
