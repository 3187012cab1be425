#pragma once

#include "gui/background.h"

class QMimeData;

namespace framerace {
struct Algorithm;
class Catalog;
struct Preset;
} // namespace framerace

namespace framerace::ui {

class KernelFolders;
class LiveController;
class SetupModel;
class Settings;

/// Works out, in the background, what the user has opened, dropped or pasted, and sends it where it belongs.
class Opener : public QObject {
    Q_OBJECT
public:
    /// The list in Settings of the files opened lately.
    static constexpr const char* recentFiles = "files";

    Opener(SetupModel& model, LiveController& live, KernelFolders& kernels, Settings& settings);

    /// Each is an input, a preset, a results file, true boxes, a kernel's folder, or a file for a parameter,
    /// such as a cascade.
    void open(const QStringList& names);

    /// Makes a folder from a template, and opens it.
    void createKernel();

    static bool canOpen(const QMimeData& data);
    /// Opens the files that `data` names, or its picture, which is first saved in the cache folder.
    void open(const QMimeData& data);

Q_SIGNALS:
    void started();
    /// Something has gone to the Explore tab.
    void explored();
    void benchmarkPresetOpened(const framerace::Preset& preset);
    void resultsOpened(const QStringList& files);
    void searchOpened(const QString& file);
    void truthOpened(const QString& file);
    void failed(const QString& message);

private:
    struct Sorted;
    static Sorted sort(const QStringList& names, const Catalog& catalog, const Algorithm& shown);
    void openAfterKernel(const Sorted& sorted, const QStringList& names);
    void deliver(const Sorted& sorted);
    void showKernel(const std::string& id);
    void openInput(const std::string& input, bool dataSet);
    void openParameterFiles(const Sorted& sorted);
    void applyPreset(const Preset& preset, const QString& name);
    void openPicture(const QMimeData& data);
    void remember(const QString& name);

    SetupModel& m_model;
    LiveController& m_live;
    KernelFolders& m_kernels;
    Settings& m_settings;
    Background m_background;
};

} // namespace framerace::ui
