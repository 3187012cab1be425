#include "gui/bench/bench_exporter.h"

#include "engine/support/files.h"
#include "gui/bench/results_view.h"
#include "gui/file_dialogs.h"
#include "gui/settings.h"
#include "gui/widgets.h"
#include "kernels/core/error.h"

#include <QAction>
#include <QCheckBox>
#include <QClipboard>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QGuiApplication>
#include <QSpinBox>
#include <QTimer>

namespace framerace::ui {
namespace {

/// Asks for the size of a chart, and remembers it.
class SheetDialog : public QDialog {
public:
    SheetDialog(QWidget* parent, Settings& settings)
        : QDialog(parent), m_settings(settings), m_rows(new QFormLayout(this)) {
        setWindowTitle("Chart size");
        setAttribute(Qt::WA_DeleteOnClose);
        m_width = addNumber("Width", "chart/width", 1800, charts::smallestChart.width,
                            charts::longestChartSide, " px");
        m_height = addNumber("Height", "chart/height", 1200, charts::smallestChart.height,
                             charts::longestChartSide, " px");
        m_dpi = addNumber("Resolution", "chart/dpi", 192, charts::lowestDpi, charts::highestDpi, " DPI");
        m_rows->addRow("On paper", m_printed);
        m_captioned->setChecked(settings.value("chart/captioned", true).toBool());
        m_rows->addRow(m_captioned);
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
        connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        m_rows->addRow(buttons);
        showPrintedSize();
    }

    charts::ExportOptions options() const {
        return {.pixels = Size{m_width->value(), m_height->value()},
                .dpi = m_dpi->value(),
                .bare = !m_captioned->isChecked()};
    }

    void accept() override {
        QVariantMap values{{"chart/captioned", m_captioned->isChecked()}};
        for (const QSpinBox* box : {m_width, m_height, m_dpi})
            values[box->objectName()] = box->value();
        m_settings.setValues(values);
        QDialog::accept();
    }

private:
    QSpinBox* addNumber(const QString& label, const QString& key, int usual, int least, int most,
                        const QString& unit) {
        auto* box = new QSpinBox;
        box->setObjectName(key);
        box->setRange(least, most);
        box->setSuffix(unit);
        box->setValue(m_settings.value(key, usual).toInt());
        connect(box, &QSpinBox::valueChanged, this, &SheetDialog::showPrintedSize);
        m_rows->addRow(label, box);
        return box;
    }

    void showPrintedSize() {
        constexpr double centimetresPerInch = 2.54;
        const QSizeF size = QSizeF(m_width->value(), m_height->value()) * centimetresPerInch / m_dpi->value();
        m_printed->setText(QString("%1 × %2 cm").arg(size.width(), 0, 'f', 1).arg(size.height(), 0, 'f', 1));
    }

    Settings& m_settings;
    QFormLayout* m_rows;
    QSpinBox* m_width = nullptr;
    QSpinBox* m_height = nullptr;
    QSpinBox* m_dpi = nullptr;
    QLabel* m_printed = secondaryLabel();
    QCheckBox* m_captioned = new QCheckBox("With title and caption");
};

} // namespace

BenchExporter::BenchExporter(ResultsView& view, Settings& settings) : m_view(view), m_settings(settings) {
    const auto chart = [&](const QString& format) {
        add("chart" + format, "Chart as " + format + "…",
            [this, format] { askForSheet(format + " (*." + format.toLower() + ")"); });
    };
    const auto document = [&](const QString& name, const QString& text, const QString& filter) {
        add(name, text + "…", [this, filter] { askForFile(filter, {}); });
    };
    chart("PNG");
    chart("SVG");
    chart("PDF");
    document("chartCSV", "Plotted points as CSV", "CSV (*.csv)");
    addSeparator();
    document("tableMarkdown", "Table as Markdown", "Markdown (*.md)");
    document("tableLatex", "Table as LaTeX", "LaTeX (*.tex)");
    document("report", "Report as HTML", "HTML (*.html)");
    document("googleBenchmark", "Google Benchmark JSON", "JSON (*.json)");
    addSeparator();
    add("saveResults", "Save results…", [this] { saveResults(); });
    add("copyBenchCommand", "Copy as command line", [this] {
        const bench::Results& run = m_view.runs().front();
        QGuiApplication::clipboard()->setText(qs(bench::toCommandLine(run.job, run.plan)));
        Q_EMIT announced(Tone::Good, "Copied the command that repeats this run");
    });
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

void BenchExporter::askForSheet(const QString& filter) {
    auto* dialog = new SheetDialog(&m_view, m_settings);
    connect(dialog, &QDialog::accepted, this,
            [this, dialog, filter] { askForFile(filter, dialog->options()); });
    dialog->open();
}

void BenchExporter::askForFile(const QString& filter, charts::ExportOptions options) {
    options.chart = m_view.chartOptions();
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
            write(path, [file] { file->write(); });
    } catch (const std::exception& error) {
        Q_EMIT announced(Tone::Bad, qs(messageOf(error)));
    }
}

void BenchExporter::saveResults() {
    const auto chosen = [this, run = m_view.runs().front()](const QString& path) {
        write(path, [run, file = path.toStdString()] {
            checkOutputPath(file, filesOf(run.job));
            bench::saveResults(run, file);
        });
    };
    askToSave(&m_view, m_settings, "Save results", {"Results (*.json)"}, suggestedStem() + "-results",
              chosen);
}

void BenchExporter::write(const QString& path, const std::function<void()>& work) {
    m_writer.run(
        [work](std::stop_token) {
            work();
            return true;
        },
        [this, path](bool) { Q_EMIT announced(Tone::Good, "Saved " + path); },
        [this](const QString& message) { Q_EMIT announced(Tone::Bad, message); });
}

} // namespace framerace::ui
