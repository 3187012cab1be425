#pragma once

#include "engine/custom/build.h"
#include "gui/workshop/scintilla.h"

namespace framerace::ui {

/// The text of one file. It keeps every byte that the user does not change.
class CodeEditor : public QsciScintilla {
public:
    CodeEditor(const std::string& name, const std::string& bytes);

    /// Called on Ctrl+S.
    std::function<void()> saveRequested;

    std::string contents() const;
    /// Changes only the part that differs, as one step that can be undone.
    void replaceContents(const std::string& bytes);
    /// Marks those that belong to this file.
    void showDiagnostics(const std::vector<custom::Diagnostic>& diagnostics);
    /// Both count from 1.
    void goTo(int line, int column);

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void followTheme();

    std::string m_name;
};

/// For code and what tools print.
QFont codeFont();

} // namespace framerace::ui
