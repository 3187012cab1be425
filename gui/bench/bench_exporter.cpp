#include "gui/bench/bench_exporter.h"

#include "engine/support/files.h"
#include "engine/support/text.h"
#include "gui/bench/results_view.h"
#include "gui/file_dialogs.h"
#include "gui/settings.h"
#include "gui/widgets.h"
#include "kernels/core/error.h"

#include <QAction>
#include <QTimer>

namespace framerace::ui {

BenchExporter::BenchExporter(ResultsView& view, Settings& settings) : m_view(view), m_settings(settings) {
    const auto document = [&](const QString& name, const QString& text, const QString& filter) {
        add(name, text + "…", [this, filter] { askForFile(filter); });
    };
    for (const QString format : {"PNG", "SVG", "PDF"})
        document("chart" + format, "Figure as " + format, format + " (*." + format.toLower() + ")");
    document("chartCSV", "Plotted points as CSV", "CSV (*.csv)");
    addSeparator();
    document("tableMarkdown", "Table as Markdown", "Markdown (*.md)");
    document("tableLatex", "Table as LaTeX", "LaTeX (*.tex)");
    document("report", "Report as HTML", "HTML (*.html)");
    document("googleBenchmark", "Google Benchmark JSON", "JSON (*.json)");
    addSeparator();
    add("saveResults", "Save results with their figure…", [this] { saveResults(); });
}

void BenchExporter::add(const QString& name, const QString& text, const std::function<void()>& chosen) {
    QAction* action = m_actions.emplace_back(makeAction(&m_view, name, text));
    action->setEnabled(false);
    connect(action, &QAction::triggered, this, chosen);
    connect(&m_view, &ResultsView::runsChanged, action, [view = &m_view, action] {
        action->setEnabled(!view->runs().empty() && !view->runs().front().points.empty());
    });
}

void BenchExporter::addSeparator() {
    m_actions.emplace_back(new QAction(this))->setSeparator(true);
}

QString BenchExporter::suggestedStem() const {
    QStringList parts;
    if (!m_view.runs().empty()) {
        const bench::Results& run = m_view.runs().front();
        parts += qs(run.job.algorithm->id);
        for (const bench::Axis& axis : run.plan.axes)
            parts += qs(axis.name);
    }
    return parts.join('-');
}

void BenchExporter::askForFile(const QString& filter) {
    const charts::ExportOptions options{m_view.figure()};
    const auto chosen = [this, options, runs = m_view.runs()](const QString& path) {
        m_writer.run(
            [options, runs, file = path.toStdString()](std::stop_token) {
                for (const bench::Results& run : runs)
                    checkOutputPath(file, filesOf(run.job));
                return std::make_shared<charts::Export>(runs, file, options);
            },
            [this, path](const std::shared_ptr<charts::Export>& file) { draw(file, path); },
            [this](const QString& message) { Q_EMIT announced(Tone::Bad, message); });
    };
    askToSave(&m_view, m_settings, "Export", {filter}, suggestedStem(), chosen);
}

/// One chart for each turn of the event loop.
void BenchExporter::draw(const std::shared_ptr<charts::Export>& file, const QString& path) {
    try {
        if (file->drawNext())
            QTimer::singleShot(0, this, [this, file, path] { draw(file, path); });
        else
            write(
                path, [file] { file->write(); }, qs(join(file->notes(), " ")));
    } catch (const std::exception& error) {
        Q_EMIT announced(Tone::Bad, qs(messageOf(error)));
    }
}

void BenchExporter::saveResults() {
    const auto chosen = [this, runs = m_view.runsToSave()](const QString& path) {
        write(path, [runs, file = path.toStdString()] {
            for (const bench::Results& run : runs)
                checkOutputPath(file, filesOf(run.job));
            bench::saveResults(runs[0], file, std::span(runs).subspan(1));
        });
    };
    askToSave(&m_view, m_settings, "Save results", {"Results (*.json)"}, suggestedStem() + "-results",
              chosen);
}

void BenchExporter::keepFigure(const QString& path) {
    m_writer.run(
        [runs = m_view.runsToSave(), path](std::stop_token) {
            bench::saveResults(runs[0], path.toStdString(), std::span(runs).subspan(1));
            return true;
        },
        [](bool) {}, [this](const QString& message) { Q_EMIT announced(Tone::Bad, message); });
}

void BenchExporter::write(const QString& path, const std::function<void()>& work, const QString& note) {
    m_writer.run(
        [work](std::stop_token) {
            work();
            return true;
        },
        [this, path, note](bool) {
            if (note.isEmpty())
                Q_EMIT announced(Tone::Good, "Saved " + path);
            else
                Q_EMIT announced(Tone::Bad, "Saved " + path + ". " + note);
        },
        [this](const QString& message) { Q_EMIT announced(Tone::Bad, message); });
}

} // namespace framerace::ui
