#pragma once

#include "engine/model/message.h"
#include "engine/support/clock.h"
#include "kernels/core/image.h"

#include <string>
#include <variant>

namespace framerace {

/// The most pixels that a picture may have, as a file or after resizing.
inline constexpr std::int64_t maxPixels = std::int64_t{1} << 29;

/// The input that stands for numbers or rows which the algorithm generates from its parameters.
inline const std::string generatedInput = "random";

/// The start of an input that comes with the program.
inline constexpr std::string_view samplePrefix = "sample:";

inline bool isSampleName(std::string_view name) {
    return name.starts_with(samplePrefix);
}

/// The bytes of a data set. They are read once, and parsed anew when the parameters for reading them change.
struct DataFile {
    std::string name; ///< For messages.
    std::shared_ptr<const std::string> bytes;
};

/// The content of generatedInput.
struct Generated {};

/// The milliseconds of work that went into a frame before it was handed on, on whichever thread.
struct DecodeTimes {
    double read = 0;
    double decode = 0;
};

/// A camera's frame as it arrived, which is far smaller than its pixels.
struct CompressedFrame {
    std::uint32_t format = 0; ///< V4L2_PIX_FMT_*.
    Size size;
    std::vector<std::uint8_t> bytes;
};

/// One item of an input: a decoded picture in gray or BGR, or the whole of a data set.
struct Frame {
    std::variant<Image, DataFile, Generated> content;
    std::int64_t index = 0; ///< Position in the source.
    double seconds = 0;     ///< Time in a video or since a camera started.
    Clock::time_point captured;
    std::string name;           ///< The file or camera that it came from.
    std::vector<Message> notes; ///< What decoding changed, such as the scaling of 16-bit values; mostly none.
    std::optional<int> page;    ///< Counted from 0, if the picture's file holds several.
    DecodeTimes times;
    std::shared_ptr<const CompressedFrame> compressed; ///< Mostly null.
    /// The frame comes from a host, which has kept its content. Only the size of the picture is right.
    bool withheld = false;

    /// An empty image if the content is not a picture.
    const Image& picture() const {
        static const Image none;
        const auto* image = std::get_if<Image>(&content);
        return image != nullptr ? *image : none;
    }
    bool hasPicture() const { return !picture().empty(); }
};

} // namespace framerace
