#pragma once

// The boundary of the module that holds everything that needs FFmpeg. The system's FFmpeg links some 200 MB
// of codecs, so the program loads the module on first use and works without it. Failures cross as
// framerace::Error.

#include "engine/media/video_module/yuv.h"
#include "engine/model/frame.h"
#include "engine/model/reading.h"

#include <functional>
#include <memory>
#include <span>
#include <stop_token>

namespace framerace::video {

/// Gives the image that a frame is converted into.
using FrameAllocator = std::function<Image(Size, int channels)>;

/// A frame as its decoder left it.
class Decoded {
public:
    virtual ~Decoded() = default;
    /// The frame upright and with square pixels, in BGR or in the gray values of that BGR. Several frames may
    /// be converted at once, on any threads.
    virtual Image toPicture(const FrameAllocator& allocate, int channels) const = 0;

    std::int64_t index = 0;
    double seconds = 0;
    Clock::time_point arrived;
    DecodeTimes times;
};

/// A run of packets that begins with a key frame, and so can be decoded without the others.
struct Segment {
    struct Packet {
        std::vector<std::uint8_t> bytes; ///< One frame, with start codes (Annex B).
        std::int64_t stamp = 0;          ///< Rises in the order in which frames are shown.
    };
    struct Wanted {
        std::int64_t stamp = 0;
        double seconds = 0;
    };

    std::vector<Packet> packets;
    std::vector<Wanted> frames; ///< In order. The other packets are only there for these to refer to.
    std::int64_t firstIndex = 0;
    double readMilliseconds = 0;
};

/// A video in a form that a GPU decodes to the same pixels as the CPU.
struct PlainFormat {
    enum class Codec { H264, Hevc };

    Codec codec = Codec::H264;
    Size size; ///< As stored.
    YuvMatrix matrix;
    Orientation orientation;
};

/// Decodes one segment after another. It is made, used and destroyed on one thread.
class SegmentDecoder {
public:
    /// Gets each packet's stamp in the order of showing, and calls `picture` if it wants that frame.
    using Receiver = std::function<void(std::int64_t stamp, const std::function<Image()>& picture)>;

    virtual ~SegmentDecoder() = default;
    /// Throws Error with the reason if the frames might not be the FileReader's, and passes on what `receive`
    /// throws.
    virtual void decode(const Segment& segment, const Receiver& receive) = 0;
};

using DecoderMaker = std::function<std::unique_ptr<SegmentDecoder>()>;

/// Cuts a video into segments.
class Splitter {
public:
    virtual ~Splitter() = default;
    virtual PlainFormat format() const = 0;
    /// For decoders on the CPU with `threads` threads each. It may outlive the splitter.
    virtual DecoderMaker cpuDecoders(int threads, int channels, const FrameAllocator& allocate) const = 0;
    /// Nothing at the end. Throws Error with the reason if the rest cannot be split, as at damage.
    virtual std::optional<Segment> next(std::stop_token stop) = 0;
};

class FileReader {
public:
    virtual ~FileReader() = default;
    virtual double fps() const = 0;
    /// The container's claim at first; exact once the end was reached.
    virtual std::int64_t frameCount() const = 0;
    /// Of the first frame, as stored.
    virtual Size size() const = 0;
    virtual int threads() const = 0;
    virtual std::vector<Message> notes() const = 0;
    /// The next frame, or null at the end.
    virtual std::unique_ptr<Decoded> read(std::stop_token stop) = 0;
    /// Makes exactly frame `index` the next, or the last frame if there are fewer.
    virtual void seek(std::int64_t index, std::stop_token stop) = 0;
    /// The segments from the next frame on, or null at the end. Throws Error with the reason, such as "its
    /// codec is vp9", if the video has no PlainFormat.
    virtual std::unique_ptr<Splitter> split(std::stop_token stop) = 0;
};

struct ReadSettings {
    int threads = 1; ///< At most; large frames get fewer where memory is short.
    std::size_t memoryBytes = 0;
    std::optional<SampleRange> range;
};

/// Receives and decodes on a thread of its own, and keeps only the newest frame.
class NetworkCamera {
public:
    virtual ~NetworkCamera() = default;
    virtual Size size() const = 0;
    virtual double fps() const = 0; ///< 0 if the camera does not say.
    virtual std::string codec() const = 0;
    /// Waits for a frame that was not given before. Throws UnavailableError once the camera is lost; its text
    /// completes "the camera ...".
    virtual std::unique_ptr<Decoded> newest(std::stop_token stop) = 0;
};

/// What a V4L2 device puts in its buffers.
struct BufferFormat {
    std::uint32_t code = 0; ///< V4L2_PIX_FMT_*.
    Size size;
    int stride = 0;
};

class CameraDecoder {
public:
    virtual ~CameraDecoder() = default;
    /// BGR; empty if the frame is damaged.
    virtual Image decode(std::span<const std::uint8_t> buffer, const FrameAllocator& allocate) = 0;
};

struct WriteSettings {
    std::string path; ///< Its extension chooses the container.
    std::string name; ///< For messages.
    Size size;
    double fps = 0;
    /// The video that the frames come from, if any. Its sound is kept, and its last frame's duration.
    std::string original;
    double originalSeconds = 0; ///< Where in the original the first frame is.
};

/// Members throw InputError, as on a full disk.
class FileWriter {
public:
    virtual ~FileWriter() = default;
    /// BGR; a picture of another size than the first is scaled to fit. The first is at 0 seconds.
    virtual void write(const ImageView& picture, double seconds) = 0;
    /// Says that later frames are not from the original. Returns the seconds at which the last frame ends.
    virtual double leaveOriginal() = 0;
    virtual void finish() = 0;
};

/// What a file's header says of its video. Zeros where it does not tell.
struct Outline {
    Size size;
    std::int64_t frames = 0;
};

struct Module {
    /// Null if the file is no video, or no frame of it can be decoded.
    std::unique_ptr<FileReader> (*openFile)(const std::string& path, const ReadSettings& settings);
    /// Decodes nothing, so it takes a small part of the time of openFile().
    Outline (*outlineOf)(const std::string& path);
    /// Waits for the first frame. Throws UnavailableError, whose text completes "the camera ...".
    std::unique_ptr<NetworkCamera> (*openAddress)(const std::string& address, std::stop_token stop);
    /// Null for a format that cannot be read.
    std::unique_ptr<CameraDecoder> (*makeCameraDecoder)(const BufferFormat& format);
    std::unique_ptr<FileWriter> (*createFile)(const WriteSettings& settings);
};

/// The module exports a Module under this name.
inline constexpr const char* moduleSymbol = "frameraceVideoModule2";

} // namespace framerace::video
