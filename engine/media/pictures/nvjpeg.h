#pragma once

// The part of nvJPEG's C interface that we call. It is the same in CUDA 12 and 13. Declaring it here lets the
// program be built with a toolkit that lacks nvJPEG, and the library is loaded on first use.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>

namespace framerace::nvjpeg {

struct Library;
struct Decoder;
struct State;
struct Parsed;
struct Options;
struct PinnedBuffer;
struct DeviceBuffer;

struct Planes {
    unsigned char* data[4];
    std::size_t stride[4];
};

inline constexpr int success = 0;
inline constexpr int gpuHybridBackend = 2; ///< Decodes the Huffman codes on the GPU too, on any model.
inline constexpr int outputY = 2;
inline constexpr int outputBgr = 6;
inline constexpr unsigned interpolateChroma = 1 << 5; ///< As libjpeg does.

/// Each returns a status. The null pointers choose the default allocators.
struct Api {
    int (*createEx)(int backend, std::nullptr_t, std::nullptr_t, unsigned flags, Library**);
    int (*destroy)(Library*);
    int (*decoderCreate)(Library*, int backend, Decoder**);
    int (*decoderDestroy)(Decoder*);
    int (*decoderStateCreate)(Library*, Decoder*, State**);
    int (*jpegStateDestroy)(State*);
    int (*bufferPinnedCreate)(Library*, std::nullptr_t, PinnedBuffer**);
    int (*bufferPinnedDestroy)(PinnedBuffer*);
    int (*bufferDeviceCreate)(Library*, std::nullptr_t, DeviceBuffer**);
    int (*bufferDeviceDestroy)(DeviceBuffer*);
    int (*stateAttachPinnedBuffer)(State*, PinnedBuffer*);
    int (*stateAttachDeviceBuffer)(State*, DeviceBuffer*);
    int (*jpegStreamCreate)(Library*, Parsed**);
    int (*jpegStreamDestroy)(Parsed*);
    int (*decodeParamsCreate)(Library*, Options**);
    int (*decodeParamsDestroy)(Options*);
    int (*decodeParamsSetOutputFormat)(Options*, int format);
    int (*jpegStreamParse)(Library*, const char* bytes, std::size_t size, int keepMetadata, int keepBytes,
                           Parsed*);
    int (*jpegStreamGetFrameDimensions)(Parsed*, int* width, int* height);
    int (*decoderJpegSupported)(Decoder*, Parsed*, Options*, int* zeroIfSupported);
    int (*decodeJpegHost)(Library*, Decoder*, State*, Options*, Parsed*);
    int (*decodeJpegTransferToDevice)(Library*, Decoder*, State*, Parsed*, cudaStream_t);
    int (*decodeJpegDevice)(Library*, Decoder*, State*, Planes*, cudaStream_t);
};

/// Throws UnavailableError, saying how to get the library.
const Api& api();

/// Throws UnavailableError unless the status of a call that sets things up is success.
void check(int status);

template <typename T>
using Object = std::unique_ptr<T, int (*)(T*)>;

template <typename T>
Object<T> make(int (*destroy)(T*), auto create, auto... arguments) {
    T* made = nullptr;
    check(create(arguments..., &made));
    return {made, destroy};
}

} // namespace framerace::nvjpeg
