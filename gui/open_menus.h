#pragma once

#include "gui/background.h"

#include <QWidget>

class QMenu;

namespace framerace {
class Catalog;
struct Camera;
} // namespace framerace

namespace framerace::ui {

class Opener;
class Settings;

/// The Open, Camera and Presets buttons. What their menus list is looked up in the background.
class OpenMenus : public QWidget {
public:
    /// `savePreset` goes into the Presets menu.
    OpenMenus(const Catalog& catalog, Opener& opener, Settings& settings, QAction* savePreset);

    /// Fills the Camera menu.
    void showCameras(const std::vector<Camera>& cameras);

private:
    struct Stock;
    QMenu* makeOpenMenu();
    void showStock(const Stock& stock);
    void fillRecent(QMenu* menu);
    void findCameras();
    void askForAddress();
    void addEntry(QMenu* menu, const QString& text, const QString& name, const QString& tip = {});
    void browse(const QString& title, const QStringList& filters);

    const Catalog& m_catalog;
    Opener& m_opener;
    Settings& m_settings;
    QStringList m_filters;
    QMenu* m_samples = nullptr;
    QMenu* m_cameras;
    QMenu* m_presets;
    QAction* m_network;
    QString m_cameraList; ///< What the Camera menu shows, to leave it alone if nothing has changed.
    Background m_background;
};

} // namespace framerace::ui
