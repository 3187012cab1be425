#pragma once

// What the decoders of all picture formats share.

#include "engine/media/frame_pool.h"
#include "engine/model/frame.h"
#include "engine/model/reading.h"

#include <functional>
#include <stop_token>

namespace framerace {

class Decoding;

/// A whole baseline JPEG in gray or YCbCr, with what its header says.
struct JpegFile {
    std::string_view bytes;
    Size size;
    int channels = 3;
    int orientation = 1;
};

/// What the caller wants of one picture.
struct DecodeRequest {
    bool grayIsEnough = false;
    std::optional<SampleRange> range;
    int longestSide = 0;       ///< If set, a smaller picture will do whose longer side is at least this.
    FramePool* pool = nullptr; ///< Without one, the picture gets memory of its own.
    /// If set, it is offered the file first.
    std::function<std::optional<Image>(const JpegFile&, Decoding&)> decodeOnGpu;
    /// Called with the size of each large allocation, before it is made. It may wait for room.
    std::function<void(std::size_t bytes)> reserve;
    std::stop_token stop;
};

/// A picture does not fit into the memory that is left.
class PictureTooLarge : public InputError {
public:
    using InputError::InputError;
};

/// The decoding of one picture. Orientations are EXIF's, from 1 (upright) to 8.
class Decoding {
public:
    /// `name` and `format` are for messages.
    Decoding(const DecodeRequest& request, std::string name, std::string format)
        : m_request(request), m_name(std::move(name)), m_format(std::move(format)) {}

    const DecodeRequest& request() const { return m_request; }
    const std::string& name() const { return m_name; }
    void setFormat(std::string format) { m_format = std::move(format); }

    /// Checks the picture's size and waits until there is room for it, and for `workingBytes` beside it.
    /// `channels` is as for fill().
    void makeRoom(Size size, int channels, std::size_t workingBytes, int orientation = 1);
    /// The same for memory that is needed before the size is known.
    void makeRoom(std::size_t bytes);

    /// Makes the picture from the rows that `readRow` writes, top first. With 1 to 4 `channels` they are
    /// gray, gray and alpha, BGR, or BGR and alpha. They go straight into the picture where they need no
    /// conversion.
    Image fill(Size size, int channels, const std::function<void(std::uint8_t* row, int y)>& readRow) const;
    Image upright(const Image& picture, int orientation) const;
    Image allocate(Size size, int channels) const;
    /// The channels of a picture whose rows have `channels`.
    int channelsKept(int channels) const { return channels < 3 || m_request.grayIsEnough ? 1 : 3; }

    /// These throw InputError, with the file's name.
    [[noreturn]] void refuse(std::string_view why) const;
    [[noreturn]] void refuseAsDamaged() const;
    [[noreturn]] void refuseAsTooLarge() const;

    std::vector<Message> notes;

private:
    const DecodeRequest& m_request;
    std::string m_name;
    std::string m_format;
    Size m_size;
    std::size_t m_bytesNeeded = 0;
};

/// The orientation in a block of EXIF data that starts with "Exif", or 1.
int exifOrientation(std::string_view block);

} // namespace framerace
