#include "engine/media/video_segments/nvdec.h"

namespace framerace::video {

namespace {

[[noreturn]] void throwNoNvdec() {
    throw UnavailableError("decoding on the GPU needs a build with CUDA");
}

} // namespace

NvdecAbilities askNvdec(int /*gpu*/, const PlainFormat& /*format*/) {
    throwNoNvdec();
}

DecoderMaker nvdecMaker(int /*gpu*/, const PlainFormat& /*format*/, int /*channels*/,
                        const FrameAllocator& /*allocate*/) {
    throwNoNvdec();
}

} // namespace framerace::video
