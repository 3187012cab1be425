#include "gui/opener.h"

#include "engine/bench/results.h"
#include "engine/data/truth.h"
#include "engine/media/camera_address.h"
#include "engine/model/preset.h"
#include "engine/run/open_input.h"
#include "engine/support/files.h"
#include "engine/tune/results.h"
#include "gui/explore/state/live_controller.h"
#include "gui/explore/state/setup_model.h"
#include "gui/file_dialogs.h"
#include "gui/settings.h"
#include "gui/widgets.h"
#include "gui/workshop/kernel_folders.h"

#include <QDateTime>
#include <QDir>
#include <QImage>
#include <QMimeData>
#include <QStandardPaths>
#include <QUrl>

namespace framerace::ui {
namespace {

using Parameter = std::pair<AlgorithmPtr, const ParamSpec*>;

/// The algorithm and parameter that the file is for, by its name or its start; or nulls. Of
/// several, the one on show.
Parameter parameterFor(const QString& path, const Catalog& catalog, const Algorithm& shown) {
    const std::string start = QFileInfo(path).isFile() ? readFile(path.toStdString(), 256) : "";
    Parameter found;
    for (const AlgorithmPtr& algorithm : catalog.all()) {
        // A data set is an input, although it could also be a parameter's training file.
        const bool byName = algorithm->input != InputKind::Table;
        for (const ParamSpec& spec : algorithm->params) {
            const bool fits = spec.files.recognises ? spec.files.recognises(start)
                                                    : byName && spec.files.stock &&
                                                          QDir::match(patternsOf(qs(spec.files.filter)),
                                                                      QFileInfo(path).fileName());
            if (fits && (!found.second || algorithm.get() == &shown))
                found = {algorithm, &spec};
        }
    }
    return found;
}

QStringList localFiles(const QMimeData& data) {
    QStringList files;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile())
            files += url.toLocalFile();
    }
    if (const QString text = data.text().trimmed();
        files.isEmpty() && text.startsWith('/') && !text.contains('\n'))
        files += text;
    return files;
}

QString savePasted(const QImage& picture) {
    if (picture.isNull())
        throw InputError("The pasted picture cannot be decoded");
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::CacheLocation));
    QString path =
        folder.filePath(QDateTime::currentDateTime().toString("'pasted-'yyyyMMdd-HHmmss-zzz'.png'"));
    constexpr int lightCompression = 80;
    if (!folder.mkpath(".") || !picture.save(path, "PNG", lightCompression))
        throw InputError(path.toStdString() + ": the pasted picture cannot be saved there");
    return path;
}

} // namespace

struct Opener::Sorted {
    QStringList inputs;
    bool dataSet = false; ///< The first of the inputs is one.
    QStringList results;
    QString search; ///< The result file of one.
    QString truth;
    QStringList parameterFiles;
    Parameter parameter; ///< That they are for.
    std::optional<Preset> preset;
    QString presetName;
    std::string kernel; ///< A folder that must be opened before the rest.
    QString kernelName; ///< What named it, unless a preset did.
};

Opener::Opener(SetupModel& model, LiveController& live, KernelFolders& kernels, Settings& settings)
    : m_model(model), m_live(live), m_kernels(kernels), m_settings(settings) {
    connect(&kernels, &KernelFolders::failed, this, &Opener::failed);
    connect(&live, &LiveController::inputOpened, this, &Opener::remember);
    connect(&live, &LiveController::inputRefused, this, &Opener::failed);
}

void Opener::open(const QStringList& names) {
    Q_EMIT started();
    m_background.run([names, &catalog = m_model.catalog(), shown = m_model.job().algorithm](
                         std::stop_token) { return sort(names, catalog, *shown); },
                     [this, names](const Sorted& sorted) {
                         if (sorted.kernel.empty())
                             deliver(sorted);
                         else
                             openAfterKernel(sorted, names);
                     },
                     [this](const QString& message) { Q_EMIT failed(message); });
}

Opener::Sorted Opener::sort(const QStringList& names, const Catalog& catalog, const Algorithm& shown) {
    Sorted sorted;
    for (const QString& given : names) {
        // Absolute, so that recent files, presets and command lines work from any folder.
        const QString name = QFileInfo::exists(given)
                                 ? QFileInfo(given).absoluteFilePath()
                                 : QString::fromStdString(admitAddress(given.toStdString()));
        if (const std::string kernel = KernelFolders::idFor(name); !kernel.empty())
            return {.kernel = kernel, .kernelName = given};
        if (bench::looksLikeResults(name.toStdString())) {
            sorted.results += name;
        } else if (tune::looksLikeResults(name.toStdString())) {
            sorted.search = name;
        } else if (startsLikeTruth(name.toStdString())) {
            sorted.truth = name;
        } else if (looksLikePreset(name.toStdString())) {
            if (const auto folder = folderOfPreset(name.toStdString()); folder && !catalog.find(*folder))
                return {.presetName = name, .kernel = *folder};
            sorted.preset = loadPreset(name.toStdString(), catalog);
            sorted.presetName = name;
        } else if (const Parameter parameter = parameterFor(name, catalog, shown); parameter.second) {
            if (!isRemoteName(name.toStdString()))
                parameter.second->files.describe(name.toStdString()); // Throws if it is not usable.
            if (std::exchange(sorted.parameter, parameter) != parameter)
                sorted.parameterFiles.clear();
            sorted.parameterFiles += name;
        } else {
            if (sorted.inputs.isEmpty())
                sorted.dataSet = isDataSet(name.toStdString());
            sorted.inputs += name;
        }
    }
    return sorted;
}

void Opener::openAfterKernel(const Sorted& sorted, const QStringList& names) {
    QStringList rest = names;
    rest.removeAll(sorted.kernelName);
    const auto opened = [this, rest, ofPreset = !sorted.presetName.isEmpty()](const std::string& id) {
        if (!ofPreset)
            showKernel(id);
        if (!rest.isEmpty())
            open(rest);
    };
    m_kernels.open(sorted.kernel, opened, sorted.presetName);
}

void Opener::createKernel() {
    m_kernels.create([this](const std::string& id) { showKernel(id); });
}

void Opener::showKernel(const std::string& id) {
    remember(qs(id));
    m_model.setAlgorithm(id);
    Q_EMIT explored();
}

void Opener::deliver(const Sorted& sorted) {
    if (sorted.preset)
        applyPreset(*sorted.preset, sorted.presetName);
    if (!sorted.inputs.isEmpty())
        openInput(sorted.inputs.first().toStdString(), sorted.dataSet);
    if (!sorted.parameterFiles.isEmpty())
        openParameterFiles(sorted);
    if (!sorted.truth.isEmpty()) {
        Q_EMIT truthOpened(sorted.truth);
        Q_EMIT explored();
    }
    if (sorted.inputs.size() > 1)
        Q_EMIT failed(
            "Only the first of these inputs was opened. To go through several pictures, open their folder.");
    if (!sorted.search.isEmpty()) {
        remember(sorted.search);
        Q_EMIT searchOpened(sorted.search);
    }
    if (!sorted.results.isEmpty()) {
        for (const QString& file : sorted.results)
            remember(file);
        Q_EMIT resultsOpened(sorted.results);
    }
}

void Opener::openInput(const std::string& input, bool dataSet) {
    if (input != generatedInput)
        m_model.takeDataSets(dataSet);
    else if (m_model.algorithm().input == InputKind::Picture)
        m_model.takeDataSets(true);
    // How the last file was read says nothing about this one, unless it brings queries for the same training.
    if (m_model.algorithm().input == InputKind::Table && input != m_model.job().input &&
        filesOf(m_model.job()).size() == 1)
        m_model.resetDataParams(input);
    m_live.open(input);
    Q_EMIT explored();
}

void Opener::openParameterFiles(const Sorted& sorted) {
    const auto [algorithm, spec] = sorted.parameter;
    std::vector<std::string> files;
    for (const QString& file : sorted.parameterFiles)
        files.push_back(file.toStdString());
    m_model.setAlgorithm(algorithm->id);
    m_model.setParam(spec->id, spec->type() == ParamType::Files ? ParamValue(files) : files.back());
    Q_EMIT explored();
}

void Opener::applyPreset(const Preset& preset, const QString& name) {
    Setup setup{.job = preset.job, .race = m_model.setup().race};
    Look look = m_model.look();
    try {
        applyViewJson(preset.view, setup, look);
    } catch (const InputError& error) {
        Q_EMIT failed(name + ": " + explained(error, preset.job.algorithm.get()));
        return;
    }
    remember(name);
    m_model.load(setup);
    m_model.setLook(look);
    if (preset.bench.is_null())
        Q_EMIT explored();
    else
        Q_EMIT benchmarkPresetOpened(preset);
}

bool Opener::canOpen(const QMimeData& data) {
    return data.hasImage() || data.hasFormat("image/png") || !localFiles(data).isEmpty();
}

void Opener::open(const QMimeData& data) {
    if (const QStringList files = localFiles(data); !files.isEmpty())
        open(files);
    else if (canOpen(data))
        openPicture(data);
    else
        Q_EMIT failed("There is no picture or file to paste");
}

void Opener::openPicture(const QMimeData& data) {
    Q_EMIT started();
    // Asking for the image would decode it on this thread, so take the encoded bytes if they are offered.
    QByteArray encoded;
    for (const char* format : {"image/png", "image/jpeg", "image/bmp"}) {
        if (encoded.isEmpty() && data.formats().contains(format))
            encoded = data.data(format);
    }
    const QImage decoded = encoded.isEmpty() ? data.imageData().value<QImage>() : QImage();
    m_background.run(
        [encoded, decoded](std::stop_token) {
            return savePasted(decoded.isNull() ? QImage::fromData(encoded) : decoded);
        },
        [this](const QString& path) { deliver({.inputs = {path}}); },
        [this](const QString& message) { Q_EMIT failed(message); });
}

void Opener::remember(const QString& name) {
    if (name.startsWith('/')) // Not samples, cameras or stock presets, which have menus of their own.
        m_settings.addRecent(recentFiles, name);
}

} // namespace framerace::ui
