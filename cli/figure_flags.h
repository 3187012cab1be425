#pragma once

#include "gui/charts/export.h"

#include <functional>

namespace CLI {
class App;
}

namespace framerace::cli {

/// The flags that say what a figure or table shows.
class FigureFlags {
public:
    /// Registers the flags, which store into this object.
    void addTo(CLI::App& command);
    /// Registers only those for the size and the type, for a figure that is not a benchmark's.
    void addSheetFlags(CLI::App& command);
    /// What those flags make of the usual sheet. Throws InputError.
    bench::FigureSpec sheet() const;

    /// The file of --figure, or "".
    const std::string& figureFile() const { return m_figureFile; }

    /// What the flags make of the figure of --figure, or else of the one that is saved with the first run, or
    /// else of the usual chart. Throws InputError for a wrong flag, so call it before any long work too.
    charts::ExportOptions resolve(const std::vector<bench::Results>& runs, const Catalog& catalog) const;

    /// Adds the recorded run to `runs` if that was asked for.
    void addRecorded(std::vector<bench::Results>& runs, const Catalog& catalog) const;

    /// True if a flag names the kind of chart or its baseline.
    bool choosesChart() const;
    bool bare() const { return m_bare; }
    /// True if a flag changes the figure in a way that a plan cannot record.
    bool editsFigure() const { return m_edits; }

private:
    using Runs = std::vector<bench::Results>;
    using Step = std::function<void(bench::FigureSpec&, const Runs&)>;

    void addOption(CLI::App& command, const char* name, const char* type, const std::string& help,
                   const char* group, const std::function<void(const std::string&)>& take);
    void addPanelFlags(CLI::App& command);

    std::vector<Step> m_steps;
    std::vector<Step> m_seriesSteps; ///< They go last, when it is known which series each panel has.
    std::string m_figureFile;
    std::size_t m_panel = 0; ///< The one that the flags describe.
    bool m_choosesKind = false;
    bool m_choosesBaseline = false;
    bool m_edits = false;
    bool m_bare = false;
    bool m_recorded = false;
    bool m_details = false;
};

/// Throws InputError if the font is not installed.
void checkFont(const charts::ExportOptions& options);

/// Calls `work`, under a QApplication if one of the files holds a drawn chart.
void withDrawing(const std::vector<std::string>& paths, const std::function<void()>& work);

/// Checks, draws and writes each of the files, and reports the notes on them. Throws InputError.
void writeExports(const std::vector<bench::Results>& runs, const std::vector<std::string>& paths,
                  const charts::ExportOptions& options);

} // namespace framerace::cli
