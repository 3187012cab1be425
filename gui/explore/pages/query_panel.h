#pragma once

#include "engine/live/live_session.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QListView;
class QSpinBox;
class QTableView;

namespace framerace::ui {

class RowModel;

/// Steps through the queries. Shows one beside its neighbours, or without neighbours the next ones too: as
/// pictures where rows are pictures, and as a table otherwise.
class QueryPanel : public QWidget {
    Q_OBJECT
public:
    QueryPanel();

    /// `scene` is null or has labels. The chosen query stays if it still passes the filter.
    void setScene(std::shared_ptr<const Scene> scene);
    /// Keeps to the queries of one cell of the confusion matrix.
    void showCell(int truth, int given);

Q_SIGNALS:
    /// -1 if no query passes the filter.
    void queryChanged(int query);

private:
    enum Filter { All, Mistakes, Cell };

    void filter();
    int queryAt(int place) const { return m_all ? place : m_passing[place]; }
    void showQuery();

    std::shared_ptr<const Scene> m_scene;
    std::string m_input;
    std::pair<int, int> m_cell;
    bool m_all = true;
    std::vector<int> m_passing; ///< Unless all do.
    int m_count = 0;
    int m_query = 0;

    RowModel* m_rows;
    QLabel* m_heading;
    QComboBox* m_filter;
    QSpinBox* m_place;
    QLabel* m_total;
    QAction* m_previous;
    QAction* m_next;
    QListView* m_pictures;
    QTableView* m_table;
};

} // namespace framerace::ui
