#pragma once

#include "engine/core/input.h"
#include "kernels/core/error.h"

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

/// Opens an image, a video, a folder of images, "sample:NAME" or a cameraInput(). A data set
/// and generatedInput give one frame without a picture. Frames of videos and
/// cameras are decoded into reused buffers of the kind `memory`, pinned only where there is a GPU. Throws
/// InputError or UnavailableError.
std::unique_ptr<Source> openSource(const std::string& input, HostMemory memory = HostMemory::Pageable);

/// Gives one frame without a picture, and leaves the input unread. It may be a pipe.
std::unique_ptr<Source> openUnread(const std::string& input);

/// True for a data sample, and for a file of text that starts like a table. Reads the file's start.
bool isDataSet(const std::string& input);

/// The first frame of any input.
Frame readFirstFrame(const std::string& input, std::stop_token stop = {});

/// Extensions, without the dot, that a file dialog should offer as videos.
std::vector<std::string> videoExtensions();

} // namespace framerace
