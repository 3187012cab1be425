#pragma once

#include "engine/media/video_module/interface.h"
#include "engine/media/video_module/libav.h"

namespace framerace::video {

/// What holds for all frames of a clip.
struct ClipLook {
    Orientation orientation;
    AVRational pixelShape{0, 1};          ///< The container's, which overrides the frames' own.
    std::vector<std::uint8_t> deepValues; ///< The 8-bit value of each deep sample; mostly empty.
};

class DecodedFrame final : public Decoded {
public:
    DecodedFrame(Owned<AVFrame> frame, std::shared_ptr<const ClipLook> look)
        : m_frame(std::move(frame)), m_look(std::move(look)) {}

    Image toPicture(const FrameAllocator& allocate, int channels) const override;

    const AVFrame& frame() const { return *m_frame; }
    /// The size with square pixels, before turning. The side along which pixels are longer grows.
    Size stretchedSize() const;

private:
    Owned<AVFrame> m_frame;
    std::shared_ptr<const ClipLook> m_look;
};

/// The matrix that the frame is tagged with; BT.601 in the limited range if it has no tags.
YuvMatrix matrixOf(const AVFrame& frame);

/// Converts with libswscale, by the frame's tags, into one plane of an RGB or BGR format.
void convertWithSwscale(const AVFrame& frame, AVPixelFormat format, void* to, std::size_t stride);

} // namespace framerace::video
