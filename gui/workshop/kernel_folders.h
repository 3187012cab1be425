#pragma once

#include "engine/model/catalog.h"
#include "gui/background.h"

class QWidget;

namespace framerace::ui {

class Settings;

/// The only way for a user's folder into the window's catalog. It asks before code from elsewhere runs.
class KernelFolders : public QObject {
    Q_OBJECT
public:
    using Opened = std::function<void(const std::string& id)>;

    KernelFolders(Catalog& catalog, Settings& settings, QWidget* window);

    /// The id of the algorithm that a path stands for, which is its folder or one of its files; else "".
    static std::string idFor(const QString& path);

    /// Asks unless the user has allowed this folder before. For a `preset` it asks even then, unless the
    /// folder is open already. Nothing is called if the user declines.
    void open(const std::string& id, const Opened& opened, const QString& preset = {});
    /// For the last launch's work. Throws InputError unless the folder is allowed and can be opened.
    void reopen(const std::string& id);
    /// Shows the dialog that makes a folder from a template.
    void create(const Opened& opened);

Q_SIGNALS:
    void failed(const QString& message);

private:
    bool isAllowed(const std::string& id) const;
    void allow(const std::string& id);
    void ask(const Algorithm& algorithm, const QString& preset, const std::function<void()>& agreed);

    Catalog& m_catalog;
    Settings& m_settings;
    QWidget* m_window;
    Background m_background;
};

} // namespace framerace::ui
