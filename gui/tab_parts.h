#pragma once

// The parts that the Benchmark and Tune tabs share.

#include <QString>

class QBoxLayout;
class QLabel;
class QLayout;
class QTableView;
class QWidget;

namespace framerace {
struct Job;
}

namespace framerace::ui {

/// A form that scrolls, above buttons that stay in sight.
QWidget* sidePanel(QWidget* form, QBoxLayout* foot);
/// The layout of a whole tab.
QLayout* sideBySide(QWidget* sidePanel, QWidget* results);

/// What a tab shows before it has results.
QWidget* welcomePage(const QString& question, const QString& text, std::initializer_list<QWidget*> buttons);
/// A page of results: `head` on top, and below it a chart and a table whose divider can be dragged.
QWidget* resultsPage(QLayout* head, QWidget* chart, QWidget* table);

/// Plain text that wraps and can be selected.
QLabel* paragraphLabel();
/// The same in larger, bold letters.
QLabel* verdictLabel();
QTableView* resultsTable();

/// The input, what differs from the defaults, and the server, each on a line of its own.
QString describeWork(const Job& job);

} // namespace framerace::ui
