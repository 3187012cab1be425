#pragma once

#include "engine/model/frame.h"
#include "engine/model/reading.h"
#include "kernels/core/error.h"

#include <optional>
#include <vector>

namespace framerace {

class Host;

enum class SourceKind { Still, Folder, Video, Camera };

struct SourceInfo {
    SourceKind kind = SourceKind::Still;
    std::string name;        ///< For a title: the file's or the camera's name.
    std::string detail;      ///< Such as the camera mode obtained.
    std::int64_t frames = 0; ///< 0 if not known.
    double fps = 0;          ///< Nominal; 0 for a still.
    int decoders = 1;        ///< How many frames are decoded at once.
    bool decodesOnGpu = false;
    /// What was left out or changed, such as damaged frames. Complete only once the last frame was read.
    std::vector<Message> notes;
};

/// How a source should deliver its frames.
struct SourceOptions {
    Reading reading;
    HostMemory memory = HostMemory::Pageable; ///< Of reused buffers; pinned only where there is a GPU.
    /// The caller will take every frame in order, so the source decodes ahead on many threads.
    bool readAhead = false;
    int threads = 0; ///< For decoding; 0 is every core.
    /// Only the gray values count. A source may then give gray frames, equal to cv::cvtColor of its BGR ones.
    bool grayIsEnough = false;
    /// The GPUs that may decode, as `reading.decoder` allows. Empty unless the job runs on them or asks for
    /// it.
    std::vector<int> gpus;
    /// A frame that a GPU has decoded may stay in its memory; see Image::gpu().
    bool mayStayOnGpu = false;
    std::stop_token stop;       ///< Ends an opening that waits, as for a network camera.
    std::shared_ptr<Host> host; ///< Where an input whose name starts with remotePrefix lies.
    bool mayWithhold = false;   ///< Nobody here looks at the pixels, so that host may keep them.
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

/// Opens an image, a video, a folder of images, "sample:NAME" or a cameraInput(). Throws InputError or
/// UnavailableError.
std::unique_ptr<Source> openMedia(const std::string& input, const SourceOptions& options = {});

/// Throws the InputError for a file that is neither a picture nor a video.
[[noreturn]] void throwNotMedia(const std::string& input);

} // namespace framerace
