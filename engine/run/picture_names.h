#pragma once

#include "engine/data/truth.h"
#include "engine/media/picture_source.h"

namespace framerace {

/// What true boxes call each frame of these files.
inline std::vector<PictureName> pictureNamesOf(const std::vector<FolderFile>& files) {
    std::vector<PictureName> names;
    for (const FolderFile& file : files)
        for (int page = 0; page < file.pages; ++page)
            names.push_back(
                {file.path, file.pages > 1 ? std::optional(file.firstFrame + page) : std::nullopt});
    return names;
}

} // namespace framerace
