#include "engine/media/pictures/nvjpeg_lanes.h"

#include "engine/media/pictures/gpu_upright.h"

namespace framerace {

namespace {

nvjpeg::Planes planesOf(JpegTask& task) {
    return {{task.stored.data()}, {task.stored.stride()}};
}

void enqueueUpright(JpegTask& task, const cuda::Stream& stream) {
    if (task.stored.data() != task.picture.data())
        enqueue(UprightCopy{task.stored.view(), task.file.orientation, task.picture.data(),
                            task.picture.channels()},
                stream.get());
}

/// The memory for the pixels was sized by what libjpeg read in the header.
bool hasSize(nvjpeg::Parsed* parsed, Size expected) {
    Size size;
    return nvjpeg::api().jpegStreamGetFrameDimensions(parsed, &size.width, &size.height) == nvjpeg::success &&
           size == expected;
}

} // namespace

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
    int unsupported = 1;
    const int format = file.channels == 1 ? nvjpeg::outputY : nvjpeg::outputBgr;
    return m_api.decodeParamsSetOutputFormat(m_options.get(), format) == nvjpeg::success &&
           m_api.jpegStreamParse(m_library, file.bytes.data(), file.bytes.size(), 0, 0, m_parsed.get()) ==
               nvjpeg::success &&
           hasSize(m_parsed.get(), file.size) &&
           m_api.decoderJpegSupported(m_decoder.get(), m_parsed.get(), m_options.get(), &unsupported) ==
               nvjpeg::success &&
           unsupported == 0;
}

bool JpegLane::decode(JpegTask& task) {
    nvjpeg::Planes planes = planesOf(task);
    const bool decoded =
        parse(task.file) &&
        m_api.decodeJpegHost(m_library, m_decoder.get(), m_state.get(), m_options.get(), m_parsed.get()) ==
            nvjpeg::success &&
        m_api.decodeJpegTransferToDevice(m_library, m_decoder.get(), m_state.get(), m_parsed.get(),
                                         m_stream.get()) == nvjpeg::success &&
        m_api.decodeJpegDevice(m_library, m_decoder.get(), m_state.get(), &planes, m_stream.get()) ==
            nvjpeg::success;
    if (decoded)
        enqueueUpright(task, m_stream);
    m_stream.synchronize();
    return decoded;
}

JpegBatches::JpegBatches(nvjpeg::Library* library, int engines) : m_library(library), m_size(engines) {
    for (int lane = 0; lane < batchesAtOnce; ++lane) {
        m_idle.push_back({{}, nvjpeg::make(m_api.jpegStateDestroy, m_api.jpegStateCreate, library)});
        nvjpeg::check(
            m_api.decodeBatchedInitialize(library, m_idle.back().state.get(), engines, 1, nvjpeg::outputBgr));
    }
}

bool JpegBatches::supports(const JpegFile& file) const {
    const auto parsed = nvjpeg::make(m_api.jpegStreamDestroy, m_api.jpegStreamCreate, m_library);
    int unsupported = 1;
    return file.channels == 3 &&
           m_api.jpegStreamParseHeader(m_library, file.bytes.data(), file.bytes.size(), parsed.get()) ==
               nvjpeg::success &&
           hasSize(parsed.get(), file.size) &&
           m_api.decodeBatchedSupported(m_library, parsed.get(), &unsupported) == nvjpeg::success &&
           unsupported == 0;
}

bool JpegBatches::decode(JpegTask& task) {
    const auto enough = Clock::now() + std::chrono::milliseconds(5); // Of waiting for a batch to fill.
    Entry own{&task};
    std::unique_lock lock(m_mutex);
    m_waiting.push_back(&own);
    while (!own.decoded) {
        if (own.taken || m_idle.empty()) {
            m_changed.wait(lock);
        } else if (m_waiting.size() < m_size && Clock::now() < enough) {
            m_changed.wait_until(lock, enough);
        } else {
            std::vector<Entry*> batch;
            for (; batch.size() < m_size && !m_waiting.empty(); m_waiting.pop_front())
                batch.emplace_back(m_waiting.front())->taken = true;
            Lane lane = std::move(m_idle.back());
            m_idle.pop_back();
            lock.unlock();
            const bool decoded = run(lane, batch);
            lock.lock();
            m_idle.push_back(std::move(lane));
            for (Entry* entry : batch)
                entry->decoded = decoded;
            m_changed.notify_all();
        }
    }
    return *own.decoded;
}

bool JpegBatches::run(Lane& lane, const std::vector<Entry*>& batch) const try {
    std::vector<const char*> files;
    std::vector<std::size_t> sizes;
    std::vector<nvjpeg::Planes> planes;
    // The size of a batch is fixed, so engines that have no file of their own repeat one.
    for (std::size_t engine = 0; engine < m_size; ++engine) {
        JpegTask& task = *batch[engine % batch.size()]->task;
        files.push_back(task.file.bytes.data());
        sizes.push_back(task.file.bytes.size());
        planes.push_back(planesOf(task));
    }
    const bool decoded = m_api.decodeBatched(m_library, lane.state.get(), files.data(), sizes.data(),
                                             planes.data(), lane.stream.get()) == nvjpeg::success;
    if (decoded)
        for (const Entry* entry : batch)
            enqueueUpright(*entry->task, lane.stream);
    else
        m_api.decodeBatchedInitialize(m_library, lane.state.get(), static_cast<int>(m_size), 1,
                                      nvjpeg::outputBgr);
    lane.stream.synchronize();
    return decoded;
} catch (const std::exception&) {
    return false; // Each file is then tried alone, and meets the fault itself.
}

} // namespace framerace
