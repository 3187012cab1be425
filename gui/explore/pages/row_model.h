#pragma once

#include "engine/model/operand.h"

#include <QAbstractTableModel>

namespace framerace::ui {

/// Some rows of a data set, for a table of their features or a strip of their pictures.
class RowModel : public QAbstractTableModel {
public:
    struct Entry {
        bool query = false; ///< Else a training row.
        int row = 0;
        int label = 0; ///< The one given, for a query.
        std::optional<float> squaredDistance;
    };
    enum Column { Place, Label, Remark, FirstFeature };
    /// Of any column: the row as a gray QImage.
    static constexpr int pictureRole = Qt::UserRole;

    using QAbstractTableModel::QAbstractTableModel;

    void setEntries(std::shared_ptr<const Problem> problem, std::vector<Entry> entries);
    const std::vector<Entry>& entries() const { return m_entries; }

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    const Rows& rowsOf(const Entry& entry) const {
        return entry.query ? m_problem->queries : m_problem->training;
    }
    /// As it is in the file, before scaling.
    double valueOf(const Entry& entry, int feature) const;
    int truthOf(const Entry& entry) const;
    QString textOf(const Entry& entry, int column) const;
    QImage pictureOf(const Entry& entry) const;

    std::shared_ptr<const Problem> m_problem;
    std::vector<Entry> m_entries;
};

} // namespace framerace::ui
