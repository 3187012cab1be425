#pragma once

// The boundary of the module that holds all video and camera I/O. It links some 280 MB of codecs, so the
// program loads it on first use and works without it. Failures cross as framerace::Error.

#include "engine/media/cameras.h"
#include "kernels/core/image.h"

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>

namespace framerace::video {

/// Gives the BGR image that a frame is decoded into.
using FrameAllocator = std::function<Image(Size)>;

struct Decoded {
    Image picture;
    std::int64_t index = 0;
    double seconds = 0;
};

class FileReader {
public:
    virtual ~FileReader() = default;
    virtual double fps() const = 0;
    /// The container's claim at first; exact once the end was reached.
    virtual std::int64_t frameCount() const = 0;
    /// The next frame, upright, or nothing at the end.
    virtual std::optional<Decoded> read(const FrameAllocator& allocate, std::stop_token stop) = 0;
    /// Makes exactly frame `index` the next, or the last frame if there are fewer.
    virtual void seek(std::int64_t index, std::stop_token stop) = 0;
};

class CameraReader {
public:
    enum class Wait { Ready, NotYet, Gone };

    virtual ~CameraReader() = default;
    /// The mode obtained.
    virtual CameraMode mode() const = 0;
    virtual Wait wait(std::chrono::milliseconds timeout) = 0;
    /// After Wait::Ready. Empty if the frame was damaged.
    virtual Image retrieve(const FrameAllocator& allocate) = 0;
};

class FileWriter {
public:
    virtual ~FileWriter() = default;
    /// BGR; a picture of another size than the first is scaled to fit.
    virtual void write(const ImageView& picture) = 0;
    /// Closes the file. Returns false if it does not hold every frame, as on a full disk.
    virtual bool finish() = 0;
};

/// Each returns null if the file or device cannot be opened.
struct Module {
    std::unique_ptr<FileReader> (*openFile)(const std::string& path);
    std::unique_ptr<CameraReader> (*openCamera)(int index, const std::optional<CameraMode>& mode);
    std::unique_ptr<FileWriter> (*createFile)(const std::string& path, Size size, double fps);
};

/// The module exports a Module under this name.
inline constexpr const char* moduleSymbol = "frameraceVideoModule1";

} // namespace framerace::video
