#pragma once

#include "engine/media/pictures/decoding.h"
#include "engine/media/pictures/nvjpeg.h"
#include "kernels/cuda/runtime.h"

namespace framerace {

/// A file, and the memory on a GPU for its pixels.
struct JpegTask {
    JpegFile file;
    Image stored; ///< As the file has them. The same as `picture` unless they are to be turned or made gray.
    Image picture;
};

/// Decodes one file at a time with the CPU and the ordinary cores of the calling thread's GPU. Its buffers
/// only grow. A server's JPEG engines are hardly faster than a lane for each thread, and take far longer to
/// start.
class JpegLane {
public:
    explicit JpegLane(nvjpeg::Library* library);
    /// Returns false if nvJPEG cannot decode the file.
    bool decode(JpegTask& task);

private:
    bool parse(const JpegFile& file);

    const nvjpeg::Api& m_api = nvjpeg::api();
    nvjpeg::Library* m_library;
    cuda::Stream m_stream;
    nvjpeg::Object<nvjpeg::Decoder> m_decoder;
    nvjpeg::Object<nvjpeg::PinnedBuffer> m_pinned;
    nvjpeg::Object<nvjpeg::DeviceBuffer> m_device;
    nvjpeg::Object<nvjpeg::State> m_state;
    nvjpeg::Object<nvjpeg::Parsed> m_parsed;
    nvjpeg::Object<nvjpeg::Options> m_options;
};

} // namespace framerace
