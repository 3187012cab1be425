#pragma once

// The two ways in which nvJPEG decodes. Both work on the calling thread's current GPU.

#include "engine/media/pictures/decoding.h"
#include "engine/media/pictures/nvjpeg.h"
#include "kernels/cuda/runtime.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace framerace {

/// A file, and the memory on a GPU for its pixels.
struct JpegTask {
    JpegFile file;
    Image stored; ///< As the file has them. The same as `picture` unless they are to be turned or made gray.
    Image picture;
};

/// Decodes one file at a time with the CPU and the GPU's ordinary cores. Its buffers only grow.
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

/// Gathers the files of many threads into batches for a GPU's JPEG engines, which leave the CPU almost idle.
class JpegBatches {
public:
    /// A batch has one file for each of the `engines`.
    JpegBatches(nvjpeg::Library* library, int engines);

    /// How many callers keep the engines busy: while two batches are decoded, the files of two more are read.
    int callersWanted() const { return 2 * batchesAtOnce * static_cast<int>(m_size); }
    bool supports(const JpegFile& file) const;
    /// Returns false if the file's batch has failed.
    bool decode(JpegTask& task);

private:
    static constexpr int batchesAtOnce = 2;

    struct Entry {
        JpegTask* task = nullptr;
        bool taken = false;
        std::optional<bool> decoded;
    };
    struct Lane {
        cuda::Stream stream;
        nvjpeg::Object<nvjpeg::State> state;
    };
    bool run(Lane& lane, const std::vector<Entry*>& batch) const;

    const nvjpeg::Api& m_api = nvjpeg::api();
    nvjpeg::Library* m_library;
    std::size_t m_size;

    std::mutex m_mutex;
    std::condition_variable m_changed;
    std::deque<Entry*> m_waiting;
    std::vector<Lane> m_idle;
};

} // namespace framerace
