#pragma once

#include <QObject>

#include <functional>

namespace framerace::ui {

class Settings;
class TruthModel;

/// The dialogs for loading and saving true boxes. Whatever would drop unsaved changes goes through here, and
/// asks first.
class TruthFiles : public QObject {
public:
    TruthFiles(TruthModel& truth, Settings& settings, QWidget* owner);

    void chooseFile();
    void chooseFolder();
    void load(const QString& path);
    void close();

    /// Asks for a name, unless the file is one that was saved before.
    void save(const std::function<void()>& done = {});
    void saveAs(const std::function<void()>& done = {});

    /// Calls `next` once the changes are saved or the user has given them up, and never after Cancel.
    void whenSaved(const std::function<void()>& next);

private:
    TruthModel& m_truth;
    Settings& m_settings;
    QWidget* m_owner;
};

} // namespace framerace::ui
