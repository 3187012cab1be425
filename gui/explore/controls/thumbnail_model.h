#pragma once

#include "engine/media/picture_source.h"
#include "gui/background.h"

#include <QAbstractListModel>
#include <QCache>
#include <QImage>

namespace framerace::ui {

/// A row for each file of a folder. The list and the thumbnails are read in the background. A thumbnail is
/// read only when a view asks for it, so a folder of any size costs only what is on the screen.
class ThumbnailModel : public QAbstractListModel {
public:
    ThumbnailModel(int longestSide, QObject* parent);

    /// An empty name leaves no rows.
    void setFolder(const std::string& folder, const Reading& reading);

    std::int64_t firstFrameOf(int row) const { return m_files.at(row).firstFrame; }
    /// -1 while there are no rows.
    int rowOfFrame(std::int64_t frame) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    /// The decoration is a QImage, which is null if the file cannot be read. It is absent until it is known.
    QVariant data(const QModelIndex& index, int role) const override;

private:
    struct Thumbnail {
        QImage picture;
        QString fault;
    };
    void setFiles(std::vector<FolderFile> files);
    void read(int row);

    int m_longestSide;
    std::string m_folder;
    int m_generation = 0; ///< Counts folders, so that answers for an earlier one are dropped.
    std::vector<FolderFile> m_files;
    QCache<int, Thumbnail> m_thumbnails;
    bool m_reading = false;
    Background m_background;
};

} // namespace framerace::ui
