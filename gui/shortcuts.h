#pragma once

class QWidget;

namespace framerace::ui {

/// A widget with this property keeps Space, undo and redo to itself.
inline constexpr const char* takesTypingKeys = "takesTypingKeys";

/// Opens a list of the shortcuts of every action in `window`.
void showShortcuts(QWidget* window);

/// Settles who gets the input that both a control of `window` and the window want. Undo and redo go to the
/// window even from a number box, Space goes to a control that was reached with Tab, and the wheel scrolls
/// the panel unless the control under it has the focus.
void arbitrateInput(QWidget* window);

} // namespace framerace::ui
