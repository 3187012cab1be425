#pragma once

#include <QTimer>
#include <QWidget>

#include <map>

class QActionGroup;
class QBoxLayout;
class QListWidget;
class QStackedWidget;

namespace framerace::ui {

class CodeEditor;
class Settings;
class StatusLabel;
class WorkshopModel;

/// An editor for each of the folder's files, and the compiler's findings. Text that is not saved is kept in
/// the settings, so it outlasts the window.
class CodePage : public QWidget {
public:
    CodePage(WorkshopModel& model, Settings& settings);
    ~CodePage() override;

private:
    struct File {
        CodeEditor* editor = nullptr;
        QAction* tab = nullptr;
        std::string base;     ///< What the file held when the edits began.
        bool clashes = false; ///< It has changed on disk under those edits.

        bool edited() const;
    };

    QWidget* makeClashBar();
    void enterFolder();
    File& addFile(const std::string& name, const std::string& bytes);
    void removeFile(const std::string& name);
    void followFiles();
    void showFile(const std::string& name);
    void showDiagnostics();
    void save();
    QString whyNotNamed(const std::string& name) const;
    void askForContender();
    void keepDrafts();
    void sync();

    WorkshopModel& m_model;
    Settings& m_settings;
    QString m_draftsKey;
    std::map<std::string, File> m_files;
    std::string m_current;
    QActionGroup* m_tabs;
    QBoxLayout* m_tabRow;
    QStackedWidget* m_editors;
    QAction* m_save;
    QWidget* m_clashBar = nullptr;
    StatusLabel* m_clash;
    QListWidget* m_findings;
    QTimer m_draftsDue;
};

} // namespace framerace::ui
