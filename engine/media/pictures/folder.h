#pragma once

#include "engine/model/message.h"

namespace framerace {

struct FolderListing {
    /// In natural order, with those of a folder before those of its sub-folders.
    std::vector<std::string> pictures;
    std::vector<Message> notes; ///< They count whatever else the folder holds.
};

/// Goes by the files' extensions. Throws InputError if the folder cannot be read or holds no pictures.
FolderListing listPictures(const std::string& folder, bool recursive);

} // namespace framerace
