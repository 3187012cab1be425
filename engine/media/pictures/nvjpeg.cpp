#include "engine/media/pictures/nvjpeg.h"

#include "kernels/core/error.h"

#include <dlfcn.h>
#include <fmt/format.h>

namespace framerace::nvjpeg {

namespace {

Api load() {
    const std::string name = fmt::format("libnvjpeg.so.{}", CUDART_VERSION / 1000);
    void* library = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    const auto find = [&]<typename Function>(Function*& function, const char* symbol) {
        function = library != nullptr ? reinterpret_cast<Function*>(::dlsym(library, symbol)) : nullptr;
        if (function == nullptr)
            throw UnavailableError(fmt::format(
                "decoding pictures on the GPU needs nvJPEG, which cannot be loaded ({}); install it "
                "from the CUDA Toolkit, or add the folder of {} to LD_LIBRARY_PATH",
                ::dlerror(), name));
    };
    Api found{};
    find(found.createEx, "nvjpegCreateEx");
    find(found.destroy, "nvjpegDestroy");
    find(found.decoderCreate, "nvjpegDecoderCreate");
    find(found.decoderDestroy, "nvjpegDecoderDestroy");
    find(found.decoderStateCreate, "nvjpegDecoderStateCreate");
    find(found.jpegStateDestroy, "nvjpegJpegStateDestroy");
    find(found.bufferPinnedCreate, "nvjpegBufferPinnedCreate");
    find(found.bufferPinnedDestroy, "nvjpegBufferPinnedDestroy");
    find(found.bufferDeviceCreate, "nvjpegBufferDeviceCreate");
    find(found.bufferDeviceDestroy, "nvjpegBufferDeviceDestroy");
    find(found.stateAttachPinnedBuffer, "nvjpegStateAttachPinnedBuffer");
    find(found.stateAttachDeviceBuffer, "nvjpegStateAttachDeviceBuffer");
    find(found.jpegStreamCreate, "nvjpegJpegStreamCreate");
    find(found.jpegStreamDestroy, "nvjpegJpegStreamDestroy");
    find(found.decodeParamsCreate, "nvjpegDecodeParamsCreate");
    find(found.decodeParamsDestroy, "nvjpegDecodeParamsDestroy");
    find(found.decodeParamsSetOutputFormat, "nvjpegDecodeParamsSetOutputFormat");
    find(found.jpegStreamParse, "nvjpegJpegStreamParse");
    find(found.jpegStreamGetFrameDimensions, "nvjpegJpegStreamGetFrameDimensions");
    find(found.decoderJpegSupported, "nvjpegDecoderJpegSupported");
    find(found.decodeJpegHost, "nvjpegDecodeJpegHost");
    find(found.decodeJpegTransferToDevice, "nvjpegDecodeJpegTransferToDevice");
    find(found.decodeJpegDevice, "nvjpegDecodeJpegDevice");
    return found;
}

} // namespace

void check(int status) {
    if (status != success)
        throw UnavailableError(fmt::format("nvJPEG failed to start, with status {}", status));
}

const Api& api() {
    static const Api loaded = load();
    return loaded;
}

} // namespace framerace::nvjpeg
