#include "gui/explore/controls/thumbnail_model.h"

#include "gui/widgets.h"

#include <QDir>

namespace framerace::ui {
namespace {

constexpr int keptThumbnails = 1000;

} // namespace

ThumbnailModel::ThumbnailModel(int longestSide, QObject* parent)
    : QAbstractListModel(parent), m_longestSide(longestSide), m_thumbnails(keptThumbnails) {}

void ThumbnailModel::setFolder(const std::string& folder, const Reading& reading) {
    m_folder = folder;
    setFiles({});
    if (folder.empty())
        return;
    m_background.run([folder, reading](std::stop_token) { return listFolder(folder, reading); },
                     [this, generation = m_generation](const std::vector<FolderFile>& files) {
                         if (generation == m_generation)
                             setFiles(files);
                     },
                     [](const QString&) {}); // The live view reports a folder that cannot be read.
}

void ThumbnailModel::setFiles(std::vector<FolderFile> files) {
    beginResetModel();
    ++m_generation;
    m_files = std::move(files);
    m_thumbnails.clear();
    endResetModel();
}

int ThumbnailModel::rowOfFrame(std::int64_t frame) const {
    const auto after = std::ranges::upper_bound(m_files, frame, {}, &FolderFile::firstFrame);
    return static_cast<int>(after - m_files.begin()) - 1;
}

int ThumbnailModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_files.size());
}

QVariant ThumbnailModel::data(const QModelIndex& index, int role) const {
    const FolderFile& file = m_files.at(index.row());
    const Thumbnail* known = m_thumbnails.object(index.row());
    const auto name = [&] {
        return QDir(qs(m_folder)).relativeFilePath(qs(file.path)) +
               (file.pages > 1 ? QString(", %L1 pages").arg(file.pages) : "");
    };
    switch (role) {
    case Qt::AccessibleTextRole:
        return name();
    case Qt::ToolTipRole:
        return wrappedTip(known && known->picture.isNull() ? known->fault : name());
    case Qt::DecorationRole:
        if (known)
            return known->picture;
        const_cast<ThumbnailModel*>(this)->read(index.row());
        return {};
    default:
        return {};
    }
}

/// Reads one file at a time. Each answer repaints the view, which then asks for the next that it still shows.
void ThumbnailModel::read(int row) {
    if (std::exchange(m_reading, true))
        return;
    const auto keep = [this, row, generation = m_generation](const Thumbnail& thumbnail) {
        m_reading = false;
        if (generation == m_generation)
            m_thumbnails.insert(row, new Thumbnail(thumbnail));
        if (!m_files.empty())
            Q_EMIT dataChanged(index(0), index(rowCount() - 1), {Qt::DecorationRole});
    };
    m_background.run(
        [path = m_files.at(row).path, side = m_longestSide](std::stop_token stop) {
            const Image small = readThumbnail(path, side, std::move(stop));
            const QImage borrowed(small.data(), small.width(), small.height(),
                                  static_cast<qsizetype>(small.view().stride),
                                  small.channels() == 1 ? QImage::Format_Grayscale8 : QImage::Format_BGR888);
            return Thumbnail{borrowed.convertToFormat(QImage::Format_RGB32)};
        },
        keep, [keep](const QString& fault) { keep({.fault = fault}); });
}

} // namespace framerace::ui
