#pragma once

#include "engine/media/source.h"

namespace framerace {

/// The pictures of a folder, in the order of their names. Throws InputError.
std::unique_ptr<Source> openFolder(const std::string& folder, const SourceOptions& options);

/// One or more picture files, in the order given. Several files, or several pages, count as a
/// SourceKind::Folder.
std::unique_ptr<Source> openPictures(const std::vector<std::string>& files, const SourceOptions& options);

/// A file of a folder, and the frames that it gives.
struct FolderFile {
    std::string path;
    std::int64_t firstFrame = 0;
    int pages = 1;
};

/// The files of the source that openFolder() gives, in its order. This reads the folder and the headers of
/// files that may have pages, so a window should call it on another thread. Throws InputError.
std::vector<FolderFile> listFolder(const std::string& folder, const Reading& reading = {});

/// The first page of a picture file as gray or BGR, shrunk so that neither side exceeds `longestSide`. A JPEG
/// is decoded at a fraction of its size. Any thread may call it. Throws InputError and Cancelled.
Image readThumbnail(const std::string& path, int longestSide, std::stop_token stop = {});

} // namespace framerace
