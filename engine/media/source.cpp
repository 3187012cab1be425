#include "engine/media/source.h"

#include "engine/media/camera_address.h"
#include "engine/media/camera_source.h"
#include "engine/media/image_file.h"
#include "engine/media/picture_source.h"
#include "engine/media/pictures/formats.h"
#include "engine/media/video_source.h"
#include "engine/support/files.h"

#include <filesystem>

namespace framerace {

std::unique_ptr<Source> openMedia(const std::string& input, const SourceOptions& options) {
    if (isNetworkAddress(input))
        return openNetworkCamera(input, options);
    if (const auto camera = parseCameraInput(input))
        return openCameraSource(*camera, options.memory);
    std::error_code ignored;
    if (std::filesystem::is_directory(input, ignored))
        return openFolder(input, options);
    // A pipe cannot be read twice, so its start is not looked at.
    if (std::filesystem::is_fifo(input, ignored))
        return openPictures({input}, options);
    // An animated AVIF is a video in all but its name.
    const bool film = extensionOf(input) == "avif" && isPictureSequence(readFile(input, signatureBytes));
    if (!film && isImageFile(input))
        return openPictures({input}, options);
    return openVideo(input, options);
}

void throwNotMedia(const std::string& input) {
    throw InputError(input + ": not an image or video in a known format");
}

} // namespace framerace
