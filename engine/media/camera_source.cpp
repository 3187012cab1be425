#include "engine/media/camera_source.h"

#include "engine/media/camera_address.h"
#include "engine/media/camera_device.h"
#include "engine/media/video_feed.h"
#include "engine/media/video_loader.h"

#include <fmt/format.h>
#include <linux/videodev2.h>

namespace framerace {

using namespace std::chrono_literals;

namespace {

constexpr auto pollInterval = 50ms;
constexpr auto longestSilence = 1500ms;
/// Cameras take a while to set their exposure before the first frame.
constexpr auto longestStart = 5s;

std::optional<CameraMode> chooseMode(const Camera& camera, const std::optional<CameraMode>& wanted) {
    for (CameraMode mode : camera.modes) {
        if (!wanted)
            return mode;
        if (mode.size == wanted->size && (wanted->format.empty() || mode.format == wanted->format) &&
            mode.fps + 0.5 >= wanted->fps) {
            mode.fps = wanted->fps > 0 ? wanted->fps : mode.fps;
            return mode;
        }
    }
    return wanted; // The driver picks what comes closest.
}

class CameraSource final : public Source {
public:
    CameraSource(const CameraRequest& request, HostMemory memory)
        : m_module(videoModule()),
          m_camera(probeCamera(request.index)),
          m_pool(memory),
          m_capture(m_camera, chooseMode(m_camera, request.mode)),
          m_decoder(m_module.makeCameraDecoder(m_capture.format())) {
        if (!m_decoder)
            throw UnavailableError(fmt::format("camera {} ({}) offers no picture format that can be read",
                                               m_camera.index, m_camera.name));
    }

    SourceInfo info() const override {
        const CameraMode mode = m_capture.mode();
        return {.kind = SourceKind::Camera, .name = m_camera.name, .detail = describe(mode), .fps = mode.fps};
    }

    std::optional<Frame> read(std::stop_token stop) override {
        const auto deadline = Clock::now() + (m_index == 0 ? longestStart : longestSilence);
        while (Clock::now() < deadline) {
            throwIfStopped(stop);
            const auto buffer = m_capture.newest(pollInterval);
            const auto captured = Clock::now();
            if (!buffer)
                throw SourceLost(
                    fmt::format("camera {} ({}) was disconnected", m_camera.index, m_camera.name));
            const Image picture = m_decoder->decode(
                *buffer, [&](Size size, int channels) { return m_pool.take(size, channels); });
            if (picture.empty())
                continue;
            if (m_index == 0)
                m_started = captured;
            else
                m_index += m_capture.passedOver();
            std::shared_ptr<const CompressedFrame> compressed;
            if (const video::BufferFormat format = m_capture.format();
                format.code == V4L2_PIX_FMT_MJPEG || format.code == V4L2_PIX_FMT_JPEG)
                compressed = std::make_shared<const CompressedFrame>(
                    CompressedFrame{format.code, format.size, {buffer->begin(), buffer->end()}});
            return Frame{.content = picture,
                         .index = m_index++,
                         .seconds = millisecondsBetween(m_started, captured) / 1000,
                         .captured = captured,
                         .name = cameraInput(m_camera.index),
                         .times = {.decode = millisecondsBetween(captured, Clock::now())},
                         .compressed = std::move(compressed)};
        }
        throw SourceLost(
            fmt::format("camera {} ({}) has stopped sending frames", m_camera.index, m_camera.name));
    }

    void seek(std::int64_t /*index*/, std::stop_token /*stop*/) override {}

private:
    const video::Module& m_module;
    Camera m_camera;
    FramePool m_pool;
    CameraCapture m_capture;
    std::unique_ptr<video::CameraDecoder> m_decoder;
    std::int64_t m_index = 0;
    Clock::time_point m_started;
};

class NetworkCameraSource final : public Source {
public:
    NetworkCameraSource(std::string address, const SourceOptions& options)
        : m_address(std::move(address)), m_pool(options.memory), m_channels(options.grayIsEnough ? 1 : 3) {
        const std::string withPassword = admittedAddress(m_address);
        const video::Module& module = videoModule();
        try {
            m_camera = module.openAddress(withPassword, options.stop);
        } catch (const UnavailableError& error) {
            throw UnavailableError(about(error));
        }
    }

    SourceInfo info() const override {
        const double fps = m_camera->fps();
        return {.kind = SourceKind::Camera,
                .name = hostOfAddress(m_address),
                .detail = describe({m_camera->size(), fps, m_camera->codec()}),
                .fps = fps};
    }

    std::optional<Frame> read(std::stop_token stop) override {
        std::unique_ptr<video::Decoded> decoded;
        try {
            decoded = m_camera->newest(stop);
        } catch (const UnavailableError& error) {
            throw SourceLost(about(error));
        }
        if (!m_firstIndex) {
            m_firstIndex = decoded->index;
            m_started = decoded->arrived;
        }
        Frame frame = video::toFrame(*decoded, m_pool, m_channels);
        frame.index -= *m_firstIndex;
        frame.seconds = millisecondsBetween(m_started, decoded->arrived) / 1000;
        frame.captured = decoded->arrived;
        frame.name = m_address;
        return frame;
    }

    void seek(std::int64_t /*index*/, std::stop_token /*stop*/) override {}

private:
    std::string about(const Error& error) const {
        return fmt::format("the camera at {} {}", m_address, error.what());
    }

    std::string m_address;
    FramePool m_pool;
    int m_channels;
    std::unique_ptr<video::NetworkCamera> m_camera;
    std::optional<std::int64_t> m_firstIndex;
    Clock::time_point m_started;
};

} // namespace

std::unique_ptr<Source> openCameraSource(const CameraRequest& request, HostMemory memory) {
    return std::make_unique<CameraSource>(request, memory);
}

std::unique_ptr<Source> openNetworkCamera(const std::string& address, const SourceOptions& options) {
    return std::make_unique<NetworkCameraSource>(address, options);
}

} // namespace framerace
