#include "engine/media/pictures/nvjpeg_lane.h"

#include "engine/media/pictures/gpu_upright.h"

namespace framerace {

JpegLane::JpegLane(nvjpeg::Library* library)
    : m_library(library),
      m_decoder(nvjpeg::make(m_api.decoderDestroy, m_api.decoderCreate, library, nvjpeg::gpuHybridBackend)),
      m_pinned(nvjpeg::make(m_api.bufferPinnedDestroy, m_api.bufferPinnedCreate, library, nullptr)),
      m_device(nvjpeg::make(m_api.bufferDeviceDestroy, m_api.bufferDeviceCreate, library, nullptr)),
      m_state(nvjpeg::make(m_api.jpegStateDestroy, m_api.decoderStateCreate, library, m_decoder.get())),
      m_parsed(nvjpeg::make(m_api.jpegStreamDestroy, m_api.jpegStreamCreate, library)),
      m_options(nvjpeg::make(m_api.decodeParamsDestroy, m_api.decodeParamsCreate, library)) {
    nvjpeg::check(m_api.stateAttachPinnedBuffer(m_state.get(), m_pinned.get()));
    nvjpeg::check(m_api.stateAttachDeviceBuffer(m_state.get(), m_device.get()));
}

bool JpegLane::parse(const JpegFile& file) {
    Size size; // The memory for the pixels was sized by what libjpeg read in the header.
    int unsupported = 1;
    const int format = file.channels == 1 ? nvjpeg::outputY : nvjpeg::outputBgr;
    return m_api.decodeParamsSetOutputFormat(m_options.get(), format) == nvjpeg::success &&
           m_api.jpegStreamParse(m_library, file.bytes.data(), file.bytes.size(), 0, 0, m_parsed.get()) ==
               nvjpeg::success &&
           m_api.jpegStreamGetFrameDimensions(m_parsed.get(), &size.width, &size.height) == nvjpeg::success &&
           size == file.size &&
           m_api.decoderJpegSupported(m_decoder.get(), m_parsed.get(), m_options.get(), &unsupported) ==
               nvjpeg::success &&
           unsupported == 0;
}

bool JpegLane::decode(JpegTask& task) {
    nvjpeg::Planes planes{{task.stored.data()}, {task.stored.stride()}};
    const bool decoded =
        parse(task.file) &&
        m_api.decodeJpegHost(m_library, m_decoder.get(), m_state.get(), m_options.get(), m_parsed.get()) ==
            nvjpeg::success &&
        m_api.decodeJpegTransferToDevice(m_library, m_decoder.get(), m_state.get(), m_parsed.get(),
                                         m_stream.get()) == nvjpeg::success &&
        m_api.decodeJpegDevice(m_library, m_decoder.get(), m_state.get(), &planes, m_stream.get()) ==
            nvjpeg::success;
    if (decoded && task.stored.data() != task.picture.data())
        enqueue(UprightCopy{task.stored.view(), task.file.orientation, task.picture.data(),
                            task.picture.channels()},
                m_stream.get());
    m_stream.synchronize();
    return decoded;
}

} // namespace framerace
