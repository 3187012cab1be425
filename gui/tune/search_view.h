#pragma once

#include "engine/tune/figures.h"
#include "gui/background.h"
#include "gui/bench/table_model.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QStackedWidget;
class QTableView;

namespace framerace::charts {
class ChartView;
}

namespace framerace::ui {

class StatusLabel;

/// A search's verdict, two of its charts, and its table.
class SearchView : public QWidget {
    Q_OBJECT
public:
    using ResultsPtr = std::shared_ptr<const tune::Results>;

    /// `welcome` shows until there are results, and `action` stands beside the verdict.
    SearchView(QWidget* welcome, QWidget* action);

    /// The choices of charts and of a point stay while the same search grows.
    void setResults(tune::Results results);
    /// Null if there are none.
    const ResultsPtr& results() const { return m_results; }
    std::vector<tune::Chart> charts() const;

Q_SIGNALS:
    /// The user has clicked a setting, in a chart or in the table.
    void pointChosen(const framerace::Job& job, const QString& setting);

private:
    struct Presentation;
    struct Pane {
        QComboBox* kind = nullptr;
        charts::ChartView* chart = nullptr;
    };

    QWidget* makePane(std::size_t index);
    void choose(const tune::Point& point);
    void present();
    void display(const std::shared_ptr<const Presentation>& presentation);

    ResultsPtr m_results;
    std::optional<tune::Setting> m_chosen;
    std::shared_ptr<const Presentation> m_shown;
    bool m_presenting = false;
    bool m_outdated = false; ///< Something has changed since the presentation under way was begun.

    QStackedWidget* m_pages;
    QLabel* m_title;
    QLabel* m_verdict;
    QLabel* m_warnings;
    StatusLabel* m_notes;
    std::array<Pane, 2> m_panes;
    QTableView* m_table;
    TableModel m_model;
    Background m_presenter;
};

} // namespace framerace::ui
