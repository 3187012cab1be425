#include "gui/open_menus.h"

#include "engine/custom/folder.h"
#include "engine/media/camera_address.h"
#include "engine/media/cameras.h"
#include "engine/media/image_file.h"
#include "engine/media/source.h"
#include "engine/media/video_source.h"
#include "engine/model/preset.h"
#include "gui/file_dialogs.h"
#include "gui/icons.h"
#include "gui/opener.h"
#include "gui/settings.h"
#include "gui/widgets.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QInputDialog>
#include <QMenu>
#include <QToolButton>

namespace framerace::ui {
namespace {

const QString presetFilter = "Presets and results (*.json)";

QString filterOf(const QString& name, const std::vector<std::string>& extensions) {
    QStringList patterns;
    for (const std::string& extension : extensions)
        patterns += "*." + qs(extension);
    return name + " (" + patterns.join(' ') + ')';
}

/// Data sets often have no extension, so all files come first.
QStringList dataFilters(const Catalog& catalog) {
    QStringList filters{"Data sets and models (*)"};
    for (const AlgorithmPtr& algorithm : catalog.all())
        for (const ParamSpec& spec : algorithm->params)
            if (spec.type() == ParamType::File)
                filters += qs(spec.files.filter);
    filters.removeDuplicates();
    return filters;
}

QMenu* makeMenu(const QString& title, QWidget* parent) {
    auto* menu = new QMenu(title, parent);
    menu->setObjectName(title);
    menu->setToolTipsVisible(true);
    return menu;
}

/// Empties the menu, submenus included.
void wipe(QMenu* menu) {
    menu->clear();
    for (QMenu* child : menu->findChildren<QMenu*>(Qt::FindDirectChildrenOnly))
        child->deleteLater();
}

} // namespace

struct OpenMenus::Stock {
    std::vector<std::string> samples;
    std::vector<std::string> pictureExtensions;
    std::vector<Preset> presets;
};

OpenMenus::OpenMenus(const Catalog& catalog, Opener& opener, Settings& settings, QAction* savePreset)
    : m_catalog(catalog),
      m_opener(opener),
      m_settings(settings),
      m_cameras(makeMenu("Camera", this)),
      m_presets(makeMenu("Presets", this)),
      m_network(makeAction(this, "openNetworkCamera", "Open network camera…")) {
    QMenu* open = makeOpenMenu();
    m_cameras->addAction("Looking for cameras…")->setEnabled(false);
    m_cameras->addAction(m_network);
    connect(m_network, &QAction::triggered, this, &OpenMenus::askForAddress);
    connect(m_cameras, &QMenu::aboutToShow, this, &OpenMenus::findCameras);
    QAction* openPreset = makeAction(this, "openPreset", "Open preset…");
    connect(openPreset, &QAction::triggered, this, [this] { browse("Open preset", {presetFilter}); });
    m_presets->addActions({openPreset, savePreset});
    setLayout(row({menuButton(open, symbol("open")), menuButton(m_cameras, symbol("camera")),
                   menuButton(m_presets, symbol("preset"))},
                  2));
    m_background.run(
        [&catalog](std::stop_token) {
            return Stock{samples(), imageExtensions(), stockPresets(catalog)};
        },
        [this](const Stock& stock) { showStock(stock); },
        [this](const QString& message) { Q_EMIT m_opener.failed(message); });
}

QMenu* OpenMenus::makeOpenMenu() {
    QAction* file = makeAction(this, "openFile", "Open picture or video…", {QKeySequence("Ctrl+O")});
    QAction* folder =
        makeAction(this, "openFolder", "Open folder of pictures…", {QKeySequence("Ctrl+Shift+O")});
    QAction* dataSet = makeAction(this, "openData", "Open data set or model…", {QKeySequence("Ctrl+D")});
    connect(dataSet, &QAction::triggered, this,
            [this] { browse("Open data set or model", dataFilters(m_catalog)); });
    QAction* paste = makeAction(this, "paste", "Paste picture", {QKeySequence("Ctrl+V")});
    connect(file, &QAction::triggered, this, [this] { browse("Open picture or video", m_filters); });
    connect(folder, &QAction::triggered, this, [this] {
        askForFolder(this, m_settings, "Open folder of pictures",
                     [this](const QString& path) { m_opener.open({path}); });
    });
    connect(paste, &QAction::triggered, this, [this] {
        if (const QMimeData* content = QGuiApplication::clipboard()->mimeData())
            m_opener.open(*content);
    });
    QAction* newKernel = makeAction(this, "newKernel", "New kernel…", {QKeySequence("Ctrl+N")});
    QAction* kernel = makeAction(this, "openKernel", "Open kernel folder…");
    connect(newKernel, &QAction::triggered, &m_opener, &Opener::createKernel);
    connect(kernel, &QAction::triggered, this, [this] {
        askForFolder(this, m_settings, "Open kernel folder",
                     [this](const QString& path) { m_opener.open({path + '/' + qs(custom::manifestName)}); });
    });
    QMenu* menu = makeMenu("Open", this);
    QMenu* recent = makeMenu("Recent", menu);
    m_samples = makeMenu("Samples", menu);
    connect(menu, &QMenu::aboutToShow, this, [this, recent] { fillRecent(recent); });
    menu->addActions({file, folder, dataSet, paste});
    menu->addSeparator();
    menu->addActions({newKernel, kernel});
    menu->addSeparator();
    menu->addMenu(recent);
    menu->addMenu(m_samples);
    return menu;
}

void OpenMenus::showStock(const Stock& stock) {
    std::vector<std::string> all = videoExtensions();
    all.insert(all.end(), stock.pictureExtensions.begin(), stock.pictureExtensions.end());
    m_filters = {filterOf("Pictures and videos", all), filterOf("Pictures", stock.pictureExtensions),
                 filterOf("Videos", videoExtensions()), presetFilter};
    for (const std::string& sample : stock.samples)
        addEntry(m_samples, qs(sample).section(':', 1), qs(sample));
    addEntry(m_samples, "random rows or numbers", qs(generatedInput),
             "Generated from the parameters, for the algorithms that need no picture");
    m_presets->addSeparator();
    m_presets->addAction("Run a benchmark of")->setEnabled(false);
    for (const AlgorithmPtr& algorithm : m_catalog.all()) {
        if (std::ranges::none_of(stock.presets,
                                 [&](const Preset& preset) { return preset.job.algorithm == algorithm; }))
            continue;
        QMenu* menu = makeMenu(literal(qs(algorithm->title)), m_presets);
        m_presets->addMenu(menu);
        for (const Preset& preset : stock.presets)
            if (preset.job.algorithm == algorithm)
                addEntry(menu, qs(preset.name), qs(preset.id), qs(preset.description));
    }
}

void OpenMenus::fillRecent(QMenu* menu) {
    menu->clear();
    const QStringList files = m_settings.recent(Opener::recentFiles);
    menu->setEnabled(!files.isEmpty());
    for (const QString& file : files)
        addEntry(menu, file.section('/', -1, -1, QString::SectionSkipEmpty), file, file);
    menu->addSeparator();
    menu->addAction("Clear the list", this, [this] { m_settings.clearRecent(Opener::recentFiles); });
}

void OpenMenus::findCameras() {
    m_background.run([](std::stop_token) { return listCameras(); },
                     [this](const std::vector<Camera>& cameras) { showCameras(cameras); },
                     [this](const QString& message) { Q_EMIT m_opener.failed(message); });
}

void OpenMenus::showCameras(const std::vector<Camera>& cameras) {
    QString list = "cameras";
    for (const Camera& camera : cameras)
        list += qs(cameraInput(camera.index) + camera.name + camera.problem);
    if (std::exchange(m_cameraList, list) == list)
        return;
    wipe(m_cameras);
    for (const Camera& camera : cameras) {
        m_cameras->addSeparator();
        // A camera with a problem can still be chosen: the attempt says what to do about it.
        addEntry(m_cameras, qs(camera.name) + (camera.problem.empty() ? "" : " (unavailable)"),
                 qs(cameraInput(camera.index)), qs(camera.problem));
        if (camera.modes.empty())
            continue;
        QMenu* modes = makeMenu("In another mode", m_cameras);
        for (const CameraMode& mode : camera.modes)
            addEntry(modes, qs(describe(mode)), qs(cameraInput(camera.index, mode)));
        m_cameras->addMenu(modes);
    }
    if (cameras.empty())
        m_cameras->addAction("No camera found")->setEnabled(false);
    m_cameras->addSeparator();
    m_cameras->addAction(m_network);
}

void OpenMenus::askForAddress() {
    auto* dialog = new QInputDialog(window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Open network camera");
    dialog->setLabelText("The camera's address, such as rtsp://user:password@192.168.1.20/stream\n"
                         "A password is used until the window closes, and is never saved.");
    dialog->setOkButtonText("Open");
    connect(dialog, &QInputDialog::textValueSelected, this, [this](const QString& typed) {
        if (isNetworkAddress(typed.trimmed().toStdString()))
            m_opener.open({typed.trimmed()});
        else
            Q_EMIT m_opener.failed("A camera's address begins with rtsp:// or http://");
    });
    dialog->open();
}

void OpenMenus::addEntry(QMenu* menu, const QString& text, const QString& name, const QString& tip) {
    QAction* action = menu->addAction(literal(text), this, [this, name] { m_opener.open({name}); });
    action->setObjectName(name);
    action->setToolTip(wrappedTip(tip));
}

void OpenMenus::browse(const QString& title, const QStringList& filters) {
    askToOpen(this, m_settings, title, filters, [this](const QString& path) { m_opener.open({path}); });
}

} // namespace framerace::ui
