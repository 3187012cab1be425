#include "gui/bench/table_model.h"

#include "engine/model/colours.h"
#include "gui/icons.h"
#include "gui/theme.h"
#include "gui/widgets.h"

#include <QGuiApplication>

namespace framerace::ui {

void TableModel::setTable(bench::Table table, AlgorithmPtr algorithm) {
    m_algorithm = std::move(algorithm);
    const auto& rows = m_table.rows;
    const bool extends = table.columns == m_table.columns && table.rows.size() >= rows.size() &&
                         std::equal(rows.begin(), rows.end(), table.rows.begin());
    if (!extends) {
        beginResetModel();
        m_table = std::move(table);
        endResetModel();
    } else if (table.rows.size() > rows.size()) {
        beginInsertRows({}, rowCount(), static_cast<int>(table.rows.size()) - 1);
        m_table = std::move(table);
        endInsertRows();
    }
}

int TableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_table.rows.size());
}

int TableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_table.columns.size());
}

QVariant TableModel::alignmentOf(int column) const {
    return (Qt::AlignVCenter | (m_table.columns[column].numeric ? Qt::AlignRight : Qt::AlignLeft)).toInt();
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const bench::Table::Row& row = m_table.rows[index.row()];
    switch (role) {
    case Qt::DisplayRole:
        return qs(row.cells[index.column()]);
    case Qt::ToolTipRole: // The note's own column is mostly out of view.
        return row.note.empty() ? QVariant() : wrappedTip(qs(row.note));
    case Qt::TextAlignmentRole:
        return alignmentOf(index.column());
    case Qt::ForegroundRole:
        return row.alarming ? QBrush(toneColour(Tone::Bad, QGuiApplication::palette())) : QVariant();
    case Qt::DecorationRole:
        return m_table.columns[index.column()].title == bench::backendColumn
                   ? swatch(m_algorithm ? backendColour(*m_algorithm, row.backend)
                                        : backendColour(row.backend))
                   : QVariant();
    default:
        return {};
    }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount())
        return {};
    if (role == Qt::DisplayRole)
        return qs(m_table.columns[section].title);
    if (role == Qt::ToolTipRole)
        return wrappedTip(qs(m_table.columns[section].help));
    return role == Qt::TextAlignmentRole ? alignmentOf(section) : QVariant();
}

} // namespace framerace::ui
