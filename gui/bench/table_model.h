#pragma once

#include "engine/bench/table.h"

#include <QAbstractTableModel>

namespace framerace::ui {

class TableModel : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    /// A table that only has more rows keeps the view's selection and scroll position.
    /// `algorithm` gives the back ends their colours, and may be null.
    void setTable(bench::Table table, AlgorithmPtr algorithm = {});
    const bench::Table& table() const { return m_table; }

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QVariant alignmentOf(int column) const;

    bench::Table m_table;
    AlgorithmPtr m_algorithm;
};

} // namespace framerace::ui
