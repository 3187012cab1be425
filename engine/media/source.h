#pragma once

#include "engine/model/frame.h"
#include "kernels/core/error.h"

#include <optional>
#include <vector>

namespace framerace {

enum class SourceKind { Still, Folder, Video, Camera };

struct SourceInfo {
    SourceKind kind = SourceKind::Still;
    std::string name;        ///< For a title: the file's or the camera's name.
    std::string detail;      ///< Such as the camera mode obtained.
    std::int64_t frames = 0; ///< 0 if not known.
    double fps = 0;          ///< Nominal; 0 for a still.
};

/// A camera that was working has gone away. Opening it again may succeed later.
class SourceLost : public UnavailableError {
public:
    using UnavailableError::UnavailableError;
};

/// Frames in order. Used by one thread at a time.
class Source {
public:
    virtual ~Source() = default;
    virtual SourceInfo info() const = 0;
    /// The next frame, or nothing at the end. In a folder, a bad file throws InputError and is then behind
    /// us.
    virtual std::optional<Frame> read(std::stop_token stop) = 0;
    /// Makes frame `index` the next to be read. A camera ignores it.
    virtual void seek(std::int64_t index, std::stop_token stop) = 0;
};

/// Opens an image, a video, a folder of images, "sample:NAME" or a cameraInput(). Frames of videos and
/// cameras are decoded into reused buffers of the kind `memory`, which is pinned only where there is a GPU.
/// Throws InputError or UnavailableError.
std::unique_ptr<Source> openMedia(const std::string& input, HostMemory memory = HostMemory::Pageable);

/// Throws the InputError for a file that is neither a picture nor a video.
[[noreturn]] void throwNotMedia(const std::string& input);

/// True for a path with one of the videoExtensions().
bool isVideoName(const std::string& path);

/// Extensions, without the dot, that a file dialog should offer as videos.
std::vector<std::string> videoExtensions();

} // namespace framerace
