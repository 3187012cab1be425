#include "gui/tune/search_exporter.h"

#include "engine/support/text.h"
#include "engine/tune/run.h"
#include "gui/file_dialogs.h"
#include "gui/tune/search_view.h"
#include "gui/widgets.h"

#include <QActionGroup>
#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>
#include <QTimer>

namespace framerace::ui {

SearchExporter::SearchExporter(SearchView& view, Settings& settings) : m_view(view), m_settings(settings) {
    const auto add = [&](const QString& name, const QString& text, const std::function<void()>& chosen) {
        connect(m_actions.emplace_back(makeAction(&view, name, text)), &QAction::triggered, this, chosen);
    };
    const auto file = [&](const QString& what, const QString& format, const QString& extension) {
        add("search:" + extension, what + " as " + format + "…",
            [=, this] { askForFile(format + " (*." + extension + ")"); });
    };
    for (const QString format : {"PNG", "SVG", "PDF"})
        file("Charts", format, format.toLower());
    m_actions += makeSizeMenu();
    m_actions.emplace_back(new QAction(this))->setSeparator(true);
    file("Table", "CSV", "csv");
    file("Table", "Markdown", "md");
    file("Table", "LaTeX", "tex");
    file("Report", "HTML", "html");
    m_actions.emplace_back(new QAction(this))->setSeparator(true);
    add("saveSearch", "Save results…", [this] { saveResults(); });
    add("copySearchCommand", "Copy as command line", [this] {
        QGuiApplication::clipboard()->setText(
            qs(toCommandLine(m_view.results()->job, m_view.results()->search)));
        Q_EMIT announced(Tone::Good, "Copied the command that repeats this search");
    });
}

QAction* SearchExporter::makeSizeMenu() {
    auto* menu = new QMenu("Size of the charts", &m_view);
    auto* group = new QActionGroup(menu);
    const auto offer = [&](const QString& title, const bench::FigureSpec& sheet) {
        QAction* action = group->addAction(menu->addAction(title));
        action->setCheckable(true);
        action->setChecked(sheet == m_sheet);
        connect(action, &QAction::triggered, this, [this, sheet] { m_sheet = sheet; });
    };
    offer("Screen", {});
    for (const bench::FigurePreset& preset : bench::figurePresets) {
        bench::FigureSpec sheet;
        preset.applyTo(sheet);
        offer(preset.title, sheet);
    }
    return menu->menuAction();
}

const QList<QAction*>& SearchExporter::actions() {
    for (QAction* action : m_actions)
        action->setEnabled(m_view.results() && !m_view.results()->points.empty());
    return m_actions;
}

void SearchExporter::askForFile(const QString& filter) {
    const auto chosen = [this, results = m_view.results(), charts = m_view.charts(),
                         sheet = m_sheet](const QString& path) {
        m_writer.run(
            [=](const std::stop_token&) {
                return std::make_shared<SearchExport>(*results, path.toStdString(), charts, sheet);
            },
            [this, path](const std::shared_ptr<SearchExport>& file) { draw(file, path); },
            [this](const QString& message) { Q_EMIT announced(Tone::Bad, message); });
    };
    askToSave(&m_view, m_settings, "Export", {filter}, qs(m_view.results()->job.algorithm->id) + "-search",
              chosen);
}

void SearchExporter::draw(const std::shared_ptr<SearchExport>& file, const QString& path) {
    try {
        if (file->drawNext()) // The window gets a turn between the figures of a report.
            return QTimer::singleShot(0, this, [=, this] { draw(file, path); });
    } catch (const std::exception& error) {
        Q_EMIT announced(Tone::Bad, qs(messageOf(error)));
        return;
    }
    write(path, [file] {
        file->write();
        return join(file->notes(), " ");
    });
}

void SearchExporter::saveResults() {
    const auto chosen = [this, results = m_view.results()](const QString& path) {
        write(path, [results, file = path.toStdString()] {
            checkOutput(*results, file);
            tune::saveResults(*results, file);
            return std::string();
        });
    };
    askToSave(&m_view, m_settings, "Save results", {"Results (*.json)"},
              qs(m_view.results()->job.algorithm->id) + "-search", chosen);
}

void SearchExporter::write(const QString& path, const std::function<std::string()>& work) {
    m_writer.run([work](const std::stop_token&) { return qs(work()); },
                 [this, path](const QString& note) {
                     Q_EMIT announced(note.isEmpty() ? Tone::Good : Tone::Bad,
                                      "Saved " + path + (note.isEmpty() ? "" : ". " + note));
                 },
                 [this](const QString& message) { Q_EMIT announced(Tone::Bad, message); });
}

} // namespace framerace::ui
