#include "gui/explore/pages/row_model.h"

#include "gui/explore/pages/class_colours.h"
#include "gui/icons.h"
#include "gui/theme.h"
#include "gui/widgets.h"

#include <QGuiApplication>
#include <QIcon>

#include <cmath>

namespace framerace::ui {
namespace {

constexpr int mostFeatures = 512;

} // namespace

void RowModel::setEntries(std::shared_ptr<const Problem> problem, std::vector<Entry> entries) {
    beginResetModel();
    m_problem = std::move(problem);
    m_entries = std::move(entries);
    endResetModel();
}

int RowModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_entries.size());
}

int RowModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() || !m_problem
               ? 0
               : FirstFeature + std::min(m_problem->dimensions(), m_problem->withheld ? 0 : mostFeatures);
}

double RowModel::valueOf(const Entry& entry, int feature) const {
    const Feature& own = m_problem->encoding.feature(feature);
    const double value = rowsOf(entry).at(entry.row, feature) * own.divisor + own.offset;
    return std::abs(value) < std::abs(own.offset) * 1e-6 ? 0 : value; // What rounding left of a 0.
}

int RowModel::truthOf(const Entry& entry) const {
    return rowsOf(entry).labels.empty() ? unknownLabel : rowsOf(entry).labels[entry.row];
}

QString RowModel::textOf(const Entry& entry, int column) const {
    const Classes& classes = m_problem->encoding.classes;
    const std::vector<int>& lines = rowsOf(entry).lines;
    switch (column) {
    case Place:
        return QString(entry.query ? "Query, %1 %L2" : "Neighbour, %1 %L2")
            .arg(lines.empty() ? "row" : "line")
            .arg(lines.empty() ? entry.row + 1 : lines[entry.row]);
    case Label:
        return qs(classes.nameOf(entry.label));
    case Remark:
        if (entry.squaredDistance)
            return QString::number(std::sqrt(*entry.squaredDistance), 'g', 4);
        if (truthOf(entry) == unknownLabel)
            return {};
        return truthOf(entry) == entry.label ? "correct" : "truly " + qs(classes.nameOf(truthOf(entry)));
    default:
        return QString::number(valueOf(entry, column - FirstFeature), 'g', 5);
    }
}

QImage RowModel::pictureOf(const Entry& entry) const {
    const Size size = m_problem->picture;
    if (size.empty())
        return {};
    std::vector<double> values(size.area());
    for (int feature = 0; feature < std::ssize(values); ++feature)
        values[feature] = valueOf(entry, feature);
    const auto [low, high] = std::ranges::minmax(values);
    QImage picture(size.width, size.height, QImage::Format_Grayscale8);
    for (int y = 0; y < size.height; ++y)
        std::transform(&values[y * size.width], values.data() + (y + 1) * size.width, picture.scanLine(y),
                       [low = low, range = high - low](double value) {
                           return range > 0 ? qRound((value - low) / range * 255) : 0;
                       });
    return picture;
}

QVariant RowModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const Entry& entry = m_entries.at(index.row());
    const int column = index.column();
    const bool mistake = truthOf(entry) != unknownLabel && truthOf(entry) != entry.label;
    if (role == Qt::DisplayRole)
        return textOf(entry, column);
    if (role == pictureRole)
        return pictureOf(entry);
    if (role == Qt::DecorationRole && column == Label)
        return swatch(classColour(m_problem->encoding.classes, entry.label));
    if (role == Qt::ForegroundRole && column == Remark)
        return toneColour(mistake ? Tone::Bad : Tone::Neutral, QGuiApplication::palette());
    if (role == Qt::BackgroundRole && index.row() == 0)
        return withAlpha(QGuiApplication::palette().highlight().color(), 0.18);
    if (role == Qt::TextAlignmentRole)
        return static_cast<int>((column < FirstFeature ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
    if (role == Qt::ToolTipRole && column < FirstFeature)
        return wrappedTip(textOf(entry, Place) + "\nLabel " + textOf(entry, Label) +
                          (entry.squaredDistance ? "\nDistance " : "\n") + textOf(entry, Remark));
    return {};
}

QVariant RowModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section >= columnCount({}))
        return {};
    if (role == Qt::TextAlignmentRole)
        return static_cast<int>((section < FirstFeature ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
    if (role != Qt::DisplayRole)
        return {};
    if (section >= FirstFeature)
        return qs(m_problem->encoding.featureName(section - FirstFeature));
    const bool distances = !m_entries.empty() && m_entries.back().squaredDistance;
    return section == Place ? "Row" : section == Label ? "Label" : distances ? "Distance" : "Result";
}

} // namespace framerace::ui
